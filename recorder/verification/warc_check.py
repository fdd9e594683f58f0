"""Checks one WARC file on its own: framing, digests and, if it is ours, its seal."""

import hashlib
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain
from typing import IO

from recorder.model.audit import Finding, Origin, Timestamp
from recorder.model.base import Entry, sha256
from recorder.model.erasure import Erasure, Rewrite
from recorder.model.errors import DamageError, LimitError
from recorder.model.evidence import Capture
from recorder.model.passage import Anchoring, Passage
from recorder.model.records import Record
from recorder.store.commits import MAX_ENTRY_BYTES
from recorder.store.entries import read_entry
from recorder.store.keys import fingerprint, signed_by
from recorder.store.reader import Damage, scan
from recorder.store.references import DamagedPlace, QuoteReference, Reference, Referent, TextPayloads
from recorder.store.rewrites import as_rewritten, belongs_to, read_rewrite, rewrite_member
from recorder.store.rows import body_number, texts_of, title_of
from recorder.store.seal import SIGNATURE_FIELD, Seal, Sealed, read_seal, seal_parts
from recorder.store.warc import GZIP_HEADER, Stored
from recorder.verification.digests import DigestCheck
from recorder.verification.events import (
    CheckEvent,
    Fault,
    FileSummary,
    TimestampToken,
    Unchecked,
    payload_name,
)
from recorder.verification.impact import Impact
from recorder.verification.index_check import INDEX_FILE, CommitRows
from recorder.verification.record_list import FileProblem, RecordList

_FAULTS_LISTED = 200
_MOST_FAULTS = 20_000
_REQUIRED_FIELDS = ("warc-type", "warc-record-id", "warc-date")


def digest_of(file: IO[bytes], length: int) -> str:
    """The SHA-256 of a file's first `length` bytes."""
    digest = hashlib.sha256()
    file.seek(0)
    while length > 0 and (piece := file.read(min(length, 1 << 20))):
        digest.update(piece)
        length -= len(piece)
    return digest.hexdigest()


