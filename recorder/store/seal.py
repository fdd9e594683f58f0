"""The last record of every file we write. It vouches for all bytes before it and for the commit before."""

import base64
import hashlib
import tempfile
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import chain
from typing import IO, BinaryIO, NamedTuple

from recorder.model.base import Frozen, now, sha256
from recorder.model.errors import StorageError
from recorder.model.records import Record
from recorder.model.version import ARCHIVE_FORMAT, SOFTWARE
from recorder.store.keys import SigningKey
from recorder.store.warc import (
    KIND_FIELD,
    RECORD_END,
    STORED_BLOCK,
    Stored,
    encode,
    header_of,
    wrap,
    wrap_blocks,
)

SEAL_URI = "urn:recorder:seal"
MOST_LISTED_IN_BUNDLES = 200_000
SIGNATURE_FIELD = "Recorder-Signature"


class Seal(Frozen):
    format: int
    commit: int | None
    """The commit's number. It is None in an export, which stands alone."""
    previous: str | None
    """The SHA-256 of the previous commit's seal, that is, of its JSON statement.

    It is None in the first commit, and after a commit whose seal was lost to damage.
    """
    sealed_at: datetime
    key: str
    sha256: str
    """The SHA-256 of all the file's bytes before the seal."""
    records: tuple[str, ...]
    """The SHA-256 of each record's WARC header, in order. A very large bundle lists only the first ones."""
    records_sha256: str
    """The SHA-256 of all the headers' digests, listed or not, joined in hex."""


class Sealed(NamedTuple):
    seal: Seal
    digest: str


def seal_parts(seal: Seal, statement: bytes, signature: str) -> tuple[bytes, bytes]:
    """The seal's WARC header and its gzip member.

    Every byte follows from the signed statement and its signature, so none can change unnoticed.
    """
    head = _seal_head(seal, sha256(statement), len(statement), signature)
    return head, wrap(head + statement + RECORD_END)


def _seal_head(seal: Seal, digest: str, length: int, signature: str) -> bytes:
    record_id = f"<urn:uuid:{uuid.UUID(digest[:32], version=4)}>"
    fields = ((KIND_FIELD, "seal"), (SIGNATURE_FIELD, signature))
    record = Record("metadata", SEAL_URI, seal.sealed_at, "application/json", b"", b"", fields, record_id)
    return header_of(record, digest, length)[1]


class _Writer(ABC):
    """Writes a warcinfo record, then what it is given, and last the seal."""

    def __init__(self, output: BinaryIO) -> None:
        self._output = output
        self._hash = hashlib.sha256()
        self._all_heads = hashlib.sha256()
        self.size = 0
        about = (
            f"software: {SOFTWARE}\r\nformat: WARC File Format 1.1\r\nrecorder-format: {ARCHIVE_FORMAT}\r\n"
        )
        self.add(Record("warcinfo", None, now(), "application/warc-fields", about.encode()))

    def add(self, record: Record) -> Stored:
        return self.add_member(*encode(record))

    def add_member(self, member: bytes, stored: Stored) -> Stored:
        """Copies a finished gzip member, and returns the record with its new offset."""
        placed = replace(stored, offset=self.size)
        self._output.write(member)
        self._hash.update(member)
        self._all_heads.update(stored.head_digest.encode())
        self._list(stored.head_digest)
        self.size += len(member)
        return placed

    @property
    def digest(self) -> str:
        """The SHA-256 of every byte written so far."""
        return self._hash.hexdigest()

    @abstractmethod
    def _list(self, head_digest: str) -> None: ...

    def _statement(self, key: SigningKey, commit: int | None, previous: str | None, heads: list[str]) -> Seal:
        return Seal(
            format=ARCHIVE_FORMAT,
            commit=commit,
            previous=previous,
            sealed_at=now(),
            key=key.public,
            sha256=self.digest,
            records=tuple(heads),
            records_sha256=self._all_heads.hexdigest(),
        )


class SealedWriter(_Writer):
    def __init__(self, output: BinaryIO) -> None:
        self._heads: list[str] = []
        super().__init__(output)

    def _list(self, head_digest: str) -> None:
        self._heads.append(head_digest)

    def seal(self, key: SigningKey, commit: int | None = None, previous: str | None = None) -> Sealed:
        seal = self._statement(key, commit, previous, self._heads)
        statement = seal.model_dump_json().encode()
        member = seal_parts(seal, statement, key.sign(statement))[1]
        self._output.write(member)
        self.size += len(member)
        return Sealed(seal, f"sha256:{sha256(statement)}")


class BundleWriter(_Writer):
    """Keeps the seal's list, which can take 13 MB, in the temporary file `listed`."""

    def __init__(self, output: BinaryIO, listed: IO[bytes], most_listed: int) -> None:
        self._listed, self._room = listed, most_listed
        super().__init__(output)

    def _list(self, head_digest: str) -> None:
        if self._room:
            self._room -= 1
            self._listed.write(f'{"," if self._listed.tell() else ""}"{head_digest}"'.encode())

    def seal(self, key: SigningKey) -> str:
        """Returns the seal's digest."""
        seal = self._statement(key, None, None, [])
        before, opening, after = seal.model_dump_json().encode().partition(b'"records":[')
        length, digest = len(before + opening + after) + self._listed.tell(), hashlib.sha256()

        def statement() -> Iterator[bytes]:
            self._listed.seek(0)
            return chain([before, opening], iter(partial(self._listed.read, STORED_BLOCK), b""), [after])

        for piece in statement():
            digest.update(piece)
        head = _seal_head(seal, digest.hexdigest(), length, key.sign_digest(digest.digest()))
        with tempfile.TemporaryFile() as record:
            record.writelines(chain([head], statement(), [RECORD_END]))
            size = record.tell()
            record.seek(0)
            self._output.writelines(wrap_blocks(iter(partial(record.read, STORED_BLOCK), b""), size))
        return f"sha256:{digest.hexdigest()}"


def read_seal(record: Stored) -> Sealed | None:
    if record.kind != "seal":
        return None
    try:
        seal = Seal.model_validate_json(record.block)
        base64.b64decode(seal.key, validate=True)
    except ValueError:
        return None
    if seal.format > ARCHIVE_FORMAT:
        raise StorageError(f"This was written in archive format {seal.format}. Upgrade evidence-recorder.")
    return Sealed(seal, f"sha256:{sha256(record.block)}")
