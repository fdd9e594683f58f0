"""Checks one WARC file on its own: framing, digests and, if it is ours, its seal."""

import hashlib
from collections.abc import Callable, Generator, Iterator
from typing import IO

from recorder.model.audit import Finding, Timestamp
from recorder.model.base import Entry, sha256
from recorder.model.errors import LimitError
from recorder.model.evidence import Capture
from recorder.model.passage import Anchoring, Passage
from recorder.store.commits import MAX_ENTRY_BYTES
from recorder.store.entries import read_entry
from recorder.store.keys import fingerprint, signed_by
from recorder.store.reader import Damage, scan
from recorder.store.rows import body_number, texts_of
from recorder.store.seal import SIGNATURE_FIELD, Sealed, read_seal, seal_parts
from recorder.store.warc import GZIP_HEADER, Stored
from recorder.verification.digests import DigestCheck
from recorder.verification.index_check import CommitRows
from recorder.verification.observations import (
    Fact,
    Fault,
    Has,
    Needs,
    Quotes,
    Stamp,
    Summary,
    TextIs,
    Unchecked,
    payload_name,
)
from recorder.verification.record_list import RecordList

_FAULTS_LISTED = 200
_MOST_FAULTS = 20_000


def digest_of(file: IO[bytes], length: int) -> str:
    digest = hashlib.sha256()
    file.seek(0)
    while length > 0 and (piece := file.read(min(length, 1 << 20))):
        digest.update(piece)
        length -= len(piece)
    return digest.hexdigest()


