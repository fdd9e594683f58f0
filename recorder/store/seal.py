"""The last record of every file we write. It vouches for all bytes before it and for the commit before."""

import base64
import hashlib
import sys
import uuid
from dataclasses import replace
from datetime import datetime
from typing import BinaryIO, NamedTuple

from recorder.model.base import Frozen, now, sha256
from recorder.model.errors import StorageError
from recorder.model.records import Record
from recorder.model.version import ARCHIVE_FORMAT, SOFTWARE
from recorder.store.keys import SigningKey
from recorder.store.warc import KIND_FIELD, RECORD_END, Stored, encode, serialise, wrap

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
    record_id = f"<urn:uuid:{uuid.UUID(sha256(statement)[:32], version=4)}>"
    fields = ((KIND_FIELD, "seal"), (SIGNATURE_FIELD, signature))
    record = Record(
        "metadata", SEAL_URI, seal.sealed_at, "application/json", statement, b"", fields, record_id
    )
    _, head, block = serialise(record)
    return head, wrap(head + block + RECORD_END)


class SealedWriter:
    """Writes a warcinfo record, then what it is given, and last the seal."""

    def __init__(self, output: BinaryIO, most_listed: int = sys.maxsize) -> None:
        self._output = output
        self._hash = hashlib.sha256()
        self._heads: list[str] = []
        self._most_listed = most_listed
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
        if len(self._heads) < self._most_listed:
            self._heads.append(stored.head_digest)
        self.size += len(member)
        return placed

    @property
    def digest(self) -> str:
        """The SHA-256 of every byte written so far."""
        return self._hash.hexdigest()

    def seal(self, key: SigningKey, commit: int | None = None, previous: str | None = None) -> Sealed:
        seal = Seal(
            format=ARCHIVE_FORMAT,
            commit=commit,
            previous=previous,
            sealed_at=now(),
            key=key.public,
            sha256=self.digest,
            records=tuple(self._heads),
            records_sha256=self._all_heads.hexdigest(),
        )
        statement = seal.model_dump_json().encode()
        member = seal_parts(seal, statement, key.sign(statement))[1]
        self._output.write(member)
        self.size += len(member)
        return Sealed(seal, f"sha256:{sha256(statement)}")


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
