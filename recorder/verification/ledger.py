"""Collects the events of all files, and resolves the references between them."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache

from recorder.model.audit import Finding
from recorder.model.errors import DamageError
from recorder.store.references import QuoteReference, RecordAddress, Reference, ReferenceTable, Referent
from recorder.verification.events import CheckEvent, Fault, FileSummary, TimestampToken, Unchecked

MAX_FINDINGS = 50_000
PayloadReader = Callable[[str, int], bytes]
"""Given a file's name and a record's offset."""


class Ledger:
    def __init__(self, references: ReferenceTable, only_captures: set[str] | None = None) -> None:
        """With `only_captures`, it keeps only the faults and references that concern one of them."""
        self.references = references
        self._only_captures = only_captures
        self.faults: list[Finding] = []
        self.unchecked: list[Finding] = []
        self.tokens: list[TimestampToken] = []
        self.erasing: list[FileSummary] = []
        """The files that hold a tombstone."""
        self.rewritten: list[FileSummary] = []
        self.signers: Counter[str] = Counter()
        self.files = self.records = self.captures = self.unsigned_files = 0
        self.last_file_with_captures = ""

    def fault(self, file: str, problem: str, offset: int | None = None, captures: Iterable[str] = ()) -> None:
        self.add([Fault(Finding(file=file, offset=offset, problem=problem, capture_ids=tuple(captures)))])

    def cannot_check(
        self, file: str, problem: str, offset: int | None = None, captures: Iterable[str] = ()
    ) -> None:
        self.add([Unchecked(Finding(file=file, offset=offset, problem=problem, capture_ids=tuple(captures)))])

    def add(self, events: Iterable[CheckEvent]) -> FileSummary | None:
        """Returns the last file's summary."""
        summary = None
        for event in events:
            if self._only_captures is not None and not _concerns(event, self._only_captures):
                continue
            if isinstance(event, Referent):  # by far the most common
                self.references.add(event)
            elif isinstance(event, Fault | Unchecked):
                findings = self.faults if isinstance(event, Fault) else self.unchecked
                if len(findings) < MAX_FINDINGS:
                    findings.append(event.finding)
            elif isinstance(event, TimestampToken):
                self.tokens.append(event)
            elif isinstance(event, FileSummary):
                self._count(summary := event)
            else:
                self.references.add(event)
        return summary

    def _count(self, summary: FileSummary) -> None:
        self.files += 1
        self.records += summary.records
        self.captures += summary.captures
        if summary.captures:
            self.last_file_with_captures = summary.file
        if summary.erasures:
            self.erasing.append(summary)
        if summary.rewrite:
            self.rewritten.append(summary)
        if summary.signer:
            self.signers[summary.signer] += 1
        else:
            self.unsigned_files += 1

    def resolve(self, read: PayloadReader, is_whole: bool) -> None:
        """`is_whole` says that everything referred to must be among the files that were read."""
        for reference in self.references.unresolved():
            file, offset, description = reference.file, reference.offset, reference.description
            if is_whole:
                captures = [reference.capture_id] if reference.capture_id else []
                self.fault(file, f"{description} is missing or damaged", offset, captures)
            else:
                self.cannot_check(file, f"{description} is not in this file", offset)
        self._check_quotes(read, is_whole)

    def _check_quotes(self, read: PayloadReader, is_whole: bool) -> None:
        @lru_cache(4)
        def text_at(address: RecordAddress) -> str | None:
            try:
                return read(*address).decode(errors="replace")
            except DamageError:
                return None

        for quote, address in self.references.quotes():
            text = text_at(address) if address else None
            if text is None and not is_whole:
                self.cannot_check(quote.file, "a passage's text is not in this file", quote.offset)
            elif text is None:
                problem = "a passage is not in its evidence, whose text is missing or damaged"
                self.fault(quote.file, problem, quote.offset, [quote.capture_id])
            elif not 0 <= quote.start < quote.end or text[quote.start : quote.end] != quote.exact:
                self.fault(quote.file, "a passage is not in its evidence", quote.offset, [quote.capture_id])


def _concerns(event: CheckEvent, capture_ids: set[str]) -> bool:
    if isinstance(event, Fault):
        return not capture_ids.isdisjoint(event.finding.capture_ids)
    if isinstance(event, Reference | QuoteReference):
        return event.capture_id in capture_ids
    return True
