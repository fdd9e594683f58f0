"""What the verifier's files hold and what they refer to, in a temporary database that matches the two."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recorder.store.scratch import ScratchDatabase

_BATCH = 500


class RecordAddress(NamedTuple):
    file: str
    offset: int


class Referent(NamedTuple):
    """A payload, entry or seal that other records may refer to."""

    name: str
    file: str
    offset: int
    record_id: str | None = None


class Reference(NamedTuple):
    name: str
    description: str
    file: str
    offset: int
    capture_id: str | None = None
    record_id: str | None = None
    """Given if only this record will do, and not another with the same name."""


class QuoteReference(NamedTuple):
    """A passage's claim that these words stand at these offsets of a text."""

    text_id: str
    start: int
    end: int
    exact: str
    file: str
    offset: int
    capture_id: str


class TextPayloads(NamedTuple):
    """The names of the two payloads that make a text."""

    text_id: str
    content: str
    outline: str
    body: int
    is_compared: bool
    """Whether its blocks were compared with the index's copy."""


class DamagedPlace(NamedTuple):
    """Nothing here can satisfy a reference."""

    file: str
    offset: int | None
    """None for the whole file."""


ReferenceRow = Referent | Reference | QuoteReference | TextPayloads | DamagedPlace
_TABLES: dict[type[ReferenceRow], str] = {
    Referent: "referents",
    Reference: "refs",
    QuoteReference: "quotes",
    TextPayloads: "texts",
    DamagedPlace: "damage",
}
_VIEWS = """
CREATE INDEX damage_by_file ON damage (file);
CREATE VIEW sound_referents AS SELECT * FROM referents WHERE NOT EXISTS (
    SELECT 1 FROM damage
    WHERE damage.file = referents.file AND (damage.offset IS NULL OR damage.offset = referents.offset)
);
CREATE VIEW damaged_files AS SELECT file FROM damage WHERE offset IS NULL;
"""


class ReferenceTable(ScratchDatabase):
    def __init__(self) -> None:
        tables = [f"CREATE TABLE {table} ({', '.join(kind._fields)});" for kind, table in _TABLES.items()]
        super().__init__("".join(tables) + _VIEWS)
        self._waiting: dict[type[ReferenceRow], list[ReferenceRow]] = defaultdict(list)

    def add(self, row: ReferenceRow) -> None:
        waiting = self._waiting[type(row)]
        waiting.append(row)
        if len(waiting) >= _BATCH:
            self._insert_waiting()

    def find(self, name: str) -> RecordAddress | None:
        """Where something of this name lies, damaged or not."""
        row = self._query("SELECT file, offset FROM referents WHERE name = ?", (name,)).fetchone()
        return RecordAddress(*row) if row else None

    def find_sound(self, name: str, record_id: str | None = None) -> RecordAddress | None:
        sql = "SELECT file, offset FROM sound_referents WHERE name = ? AND (? IS NULL OR record_id = ?)"
        row = self._query(sql, (name, record_id, record_id)).fetchone()
        return RecordAddress(*row) if row else None

    def unresolved(self) -> Iterator[Reference]:
        """Leaves out those made in a file that is damaged as a whole, which would only repeat its fault."""
        sql = """
        SELECT * FROM refs WHERE file NOT IN damaged_files AND NOT EXISTS (
            SELECT 1 FROM sound_referents AS referent
            WHERE referent.name = refs.name
                AND (refs.record_id IS NULL OR referent.record_id = refs.record_id)
        )
        """
        return (Reference(*row) for row in self._query(sql))

    def quotes(self) -> Iterator[tuple[QuoteReference, RecordAddress | None]]:
        """Each quote, with where a sound copy of its text lies. Quotes from one text come together."""
        sql = """
        SELECT content, quotes.* FROM quotes LEFT JOIN texts USING (text_id)
        WHERE file NOT IN damaged_files ORDER BY text_id
        """
        for content, *row in self._query(sql):
            yield QuoteReference(*row), self.find_sound(content) if content else None

    def uncompared_texts(self) -> Iterator[tuple[int, RecordAddress, RecordAddress]]:
        """Texts whose content and outline lie in different files: the body number, and where the two are."""
        sql = "SELECT body, content, outline FROM texts GROUP BY body HAVING NOT max(is_compared)"
        for body, content, outline in self._query(sql):
            content_at, outline_at = self.find_sound(content), self.find_sound(outline)
            if content_at and outline_at:
                yield body, content_at, outline_at

    def _query(self, sql: str, parameters: Sequence[object] = ()) -> sqlite3.Cursor:
        self._insert_waiting()
        # Made at the first question, since filling a table is quicker without its index.
        self._connection.execute("CREATE INDEX IF NOT EXISTS referents_by_name ON referents (name)")
        return self._connection.execute(sql, parameters)

    def _insert_waiting(self) -> None:
        for kind, rows in self._waiting.items():
            marks = ", ".join("?" for _ in kind._fields)
            self._connection.executemany(f"INSERT INTO {_TABLES[kind]} VALUES ({marks})", rows)
        self._waiting.clear()
