"""RFC 3161 tokens: asked of the authority the user names, and checked offline."""

import base64
import hashlib
from collections.abc import Sequence
from datetime import datetime
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.request import Request, urlopen

from asn1crypto import cms, tsp  # noqa: F401 (importing tsp teaches cms to parse tokens)
from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from rfc3161_client import (
    HashAlgorithm,
    TimestampRequestBuilder,
    TimeStampResponse,
    VerificationError,
    VerifierBuilder,
    decode_timestamp_response,
)

from recorder.model.audit import Timestamp
from recorder.model.base import new_id
from recorder.model.errors import InputError, TimestampError
from recorder.model.urls import normalise, without_userinfo

_SECONDS = 30
_LONGEST_REPLY = 1_000_000


class Checked(NamedTuple):
    time: datetime
    authority: str
    trusted: bool


def request_timestamp(authority: str, covers: str) -> Timestamp:
    """The message stamped is the ASCII text of `covers`."""
    url = normalise(authority)
    if url != without_userinfo(url):
        raise InputError("An authority's URL cannot hold a password, as the URL is recorded.")
    asked = TimestampRequestBuilder().data(covers.encode()).hash_algorithm(HashAlgorithm.SHA256).build()
    try:
        request = Request(url, asked.as_bytes(), {"Content-Type": "application/timestamp-query"})
        with urlopen(request, timeout=_SECONDS) as reply:
            answer = reply.read(_LONGEST_REPLY)
        token = base64.b64encode(answer).decode()
        checked = check_token(token, covers, roots=())
        if decode_timestamp_response(answer).tst_info.nonce != asked.nonce:
            raise TimestampError("it answers another request")
    except (OSError, HTTPException, TimestampError) as error:
        raise TimestampError(
            f"The authority {url} gave no timestamp: {getattr(error, 'reason', error)}."
        ) from None
    return Timestamp(timestamp_id=new_id("stp"), covers=covers, authority=url, time=checked.time, token=token)


def load_roots(files: Sequence[Path]) -> list[x509.Certificate]:
    roots = []
    for file in files:
        try:
            roots += x509.load_pem_x509_certificates(file.read_bytes())
        except (OSError, ValueError):
            raise InputError(f"{file} is not a readable file of certificates in PEM form.") from None
    return roots


def check_token(
    token: str, covers: str, roots: Sequence[x509.Certificate], beside: str | None = None
) -> Checked:
    """Raises TimestampError unless the token is for this message and signed by the certificate it names."""
    try:
        response = decode_timestamp_response(base64.b64decode(token))
        if response.status > 1:
            raise TimestampError(f"the request was refused ({'; '.join(response.status_string)})")
        certificates = [x509.load_der_x509_certificate(der) for der in response.signed_data.certificates]
        certificates += x509.load_pem_x509_certificates(beside.encode()) if beside else []
        (signer_info,) = response.signed_data.signer_infos
        signer = next(each for each in certificates if each.serial_number == signer_info.serial_number)
        is_trusted = bool(roots) and _leads_to(response, covers, signer, roots)
        if not is_trusted:
            _check_own_signature(response, covers, signer)
    except (ValueError, StopIteration, InvalidSignature, UnsupportedAlgorithm) as error:
        raise TimestampError(
            f"the token is not valid ({str(error) or 'its signature does not check out'})"
        ) from None
    return Checked(response.tst_info.gen_time, signer.subject.rfc4514_string(), is_trusted)


def _leads_to(
    response: TimeStampResponse, covers: str, signer: x509.Certificate, roots: Sequence[x509.Certificate]
) -> bool:
    try:
        return (
            VerifierBuilder(tsa_certificate=signer, roots=list(roots))
            .build()
            .verify_message(response, covers.encode())
        )
    except VerificationError:
        return False


def _check_own_signature(response: TimeStampResponse, covers: str, signer: x509.Certificate) -> None:
    """Without a root, the library checks nothing, but a token can still be held to its own certificate."""
    signed = cms.ContentInfo.load(response.time_stamp_token())["content"]
    info, content = signed["signer_infos"][0], signed["encap_content_info"]["content"]
    imprint = content.parsed["message_imprint"].native
    if (
        hashlib.new(imprint["hash_algorithm"]["algorithm"], covers.encode()).digest()
        != imprint["hashed_message"]
    ):
        raise ValueError("it is for other data")
    algorithm = info["digest_algorithm"]["algorithm"].native
    attributes = {each["type"].native: each["values"][0].native for each in info["signed_attrs"]}
    if attributes.get("message_digest") != hashlib.new(algorithm, content.contents).digest():
        raise ValueError("its content was changed")
    key, hashing = signer.public_key(), getattr(hashes, algorithm.upper())()
    message = info["signed_attrs"].untag().dump()
    if isinstance(key, rsa.RSAPublicKey):
        is_pss = info["signature_algorithm"].signature_algo == "rsassa_pss"
        scheme = padding.PSS(padding.MGF1(hashing), padding.PSS.AUTO) if is_pss else padding.PKCS1v15()
        key.verify(info["signature"].native, message, scheme, hashing)
    elif isinstance(key, ec.EllipticCurvePublicKey):
        key.verify(info["signature"].native, message, ec.ECDSA(hashing))
    else:
        raise ValueError("its key is neither RSA nor ECDSA")
