"""Weighs the facts from all files together. They are kept on disk, so memory stays level."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from recorder.model.audit import Finding
from recorder.model.errors import DamageError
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
)

_TABLES = {Has: "has", Needs: "needs", Quotes: "quotes", TextIs: "texts"}
_BATCH = 5000
MAX_FINDINGS = 50_000
PayloadReader = Callable[[str, int], bytes]


class Ledger:
    def __init__(self) -> None:
        self.database = sqlite3.connect("")
        self.database.execute("PRAGMA journal_mode = OFF")
        self._waiting: dict[type, list[Fact]] = {kind: [] for kind in _TABLES}
        for kind, table in _TABLES.items():
            self.database.execute(f"CREATE TABLE {table} ({', '.join(kind._fields)})")  # type: ignore[attr-defined]
        self.faults: list[Finding] = []
        self.unchecked: list[Finding] = []
        self.stamps: list[Stamp] = []
        self.signers: Counter[str] = Counter()
        self.files = self.records = self.captures = self.unsigned_files = 0

    def fault(self, file: str, problem: str, offset: int | None = None, captures: Iterable[str] = ()) -> None:
        self.add([Fault(Finding(file=file, offset=offset, problem=problem, capture_ids=tuple(captures)))])

    def cannot_check(self, file: str, problem: str, offset: int | None = None) -> None:
        self.add([Unchecked(Finding(file=file, offset=offset, problem=problem))])

    def add(self, facts: Iterable[Fact]) -> Summary | None:
        """Returns the last file's summary."""
        summary = None
        for fact in facts:
            if (waiting := self._waiting.get(type(fact))) is not None:
                waiting.append(fact)
                if len(waiting) >= _BATCH:
                    self._store()
            elif isinstance(fact, Fault | Unchecked):
                findings = self.faults if isinstance(fact, Fault) else self.unchecked
                if len(findings) < MAX_FINDINGS:
                    findings.append(fact.finding)
            elif isinstance(fact, Stamp):
                self.stamps.append(fact)
            elif isinstance(fact, Summary):
                summary = fact
                self.files += 1
                self.records += fact.records
                self.captures += len(fact.capture_ids)
                self.signers.update([fact.signer] if fact.signer else [])
                self.unsigned_files += not fact.signer
        return summary

    def _store(self) -> None:
        for kind, waiting in self._waiting.items():
            if waiting:
                marks = ", ".join("?" * len(waiting[0]))
                self.database.executemany(f"INSERT INTO {_TABLES[kind]} VALUES ({marks})", waiting)
                waiting.clear()

    def has(self, name: str) -> tuple[str, int] | None:
        place: tuple[str, int] | None = self.database.execute(
            "SELECT file, offset FROM has WHERE name = ?", (name,)
        ).fetchone()
        return place

    def resolve(self, read: PayloadReader, is_whole: bool) -> None:
        """`is_whole` says that everything referred to must be among the files that were read."""
        self._store()
        self.database.execute("CREATE INDEX has_by_name ON has (name)")
        unmet = "SELECT what, file, offset, capture_id FROM needs WHERE name NOT IN (SELECT name FROM has)"
        for what, file, offset, capture_id in self.database.execute(unmet):
            if is_whole:
                self.fault(file, f"{what} is missing or damaged", offset, [capture_id] if capture_id else [])
            else:
                self.cannot_check(file, f"{what} is not in this file", offset)
        text_at = lru_cache(4)(lambda place: read(*place).decode(errors="replace"))
        quoted = "SELECT payload, quotes.* FROM quotes LEFT JOIN texts USING (text_id) ORDER BY text_id"
        for payload, *row in self.database.execute(quoted):
            quote, place = Quotes(*row), payload and self.has(payload)
            try:
                if (
                    place
                    and 0 <= quote.start < quote.end
                    and text_at(place)[quote.start : quote.end] == quote.exact
                ):
                    continue
            except DamageError:
                place = None
            if place or is_whole:
                problem = "a passage is not in its evidence" + (
                    "" if place else ", whose text is missing or damaged"
                )
                self.fault(quote.file, problem, quote.offset, [quote.capture_id])
            else:
                self.cannot_check(quote.file, "a passage's text is not in this file", quote.offset)

    def uncompared_texts(self) -> Iterator[tuple[int, tuple[str, int], tuple[str, int]]]:
        """Texts whose two records lie in different files: each body number, and where the two are."""
        sql = "SELECT body, payload, outline FROM texts GROUP BY body HAVING NOT max(is_compared)"
        for body, payload, outline in self.database.execute(sql):
            if (words := self.has(payload)) and (blocks := self.has(outline)):
                yield body, words, blocks
