"""Temporary databases for exporting and verifying. They lie on disk, so that memory stays level."""

import sqlite3
from collections.abc import Iterator
from typing import Self


class ScratchDatabase:
    """SQLite removes its file when it is closed."""

    def __init__(self, schema: str) -> None:
        self._connection = sqlite3.connect("")
        self._connection.execute("PRAGMA journal_mode = OFF")
        self._connection.executescript(schema)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()


class RecordIdSet(ScratchDatabase):
    def __init__(self) -> None:
        super().__init__("CREATE TABLE records (id TEXT PRIMARY KEY)")

    def add(self, record_id: str) -> None:
        self._connection.execute("INSERT OR IGNORE INTO records VALUES (?)", (record_id,))

    def __contains__(self, record_id: str) -> bool:
        return bool(self._connection.execute("SELECT 1 FROM records WHERE id = ?", (record_id,)).fetchone())


class CdxjLines(ScratchDatabase):
    """Sorts the lines of a replay index."""

    def __init__(self) -> None:
        super().__init__("CREATE TABLE lines (line, record_id, original_id, is_shadowed)")

    def add(self, line: str, record_id: str, original_id: str | None, is_shadowed: bool) -> None:
        """A shadowed line is left out, unless its record is the original of a revisit that stays."""
        row = (line, record_id, original_id, is_shadowed)
        self._connection.execute("INSERT INTO lines VALUES (?, ?, ?, ?)", row)

    def in_order(self) -> Iterator[str]:
        sql = """
        SELECT line FROM lines WHERE NOT is_shadowed
            OR record_id IN (SELECT original_id FROM lines WHERE original_id IS NOT NULL AND NOT is_shadowed)
        ORDER BY line
        """
        return (line for (line,) in self._connection.execute(sql))
