"""The entries that one export takes, in a temporary database, so that its memory does not grow with them."""

from collections.abc import Iterable, Iterator

from recorder.model.base import Entry
from recorder.store.entries import KINDS
from recorder.store.queries import IndexRow
from recorder.store.scratch import ScratchDatabase

_SUBJECTS_AT_ONCE = 1000
_SCHEMA = """
CREATE TABLE entries (id TEXT UNIQUE, commit_number INTEGER, kind TEXT, subject TEXT, created_at REAL);
CREATE INDEX entries_by_commit ON entries (commit_number);
CREATE INDEX entries_by_kind ON entries (kind, subject, commit_number) WHERE kind IS NOT NULL;
CREATE TABLE abridged (id TEXT UNIQUE, kind TEXT, json TEXT);
CREATE TABLE subjects (name TEXT UNIQUE);
CREATE TABLE candidates (id TEXT UNIQUE, kind TEXT, commit_number INTEGER, offset INTEGER);
"""


class ExportedEntries(ScratchDatabase):
    """Captures, texts and quotes are its *evidence*. The others are about those, or about each other."""

    def __init__(self) -> None:
        super().__init__(_SCHEMA)
        self._subjects_given = self._candidates_given = 0

    def add_evidence(self, rows: Iterable[tuple[int, str]]) -> None:
        """Takes commits and IDs. Each becomes a subject too."""
        self._connection.executemany("INSERT OR IGNORE INTO entries (commit_number, id) VALUES (?, ?)", rows)
        self._connection.execute("INSERT OR IGNORE INTO subjects SELECT id FROM entries")

    def add(self, entry: Entry, commit: int, subject: str | None) -> None:
        """`subject` is what `ids` finds it by."""
        row = (entry.id, commit, entry.kind, subject, entry.created_at.timestamp())
        self._connection.execute("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?)", row)

    def __contains__(self, entry_id: str) -> bool:
        return bool(self._connection.execute("SELECT 1 FROM entries WHERE id = ?", (entry_id,)).fetchone())

    def is_evidence(self, entry_id: str) -> bool:
        return any(self._column("SELECT 1 FROM entries WHERE id = ? AND kind IS NULL", entry_id))

    def evidence_ids(self) -> Iterator[str]:
        return self._column("SELECT id FROM entries WHERE kind IS NULL ORDER BY rowid")

    def in_order(self) -> Iterator[tuple[int, str]]:
        """Every entry's commit and ID."""
        return self._connection.execute("SELECT commit_number, id FROM entries ORDER BY commit_number, rowid")

    def ids(self, kind: str, subject: str | None = None) -> Iterator[str]:
        """Oldest first."""
        if subject is None:
            return self._column("SELECT id FROM entries WHERE kind = ? ORDER BY commit_number, rowid", kind)
        sql = "SELECT id FROM entries WHERE kind = ? AND subject = ? ORDER BY commit_number, rowid"
        return self._column(sql, kind, subject)

    def answer_ids(self) -> Iterator[str]:
        """Those of answers and decisions, by their time."""
        return self._column("SELECT id FROM entries WHERE kind IN ('answer', 'decision') ORDER BY created_at")

    def subjects_of(self, kind: str) -> Iterator[str]:
        """In the order of their first entries."""
        sql = """
        SELECT subject FROM entries WHERE kind = ? GROUP BY subject ORDER BY min(commit_number), min(rowid)
        """
        return self._column(sql, kind)

    def abridge(self, entry: Entry) -> None:
        row = (entry.id, entry.kind, entry.model_dump_json())
        self._connection.execute("INSERT OR REPLACE INTO abridged VALUES (?, ?, ?)", row)

    def abridged(self, entry_id: str) -> Entry | None:
        row = self._connection.execute("SELECT kind, json FROM abridged WHERE id = ?", (entry_id,)).fetchone()
        return KINDS[row[0]].model_validate_json(row[1]) if row else None

    def all_abridged(self) -> Iterator[Entry]:
        rows = self._connection.execute("SELECT kind, json FROM abridged ORDER BY rowid")
        return (KINDS[kind].model_validate_json(document) for kind, document in rows)

    def add_subjects(self, names: Iterable[str]) -> None:
        """IDs and URLs that further entries may be about."""
        self._connection.executemany("INSERT OR IGNORE INTO subjects VALUES (?)", zip(names))

    def new_subjects(self) -> list[str]:
        """Some of those that were not given before."""
        sql = "SELECT name FROM subjects WHERE rowid > ? ORDER BY rowid LIMIT ?"
        names = [*self._column(sql, self._subjects_given, _SUBJECTS_AT_ONCE)]
        self._subjects_given += len(names)
        return names

    def add_candidates(self, rows: Iterable[IndexRow]) -> None:
        sql = "INSERT OR IGNORE INTO candidates VALUES (:id, :kind, :commit_number, :offset)"
        self._connection.executemany(sql, rows)

    def new_candidates(self) -> Iterator[tuple[str, str, int]]:
        """The ID, kind and commit of each that was not given before, in the archive's order."""
        sql = "SELECT id, kind, commit_number FROM candidates WHERE rowid > ? ORDER BY commit_number, offset"
        for row in self._connection.execute(sql, (self._candidates_given,)):
            self._candidates_given += 1
            yield row

    def _column(self, sql: str, *parameters: object) -> Iterator[str]:
        return (value for (value,) in self._connection.execute(sql, parameters))
