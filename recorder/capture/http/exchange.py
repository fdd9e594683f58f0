"""One HTTP request and its response, and the pair of records that keeps them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import urldefrag, urlsplit

from recorder.capture.secrets.discovery import is_searchable
from recorder.capture.secrets.redaction import Redactor
from recorder.model.base import iso, now
from recorder.model.evidence import Hop, Tls, Truncation
from recorder.model.records import Headers, Record, header
from recorder.text.codings import decompress
from recorder.text.served import media_type

REDIRECTS = (301, 302, 303, 307, 308)


@dataclass
class Exchange:
    url: str
    method: str = "GET"
    request_headers: Headers = ()
    request_body: bytes = b""
    date: datetime = field(default_factory=now)
    status: int = 0
    reason: str = ""
    version: str | None = None
    headers: Headers = ()
    trailers: Headers = ()
    body: bytes = b""
    is_decoded: bool = False
    """The content coding is already removed, as it is in all that the browser hands over."""
    truncated: Truncation | None = None
    masked: bool = False
    unmasked: bytes | None = field(default=None, repr=False)
    """The decoded body as it was before masking, for following signed addresses. It is never stored."""
    from_browser: bool = False
    """The browser's copy of a file, which is kept as evidence in place of a raw fetch."""
    first_fetched: datetime | None = None
    """When it was really served, if this time it came from the browser's cache."""
    peer: str | None = None
    proxy: str | None = None
    tls: Tls | None = None
    searched: tuple[Redactor, bool, int] | None = field(default=None, repr=False, compare=False)
    """Who last searched the body for secrets, whether as a private one, and how long it then was."""

    def header(self, name: str) -> str | None:
        return header(self.headers, name)

    @property
    def location(self) -> str | None:
        """Of repeated headers the first counts, and an empty one is no redirect."""
        values = (value for name, value in self.headers if name.lower() == "location" and value)
        return next(values, None) if self.status in REDIRECTS else None

    def hop(self, redactor: Redactor) -> Hop:
        location = self.location and redactor.prose(self.location)
        return Hop(url=redactor.url(self.url), status=self.status, location=location)

    def decoded(self, limit: int) -> tuple[bytes, str | None]:
        return decompress(self.body, None if self.is_decoded else self.header("content-encoding"), limit)

    def search_bodies(self, redactor: Redactor, limit: int) -> None:
        search = (redactor, redactor.is_private, len(self.body))
        if search == self.searched:
            return
        self.searched = search
        if self.request_body:
            redactor.learn_request(self.request_body)
        kind = media_type(self.header("content-type"))
        if is_searchable(kind, body := self.decoded(limit)[0]):
            redactor.learn_response(body.decode("latin-1"), kind)

    def mask(self, redactor: Redactor, limit: int) -> None:
        """Replaces the body with a decoded and masked one, if it echoes a secret."""
        if not redactor.knows_secrets:
            return
        decoded, cut_short = self.decoded(limit)
        masked = redactor.body(decoded, media_type(self.header("content-type")))
        # What could not be decompressed could not be searched, so it is not kept.
        if masked != decoded or cut_short:
            self.masked |= masked != decoded
            self.unmasked = self.unmasked or decoded
            self.body, self.is_decoded = masked, True
            self.truncated = self.truncated or (cut_by(decoded, limit) if cut_short else None)

    def records(self, redactor: Redactor, mode: str) -> tuple[Record, Record]:
        """Makes the response record and the request record."""
        url = redactor.url(urldefrag(self.url).url)
        fields = [("Recorder-Mode", mode)]
        if self.peer:
            fields.append(("WARC-IP-Address", self.peer))
        about = [
            ("Recorder-Body", "masked" if self.masked else "decoded" if self.is_decoded else "as-served")
        ]
        if self.first_fetched:
            about.append(("Recorder-From-Cache", iso(self.first_fetched)))
        if self.truncated:
            about.append(("WARC-Truncated", self.truncated))
        if self.version == "2":
            about.append(("WARC-Protocol", "h2"))
        if self.tls and self.tls.version:
            about.append(("WARC-Protocol", self.tls.version.replace("TLSv", "tls/")))
        # WARC knows only HTTP/1 messages, so one of HTTP/2 is written in that form.
        status_line = (
            f"HTTP/{'1.0' if self.version == '1.0' else '1.1'} {self.status} {redactor.text(self.reason)}"
        )
        head = _head(status_line, self._stored_headers(redactor))
        response = Record(
            "response",
            url,
            self.date,
            "application/http; msgtype=response",
            self.body,
            head,
            (*fields, *about),
        )
        parts = urlsplit(url)
        target = parts.path + (f"?{parts.query}" if parts.query else "")
        body_type = media_type(header(self.request_headers, "content-type"))
        body = redactor.request_body(self.request_body, body_type)
        sent = [(name, value) for name, value in self.request_headers if name.lower() != "content-length"]
        sent = list(redactor.headers(tuple(sent)))
        if body:
            sent.append(("Content-Length", str(len(body))))
        request = Record(
            "request",
            url,
            self.date,
            "application/http; msgtype=request",
            body,
            _head(f"{self.method} {target} HTTP/1.1", tuple(sent)),
            (*fields, ("WARC-Concurrent-To", response.id)),
        )
        return response, request

    def _stored_headers(self, redactor: Redactor) -> Headers:
        """Headers that no longer describe the stored body are renamed, or replay tools would misread it."""
        stale = {"transfer-encoding"}
        if self.is_decoded:
            stale.add("content-encoding")
        length = str(len(self.body))
        if self.header("content-length") != length:
            stale.add("content-length")
        stored = [
            (f"X-Orig-{name}" if name.lower() in stale else name, value)
            for name, value in redactor.headers(self.headers)
        ]
        if "content-length" in stale:
            stored.append(("Content-Length", length))
        return tuple(stored)


def cut_by(decoded: bytes, limit: int) -> Truncation:
    """Why a body could be decompressed only this far."""
    return "length" if len(decoded) >= limit else "unspecified"


def learn_secrets(exchanges: Sequence[Exchange], redactor: Redactor, limit: int) -> None:
    """Call it before any of them is masked: one may echo a secret that only another shows to be one."""
    was_private = redactor.is_private
    # URLs come first. Replay finds a record only if the page has the mask that the record's URL has.
    for exchange in exchanges:
        redactor.learn_url(exchange.url)
    for exchange in exchanges:
        redactor.learn_headers(exchange.request_headers + exchange.headers)
        exchange.search_bodies(redactor, limit)
    if redactor.is_private and not was_private:
        learn_secrets(exchanges, redactor, limit)


def _head(first_line: str, headers: Headers) -> bytes:
    lines = [first_line, *(f"{name}: {value}" for name, value in headers)]
    text = "".join(re.sub(r"[\r\n]+", " ", line) + "\r\n" for line in lines)
    return f"{text}\r\n".encode("latin-1", errors="backslashreplace")
