"""Checks a record's block and payload against its digests, however the writer spelled or computed them."""

import base64
import hashlib
from collections.abc import Callable
from typing import Any

_ALGORITHMS = {
    name: getattr(hashlib, name) for name in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")
}
_LONGEST_HTTP_HEAD = 1 << 20
_LONGEST_CHUNK_LINE = 4096


def hasher(stated: str | None) -> Any:
    """None if no digest is stated, or in an algorithm we do not know."""
    if not stated:
        return None
    label = stated.partition(":")[0]
    algorithm = _ALGORITHMS.get(label) or _ALGORITHMS.get(label.lower().replace("-", ""))
    return algorithm() if algorithm else None


def matches(stated: str, digest: bytes) -> bool:
    value = stated.partition(":")[2]
    if value == digest.hex():
        return True
    value = value.strip().rstrip("=")
    if value.lower() == digest.hex() or value.upper() == base64.b32encode(digest).decode().rstrip("="):
        return True
    return value in (
        encode(digest).decode().rstrip("=") for encode in (base64.b64encode, base64.urlsafe_b64encode)
    )


class Dechunker:
    """Removes chunked framing from a body that arrives in pieces. It stops at anything else."""

    def __init__(self, deliver: Callable[[bytes], object]) -> None:
        self._deliver = deliver
        self._line = b""
        self._left = 0
        self.is_valid = True
        self.is_done = False

    def feed(self, data: bytes) -> None:
        position = 0
        while position < len(data) and self.is_valid and not self.is_done:
            if self._left:
                piece = data[position : position + self._left]
                self._deliver(piece)
                self._left -= len(piece)
                position += len(piece)
                continue
            end = data.find(b"\n", position) + 1 or len(data)
            self._line += data[position:end]
            position = end
            self.is_valid = len(self._line) < _LONGEST_CHUNK_LINE
            if self._line.endswith(b"\n"):
                size, self._line = self._line.partition(b";")[0].strip(), b""
                self.is_valid = not size.strip(b"0123456789abcdefABCDEF")
                if size and self.is_valid:
                    self._left = int(size, 16)
                    self.is_done = not self._left


def dechunked(body: bytes) -> bytes:
    """A body without its chunked framing. Some tools store it so already, and leave the header."""
    pieces: list[bytes] = []
    dechunker = Dechunker(pieces.append)
    dechunker.feed(body)
    return b"".join(pieces) if dechunker.is_valid and (pieces or dechunker.is_done) else body


class DigestCheck:
    """Hashes one record's block as it is read, piece by piece."""

    def __init__(self, fields: dict[str, str]) -> None:
        self._fields = fields
        self._block = hasher(fields.get("warc-block-digest"))
        # A revisit's payload digest is its original's.
        stated = None if fields.get("warc-type") == "revisit" else fields.get("warc-payload-digest")
        self._payload = hasher(stated)
        self._dechunked: Any = None
        self._dechunker: Dechunker | None = None
        is_http = fields.get("content-type", "").startswith("application/http")
        self._head: bytes | None = b"" if is_http else None

    @property
    def checks_anything(self) -> bool:
        return bool(self._block or self._payload)

    def feed(self, piece: bytes) -> None:
        if self._block:
            self._block.update(piece)
        if not self._payload:
            return
        if self._head is not None:
            start = self._head + piece
            head, blank_line, piece = start.partition(b"\r\n\r\n")
            if 0 <= head.find(b"\n\n") < len(head):  # some servers end their lines with a bare line feed
                head, blank_line, piece = start.partition(b"\n\n")
            self._head = None if blank_line or len(start) > _LONGEST_HTTP_HEAD else start
            if blank_line and b"chunked" in head.lower():
                self._dechunked = self._payload.copy()
                self._dechunker = Dechunker(self._dechunked.update)
        self._payload.update(piece)
        if self._dechunker:
            self._dechunker.feed(piece)

    def mismatches(self) -> list[str]:
        wrong = []
        if self._block and not matches(self._fields["warc-block-digest"], self._block.digest()):
            wrong.append("block")
        stated = self._fields.get("warc-payload-digest", "")
        is_sound = not self._payload or matches(stated, self._payload.digest())
        # Tools disagree on whether chunked framing is part of the payload.
        if not is_sound and not (self._dechunked and matches(stated, self._dechunked.digest())):
            wrong.append("payload")
        return wrong
