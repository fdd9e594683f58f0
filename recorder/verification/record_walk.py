"""Checks a WARC file's records one after another: their digests, and what each holds and refers to."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from recorder.model.audit import Finding, Origin, Timestamp
from recorder.model.base import Entry
from recorder.model.erasure import Erasure, Rewrite
from recorder.model.errors import DamageError
from recorder.model.evidence import Capture
from recorder.model.passage import Anchoring, Passage
from recorder.model.records import Record
from recorder.store.commits import MAX_ENTRY_BYTES
from recorder.store.entries import read_entry
from recorder.store.reader import Damage
from recorder.store.references import QuoteReference, Reference, Referent, TextPayloads
from recorder.store.rewrites import read_rewrite
from recorder.store.rows import body_number, texts_of, title_of
from recorder.store.seal import Sealed, read_seal
from recorder.store.warc import Stored
from recorder.verification.digests import DigestCheck
from recorder.verification.events import CheckEvent, Unchecked, payload_name
from recorder.verification.index_check import CommitRows
from recorder.verification.record_list import FileProblem, RecordPlace

Rebuilder = Callable[[Stored], Record]
_REQUIRED_FIELDS = frozenset(("warc-type", "warc-record-id", "warc-date"))


@dataclass
class WalkNotes:
    """What the checks of the file as a whole need to know of its records."""

    captures: int = 0
    without_digest: int = 0
    captures_by_entry: dict[str, list[str]] = field(default_factory=dict)
    """By the digest of each entry's WARC header."""
    captures_by_offset: dict[int, str] = field(default_factory=dict)
    """What each capture's record calls itself, even if it is damaged."""
    timestamps: list[tuple[Timestamp, int]] = field(default_factory=list)
    erasures: dict[str, Erasure] = field(default_factory=dict)
    """By the digest of each one's WARC header."""

    def extend(self, later: "WalkNotes") -> None:
        self.captures += later.captures
        self.without_digest += later.without_digest
        self.captures_by_entry |= later.captures_by_entry
        self.captures_by_offset |= later.captures_by_offset
        self.timestamps += later.timestamps
        self.erasures |= later.erasures