class WarcCheck:
    def __init__(
        self,
        name: str,
        file: IO[bytes],
        is_commit: bool = False,
        rows: CommitRows | None = None,
        rebuild: Callable[[Stored], Record] | None = None,
    ) -> None:
        """Without `rebuild`, a difference counts as a revisit whose original is elsewhere."""
        self._rebuild = rebuild
        self._name, self._file, self._is_ours, self._rows = name, file, is_commit, rows
        self._digests = DigestCheck({})
        self._records = RecordList()
        self._problems: list[FileProblem] = []
        self._captures_by_entry: dict[str, list[str]] = {}
        """By the digest of each entry's WARC header."""
        self._captures_by_offset: dict[int, str] = {}
        """What each capture's record calls itself, even if it is damaged."""
        self._pending: list[Reference] = []
        """References whose capture is not known until the next entry."""
        self._timestamps: list[tuple[Timestamp, int]] = []
        self._seal: tuple[Stored, Sealed] | None = None
        self._rewrite: tuple[Stored, Rewrite] | None = None
        self._erasures: dict[str, Erasure] = {}
        """By the digest of each one's WARC header."""
        self._signer: str | None = None
        self._captures = self._without_digest = 0

    def run(self) -> Iterator[CheckEvent]:
        for item in scan(self._file, self._watch, is_gzip=self._is_ours):
            self._is_ours |= "recorder-kind" in item.fields or "recorder-mode" in item.fields
            uri = item.fields.get("warc-target-uri", "")
            if uri.startswith("urn:recorder:capture:"):
                self._captures_by_offset[item.offset] = uri.rpartition(":")[2]
            if isinstance(item, Damage):
                self._problem(item.offset, item.problem)
            else:
                yield from self._check_record(item)
            if len(self._problems) > _MOST_FAULTS:
                first = self._problems[0].text
                raise LimitError(f"it has more than {_MOST_FAULTS:,} faults; the first: {first}")
        yield from self._flush_pending(None)
        yield from self._check_seal()
        if not self._records.count and not self._seal and not self._problems:
            self._problem(0, "the file holds no WARC records")
        yield from self._faults()
        if self._without_digest:
            yield self._unchecked(None, f"{self._without_digest} records carry no digest that can be checked")
        if not self._is_ours:
            yield self._unchecked(
                None, "another tool wrote it, with no seal: removed records and edited headers would not show"
            )
        yield from self._compare_with_index()
        yield self._summary()

    def _watch(self, fields: dict[str, str]) -> tuple[Callable[[bytes], None], int]:
        self._digests = DigestCheck(fields)
        is_text = fields.get("warc-target-uri", "").startswith(("urn:text:", "urn:recorder:"))
        if is_text and self._rows and fields.get("warc-type") == "resource":
            return self._digests.feed, sys.maxsize  # cut short, it would seem to disagree with the index
        return self._digests.feed, MAX_ENTRY_BYTES if is_text or fields.get("warc-type") == "warcinfo" else 0

    def _problem(self, offset: int | None, text: str) -> None:
        self._problems.append(FileProblem(offset, text))

    def _unchecked(self, offset: int | None, problem: str) -> Unchecked:
        return Unchecked(Finding(file=self._name, offset=offset, problem=problem))

    def _check_record(self, record: Stored) -> Iterator[CheckEvent]:
        self._is_ours |= record.type == "warcinfo" and b"\r\nrecorder-format:" in record.block
        if self._seal:
            self._problem(record.offset, "a record was added after the seal")
            return
        if sealed := read_seal(record):
            self._seal = record, sealed
            return
        if self._rewrite is None and (rewrite := read_rewrite(record)):
            self._rewrite = record, rewrite
            return
        self._records.add(record)
        if not self._digests.checks_anything and record.type != "warcinfo":
            self._without_digest += 1
        if missing := [name for name in _REQUIRED_FIELDS if name not in record.fields]:
            self._problem(record.offset, f"the record has no {' and no '.join(missing)}")
        if wrong := list(self._digests.mismatches()):
            # Other tools digest a revisit's headers, or a cut payload, as they were before being stored.
            is_cut = wrong == ["payload"] and "warc-truncated" in record.fields
            if self._is_ours or not (record.type == "revisit" or is_cut):
                subject = record.uri or "the record"
                self._problem(record.offset, f"the {wrong[0]} of {subject} does not match its digest")
                return
            yield self._unchecked(
                record.offset, f"the {wrong[0]} digest of this revisit or cut record does not fit it"
            )
        yield from self._relate(record)

    def _relate(self, record: Stored) -> Iterator[CheckEvent]:
        """Says what the record offers to others, and what it refers to."""
        if self._is_ours:
            name = payload_name(record.payload_uri, record.payload_digest)
            original_id = record.fields.get("warc-refers-to")
        else:
            name, original_id = record.payload_digest, None
        if record.type in ("response", "resource"):
            yield Referent(name, self._name, record.offset, record.id)
        elif record.is_difference and self._rebuild:
            try:
                self._rebuild(record)
                yield Referent(name, self._name, record.offset, record.id)
            except DamageError:
                commit = record.fields.get("recorder-base", "").partition(" ")[0]
                base = f"the base, in commit {commit}, of the difference for {record.uri}"
                self._refer(name, base, record, record.id)
        elif record.type == "revisit":
            self._refer(name, f"the original of the revisit of {record.uri}", record, original_id)
        try:
            entry = read_entry(record)
        except ValueError:
            self._problem(record.offset, f"the {record.kind} record is malformed")
            return
        if record.kind and entry is None:
            self._problem(record.offset, f"the {record.kind} record cannot be read")
        if self._rows:
            self._rows.expect(record, entry)
        if entry:
            yield from self._relate_entry(entry, record)
        elif not self._is_ours:
            yield from self._flush_pending(None)

    def _relate_entry(self, entry: Entry, record: Stored) -> Iterator[CheckEvent]:
        capture_id: str | None = getattr(entry, "capture_id", None)
        self._captures_by_entry[record.head_digest] = [capture_id] if capture_id else []
        yield Referent(entry.id, self._name, record.offset)
        if isinstance(entry, Capture):
            self._captures += 1
        elif capture_id:
            self._refer(capture_id, f"the capture {capture_id} of {entry.id}", record)
        revisited = {reference.name for reference in self._pending}
        for content in entry.contents():
            if (name := payload_name(content.uri, content.sha256)) not in revisited:
                self._refer(name, f"the record of {content.uri}", record)
        for text in texts_of(entry):
            body = body_number(text, title_of(entry, text))
            yield TextPayloads(
                text.text_id,
                content=payload_name(text.content.uri, text.content.sha256),
                outline=payload_name(text.outline.uri, text.outline.sha256),
                body=body,
                is_compared=bool(self._rows and self._rows.expect_blocks(text, body)),
            )
        if isinstance(entry, Passage):
            yield QuoteReference(
                entry.text_id,
                entry.start,
                entry.end,
                entry.exact,
                self._name,
                record.offset,
                entry.capture_id,
            )
        elif isinstance(entry, Anchoring):
            self._refer(entry.passage_id, f"the passage {entry.passage_id}", record)
        elif isinstance(entry, Origin):
            for loss in entry.losses:
                yield self._unchecked(None, f"its exporter says that it may be incomplete: {loss}")
        elif isinstance(entry, Erasure):
            self._erasures[record.head_digest] = entry
        elif isinstance(entry, Timestamp):
            self._timestamps.append((entry, record.offset))
        yield from self._flush_pending(capture_id)

    def _refer(self, name: str, description: str, source: Stored, record_id: str | None = None) -> None:
        self._pending.append(Reference(name, description, self._name, source.offset, record_id=record_id))

    def _flush_pending(self, capture_id: str | None) -> list[Reference]:
        pending, self._pending = self._pending, []
        return [reference._replace(capture_id=capture_id) for reference in pending]

    def _check_seal(self) -> Iterator[CheckEvent]:
        if self._seal is None:
            if self._is_ours:
                self._problem(None, "the seal is missing: the file was cut short, or its seal removed")
            return
        record, (seal, digest) = self._seal
        if self._rewrite and not belongs_to(self._rewrite[1], self._seal[1]):
            self._problem(None, "its statement of what was erased is another file's")
            self._rewrite = None
        unreadable = sorted(offset for offset, _ in self._problems if offset is not None)
        signature = record.fields.get(SIGNATURE_FIELD.lower(), "")
        head, member = seal_parts(seal, record.block, signature)
        if signed_by(seal.key, signature, record.block):
            self._signer = fingerprint(seal.key)
            if sha256(head) != record.head_digest:
                self._problem(record.offset, "the seal's own header was changed")
        else:
            self._problem(record.offset, f"the seal's signature is {'not valid' if signature else 'missing'}")
        self._problems += self._records.differences(self._listed, record.offset, unreadable)
        self._file.seek(0)
        is_gzip = self._file.read(2) == GZIP_HEADER[:2]
        if not is_gzip:
            yield self._unchecked(
                None, "this is a decompressed copy: its records were checked, the sealed gzip bytes not"
            )
        elif not self._problems:
            ending = rewrite_member(self._rewrite[1]) + member if self._rewrite else member
            self._compare_bytes(self._listed.sha256, (self._rewrite or self._seal)[0].offset, ending)
        yield Referent(digest, self._name, record.offset)
        for timestamp, offset in self._timestamps:
            if seal.commit is not None:
                yield Reference(timestamp.covers, f"the seal that {timestamp.id} covers", self._name, offset)
            elif not is_gzip:
                continue
            elif timestamp.covers != f"sha256:{digest_of(self._file, offset)}":
                self._problem(offset, "the timestamp is for other bytes than those before it")
                continue
            yield TimestampToken(timestamp.token, timestamp.covers, self._name, offset)

    @cached_property
    def _listed(self) -> Seal:
        """The seal, less any records that the file says were erased. A tombstone must say so too."""
        assert self._seal
        return as_rewritten(self._seal[1].seal, self._rewrite[1] if self._rewrite else None)

    def _compare_bytes(self, sealed_digest: str, seal_offset: int, member: bytes) -> None:
        if digest_of(self._file, seal_offset) != sealed_digest:
            for offset in self._changed_gzip_headers() or [None]:
                self._problem(offset, "the records are as sealed, but their gzip bytes were changed")
        self._file.seek(seal_offset)
        if self._file.read(len(member) + 1) != member:
            self._problem(seal_offset, "the seal's gzip bytes were changed, or bytes were added after it")

    def _changed_gzip_headers(self) -> list[int | None]:
        changed: list[int | None] = []
        for offset in self._records.offsets:
            self._file.seek(offset)
            if self._file.read(len(GZIP_HEADER)) != GZIP_HEADER:
                changed.append(offset)
        return changed

    def _faults(self) -> Iterator[CheckEvent]:
        problems = self._problems[:_FAULTS_LISTED]
        if (more := len(self._problems) - _FAULTS_LISTED) > 0:
            problems.append(FileProblem(None, f"and {more} more faults"))
        for offset, problem in problems:
            touched = self._captures_at(offset)
            if self._is_ours:
                yield DamagedPlace(self._name, None if touched is None else offset)
            captures = self._all_captures if touched is None else touched
            yield Fault(Finding(file=self._name, offset=offset, problem=problem, capture_ids=captures))

    def _captures_at(self, offset: int | None) -> tuple[str, ...] | None:
        """None if a fault at this offset touches the whole file."""
        if offset is None or self._impact is None or self._seal is None:
            return None
        if offset >= (self._rewrite or self._seal)[0].offset:
            return None
        if (captures := self._impact.captures_at(offset)) is None:
            return None
        if offset in self._captures_by_offset and not self._rows:
            captures.append(self._captures_by_offset[offset])
        return tuple(dict.fromkeys(captures))

    @cached_property
    def _impact(self) -> Impact | None:
        """None without a validly signed list of all the records."""
        if self._seal is None or not self._signer or self._records.count > len(self._records.heads):
            return None
        return Impact(self._listed.records, self._records, self._entries)

    @cached_property
    def _entries(self) -> dict[str, list[str]]:
        """The index, if there is one, also knows the entries that can no longer be read."""
        entries = self._rows.captures_by_entry() if self._rows else {}
        for head, captures in self._captures_by_entry.items():
            entries[head] = [*captures, *entries.get(head, ())]
        return entries

    @cached_property
    def _all_captures(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(chain(*self._entries.values(), self._captures_by_offset.values())))

    def _compare_with_index(self) -> Iterator[Fault]:
        if self._rows is None or self._seal is None or not self._signer:
            return
        sealed = self._seal[1]
        if self._problems:
            wrong = [] if self._rows.has_seal(sealed) else ["commits"]
        else:
            wrong = self._rows.wrong_tables(sealed)
        if wrong:
            problem = f"the index disagrees with {self._name} (tables: {', '.join(wrong)})"
            yield Fault(Finding(file=INDEX_FILE, problem=problem, capture_ids=self._all_captures))

    def _summary(self) -> FileSummary:
        sealed = self._seal[1] if self._seal else None
        vouched = sealed.seal.records if sealed and sealed.seal.commit and self._signer else ()
        return FileSummary(
            self._name,
            self._is_ours,
            records=self._records.count + (1 if sealed else 0),
            captures=self._captures,
            concerned=self._all_captures,
            seal=sealed.digest if sealed else None,
            commit=sealed.seal.commit if sealed else None,
            previous=sealed.seal.previous if sealed else None,
            signer=self._signer,
            rewrite=self._rewrite[1] if self._rewrite else None,
            erasures=tuple(erasure for head, erasure in self._erasures.items() if head in vouched),
        )
