"""WARC 1.1 records as bytes, each in a gzip member of its own."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from zlib_ng import zlib_ng

from recorder.model.base import iso, sha256
from recorder.model.records import Headers, Record

IDENTICAL_PAYLOAD = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
DIFFERENCE = "urn:recorder:difference"
KIND_FIELD = "Recorder-Kind"
GZIP_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
RECORD_END = b"\r\n\r\n"
MAX_INFLATION = 200
STORED_BLOCK = 65535
_PACKED_ALREADY = (b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b", b"wOF", b"RIFF", b"GIF8", b"PK\x03\x04")


@dataclass(frozen=True)
class Stored:
    """A WARC record with its position in a file."""

    offset: int
    length: int
    head_digest: str
    """The SHA-256 of the WARC header. The header holds the block's digest, so this stands for the record."""
    fields: dict[str, str]
    """The WARC header's fields, by lower-case name."""
    block: bytes
    """The record's block, or only its beginning if the reader was asked to keep less."""

    @property
    def type(self) -> str:
        return self.fields.get("warc-type", "")

    @property
    def id(self) -> str:
        return self.fields.get("warc-record-id", "")

    @property
    def uri(self) -> str:
        return self.fields.get("warc-target-uri", "").strip("<>")

    @property
    def payload_uri(self) -> str:
        """Where its payload is stored: for a revisit, under its original's URI."""
        return self.fields.get("warc-refers-to-target-uri", self.uri)

    @property
    def entry_id(self) -> str | None:
        return self.uri.rpartition(":")[2] if self.kind not in (None, "seal") else None

    @property
    def kind(self) -> str | None:
        return self.fields.get("recorder-kind")

    @property
    def is_difference(self) -> bool:
        """Whether its block is a patch, which turns an earlier payload into the one that it names."""
        return self.type == "revisit" and self.fields.get("warc-profile") == DIFFERENCE

    @property
    def is_http(self) -> bool:
        return self.fields.get("content-type", "").startswith("application/http")

    @cached_property
    def payload_start(self) -> int:
        if not self.is_http:
            return 0
        end = self.block.find(b"\r\n\r\n")
        return len(self.block) if end < 0 else end + 4

    @property
    def payload(self) -> bytes:
        return self.block[self.payload_start :]

    @property
    def payload_digest(self) -> str:
        """The payload's SHA-256 as the header states it. A resource's payload is its whole block."""
        stated = self.fields.get("warc-payload-digest") or self.fields.get("warc-block-digest", "")
        return stated.removeprefix("sha256:")

    def without_block(self) -> "Stored":
        return Stored(self.offset, self.length, self.head_digest, self.fields, b"")


def as_revisit(record: Record, original: Stored, profile: str, digest: str) -> Record:
    """`digest` is of the payload that it stands for."""
    fields = (
        *record.fields,
        ("WARC-Profile", profile),
        ("WARC-Refers-To", original.id),
        ("WARC-Refers-To-Target-URI", original.uri),
        ("WARC-Refers-To-Date", original.fields["warc-date"]),
        ("WARC-Payload-Digest", f"sha256:{digest}"),
    )
    return replace(record, type="revisit", payload=b"", fields=fields)


def serialise(record: Record) -> tuple[Headers, bytes, bytes]:
    """The record's fields, its WARC header and its block."""
    block = record.http_head + record.payload
    return *header_of(record, sha256(block) if record.http_head else record.digest, len(block)), block


def header_of(record: Record, block_digest: str, block_length: int) -> tuple[Headers, bytes]:
    fields = [("WARC-Type", record.type), ("WARC-Record-ID", record.id), ("WARC-Date", iso(record.date))]
    if record.uri is not None:
        fields.append(("WARC-Target-URI", record.uri))
    fields += record.fields
    fields.append(("WARC-Block-Digest", f"sha256:{block_digest}"))
    if record.type in ("request", "response"):
        fields.append(("WARC-Payload-Digest", f"sha256:{record.digest}"))
    fields += [("Content-Type", record.content_type), ("Content-Length", str(block_length))]
    # Values come from pages; a line break in one must not start a field of its own.
    safe = tuple((name, value.replace("\r", "%0D").replace("\n", "%0A").strip()) for name, value in fields)
    head = "".join(["WARC/1.1\r\n", *(f"{name}: {value}\r\n" for name, value in safe), "\r\n"])
    return safe, head.encode(errors="replace")


def _compress(data: bytes, payload: bytes) -> bytes:
    if len(payload) > 4096 and payload.startswith(_PACKED_ALREADY):
        return wrap(data)
    member = GZIP_HEADER + zlib_ng.compress(data, 6, wbits=31)[len(GZIP_HEADER) :]
    # Our own files must never look like the bombs that the reader refuses.
    return wrap(data) if len(data) > MAX_INFLATION * len(member) else member


def wrap(data: bytes) -> bytes:
    """A gzip member without compression. Unlike a compressor's output, it is the same everywhere."""
    blocks = (memoryview(data)[start : start + STORED_BLOCK] for start in range(0, len(data), STORED_BLOCK))
    return b"".join(wrap_blocks(blocks, len(data)))


def wrap_blocks(blocks: Iterable[bytes | memoryview], size: int) -> Iterator[bytes | memoryview]:
    """The same in pieces, from `size` bytes in blocks of STORED_BLOCK."""
    yield GZIP_HEADER
    checksum, left = 0, size
    for block in blocks:
        checksum, left = zlib_ng.crc32(block, checksum), left - len(block)
        yield struct.pack("<?HH", not left, len(block), len(block) ^ 0xFFFF)
        yield block
    yield struct.pack("<II", checksum, size & 0xFFFFFFFF)


def encode(record: Record) -> tuple[bytes, Stored]:
    fields, head, block = serialise(record)
    member = _compress(b"".join((head, block, RECORD_END)), record.payload)
    named = {name.lower(): value for name, value in fields}
    return member, Stored(0, len(member), sha256(head), named, block)
