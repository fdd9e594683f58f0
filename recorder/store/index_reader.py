"""What the verifier reads of an index. It never writes to it, and never catches it up."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from recorder.model.errors import DamageError
from recorder.store.rows import INDEX_VERSION, TABLES

RunQuery = Callable[[str, Sequence[object]], list[dict[str, Any]]]

# A re-attachment concerns both the capture it was tried on and the one its passage came from.
_CAPTURES_BY_ENTRY = """
WITH concerned (id, capture_id) AS (
    SELECT capture_id, capture_id FROM captures WHERE commit_number = ?
    UNION SELECT entry_id, capture_id FROM texts JOIN evidence USING (evidence_id)
          WHERE texts.commit_number = ?
    UNION SELECT entry_id, capture_id FROM anchorings WHERE commit_number = ?
    UNION SELECT entry_id, passages.capture_id FROM anchorings JOIN passages USING (passage_id)
          WHERE anchorings.commit_number = ?
)
SELECT head_digest, capture_id FROM entries LEFT JOIN concerned USING (id)
WHERE commit_number = ? ORDER BY offset
"""


class IndexReader:
    """Unless they say otherwise, its methods raise DamageError if the index cannot be read."""

    def __init__(self, query: RunQuery) -> None:
        self._query = query

    def head(self) -> int | None:
        """The last commit indexed. None if the index is of another version, or was never finished."""
        if self._column("SELECT * FROM pragma_user_version") != [INDEX_VERSION]:
            return None
        return int(self._column("SELECT coalesce(max(number), 0) FROM commits")[0])

    def seal(self, commit: int) -> str | None:
        """None if it is not known. A torn index can fail here, or give another table's cell."""
        with suppress(DamageError):
            for seal in self._column(
                "SELECT seal FROM commits WHERE number = ? AND seal LIKE 'sha256:%'", commit
            ):
                return str(seal)
        return None

    def rows(self, table: str, commit: int) -> list[dict[str, Any]]:
        column = "number" if table == "commits" else "commit_number"
        return self._query(f"SELECT * FROM {table} WHERE {column} = ?", (commit,))

    def has_rows(self, tables: Sequence[str], commit: int) -> bool:
        """Whether any of the tables has a row of this commit."""
        selects = (f"SELECT 1 FROM {table} WHERE commit_number = ?" for table in tables)
        return bool(tables and self._query(f"{' UNION ALL '.join(selects)} LIMIT 1", [commit] * len(tables)))

    def captures_by_entry(self, commit: int) -> dict[str, list[str]]:
        """The captures that each of a commit's entries concerns, by the digest of its WARC header."""
        captures: dict[str, list[str]] = {}
        for row in self._query(_CAPTURES_BY_ENTRY, [commit] * _CAPTURES_BY_ENTRY.count("?")):
            concerned = captures.setdefault(row["head_digest"], [])
            if row["capture_id"]:
                concerned.append(str(row["capture_id"]))
        return captures

    def commits_with_entry(self, entry_id: str) -> list[int]:
        return self._column("SELECT commit_number FROM entries WHERE id = ?", entry_id)

    def commits_with_payload(self, uri: str, digest: str, last: int) -> list[int]:
        """Newest first, from commit `last` back."""
        sql = """
        SELECT DISTINCT commit_number FROM payloads WHERE sha256 = ? AND uri = ? AND commit_number <= ?
        ORDER BY commit_number DESC
        """
        return self._column(sql, digest, uri, last)

    def blocks(self, body: int) -> Iterator[tuple[int, str]]:
        """Fetched some runs at a time, since a text can have millions."""
        sql = """
        SELECT start, start + place AS number, text FROM (
            SELECT start, run FROM body_runs WHERE body = ? AND start > ? ORDER BY start LIMIT 100
        ) LEFT JOIN run_blocks USING (run) ORDER BY start, id
        """
        last_start = float("-inf")
        while rows := self._query(sql, (body, last_start)):
            yield from ((row["number"], row["text"]) for row in rows)
            last_start = rows[-1]["start"]

    def tables_with_strays(self) -> Iterator[str]:
        """The tables with rows that belong to no commit."""
        known = "SELECT number FROM commits WHERE number > 0"
        for table in TABLES:
            if self._column(f"SELECT 1 FROM {table} WHERE commit_number NOT IN ({known}) LIMIT 1"):
                yield table
        strays = """
        SELECT 1 FROM body_runs WHERE body NOT IN (SELECT body FROM texts)
        UNION ALL SELECT 1 FROM run_blocks WHERE run NOT IN (SELECT run FROM body_runs) LIMIT 1
        """
        if self._column(strays):
            yield "blocks"

    def _column(self, sql: str, *parameters: object) -> list[Any]:
        return [next(iter(row.values())) for row in self._query(sql, parameters)]


@contextmanager
def read_index(path: Path) -> Iterator[IndexReader]:
    # Opening it in the ordinary way would make files beside it, unless a writer has already.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    connection: sqlite3.Connection | None = None

    def query(sql: str, parameters: Sequence[object]) -> list[dict[str, Any]]:
        nonlocal connection
        try:
            if connection is None:
                connection = sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True, timeout=60)
            cursor = connection.execute(sql, parameters)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise DamageError(str(error)) from None

    try:
        yield IndexReader(query)
    finally:
        if connection:
            connection.close()
