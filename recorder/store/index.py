"""index.db: derived from the commits, and never the truth."""

import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recorder.language.search_terms import indexed_labels, indexed_text, language_of
from recorder.model.base import Content, Entry
from recorder.model.errors import DamageError, StorageError
from recorder.model.text import Text
from recorder.model.version import APPLICATION_ID
from recorder.store.entries import read_entry
from recorder.store.rows import (
    INDEX_VERSION,
    Row,
    body_number,
    commit_row,
    rows_of,
    texts_of,
    title_of,
)
from recorder.store.runs import Run, runs_of
from recorder.store.seal import Sealed
from recorder.store.warc import Stored
from recorder.text.outline import read_outline

if TYPE_CHECKING:
    from recorder.store.table_writer import TableWriter


def connect(path: Path | None, frozen: bool = False) -> sqlite3.Connection:
    """Opens a file, or with no path a database in memory. `frozen` reads without touching file or folder."""
    address = ":memory:" if path is None else path.resolve().as_uri() + ("?immutable=1" if frozen else "")
    return sqlite3.connect(address, uri=True, timeout=120, isolation_level=None, check_same_thread=False)


class Index:
    def __init__(self, path: Path | None, frozen: bool = False) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._writer: TableWriter | None = None
        with self._guarded():
            self._connection = connect(path, frozen)
            self._connection.execute("PRAGMA synchronous = NORMAL")  # a lost tail is caught up from the files

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
                    raise DamageError(f"{self._path} is damaged ({error}). Run `recorder reindex`.") from None
                raise StorageError(f"Cannot use {self._path}: {error}.") from None

    def writer(self) -> "TableWriter":
        from recorder.store.table_writer import TableWriter

        with self._guarded():
            self._writer = self._writer or TableWriter(self._connection)
        return self._writer

    def close(self) -> None:
        self._connection.close()

    def query(self, sql: str, parameters: Sequence[object] | dict[str, Any] = ()) -> list[dict[str, Any]]:
        with self._guarded():
            cursor = self._connection.execute(sql, parameters)
            names = [column[0] for column in cursor.description]
            if len(set(names)) == len(names):
                return [dict(zip(names, row, strict=True)) for row in cursor]
            # Of two columns with one name, the first counts.
            return [dict(zip(names[::-1], row[::-1], strict=True)) for row in cursor]

    def stream(self, sql: str, parameters: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
        """For more rows than memory should hold. Other threads wait until the last is taken."""
        with self._guarded():
            yield from self._connection.execute(sql, parameters)

    def value(self, sql: str, *parameters: object) -> Any:
        with self._guarded():
            row = self._connection.execute(sql, parameters).fetchone()
        return row[0] if row else None

    @property
    def is_current_version(self) -> bool:
        return bool(self.value("PRAGMA user_version") == INDEX_VERSION)

    def head(self) -> tuple[int, str | None]:
        """The last commit indexed and its seal."""
        if not self.value("PRAGMA user_version"):
            return 0, None
        rows = self.query("SELECT number, seal FROM commits ORDER BY number DESC LIMIT 1")
        return (rows[0]["number"], rows[0]["seal"]) if rows else (0, None)

    @contextmanager
    def transaction(self, afresh: bool = False) -> Iterator[None]:
        """All writes inside it are kept, or none.

        `afresh` starts from empty tables. Readers see the old ones until the transaction ends.
        """
        with self._guarded():
            if afresh:
                self._connection.execute("PRAGMA journal_mode = WAL")
            self._connection.execute("BEGIN IMMEDIATE")
            try:
                if afresh:
                    self._create_tables()
                yield
                self._connection.execute("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self._connection.execute("ROLLBACK")

    def await_scrubbing(self) -> None:
        """Inside a transaction. Until `scrub` has run, whoever opens the index rebuilds it."""
        self.value("PRAGMA user_version = -1")

    def scrub(self) -> None:
        """Leaves nothing of deleted rows in the file's free space or in its journal."""
        self.value("VACUUM")
        if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise StorageError(
                f"Another program is reading {self._path}, so erased words may still be in its journal. "
                "End that program, then run `recorder reindex`."
            )
        self.value(f"PRAGMA user_version = {INDEX_VERSION}")

    def _create_tables(self) -> None:
        # Full-text tables go first, taking their own shadow tables with them.
        existing = "SELECT type, name FROM sqlite_master WHERE type IN ('view', 'table') ORDER BY rootpage"
        for kind, name in self._connection.execute(existing).fetchall():
            if not name.startswith("sqlite_"):
                self._connection.execute(f'DROP {kind} IF EXISTS "{name}"')
        for name in ("schema.sql", "views.sql"):
            for statement in Path(__file__).with_name(name).read_text().split(";"):
                self._connection.execute(statement)
        self._connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        self._connection.execute(f"PRAGMA user_version = {INDEX_VERSION}")

    def apply(
        self,
        number: int,
        records: Iterable[Stored],
        sealed: Sealed | None,
        damaged: bool,
        read: Callable[[Content], bytes],
    ) -> None:
        """Adds one commit's records, inside a transaction."""
        rows, texts = list[Row](), list[tuple[Entry | None, Text]]()
        for record in records:
            try:
                entry = read_entry(record)
                rows += rows_of(record, entry, number)
                texts += ((entry, text) for text in texts_of(entry))
            except (ValueError, DamageError):  # the rest of a damaged archive stays readable
                damaged = True
        self._insert_rows(rows)  # first, since `read` looks payloads up in these rows
        for entry, text in texts:
            try:
                self._add_blocks(text, title_of(entry, text), read)
            except (ValueError, DamageError):
                damaged = True
        self._insert_rows([("commits", commit_row(number, sealed, damaged))])

    def add(self, rows: Iterable[Row], entry: Entry | None, read: Callable[[Content], bytes]) -> None:
        """Adds rows and the blocks of an entry's texts, inside a transaction. `read` gives stored bytes."""
        self._insert_rows(rows)
        for text in texts_of(entry):
            self._add_blocks(text, title_of(entry, text), read)

    def add_loss(self, first: int, last: int) -> None:
        """Notes that these commits held entries that could not be indexed."""
        self._insert_rows([("losses", {"first": first, "last": last})])

    def _insert_rows(self, rows: Iterable[Row]) -> None:
        """Of two rows with one key, the first stays."""
        by_table: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for table, row in rows:
            # Told to ignore a lone duplicate, sqlite-utils asks for its rowid, and this table has none.
            if table != "entries" or not self.value("SELECT 1 FROM entries WHERE id = ?", row["id"]):
                by_table[table].append(row)
        for table, own_rows in by_table.items():
            self.writer().insert(table, own_rows)

    def _add_blocks(self, text: Text, title: str | None, read: Callable[[Content], bytes]) -> None:
        body = body_number(text, title)
        if not text.length or self.value("SELECT 1 FROM body_runs WHERE body = ?", body):
            return
        words, outline = read(text.content).decode(), read_outline(read(text.outline))
        language = language_of(words, text.language)
        sequence = self.value("SELECT min(rowid) FROM texts WHERE body = ?", body)
        # A text can have a million blocks. insert_all would inspect each value and set a savepoint every few
        # hundred rows, at which FTS5 writes a new segment. So these go straight to the connection.
        execute = self._connection.execute
        with self.writer().atomic():  # an outline that is malformed half-way leaves no rows
            execute("INSERT OR IGNORE INTO search_languages VALUES (?)", (language,))
            for run in runs_of(words, outline, title, language):
                execute("INSERT INTO body_runs VALUES (?, ?, ?, ?)", (body, run.start, run.key, sequence))
                if not execute("SELECT 1 FROM run_blocks WHERE run = ?", (run.key,)).fetchone():
                    self._add_run(run, language)

    def _add_run(self, run: Run, language: str) -> None:
        first_id = self.value("SELECT coalesce(max(id), 0) + 1 FROM run_blocks")
        rows, searched = [], []
        for place, (text, labels, page) in enumerate(run.blocks):
            rows.append((first_id + place, run.key, place, text))
            terms = (
                indexed_text(text, language),
                indexed_labels(labels, language),
                indexed_labels(page, language),
            )
            searched.append((first_id + place, *terms))
        insert_many = self._connection.executemany
        insert_many("INSERT INTO run_blocks VALUES (?, ?, ?, ?)", rows)
        insert_many("INSERT INTO blocks_fts (rowid, text, labels, page) VALUES (?, ?, ?, ?)", searched)
