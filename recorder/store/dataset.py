"""A stand-alone SQLite file: the index's tables for some captures, with their entries and files inside."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from recorder.model.base import Content, Entry, sha256
from recorder.model.errors import DamageError, InputError, NotFoundError, StorageError
from recorder.model.evidence import Capture
from recorder.model.records import Draft
from recorder.model.version import APPLICATION_ID, ARCHIVE_FORMAT
from recorder.store.damage import KnownDamage
from recorder.store.entries import KINDS
from recorder.store.files import Folder
from recorder.store.index import Index
from recorder.store.rows import entry_rows
from recorder.store.store import Store

if TYPE_CHECKING:
    from sqlite_utils import Database

_TABLES = """
CREATE TABLE dataset (format INTEGER NOT NULL);
CREATE TABLE documents (
    id TEXT PRIMARY KEY, kind TEXT NOT NULL, json TEXT NOT NULL, commit_number INTEGER NOT NULL
);
CREATE TABLE files (sha256 TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE screenshots (
    capture_id TEXT NOT NULL REFERENCES captures (capture_id),
    evidence_id TEXT NOT NULL REFERENCES evidence (evidence_id),
    tile INTEGER NOT NULL,
    sha256 TEXT NOT NULL REFERENCES files (sha256)
);
CREATE VIEW pictures AS
SELECT capture_id, evidence_id, tile, content AS png FROM screenshots JOIN files USING (sha256);
"""


def write_dataset(
    store: Store, entry_ids: Callable[[], Iterable[str]], file: Path, read: Callable[[str], Entry]
) -> None:
    """Writes these entries, as `read` gives them, with their index rows and payloads, to a new `file`."""
    from sqlite_utils import Database

    sql = "SELECT commit_number FROM entries WHERE id = ?"

    def numbered() -> Iterator[tuple[str, int]]:
        return ((entry_id, store.index.value(sql, entry_id)) for entry_id in entry_ids())

    with closing(Index(file)) as index, index.transaction(afresh=True):
        for entry_id, number in numbered():
            entry = read(entry_id)
            commits = store.index.query("SELECT * FROM commits WHERE number = ?", (number,))
            index.add([("commits", commits[0]), *_rows(entry, number)], entry, store.payload)
    try:
        with closing(Database(file, execute_plugins=False)) as database:
            database.disable_wal()  # the dataset must be one file
            database.executescript(_TABLES)
            with database.atomic():
                database.table("dataset").insert({"format": ARCHIVE_FORMAT})
                for entry_id, number in numbered():
                    _add_document(database, store, read(entry_id), number)
    except sqlite3.Error as error:
        raise StorageError(f"Cannot write the dataset: {error}.") from None


def _rows(entry: Entry, commit: int) -> Iterable[tuple[str, dict[str, object]]]:
    """There is no WARC header here, so the entry's own JSON is what is digested."""
    return entry_rows(entry, commit, 0, sha256(entry.model_dump_json().encode()))


def _add_document(database: "Database", store: Store, entry: Entry, commit: int) -> None:
    database.table("documents").insert(
        {"id": entry.id, "kind": entry.kind, "json": entry.model_dump_json(), "commit_number": commit}
    )
    files = database.table("files")
    for content in entry.contents():
        if not files.count_where("sha256 = ?", [content.sha256]):
            files.insert({"sha256": content.sha256, "content": store.payload(content)})
    if isinstance(entry, Capture):
        database.table("screenshots").insert_all(
            {"capture_id": entry.id, "evidence_id": evidence.evidence_id, "tile": tile, "sha256": part.sha256}
            for evidence in entry.all_evidence()
            if evidence.picture
            for tile, part in enumerate(evidence.parts, 1)
        )


class Dataset(Store):
    """Reads such a file in place of an archive's folder."""

    @cached_property
    def _file(self) -> Index:
        try:
            file = Index(self.folder.path, frozen=True)
            is_ours = file.value("PRAGMA application_id") == APPLICATION_ID
            version = file.value("SELECT format FROM dataset") if is_ours else None
        except DamageError:
            version = None
        if version is None:
            raise InputError(f"{self.folder.path} is neither an archive's folder nor an exported dataset.")
        if version > ARCHIVE_FORMAT:
            raise InputError(f"{self.folder.path} is in format {version}. Upgrade the recorder to read it.")
        return file

    @cached_property
    def _rebuilt(self) -> Index:
        """An index made from the documents and files, for a dataset whose tables are another release's."""
        index = Index(None)
        with index.transaction(afresh=True):
            for row in self._file.query("SELECT id, commit_number FROM documents ORDER BY rowid"):
                entry = self.entry(row["id"])
                index.add(_rows(entry, row["commit_number"]), entry, self.payload)
        return index

    @property
    def index(self) -> Index:
        return self._file if self._file.is_current_version else self._rebuilt

    def close(self) -> None:
        for name in ("_file", "_rebuilt"):
            if index := vars(self).pop(name, None):
                index.close()

    def entry(self, entry_id: str) -> Entry:
        for row in self._file.query("SELECT kind, json FROM documents WHERE id = ?", (entry_id,)):
            try:
                return KINDS[row["kind"]].model_validate_json(row["json"])
            except (KeyError, ValueError):
                raise DamageError(f"{entry_id} in {self.folder.path} is malformed.") from None
        raise NotFoundError(f"Nothing in {self.folder.path} has the ID {entry_id}.")

    def payload(self, content: Content) -> bytes:
        data = self._file.value("SELECT content FROM files WHERE sha256 = ?", content.sha256)
        if not isinstance(data, bytes) or sha256(data) != content.sha256:
            raise DamageError(f"The file for {content.uri} in {self.folder.path} is missing or altered.")
        return data

    def check_writable(self) -> None:
        _ = self._file
        raise StorageError(f"{self.folder.path} is an exported dataset, which can only be read.")

    def require_archive(self) -> None:
        _ = self._file
        raise InputError(f"{self.folder.path} is an exported dataset. It has no seals, facts or answers.")

    def damage(self) -> KnownDamage:
        """A dataset has no commits. Each read checks its own file."""
        return KnownDamage()

    def commit(self, drafts: Sequence[Draft], past_missing: bool = False) -> None:
        if drafts:
            self.check_writable()


def open_store(path: Path) -> Store:
    """Opens an archive, given its folder or its index file, or an exported dataset."""
    if not path.is_file():
        return Store(path)
    folder = Folder(path.parent)
    is_index = path == folder.index and (folder.commits.is_dir() or folder.lock.exists())
    return Store(folder.path) if is_index else Dataset(path)
