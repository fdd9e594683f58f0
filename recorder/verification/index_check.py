"""Compares index.db with the rows that the records stand for, without writing to it."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from recorder.model.audit import Finding
from recorder.model.base import Entry
from recorder.model.text import Text
from recorder.store.rows import INDEX_VERSION, TABLES, body_number, commit_row, rows_of
from recorder.store.seal import Sealed
from recorder.store.warc import Stored
from recorder.verification.observations import Fault


class IndexReader:
    """Its methods raise sqlite3.Error if the file is damaged."""

    def __init__(self, path: Path) -> None:
        # Opening it in the ordinary way would make files beside it, unless a writer has already.
        how = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        self.connection = sqlite3.connect(f"{path.resolve().as_uri()}?{how}", uri=True, timeout=60)

    def head(self) -> int | None:
        """None if the index is of another version, or was never finished."""
        if self.connection.execute("PRAGMA user_version").fetchone()[0] != INDEX_VERSION:
            return None
        return int(self.connection.execute("SELECT coalesce(max(number), 0) FROM commits").fetchone()[0])

    def rows(self, table: str, column: str, number: int) -> list[dict[str, Any]]:
        cursor = self.connection.execute(f"SELECT * FROM {table} WHERE {column} = ?", (number,))
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def captures_of(self, number: int) -> list[str]:
        try:
            return [str(row["capture_id"]) for row in self.rows("captures", "commit_number", number)]
        except sqlite3.Error:
            return []

    def blocks_agree(self, body: int, text: bytes, outline: bytes) -> bool:
        words, blocks = text.decode(errors="replace"), from_json(outline)["blocks"]
        stored = self.connection.execute(
            "SELECT number, text FROM blocks WHERE body = ? ORDER BY id", (body,)
        )
        return stored.fetchall() == [(n, words[b["start"] : b["end"]]) for n, b in enumerate(blocks, 1)]

    def strays(self) -> Iterator[str]:
        """The tables with rows that belong to no commit."""
        for table in TABLES:
            sql = (
                f"SELECT 1 FROM {table} WHERE commit_number NOT IN (SELECT number FROM commits WHERE number "
                "> 0) LIMIT 1"
            )
            if self.connection.execute(sql).fetchone():
                yield table
        if self.connection.execute(
            "SELECT 1 FROM blocks WHERE body NOT IN (SELECT body FROM texts) LIMIT 1"
        ).fetchone():
            yield "blocks"


class CommitRows:
    """Collects one commit's expected rows while its file is read."""

    def __init__(self, index: IndexReader, number: int) -> None:
        self._index, self._number = index, number
        self._expected: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._payloads: dict[str, bytes] = {}
        self._wrong: set[str] = set()

    def capture_ids(self) -> list[str]:
        return self._index.captures_of(self._number)

    def expect(self, record: Stored, entry: Entry | None) -> None:
        if record.type == "resource" and record.block:
            self._payloads[record.payload_digest] = record.block
        for table, row in rows_of(record, entry, self._number):
            self._expected[table].append(row)

    def expect_blocks(self, text: Text) -> bool:
        """Returns whether they could be compared, which needs the text in this very file."""
        words, outline = self._payloads.get(text.content.sha256), self._payloads.get(text.outline.sha256)
        if words is None or outline is None:
            return False
        try:
            if not self._index.blocks_agree(body_number(text), words, outline):
                self._wrong.add("blocks")
        except (sqlite3.Error, ValueError, KeyError, TypeError):
            self._wrong.add("blocks")
        return True

    def compare(
        self, sealed: Sealed | None, file: str, captures: tuple[str, ...], is_damaged: bool
    ) -> Iterator[Fault]:
        if is_damaged:  # the file's own faults say it all
            return
        self._expected["commits"] = [commit_row(self._number, sealed, damaged=False)]
        for table in ("commits", *TABLES):
            try:
                found = self._index.rows(
                    table, "number" if table == "commits" else "commit_number", self._number
                )
            except sqlite3.Error:
                found = [{}]
            expected = self._expected[table]
            if found != expected and _as_set(found) != _as_set(expected):
                self._wrong.add(table)
        if self._wrong:
            problem = f"the index disagrees with {file} (tables: {', '.join(sorted(self._wrong))})"
            yield Fault(Finding(file="index.db", problem=problem, capture_ids=captures))


def _as_set(rows: list[dict[str, Any]]) -> set[frozenset[tuple[str, Any]]]:
    return {frozenset(row.items()) for row in rows}
