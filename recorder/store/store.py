"""One archive: commits drafts, keeps the index level with the files, and reads stored bytes."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from recorder.model.audit import Reindexed
from recorder.model.base import Content, Entry, sha256
from recorder.model.errors import DamageError, NotFoundError, StorageError
from recorder.model.records import Draft, Record
from recorder.store.commits import block_is_intact, damage_at, read_commit, read_record
from recorder.store.entries import entry_record, read_entry
from recorder.store.files import Folder
from recorder.store.index import Index
from recorder.store.keys import SigningKey, user_key
from recorder.store.seal import SealedWriter
from recorder.store.warc import IDENTICAL_PAYLOAD, NOT_MODIFIED, Stored, encode

# A revisit record is itself about this long.
_WORTH_A_REVISIT = 600
_REMEMBERED_ORIGINALS = 5000
_CACHE_BUSTER = re.compile(r"(?<=[?&])(?:_|t|ts|cb|time|timestamp)=\d{10,13}(?=&|$)")


class Store:
    def __init__(self, path: Path) -> None:
        self.folder = Folder(path)
        self._turn = threading.RLock()
        self._index: Index | None = None
        self._on_disk = False
        self._head = 0
        self._sound_originals: dict[tuple[Path, int, int], Stored] = {}

    def close(self) -> None:
        with self._turn:
            if self._index:
                self._index.close()
            self._index = None

    @cached_property
    def key(self) -> SigningKey:
        return user_key(self.folder.path)

    @property
    def index(self) -> Index:
        """Level with the files as they are now."""
        with self._turn, self._reporting("read"):
            if self._index is None or self.folder.commit(self._head + 1).exists():
                self._open()
            assert self._index is not None
            return self._index

    def _open(self) -> None:
        folder = self.folder
        if folder.path.exists() and not folder.path.is_dir():
            raise StorageError(f"The archive {folder.path} is a file; it must be a folder.")
        if not (folder.commits.is_dir() or folder.index.exists()) or not os.access(folder.path, os.W_OK):
            self._open_without_writing()
        elif (
            not folder.index.exists() or folder.unfinished.exists() or not self._is_level(self._disk_index())
        ):
            with self._locked():
                pass

    def _open_without_writing(self) -> None:
        self.close()
        self._on_disk = False
        if self.folder.index.exists():
            self._index = Index(self.folder.index, frozen=True)
            if self._is_level(self._index):
                return
            self.close()
        self._index = Index(None)
        self._catch_up(self._index, afresh=True)

    def _disk_index(self) -> Index:
        if self._index is None or not self._on_disk or not self.folder.index.exists():
            self.close()
            self._index, self._on_disk = Index(self.folder.index), True
        return self._index

    def _is_level(self, index: Index) -> bool:
        self._head = index.head()[0]
        return index.is_current_version and not self.folder.numbers(after=self._head)

    @contextmanager
    def _reporting(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = error.strerror or error
            raise StorageError(f"Cannot {verb} the archive {self.folder.path}: {cause}.") from None

    @contextmanager
    def _locked(self, afresh: bool = False) -> Iterator[Index]:
        """The writer's lock, with whatever a crash left behind mended."""
        from filelock import FileLock

        with self._turn, self._reporting("write to"):
            self.folder.path.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder.lock, poll_interval=0.005):
                self.folder.unfinished.unlink(missing_ok=True)
                if not self.folder.index.exists() or (afresh and not self._index_is_readable()):
                    self._remove_index()
                index = self._disk_index()
                if afresh or not index.is_current_version:
                    self._require_head(index)
                    self._catch_up(index, afresh=True)
                elif not self._is_level(index):
                    self._catch_up(index)
                yield index

    def _index_is_readable(self) -> bool:
        """Raises DamageError if it can at least say that commits are missing."""
        try:
            index = self._disk_index()
            index.head()
        except DamageError:
            return False
        self._require_head(index)
        with suppress(DamageError):
            return bool(index.value("PRAGMA quick_check(1)") == "ok")
        return False

    def _remove_index(self) -> None:
        self.close()
        for ending in ("-wal", "-shm", ""):
            Path(f"{self.folder.index}{ending}").unlink(missing_ok=True)

    def _catch_up(self, index: Index, afresh: bool = False) -> None:
        with index.transaction(afresh):
            for number in self.folder.numbers(after=index.head()[0]):
                commit = read_commit(self.folder.commit(number))
                index.apply(number, *commit, read=lambda content: self._payload(index, content))
        self._head = index.head()[0]

    def _require_head(self, index: Index) -> None:
        number = index.head()[0]
        if number and not self.folder.commit(number).exists():
            raise DamageError(
                f"The index knows commit {number}, but {self.folder.commit(number)} is missing. Restore it "
                f"from a backup. To accept the loss instead, delete {self.folder.index}."
            )

    def check_writable(self) -> None:
        """Raises now what a commit would raise later."""
        with self._locked() as index:
            self._require_head(index)
        _ = self.key

    def require_archive(self) -> None:
        """Where an empty result would pass for good news, a mistyped path must not give one."""
        if not self.folder.commits.is_dir() and not self.folder.index.exists():
            raise NotFoundError(f"There is no archive at {self.folder.path}.")

    def reindex(self) -> Reindexed:
        self.require_archive()
        with self._locked(afresh=True) as index:
            damaged = index.query("SELECT number FROM commits WHERE damaged")
            return Reindexed(
                commits=index.value("SELECT count(*) FROM commits"),
                captures=index.value("SELECT count(*) FROM captures"),
                damaged=tuple(str(self.folder.commit(row["number"])) for row in damaged),
            )

    def commit(self, drafts: Sequence[Draft]) -> None:
        """Returns once the drafts are on disk and synced."""
        if not drafts:
            return
        members, payloads = self._prepare(drafts)
        key = self.key
        with self._locked() as index:
            self._require_head(index)
            last, previous = index.head()
            with self.folder.new_commit(last + 1) as file:
                writer = SealedWriter(file)
                records = [writer.add_member(*member) for member in members]
                sealed = writer.seal(key, last + 1, previous)
            with index.transaction():
                index.apply(last + 1, records, sealed, False, lambda content: payloads[content.sha256])
            self._head = last + 1

    def _prepare(self, drafts: Sequence[Draft]) -> tuple[list[tuple[bytes, Stored]], dict[str, bytes]]:
        members, payloads = [], {}
        originals: dict[tuple[str | None, str], Stored] = {}
        for draft in drafts:
            for record in (*draft.records, entry_record(draft.entry)):
                payloads[record.digest] = record.payload
                if record.type not in ("response", "resource") or len(record.payload) < _WORTH_A_REVISIT:
                    members.append(encode(record))
                elif original := originals.get(key := (record.uri, record.digest)) or self._original_for(
                    record
                ):
                    members.append(encode(_revisit(record, original)))
                else:
                    members.append(encode(record))
                    originals[key] = members[-1][1]
        return members, payloads

    def _original_for(self, record: Record) -> Stored | None:
        """Under the same URI, but for a cache-busting time, or an export would reveal another."""
        uri = record.uri or ""
        if ("Recorder-Mode", "browser") in record.fields and _CACHE_BUSTER.search(uri):
            sql = "SELECT uri FROM payloads WHERE sha256 = ?1 AND uri > ?2 AND uri < ?2 || '~' LIMIT 5"
            known = (
                row["uri"] for row in self.index.query(sql, (record.digest, _CACHE_BUSTER.split(uri)[0]))
            )
            uri = next(
                (each for each in known if _CACHE_BUSTER.sub("", each) == _CACHE_BUSTER.sub("", uri)), uri
            )
        return self._sound_original(uri, record.digest)

    def _sound_original(self, uri: str, digest: str) -> Stored | None:
        """New evidence must never lean on a damaged original, so each is read before its first use."""
        for file, offset in self._places(self.index, uri, digest):
            with suppress(OSError, DamageError):
                state = file, offset, file.stat().st_mtime_ns
                if state not in self._sound_originals:
                    if len(self._sound_originals) > _REMEMBERED_ORIGINALS:
                        self._sound_originals.clear()
                    self._sound_originals[state] = _read_payload(file, offset, digest).without_block()
                return self._sound_originals[state]
        return None

    def _places(self, index: Index, uri: str, digest: str, most: int = 3) -> list[tuple[Path, int]]:
        sql = (
            "SELECT commit_number, offset FROM payloads WHERE sha256 = ? AND uri = ? ORDER BY 1 DESC LIMIT ?"
        )
        rows = index.query(sql, (digest, uri, most))
        return [(self.folder.commit(row["commit_number"]), row["offset"]) for row in rows]

    def not_modified(self, content: Content, date: datetime) -> Record | None:
        """The record of a 304, or None if the content it vouches for is no longer sound."""
        original = self._sound_original(content.uri, content.sha256)
        # With the 304's headers in its block, replay tools would serve an empty 304.
        empty = Record("revisit", content.uri, date, "application/http; msgtype=response", b"")
        return _revisit(empty, original, NOT_MODIFIED) if original else None

    def places(self, uri: str, digest: str) -> list[tuple[Path, int]]:
        """The files and offsets of records that hold a payload in full."""
        return self._places(self.index, uri, digest, most=-1)

    def payload(self, content: Content) -> bytes:
        return self._payload(self.index, content)

    def _payload(self, index: Index, content: Content) -> bytes:
        failure = DamageError(f"The record of {content.uri} is missing. `recorder verify` lists every fault.")
        for file, offset in self._places(index, content.uri, content.sha256):
            try:
                return _read_payload(file, offset, content.sha256).payload
            except DamageError as error:
                failure = error
        raise failure

    def entry(self, entry_id: str) -> Entry:
        rows = self.index.query("SELECT * FROM entries WHERE id = ?", (entry_id,))
        if not rows:
            raise NotFoundError(f"Nothing in {self.folder.path} has the ID {entry_id}.")
        file, offset = self.folder.commit(rows[0]["commit_number"]), rows[0]["offset"]
        record = read_record(file, offset)
        as_indexed = record.head_digest == rows[0]["head_digest"] and record.entry_id == entry_id
        if not as_indexed or not block_is_intact(record) or (entry := read_entry(record)) is None:
            raise damage_at(file, offset, f"{entry_id} is not as it was stored")
        return entry


def _read_payload(file: Path, offset: int, digest: str) -> Stored:
    record = read_record(file, offset)
    if sha256(record.payload) != digest:
        raise damage_at(file, offset, "the content does not match its digest")
    return record


def _revisit(record: Record, original: Stored, profile: str = IDENTICAL_PAYLOAD) -> Record:
    fields = (
        *record.fields,
        ("WARC-Profile", profile),
        ("WARC-Refers-To", original.id),
        ("WARC-Refers-To-Target-URI", original.uri),
        ("WARC-Refers-To-Date", original.fields["warc-date"]),
        ("WARC-Payload-Digest", f"sha256:{original.payload_digest}"),
    )
    return replace(record, type="revisit", payload=b"", fields=fields)
