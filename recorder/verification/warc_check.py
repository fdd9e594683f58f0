"""Checks one WARC file on its own: framing, digests and, if it is ours, its seal."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import IO

from recorder.model.audit import Finding
from recorder.model.base import sha256
from recorder.model.errors import LimitError
from recorder.store.keys import fingerprint, signed_by
from recorder.store.reader import WarcStream, scan_stream
from recorder.store.references import DamagedPlace, Reference, Referent
from recorder.store.rewrites import as_rewritten, belongs_to, rewrite_member
from recorder.store.seal import SIGNATURE_FIELD, Seal, seal_parts
from recorder.store.warc import GZIP_HEADER
from recorder.verification.events import CheckEvent, Fault, FileSummary, TimestampToken, Unchecked
from recorder.verification.file_bytes import FileRange, PrefixDigests
from recorder.verification.impact import Impact
from recorder.verification.index_check import INDEX_FILE, CommitRows
from recorder.verification.record_list import FileProblem, RecordList
from recorder.verification.record_walk import Rebuilder, RecordWalk
from recorder.verification.sections import check_sections, ends_section

_FAULTS_LISTED = 200
_MOST_FAULTS = 20_000


class WarcCheck:
    def __init__(
        self,
        name: str,
        file: IO[bytes],
        *,
        is_commit: bool = False,
        rows: CommitRows | None = None,
        rebuild: Rebuilder | None = None,
        on_disk: FileRange | None = None,
        digests: PrefixDigests | None = None,
    ) -> None:
        """With `on_disk`, other processes share the work. Give `digests` if `file` was hashed already."""
        self._name, self._file, self._rows, self._on_disk = name, file, rows, on_disk
        self._digests = digests or PrefixDigests(file)
        self._records = RecordList()
        self._walk = RecordWalk(name, is_commit, self._records.add, rows, rebuild)
        self._notes, self._problems = self._walk.notes, self._walk.problems
        self._signer: str | None = None

    def run(self) -> Iterator[CheckEvent]:
        yield from self._check_records()
        yield from self._check_seal()
        if not self._records.count and not self._walk.seal and not self._problems:
            self._problem(0, "the file holds no WARC records")
        yield from self._faults()
        if count := self._notes.without_digest:
            yield self._unchecked(None, f"{count} records carry no digest that can be checked")
        if not self._walk.is_ours:
            yield self._unchecked(
                None, "another tool wrote it, with no seal: removed records and edited headers would not show"
            )
        yield from self._compare_with_index()
        yield self._summary()

    def _check_records(self) -> Iterator[CheckEvent]:
        walk, on_disk = self._walk, self._on_disk
        stream = WarcStream(self._file, is_gzip=walk.is_ours)
        for item in scan_stream(stream, walk.watch):
            yield from walk.check(item)
            if len(self._problems) > _MOST_FAULTS:
                first = self._problems[0].text
                raise LimitError(f"it has more than {_MOST_FAULTS:,} faults; the first: {first}")
            if on_disk and walk.is_uneventful and ends_section(item, stream, walk.is_ours):
                yield from self._take_sections(on_disk, stream)
                on_disk = None
        yield from walk.flush_pending(None)

    def _take_sections(self, on_disk: FileRange, stream: WarcStream) -> Iterator[CheckEvent]:
        """Moves the stream past the records that other processes find sound."""
        offset = stream.offset
        for section in check_sections(self._name, on_disk, self._walk.is_ours, stream):
            yield from section.events
            for record in section.records:
                self._records.add(record)
            self._notes.extend(section.notes)
            stream.inflated += section.inflated
            offset = section.end
            if self._walk.is_ours:
                self._digests.read_ahead(offset)  # for the seal, while the workers go on
        stream.restart(offset)

    def _problem(self, offset: int | None, text: str) -> None:
        self._problems.append(FileProblem(offset, text))

    def _unchecked(self, offset: int | None, problem: str) -> Unchecked:
        return Unchecked(Finding(file=self._name, offset=offset, problem=problem))

    def _check_seal(self) -> Iterator[CheckEvent]:
        if self._walk.seal is None:
            if self._walk.is_ours:
                self._problem(None, "the seal is missing: the file was cut short, or its seal removed")
            return
        record, (seal, digest) = self._walk.seal
        if self._walk.rewrite and not belongs_to(self._walk.rewrite[1], self._walk.seal[1]):
            self._problem(None, "its statement of what was erased is another file's")
            self._walk.rewrite = None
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
            ending = rewrite_member(self._walk.rewrite[1]) + member if self._walk.rewrite else member
            self._compare_bytes(
                self._listed.sha256, (self._walk.rewrite or self._walk.seal)[0].offset, ending
            )
        yield Referent(digest, self._name, record.offset)
        for timestamp, offset in self._notes.timestamps:
            if seal.commit is not None:
                yield Reference(timestamp.covers, f"the seal that {timestamp.id} covers", self._name, offset)
            elif not is_gzip:
                continue
            elif timestamp.covers != f"sha256:{self._digests.of_first(offset)}":
                self._problem(offset, "the timestamp is for other bytes than those before it")
                continue
            yield TimestampToken(timestamp.token, timestamp.covers, self._name, offset)

    @cached_property
    def _listed(self) -> Seal:
        """The seal, less any records that the file says were erased. A tombstone must say so too."""
        assert self._walk.seal
        return as_rewritten(self._walk.seal[1].seal, self._walk.rewrite[1] if self._walk.rewrite else None)

    def _compare_bytes(self, sealed_digest: str, seal_offset: int, member: bytes) -> None:
        if self._digests.of_first(seal_offset) != sealed_digest:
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
            if self._walk.is_ours:
                yield DamagedPlace(self._name, None if touched is None else offset)
            captures = self._all_captures if touched is None else touched
            yield Fault(Finding(file=self._name, offset=offset, problem=problem, capture_ids=captures))

    def _captures_at(self, offset: int | None) -> tuple[str, ...] | None:
        """None if a fault at this offset touches the whole file."""
        if offset is None or self._impact is None or self._walk.seal is None:
            return None
        if offset >= (self._walk.rewrite or self._walk.seal)[0].offset:
            return None
        if (captures := self._impact.captures_at(offset)) is None:
            return None
        if offset in self._notes.captures_by_offset and not self._rows:
            captures.append(self._notes.captures_by_offset[offset])
        return tuple(dict.fromkeys(captures))

    @cached_property
    def _impact(self) -> Impact | None:
        """None without a validly signed list of all the records."""
        if self._walk.seal is None or not self._signer or self._records.count > len(self._records.heads):
            return None
        return Impact(self._listed.records, self._records, self._entries)

    @cached_property
    def _entries(self) -> dict[str, list[str]]:
        """The index, if there is one, also knows the entries that can no longer be read."""
        entries = self._rows.captures_by_entry() if self._rows else {}
        for head, captures in self._notes.captures_by_entry.items():
            entries[head] = [*captures, *entries.get(head, ())]
        return entries

    @cached_property
    def _all_captures(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(chain(*self._entries.values(), self._notes.captures_by_offset.values())))

    def _compare_with_index(self) -> Iterator[Fault]:
        if self._rows is None or self._walk.seal is None or not self._signer:
            return
        sealed = self._walk.seal[1]
        if self._problems:
            wrong = [] if self._rows.has_seal(sealed) else ["commits"]
        else:
            wrong = self._rows.wrong_tables(sealed)
        if wrong:
            problem = f"the index disagrees with {self._name} (tables: {', '.join(wrong)})"
            yield Fault(Finding(file=INDEX_FILE, problem=problem, capture_ids=self._all_captures))

    def _summary(self) -> FileSummary:
        sealed = self._walk.seal[1] if self._walk.seal else None
        vouched = sealed.seal.records if sealed and sealed.seal.commit and self._signer else ()
        return FileSummary(
            self._name,
            self._walk.is_ours,
            records=self._records.count + (1 if sealed else 0),
            captures=self._notes.captures,
            concerned=self._all_captures,
            seal=sealed.digest if sealed else None,
            commit=sealed.seal.commit if sealed else None,
            previous=sealed.seal.previous if sealed else None,
            signer=self._signer,
            rewrite=self._walk.rewrite[1] if self._walk.rewrite else None,
            erasures=tuple(erasure for head, erasure in self._notes.erasures.items() if head in vouched),
        )
