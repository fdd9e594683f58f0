"""Makes `http_fetch` evidence of a response."""

import base64
import hashlib
import re
from dataclasses import dataclass, field
from typing import Literal

from recorder.capture.http.exchange import Exchange, cut_by, learn_secrets
from recorder.capture.http.responses import is_page, is_part, status_fault
from recorder.capture.obstacles import Arrival, obstacle
from recorder.capture.secrets.redaction import Redactor
from recorder.model.base import new_id, sha256
from recorder.model.errors import InputError
from recorder.model.evidence import Evidence, Http
from recorder.model.profile import Limits
from recorder.model.records import Record, header
from recorder.text.served import extract_served, media_type
from recorder.text.stored import text_records

_DIGEST = re.compile(r"(sha-256|sha-512)=:([A-Za-z0-9+/=]*):", re.I)
_CUTS = {
    "length": "at the size limit",
    "time": "at the time limit",
    "disconnect": "short by a broken connection",
    "unspecified": "short",
}
DigestCheck = Literal["match", "mismatch", "unchecked"]


@dataclass
class Served:
    evidence: Evidence
    records: list[Record]
    title: str | None
    is_page: bool
    shortfalls: list[str] = field(default_factory=list)


def check_digests(exchange: Exchange) -> dict[str, DigestCheck]:
    """Checks the digest headers of RFC 9530. They cover the body as served, so call this before masking."""
    results: dict[str, DigestCheck] = {}
    for name in ("content-digest", "repr-digest"):
        if (value := header(exchange.headers + exchange.trailers, name)) is None:
            continue
        is_whole = not exchange.truncated and not (name == "repr-digest" and exchange.status in (206, 304))
        is_whole &= not (exchange.is_decoded and exchange.header("content-encoding"))
        matches = [
            base64.b64encode(hashlib.new(algorithm.lower().replace("-", ""), exchange.body).digest())
            .decode()
            .rstrip("=")
            == stated.rstrip("=")
            for algorithm, stated in _DIGEST.findall(value)
        ]
        results[name] = "unchecked" if not (matches and is_whole) else "match" if all(matches) else "mismatch"
    return results


def served_evidence(
    exchanges: list[Exchange],
    capture_id: str,
    redactor: Redactor,
    limits: Limits,
    digests: dict[str, DigestCheck],
) -> Served:
    """`exchanges` is the chain of redirects, with the final response last."""
    final, evidence_id, shortfalls = exchanges[-1], new_id("ev"), []
    learn_secrets(exchanges, redactor, limits.decoded_bytes)
    for exchange in exchanges:
        exchange.mask(redactor, limits.decoded_bytes)
    made_by = "browser" if final.from_browser else "http_fetch"
    records = [record for exchange in exchanges for record in exchange.records(redactor, made_by)]
    response, url, content_type = records[-2], redactor.url(final.url), final.header("content-type")
    body, cut_short = final.decoded(limits.decoded_bytes)
    truncated = final.truncated
    if truncated:
        shortfalls.append(f"the body was cut {_CUTS[truncated]}, after {len(final.body):,} bytes")
    elif cut_short:
        truncated = cut_by(body, limits.decoded_bytes)
        shortfalls.append(cut_short)
    elif is_part(final):
        truncated = "unspecified"
    if fault := status_fault(final):
        shortfalls.append(fault)
    shortfalls += [
        f"the body does not match its {name} header" for name, check in digests.items() if check == "mismatch"
    ]
    extracted = text = None
    try:
        if extracted := extract_served(body, final.headers, final.url):
            text, more = text_records(extracted, evidence_id, "http_fetch", url, final.date)
            records += more
    except InputError as error:
        shortfalls.append(f"no text was extracted: {error}")
    headers = redactor.headers(final.headers)
    arrival = Arrival(
        response=final,
        addresses=tuple(exchange.url for exchange in exchanges),
        markup=body,
        extracted=extracted,
        logged_in=any(header(exchanges[0].request_headers, name) for name in ("cookie", "authorization")),
    )
    blocked = obstacle(arrival)
    evidence = Evidence(
        evidence_id=evidence_id,
        capture_id=capture_id,
        mode="http_fetch",
        url=url,
        captured_at=final.date,
        media_type=media_type(content_type),
        parts=(response.content,),
        user_agent=header(final.request_headers, "user-agent"),
        locale=(header(final.request_headers, "accept-language") or "").partition(",")[0] or None,
        truncated=truncated,
        masked=final.masked,
        blocked=blocked and redactor.prose(blocked),
        text=text,
        http=Http(
            status=final.status,
            redirects=tuple(exchange.hop(redactor) for exchange in exchanges[:-1]),
            request_headers=redactor.headers(final.request_headers),
            response_headers=headers,
            etag=header(headers, "etag"),
            last_modified=header(headers, "last-modified"),
            date=header(headers, "date"),
            cache_control=header(headers, "cache-control"),
            content_type=content_type,
            content_encoding=None if final.is_decoded else header(headers, "content-encoding"),
            peer_address=final.peer,
            proxy=final.proxy,
            tls=final.tls,
            version=final.version,
            from_browser=final.from_browser,
            digest_checks=digests,
            decoded_sha256=None if cut_short else sha256(body),
        ),
    )
    return Served(evidence, records, extracted.title if extracted else None, is_page(final, body), shortfalls)
