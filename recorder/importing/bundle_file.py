"""Reads the entries and records of a bundle that has been verified."""

import gzip
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from recorder.model.base import Content, Entry, sha256
from recorder.model.errors import DamageError, InputError, LimitError
from recorder.model.profile import MEGABYTE
from recorder.store.commits import MAX_ENTRY_BYTES, block_is_intact, record_at
from recorder.store.entries import read_entry
from recorder.store.keys import fingerprint
from recorder.store.reader import Damage, scan
from recorder.store.seal import Sealed, read_seal
from recorder.store.warc import GZIP_HEADER, MAX_INFLATION, RECORD_END, Stored, wrap
from recorder.verification.package import is_package, open_package, open_warc, warc_names

MAX_RECORD_BYTES = 500 * MEGABYTE
_PAYLOAD_TYPES = ("response", "resource")


class BundledEntry(NamedTuple):
    entry: Entry
    record: Stored
    """The entry's own, with its JSON."""
    records: list[Stored]
    """Those that come with it, without their blocks."""


@contextmanager
def open_bundle(path: Path, verified_seal: str) -> Iterator["BundleFile"]:
    if not is_package(path):
        with path.open("rb") as file:
            yield BundleFile(path, file, verified_seal)
        return
    with open_package(path) as package:
        if len(names := warc_names(package)) != 1:
            raise InputError(
                f"{path} was not imported: a bundle holds one WARC file, and it has {len(names)}."
            )
        with open_warc(package, names[0], path) as warc:
            yield BundleFile(path, warc, verified_seal)


class BundleFile:
    """Everything that it gives out is held to the seal that was verified, in case the file changes."""

    def __init__(self, path: Path, file: IO[bytes], verified_seal: str) -> None:
        self._path, self._file = path, file
        self._entries: list[tuple[Stored, list[Stored]]] = []
        self._by_id: dict[str, Stored] = {}
        self._by_content: dict[tuple[str, str], Stored] = {}
        sealed, all_heads = self._read_headers()
        if not sealed or sealed.digest != verified_seal or sealed.seal.records_sha256 != all_heads:
            raise self.refusal("it changed while it was being read")
        if sealed.seal.commit is not None:
            raise InputError(
                f"{path} is one commit of an archive, not a bundle. Make one there with `recorder export`."
            )
        self.signer = fingerprint(sealed.seal.key)

    def refusal(self, problem: str) -> DamageError:
        return DamageError(f"{self._path} was not imported: {problem}.")

    def _read_headers(self) -> tuple[Sealed | None, str]:
        all_heads, waiting = hashlib.sha256(), list[Stored]()

        def keep_only_the_seal(fields: dict[str, str]) -> tuple[None, int]:
            return None, MAX_ENTRY_BYTES if fields.get("recorder-kind") == "seal" else 0

        for record in scan(self._file, keep_only_the_seal):
            if isinstance(record, Damage):
                break
            if record.kind == "seal":
                return read_seal(record), all_heads.hexdigest()
            if int(record.fields["content-length"]) > MAX_RECORD_BYTES:
                raise LimitError(f"{self._path} has a record of over {MAX_RECORD_BYTES:,} bytes.")
            all_heads.update(record.head_digest.encode())
            if record.kind is not None:
                self._entries.append((record, waiting))
                waiting = []
            elif record.type != "warcinfo":
                waiting.append(record)
                if record.type in _PAYLOAD_TYPES:
                    self._by_id.setdefault(record.id, record)
                    self._by_content.setdefault((record.uri, record.payload_digest), record)
        return None, ""

    def entries(self, kind: str | None = None) -> Iterator[BundledEntry]:
        for header, records in self._entries:
            if kind in (None, header.kind):
                record = self._whole(header)
                if (entry := read_entry(record)) is None:
                    raise self.refusal(f"its {record.kind} record cannot be read")
                yield BundledEntry(entry, record, records)

    def payload(self, content: Content) -> bytes:
        return self._whole(self._holder(content)).payload

    def records_for(self, bundled: BundledEntry, copied: set[str]) -> Iterator[Stored]:
        """All that an entry needs. `copied` has the IDs of the originals that need not come again."""
        own = {(record.payload_uri, record.payload_digest) for record in bundled.records}
        lacking = [
            content for content in bundled.entry.contents() if (content.uri, content.sha256) not in own
        ]
        for record in (*map(self._holder, lacking), *bundled.records):
            if record.type == "revisit" and record.fields.get("warc-refers-to") not in copied:
                original = self._by_id.get(record.fields.get("warc-refers-to", ""))
                if not original or (original.uri, original.payload_digest) != (
                    record.payload_uri,
                    record.payload_digest,
                ):
                    raise self.refusal(f"the original of a revisit of {record.uri} is not in it")
                copied.add(original.id)
                yield original
            elif record.type in _PAYLOAD_TYPES:
                copied.add(record.id)
            yield record

    def member(self, header: Stored) -> tuple[bytes, Stored]:
        """A record as a gzip member of its own, which is the bundle's if that is as we would write it."""
        record = self._whole(header)
        self._file.seek(record.offset)
        raw = self._file.read(record.length)
        try:
            data = gzip.decompress(raw) if raw.startswith(GZIP_HEADER[:2]) else raw
        except (OSError, EOFError):
            data = b""
        head = data[: -len(record.block) - len(RECORD_END)]
        if sha256(head) != record.head_digest or data != head + record.block + RECORD_END:
            raise self.refusal(f"the record of {record.uri} is not packed on its own")
        is_usual = raw.startswith(GZIP_HEADER) and len(data) <= MAX_INFLATION * len(raw)
        return raw if is_usual else wrap(data), header

    def _holder(self, content: Content) -> Stored:
        if (record := self._by_content.get((content.uri, content.sha256))) is None:
            raise self.refusal(f"the record of {content.uri} is not in it")
        return record

    def _whole(self, header: Stored) -> Stored:
        record = record_at(self._file, self._path, header.offset)
        # `verify` takes digests in any algorithm. The archive finds payloads by their SHA-256.
        is_findable = record.type not in _PAYLOAD_TYPES or sha256(record.payload) == record.payload_digest
        if record.head_digest != header.head_digest or not block_is_intact(record) or not is_findable:
            raise self.refusal(f"the record of {record.uri} does not match its SHA-256")
        return record
