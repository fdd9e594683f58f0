"""Compares the index with the rows that a commit's records stand for."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from recorder.model.base import Entry
from recorder.model.errors import DamageError
from recorder.model.text import Text
from recorder.store.index_reader import IndexReader
from recorder.store.rows import TABLES, commit_row, rows_of
from recorder.store.seal import Sealed
from recorder.store.warc import Stored
from recorder.text.outline import read_outline

INDEX_FILE = "index.db"


def blocks_agree(index: IndexReader, body: int, content: bytes, outline: bytes) -> bool:
    words = content.decode(errors="replace")
    try:
        blocks = enumerate(read_outline(outline), 1)
        expected = ((number, words[block.start : block.end]) for number, block in blocks)
        return all(row == wanted for row, wanted in zip_longest(index.blocks(body), expected))
    except (DamageError, ValueError):
        return False


class CommitRows:
    """Collects one commit's expected rows while its file is read."""

    def __init__(self, index: IndexReader, number: int) -> None:
        self._index, self._number = index, number
        self._expected: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._payloads: dict[str, bytes] = {}
        self._blocks_agree = True

    def captures_by_entry(self) -> dict[str, list[str]]:
        try:
            return self._index.captures_by_entry(self._number)
        except DamageError:  # comparing the rows reports it
            return {}

    def expect(self, record: Stored, entry: Entry | None) -> None:
        if record.type == "resource" and record.block:
            self._payloads[record.payload_digest] = record.block
        for table, row in rows_of(record, entry, self._number):
            self._expected[table].append(row)

    def expect_blocks(self, text: Text, body: int) -> bool:
        """Returns whether they could be compared, which needs the text in this very file."""
        content, outline = self._payloads.get(text.content.sha256), self._payloads.get(text.outline.sha256)
        if content is None or outline is None:
            return False
        if not blocks_agree(self._index, body, content, outline):
            self._blocks_agree = False
        return True

    def wrong_tables(self, sealed: Sealed) -> list[str]:
        """For a sound file. A damaged one's rows depend on whether it was indexed before the damage."""
        wrong = [] if self.has_seal(sealed) else ["commits"]
        if not self._blocks_agree:
            wrong.append("blocks")
        for table in self._tables_to_compare():
            found, expected = self._rows(table), self._expected[table]
            if found is None or (found != expected and _as_set(found) != _as_set(expected)):
                wrong.append(table)
        return sorted(wrong)

    def _tables_to_compare(self) -> Sequence[str]:
        """A commit has no rows in most tables, and one query can show that."""
        empty = [table for table in TABLES if not self._expected[table]]
        with suppress(DamageError):
            if not self._index.has_rows(empty, self._number):
                return [table for table in TABLES if self._expected[table]]
        return TABLES

    def has_seal(self, sealed: Sealed) -> bool:
        """The index may mark a sound commit as damaged, because of damage to one that it refers to."""
        expected = [commit_row(self._number, sealed, damaged) for damaged in (False, True)]
        return any(row in expected for row in self._rows("commits") or ())

    def _rows(self, table: str) -> list[dict[str, Any]] | None:
        try:
            return self._index.rows(table, self._number)
        except DamageError:
            return None


def _as_set(rows: list[dict[str, Any]]) -> set[frozenset[tuple[str, Any]]]:
    return {frozenset(row.items()) for row in rows}
