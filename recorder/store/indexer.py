"""Keeps index.db level with an archive's commits, and holds the lock under which both are written."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from recorder.model.erasure import Erasure, Rewrite
from recorder.model.errors import DamageError, StorageError
from recorder.store.chain import (
    diverged,
    link_is_broken,
    require_commit,
    require_not_replaced,
    require_one_chain,
    seal_on_disk,
)
from recorder.store.commits import Commit, read_commit
from recorder.store.copies import claim_index, index_identity, index_is_copied
from recorder.store.files import Folder
from recorder.store.index import Index
from recorder.store.notices import notify
from recorder.store.payloads import read_payload
from recorder.store.queries.damage import rejections_in, seal_of
from recorder.store.queries.erasures import vouches_for
from recorder.store.rewrites import rewrite_digest
from recorder.store.rewriting import last_rewrites, rewrite_files, tombstones_in


class Indexer:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._lock = threading.RLock()
        self._index: Index | None = None
        # Which file is open for writing. It is None for an index that is read-only or in memory.
        self._identity: bytes | None = None
        # The last commit seen and its seal. A sync can overwrite the index, but not this.
        self._head: tuple[int, str | None] = (0, None)

    def close(self) -> None:
        with self._lock:
            self._close_index()
            self._head = (0, None)

    @property
    def last_seen(self) -> int:
        """The last commit that this process knows of."""
        return self._head[0]

    def current(self) -> Index:
        """The index, level with the commits as they are now."""
        with self._lock, self._reporting("read"):
            if self._index is None or self._folder.commit(self._head[0] + 1).exists():
                try:
                    self._open()
                except BaseException:
                    self._close_index()  # or the next call would answer from the index that was refused
                    raise
            assert self._index is not None
            return self._index

    @contextmanager
    def appending(self, past_missing: bool = False) -> Iterator[tuple[Index, int, str | None]]:
        """Takes the writer's lock. Gives the index, the next commit's number, and the seal that it follows.

        A damaged last commit is followed by the seal that the index remembers, so that the chain is whole
        again once the file is restored. If nothing remembers that seal, it is None.
        A last commit that is missing is followed in the same way, but only with `past_missing`.
        """
        with self._locked():
            if past_missing:
                self._head = (0, None)
            index = self._level_index()
            last, seal = index.head()
            if not past_missing or self._folder.commit(last).exists():
                require_one_chain(self._folder, last, partial(seal_of, index))
            yield index, last + 1, seal or seal_on_disk(self._folder.commit(last), last)
            self._head = index.head()

    def create(self) -> None:
        """Makes the folder and an empty index, if they are not there."""
        with self._locked():
            self._level_index()

    @contextmanager
    def rebuilt(self, forget: bool = False) -> Iterator[Index]:
        """Builds the index afresh, and gives it under the writer's lock. A broken link counts as damage.

        With `forget`, it does so even if the index knows of commits that are gone or were replaced.
        """
        with self._locked():
            self._head = (0, None)
            if forget:
                self._remove_index()
            self._discard_unusable_index()
            if not self._index_is_readable():
                self._remove_index()
            index = self._disk_index()
            self._catch_up(index, afresh=True, accept_broken_links=True)
            yield index

    def _open(self) -> None:
        folder = self._folder
        if folder.path.exists() and not folder.path.is_dir():
            raise StorageError(f"The archive {folder.path} is a file; it must be a folder.")
        if not folder.is_archive() or not os.access(folder.path, os.W_OK):
            self._open_without_writing()
            return
        is_usable = self._has_own_index() and not folder.unfinished.exists()
        if is_usable and self._is_level(index := self._disk_index()):
            self._advance_head(index)
        else:
            self.create()

    def _open_without_writing(self) -> None:
        self._close_index()
        if self._has_own_index() or (self._folder.index.exists() and self._must_keep_copied_index()):
            self._index = Index(self._folder.index, frozen=True)
            if self._is_level(self._index):
                self._head = self._index.head()
                return
            self._close_index()
        self._index = Index(None)
        self._catch_up(self._index, afresh=True, accept_broken_links=True)

    @contextmanager
    def _reporting(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = error.strerror or error
            raise StorageError(f"Cannot {verb} the archive {self._folder.path}: {cause}.") from None

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with self._lock, self._reporting("write to"):
            self._folder.create()
            with self._folder.file_lock(self._folder.lock.name):
                self._folder.unfinished.unlink(missing_ok=True)  # left by a writer that crashed
                yield

    def _level_index(self) -> Index:
        """Call it under the writer's lock."""
        require_commit(self._folder, *self._head)
        self._discard_unusable_index()
        index = self._disk_index()
        if not self._is_level(index):
            require_commit(self._folder, *index.head())
            self._catch_up(index, afresh=not index.is_current_version)
        self._head = index.head()
        return index

    def _advance_head(self, index: Index) -> None:
        """Another process has indexed its commits. They must follow the last one that this process saw."""
        require_commit(self._folder, *self._head)
        self._head = index.head()

    def _is_level(self, index: Index) -> bool:
        return index.is_current_version and not self._folder.numbers(after=index.head()[0])

    def _has_own_index(self) -> bool:
        return self._folder.index.exists() and not index_is_copied(self._folder)

    def _discard_unusable_index(self) -> None:
        """Leaves an index file that belongs to this folder: the one that is there, or an empty one."""
        if not self._has_own_index():
            if self._folder.index.exists() and self._must_keep_copied_index():
                claim_index(self._folder)
            else:
                self._remove_index()
        elif not self._folder.index_inode.exists():
            claim_index(self._folder)

    def _must_keep_copied_index(self) -> bool:
        """Reports what a copied index knows and the commits do not, before that knowledge is discarded.

        Lacking the last captures only makes a copy older. Lacking a rejection would bring a withdrawn fact
        back, so then the index stays, and the missing commits are damage.
        """
        self._close_index()
        folder = self._folder
        try:
            with closing(Index(folder.index, frozen=not os.access(folder.path, os.W_OK))) as copied:
                known, seal = copied.head()
                held = max(folder.numbers(), default=0)
                has_lost_rejection = known > held and bool(rejections_in(copied, held + 1, known))
        except StorageError:  # it was torn by the copying
            return False
        if str(seal).startswith("sha256:"):  # a torn index can give another table's cell
            require_not_replaced(folder, known, seal)
        if has_lost_rejection:
            return True
        if known > held:
            notify(
                f"Note: {folder.path} is a copy that ends at commit {held}, while the archive it was copied "
                f"from had reached commit {known}. That is normal for a backup taken during a write. "
                "Otherwise the later commits were lost: copy them again."
            )
        return False

    def _index_is_readable(self) -> bool:
        """Raises DamageError if it is readable enough to show that its last commit is gone or replaced."""
        try:
            index = self._disk_index()
            head = index.head()
        except DamageError:
            return False
        require_commit(self._folder, *head)
        with suppress(DamageError):
            return bool(index.value("PRAGMA quick_check(1)") == "ok")
        return False

    def _disk_index(self) -> Index:
        identity = index_identity(self._folder)
        if self._index is None or identity != self._identity:
            self._close_index()
            self._index, self._identity = Index(self._folder.index), identity
            self._folder.share_index_journals()
        return self._index

    def _close_index(self) -> None:
        if self._index:
            self._index.close()
        self._index = self._identity = None

    def _remove_index(self) -> None:
        """Leaves an empty one in its place."""
        self._close_index()
        for file in (*self._folder.index_journals, self._folder.index):
            file.unlink(missing_ok=True)
        claim_index(self._folder)

    def _catch_up(self, index: Index, afresh: bool, accept_broken_links: bool = False) -> None:
        """A tombstone is indexed only once its erasure is done, so whoever comes next finishes one."""
        erasures, outstanding = self._index_commits(index, afresh, accept_broken_links)
        if erasures and self._identity:
            rewrite_files(self._folder, outstanding)
            if outstanding or not afresh:
                self._index_commits(index, afresh=True, accept_broken_links=True)
            index.scrub()
        elif outstanding:
            notify(
                f"Warning: {self._folder.path} still holds records that {outstanding[0].erasure_id} erased. "
                "Run `recorder reindex` as someone who may write to it."
            )
        self._head = index.head()

    def _index_commits(
        self, index: Index, afresh: bool, accept_broken_links: bool
    ) -> tuple[list[Erasure], list[Rewrite]]:
        """Returns the tombstones among the new commits, and what they demand that is not known to be done."""
        folder, erasures, rewritten = self._folder, list[Erasure](), dict[int, Rewrite]()
        with index.transaction(afresh):
            if self._identity:
                folder.share_index_journals()
            last = index.head()[0]
            for number in folder.numbers(after=last):
                if number > last + 1:
                    index.add_loss(last + 1, number - 1)
                commit, last = read_commit(folder.commit(number)), number
                self._index_commit(index, number, commit, accept_broken_links)
                erasures += tombstones_in(commit, number)
                if commit.rewrite:
                    rewritten[number] = commit.rewrite
            for number, rewrite in rewritten.items():
                if not vouches_for(index, number, rewrite_digest(rewrite)):
                    index.add_loss(number, number)
            if erasures and self._identity:
                index.await_scrubbing()
        demanded = last_rewrites(erasures).values()
        return erasures, [rewrite for rewrite in demanded if rewritten.get(rewrite.commit) != rewrite]

    def _index_commit(self, index: Index, number: int, commit: Commit, accept_broken_links: bool) -> None:
        folder = self._folder
        sealed, damaged, is_loss = commit.sealed, commit.damaged, commit.lacks_entries
        if sealed and sealed.seal.commit != number:
            sealed, damaged, is_loss = None, True, True
        if sealed and link_is_broken(sealed.seal.previous, seal_of(index, number - 1)):
            if not accept_broken_links:
                raise diverged(
                    folder, f"{folder.commit(number)} was sealed after another commit {number - 1}"
                )
            damaged = is_loss = True
        index.apply(number, commit.records, sealed, damaged, partial(read_payload, folder, index))
        if is_loss:
            index.add_loss(number, number)