class WarcCheck:
    def __init__(
        self, name: str, file: IO[bytes], is_commit: bool = False, rows: CommitRows | None = None
    ) -> None:
        self._name, self._file, self._is_ours, self._rows = name, file, is_commit, rows
        self._digests = DigestCheck({})
        self._records = RecordList()
        self._owners: list[tuple[int, str]] = []
        """Each entry's offset and capture. The records before an entry are its own."""
        self._problems: list[tuple[int | None, str]] = []
        self._needs: list[tuple[str, str, int]] = []
        self._captures: list[str] = []
        self._stamps: list[tuple[Timestamp, int]] = []
        self._seal: tuple[Stored, Sealed] | None = None
        self._without_digest = 0

    def _watch(self, fields: dict[str, str]) -> tuple[Callable[[bytes], None], int]:
        self._digests = DigestCheck(fields)
        is_text = fields.get("warc-target-uri", "").startswith(("urn:text:", "urn:recorder:"))
        return self._digests.feed, MAX_ENTRY_BYTES if is_text or fields.get("warc-type") == "warcinfo" else 0

    def run(self) -> Iterator[Fact]:
        for item in scan(self._file, self._watch, is_gzip=self._is_ours):
            self._is_ours |= "recorder-kind" in item.fields or "recorder-mode" in item.fields
            if isinstance(item, Damage):
                self._problems.append((item.offset, item.problem))
                self._note_owner(item.offset, item.fields.get("warc-target-uri", ""))
            else:
                yield from self._check_record(item)
            if len(self._problems) > _MOST_FAULTS:
                raise LimitError(
                    f"it has more than {_MOST_FAULTS:,} faults; the first: {self._problems[0][1]}"
                )
        yield from self._flush_needs(None)
        signer = yield from self._check_seal()
        if not self._records.count and not self._seal and not self._problems:
            self._problems.append((0, "the file holds no WARC records"))
        for offset, problem in self._problems[:_FAULTS_LISTED]:
            yield Fault(
                Finding(file=self._name, offset=offset, problem=problem, capture_ids=self._touched(offset))
            )
        if (more := len(self._problems) - _FAULTS_LISTED) > 0:
            yield Fault(
                Finding(file=self._name, problem=f"and {more} more faults", capture_ids=self._touched(None))
            )
        if self._without_digest:
            yield self._unchecked(None, f"{self._without_digest} records carry no digest that can be checked")
        if not self._is_ours:
            yield self._unchecked(
                None, "another tool wrote it, with no seal: removed records and edited headers would not show"
            )
        sealed = self._seal[1] if self._seal else None
        if self._rows:
            yield from self._rows.compare(
                sealed, self._name, self._touched(None), is_damaged=bool(self._problems)
            )
        summary = Summary(
            self._name, self._records.count + bool(sealed), tuple(self._captures), self._is_ours
        )
        if sealed:
            summary = summary._replace(
                seal=sealed.digest, commit=sealed.seal.commit, previous=sealed.seal.previous, signer=signer
            )
        yield summary

    def _unchecked(self, offset: int | None, problem: str) -> Unchecked:
        return Unchecked(Finding(file=self._name, offset=offset, problem=problem))

    def _note_owner(self, offset: int, uri: str) -> None:
        if uri.startswith("urn:recorder:capture:"):
            self._owners.append((offset, uri.rpartition(":")[2]))

    def _touched(self, offset: int | None) -> tuple[str, ...]:
        owners = [owner for at, owner in self._owners if offset and at >= offset][:1]
        known = [owner for _, owner in self._owners] + (self._rows.capture_ids() if self._rows else [])
        return tuple(owners or dict.fromkeys(known[:1000]))

    def _check_record(self, record: Stored) -> Iterator[Fact]:
        self._is_ours |= record.type == "warcinfo" and b"\r\nrecorder-format:" in record.block
        if self._seal:
            self._problems.append((record.offset, "a record was added after the seal"))
            return
        if sealed := read_seal(record):
            self._seal = record, sealed
            return
        self._records.add(record)
        self._without_digest += not self._digests.checks_anything and record.type != "warcinfo"
        if missing := [
            name for name in ("warc-type", "warc-record-id", "warc-date") if name not in record.fields
        ]:
            self._problems.append((record.offset, f"the record has no {' and no '.join(missing)}"))
        if wrong := list(self._digests.mismatches()):
            # Other tools digest a revisit's headers, or a cut payload, as they were before being stored.
            if not self._is_ours and (
                record.type == "revisit" or (wrong == ["payload"] and "warc-truncated" in record.fields)
            ):
                yield self._unchecked(
                    record.offset, f"the {wrong[0]} digest of this revisit or cut record does not fit it"
                )
            else:
                self._problems.append(
                    (
                        record.offset,
                        f"the {wrong[0]} of {record.uri or 'the record'} does not match its digest",
                    )
                )
                self._note_owner(record.offset, record.uri)
                return
        yield from self._relate(record)

    def _relate(self, record: Stored) -> Iterator[Fact]:
        name = (
            payload_name(record.payload_uri, record.payload_digest)
            if self._is_ours
            else record.payload_digest
        )
        if record.type in ("response", "resource"):
            yield Has(name, self._name, record.offset)
        elif record.type == "revisit":
            self._needs.append((name, f"the original of the revisit of {record.uri}", record.offset))
        try:
            entry = read_entry(record)
        except ValueError:
            self._problems.append((record.offset, f"the {record.kind} record is malformed"))
            return
        if record.kind and entry is None:
            self._problems.append((record.offset, f"the {record.kind} record cannot be read"))
        if self._rows:
            self._rows.expect(record, entry)
        if entry:
            yield from self._relate_entry(entry, record.offset)
        elif not self._is_ours:
            yield from self._flush_needs(None)

    def _relate_entry(self, entry: Entry, offset: int) -> Iterator[Fact]:
        capture_id: str | None = getattr(entry, "capture_id", None)
        yield Has(entry.id, self._name, offset)
        if capture_id:
            self._owners.append((offset, capture_id))
        if isinstance(entry, Capture):
            self._captures.append(entry.capture_id)
        elif capture_id:
            self._needs.append((capture_id, f"the capture {capture_id} of {entry.id}", offset))
        revisited = {name for name, _, _ in self._needs}
        for content in entry.contents():
            if (name := payload_name(content.uri, content.sha256)) not in revisited:
                self._needs.append((name, f"the record of {content.uri}", offset))
        for text in texts_of(entry):
            names = (payload_name(part.uri, part.sha256) for part in (text.content, text.outline))
            is_compared = bool(self._rows and self._rows.expect_blocks(text))
            yield TextIs(text.text_id, next(names), next(names), body_number(text), is_compared)
        if isinstance(entry, Passage):
            yield Quotes(
                entry.text_id, entry.start, entry.end, entry.exact, self._name, offset, entry.capture_id
            )
        elif isinstance(entry, Anchoring):
            self._needs.append((entry.passage_id, f"the passage {entry.passage_id}", offset))
        elif isinstance(entry, Timestamp):
            self._stamps.append((entry, offset))
        yield from self._flush_needs(capture_id)

    def _flush_needs(self, capture_id: str | None) -> Iterator[Needs]:
        needs, self._needs = self._needs, []
        return (Needs(name, what, self._name, offset, capture_id) for name, what, offset in needs)

    def _check_seal(self) -> Generator[Fact, None, str | None]:
        """Returns the fingerprint of the key that validly signed it."""
        if self._seal is None:
            if self._is_ours:
                self._problems.append(
                    (None, "the seal is missing: the file was cut short, or its seal removed")
                )
            return None
        record, (seal, digest) = self._seal
        signature = record.fields.get(SIGNATURE_FIELD.lower(), "")
        head, member = seal_parts(seal, record.block, signature)
        is_signed = signed_by(seal.key, signature, record.block)
        if not is_signed:
            self._problems.append(
                (record.offset, f"the seal's signature is {'not valid' if signature else 'missing'}")
            )
        elif sha256(head) != record.head_digest:
            self._problems.append((record.offset, "the seal's own header was changed"))
        self._problems += self._records.differences(seal, record.offset, some_unreadable=bool(self._problems))
        self._file.seek(0)
        is_gzip = self._file.read(2) == GZIP_HEADER[:2]
        if not is_gzip:
            yield self._unchecked(
                None, "this is a decompressed copy: its records were checked, the sealed gzip bytes not"
            )
        elif not self._problems:
            self._compare_bytes(seal.sha256, record.offset, member)
        yield Has(digest, self._name, record.offset)
        for stamp, offset in self._stamps:
            if seal.commit is not None:
                yield Needs(stamp.covers, f"the seal that {stamp.id} covers", self._name, offset, None)
            elif not is_gzip:
                continue
            elif stamp.covers != f"sha256:{digest_of(self._file, offset)}":
                self._problems.append((offset, "the timestamp is for other bytes than those before it"))
                continue
            yield Stamp(stamp.token, stamp.covers, self._name, offset)
        return fingerprint(seal.key) if is_signed else None

    def _compare_bytes(self, sealed: str, seal_offset: int, member: bytes) -> None:
        if digest_of(self._file, seal_offset) != sealed:
            self._problems.append(
                (self._odd_member(), "the records are as sealed, but their gzip bytes were changed")
            )
        self._file.seek(seal_offset)
        if self._file.read(len(member) + 1) != member:
            self._problems.append(
                (seal_offset, "the seal's gzip bytes were changed, or bytes were added after it")
            )

    def _odd_member(self) -> int | None:
        for offset in self._records.offsets:
            self._file.seek(offset)
            if self._file.read(len(GZIP_HEADER)) != GZIP_HEADER:
                return offset
        return None
