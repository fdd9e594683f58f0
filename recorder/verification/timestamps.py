"""Asks the authority that the user names for an RFC 3161 timestamp."""

import base64
import hashlib
import secrets
import ssl
from http.client import HTTPException
from urllib.request import Request, urlopen

from asn1crypto import tsp

from recorder.model.audit import Timestamp
from recorder.model.base import new_id
from recorder.model.errors import InputError, TimestampError
from recorder.model.url_secrets import without_secrets
from recorder.model.urls import normalise, without_userinfo
from recorder.verification.tokens import check_token

_SECONDS = 30
_LONGEST_REPLY = 1_000_000


def request_timestamp(authority: str, covers: str, tls: ssl.SSLContext) -> Timestamp:
    """The message stamped is the ASCII text of `covers`. `tls` is used if the authority's URL is HTTPS."""
    url = normalise(authority)
    if url != without_userinfo(url):
        raise InputError("An authority's URL cannot hold a password, as the URL is recorded.")
    message, nonce = covers.encode(), secrets.randbits(64)
    imprint = {"hash_algorithm": {"algorithm": "sha256"}, "hashed_message": hashlib.sha256(message).digest()}
    query = tsp.TimeStampReq({"version": "v1", "message_imprint": imprint, "nonce": nonce, "cert_req": True})
    request = Request(url, query.dump(), {"Content-Type": "application/timestamp-query"})
    try:
        with urlopen(request, timeout=_SECONDS, context=tls) as reply:
            response = reply.read(_LONGEST_REPLY)
        verified = check_token(response, message)
        if verified.nonce != nonce:
            raise TimestampError("it answers another request")
    except (OSError, HTTPException, TimestampError) as error:
        cause = getattr(error, "reason", error)
        raise TimestampError(f"The authority {without_secrets(url)} gave no timestamp: {cause}.") from None
    token = base64.b64encode(response).decode()
    return Timestamp(
        timestamp_id=new_id("stp"), covers=covers, authority=url, time=verified.time, token=token
    )