class RecordWalk:
    """Give `watch` to the reader, and `check` each item that it yields."""

    def __init__(
        self,
        name: str,
        is_ours: bool,
        on_record: Callable[[RecordPlace], None],
        rows: CommitRows | None = None,
        rebuild: Rebuilder | None = None,
    ) -> None:
        """`on_record` hears of each record that a seal should list.

        Without `rebuild`, a difference counts as a revisit whose original is elsewhere.
        """
        self._rebuild = rebuild
        self._name, self.is_ours, self._on_record, self._rows = name, is_ours, on_record, rows
        self._digests = DigestCheck({})
        self._pending: list[Reference] = []
        """References whose capture is not known until the next entry."""
        self.notes = WalkNotes()
        self.problems: list[FileProblem] = []
        self.seal: tuple[Stored, Sealed] | None = None
        self.rewrite: tuple[Stored, Rewrite] | None = None

    @property
    def is_uneventful(self) -> bool:
        """Whether it has met nothing but sound records, and not yet those that end a file."""
        return not (self.problems or self.seal or self.rewrite)

    def watch(self, fields: dict[str, str]) -> tuple[Callable[[bytes], None], int]:
        self._digests = DigestCheck(fields)
        is_text = fields.get("warc-target-uri", "").startswith(("urn:text:", "urn:recorder:"))
        if is_text and self._rows and fields.get("warc-type") == "resource":
            return self._digests.feed, sys.maxsize  # cut short, it would seem to disagree with the index
        return self._digests.feed, MAX_ENTRY_BYTES if is_text or fields.get("warc-type") == "warcinfo" else 0

    def check(self, item: Stored | Damage) -> list[CheckEvent]:
        fields = item.fields
        self.is_ours = self.is_ours or "recorder-kind" in fields or "recorder-mode" in fields
        uri = fields.get("warc-target-uri", "")
        if uri.startswith("urn:recorder:capture:"):
            self.notes.captures_by_offset[item.offset] = uri.rpartition(":")[2]
        if isinstance(item, Damage):
            self._problem(item.offset, item.problem)
            return []
        return self._check_record(item)

    def _problem(self, offset: int, text: str) -> None:
        self.problems.append(FileProblem(offset, text))

    def _unchecked(self, offset: int | None, problem: str) -> Unchecked:
        return Unchecked(Finding(file=self._name, offset=offset, problem=problem))

    def _check_record(self, record: Stored) -> list[CheckEvent]:
        record_type, kind = record.type, record.kind
        if record_type == "warcinfo" and b"\r\nrecorder-format:" in record.block:
            self.is_ours = True
        if self.seal:
            self._problem(record.offset, "a record was added after the seal")
            return []
        if kind and (sealed := read_seal(record)):
            self.seal = record, sealed
            return []
        if kind and self.rewrite is None and (rewrite := read_rewrite(record)):
            self.rewrite = record, rewrite
            return []
        self._on_record((record.offset, record.head_digest))
        if not self._digests.checks_anything and record_type != "warcinfo":
            self.notes.without_digest += 1
        if not record.fields.keys() >= _REQUIRED_FIELDS:
            missing = sorted(_REQUIRED_FIELDS - record.fields.keys(), reverse=True)
            self._problem(record.offset, f"the record has no {' and no '.join(missing)}")
        if not (wrong := self._digests.mismatches()):
            return self._relate(record, record_type, kind)
        # Other tools digest a revisit's headers, or a cut payload, as they were before being stored.
        is_cut = wrong == ["payload"] and "warc-truncated" in record.fields
        if self.is_ours or not (record_type == "revisit" or is_cut):
            subject = record.uri or "the record"
            self._problem(record.offset, f"the {wrong[0]} of {subject} does not match its digest")
            return []
        problem = f"the {wrong[0]} digest of this revisit or cut record does not fit it"
        return [self._unchecked(record.offset, problem), *self._relate(record, record_type, kind)]

    def _relate(self, record: Stored, record_type: str, kind: str | None) -> list[CheckEvent]:
        """Says what the record offers to others, and what it refers to."""
        events: list[CheckEvent] = []
        if record_type in ("response", "resource"):
            events.append(Referent(self._payload_name(record), self._name, record.offset, record.id))
        elif record_type == "revisit" and record.is_difference and self._rebuild:
            events += self._relate_difference(record, self._rebuild)
        elif record_type == "revisit":
            original_id = record.fields.get("warc-refers-to") if self.is_ours else None
            description = f"the original of the revisit of {record.uri}"
            self._refer(self._payload_name(record), description, record, original_id)
        try:
            entry = read_entry(record) if kind else None
        except ValueError:
            self._problem(record.offset, f"the {kind} record is malformed")
            return events
        if kind and entry is None:
            self._problem(record.offset, f"the {kind} record cannot be read")
        if self._rows:
            self._rows.expect(record, entry)
        if entry:
            events += self._relate_entry(entry, record)
        elif not self.is_ours:
            events += self.flush_pending(None)
        return events

    def _relate_difference(self, record: Stored, rebuild: Rebuilder) -> list[Referent]:
        name = self._payload_name(record)
        try:
            rebuild(record)
        except DamageError:
            commit = record.fields.get("recorder-base", "").partition(" ")[0]
            base = f"the base, in commit {commit}, of the difference for {record.uri}"
            self._refer(name, base, record, record.id)
            return []
        return [Referent(name, self._name, record.offset, record.id)]

    def _payload_name(self, record: Stored) -> str:
        digest = record.payload_digest
        return payload_name(record.payload_uri, digest) if self.is_ours else digest

    def _relate_entry(self, entry: Entry, record: Stored) -> Iterator[CheckEvent]:
        capture_id: str | None = getattr(entry, "capture_id", None)
        self.notes.captures_by_entry[record.head_digest] = [capture_id] if capture_id else []
        yield Referent(entry.id, self._name, record.offset)
        if isinstance(entry, Capture):
            self.notes.captures += 1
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
            self.notes.erasures[record.head_digest] = entry
        elif isinstance(entry, Timestamp):
            self.notes.timestamps.append((entry, record.offset))
        yield from self.flush_pending(capture_id)

    def _refer(self, name: str, description: str, source: Stored, record_id: str | None = None) -> None:
        self._pending.append(Reference(name, description, self._name, source.offset, record_id=record_id))

    def flush_pending(self, capture_id: str | None) -> list[Reference]:
        pending, self._pending = self._pending, []
        return [reference._replace(capture_id=capture_id) for reference in pending]
