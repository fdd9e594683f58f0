"""One archive: commits drafts, and reads stored entries and bytes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from pathlib import Path

from recorder.model.audit import Reindexed
from recorder.model.base import Content, Entry
from recorder.model.errors import DamageError, NotFoundError
from recorder.model.records import Draft, Record
from recorder.store.chain import require_not_replaced
from recorder.store.commits import block_is_intact, damage_at, read_commit, read_record
from recorder.store.damage import DamageRegister, KnownDamage
from recorder.store.entries import entry_record, read_entry
from recorder.store.erased import refuse_resting_on_erased
from recorder.store.files import Folder
from recorder.store.index import Index
from recorder.store.indexer import Indexer
from recorder.store.keys import SigningKey, user_key
from recorder.store.notices import notify
from recorder.store.payloads import ALL_PLACES, places_of, read_payload
from recorder.store.queries import erasures
from recorder.store.queries.damage import seal_of
from recorder.store.repeats import AnyDraft, Repeats, with_banded_pictures
from recorder.store.rewrites import rewrite_digest
from recorder.store.seal import Sealed, SealedWriter
from recorder.store.signers import note_change_of_signer
from recorder.store.warc import NOT_MODIFIED, Stored, as_revisit, encode


class Store:
    def __init__(self, path: Path) -> None:
        self.folder = Folder(path)
        self._indexer = Indexer(self.folder)
        self._damage = DamageRegister(self.folder)
        self._told_of: set[str] | None = None
        self._dealt_with: str | None = None
        self._repeats = Repeats(self.folder)

    def close(self) -> None:
        self._indexer.close()

    @cached_property
    def key(self) -> SigningKey:
        return user_key(self.folder.path)

    @property
    def index(self) -> Index:
        """The index, level with the commits as they are now."""
        index = self._indexer.current()
        if self._told_of is None:
            self._told_of = set()
            self.damage()
        return index

    def damage(self) -> KnownDamage:
        """What is known to be damaged now. The user is told of each open case once."""
        known = self._damage.known(self.index)
        assert self._told_of is not None
        for damage in known.open:
            is_dealt_with = self._dealt_with and damage.id.startswith(self._dealt_with)
            if damage.id not in self._told_of and not is_dealt_with:
                self._told_of.add(damage.id)
                notify(f"Warning: {damage.advice}")
        return known

    def told_of(self, damage_id: str) -> None:
        """Spares the user a warning of the damage that they are dealing with. A prefix of its ID will do."""
        self._dealt_with = damage_id

    def note_damage(self, numbers: Iterable[int], is_certain: bool = False) -> None:
        for number in numbers:
            self._damage.note(number, is_certain or self._lacks_tombstone(number))
        self.damage()

    def _lacks_tombstone(self, number: int) -> bool:
        """Whether the commit says that records were erased, and no tombstone does."""
        rewrite = read_commit(self.folder.commit(number)).rewrite
        return bool(rewrite and not erasures.vouches_for(self.index, number, rewrite_digest(rewrite)))

    def create(self) -> None:
        """Makes an empty archive, if there is none. It needs no key."""
        self._indexer.create()

    def check_writable(self) -> None:
        """Raises now what a commit would raise later."""
        _ = self.key
        with self._indexer.appending() as (index, _number, _previous):
            index.writer()  # loaded now, while the browser starts

    def require_archive(self) -> None:
        """Raises if there is no archive, so that a mistyped path does not give an empty result."""
        if not self.folder.is_archive():
            raise NotFoundError(f"There is no archive at {self.folder.path}.")

    def reindex(self, forget: bool = False) -> Reindexed:
        """`forget` goes on even if the index knows of commits that were replaced."""
        self.require_archive()
        with self._indexer.rebuilt(forget) as index:
            commits, captures = (
                index.value(f"SELECT count(*) FROM {table}") for table in ("commits", "captures")
            )
        damaged = tuple(str(self.folder.commit(damage.number)) for damage in self.damage())
        return Reindexed(commits=commits, captures=captures, damaged=damaged)

    def with_banded_pictures(self, draft: AnyDraft) -> AnyDraft:
        """A fresh capture in the form to commit. Its pictures' hashes may change, so drop the old one."""
        return with_banded_pictures(self.index, draft)

    def commit(self, drafts: Sequence[Draft], past_missing: bool = False) -> None:
        """Returns once the drafts are on disk and synced. `past_missing` accepts a lost last commit."""
        if not drafts:
            return
        last_seen = self._indexer.last_seen
        members, payloads = self._prepare(drafts)
        _ = self.key
        with self._indexer.appending(past_missing) as (index, number, previous):
            if erasures.last_commit(index) > last_seen:  # it may have taken a revisit's original
                members, payloads = self._prepare(drafts)
            self._append(index, number, previous, members, lambda content: payloads[content.sha256])

    def commit_members(
        self, members: Sequence[tuple[bytes, Stored]], read: Callable[[Content], bytes]
    ) -> None:
        """Commits finished gzip members. `read` gives the payloads of their entries' texts."""
        _ = self.key
        with self._indexer.appending() as (index, number, previous):
            self._append(index, number, previous, members, read)

    @contextmanager
    def erasing(self) -> Iterator[Callable[[Sequence[Entry]], None]]:
        """Keeps other writers out while an erasure is planned, and gives the way to commit its tombstone.

        Indexing the tombstone removes the records. If this process dies first, the next one does it.
        """
        with self._indexer.appending() as (index, number, previous):

            def commit(entries: Sequence[Entry]) -> None:
                self._write(index, number, previous, [encode(entry_record(entry)) for entry in entries])

            yield commit
        self._indexer.create()

    def _append(
        self,
        index: Index,
        number: int,
        previous: str | None,
        members: Sequence[tuple[bytes, Stored]],
        read: Callable[[Content], bytes],
    ) -> None:
        if erasures.last_commit(index):
            refuse_resting_on_erased(index, filter(None, (read_entry(record) for _, record in members)))
        records, sealed = self._write(index, number, previous, members)
        with index.transaction():
            index.apply(number, records, sealed, False, read)

    def _write(
        self, index: Index, number: int, previous: str | None, members: Sequence[tuple[bytes, Stored]]
    ) -> tuple[list[Stored], Sealed]:
        note_change_of_signer(self.folder, index, self.key)
        with self.folder.new_commit(number) as file:
            writer = SealedWriter(file)
            records = [writer.add_member(*member) for member in members]
            return records, writer.seal(self.key, number, previous)

    def _prepare(self, drafts: Sequence[Draft]) -> tuple[list[tuple[bytes, Stored]], dict[str, bytes]]:
        index, in_commit = self.index, dict[tuple[str | None, str], Stored]()
        records = [record for draft in drafts for record in (*draft.records, entry_record(draft.entry))]
        members = [self._repeats.encode(index, record, in_commit) for record in records]
        return members, {record.digest: record.payload for record in records}

    def not_modified(self, content: Content, date: datetime) -> Record | None:
        """The record of a 304, or None if the content it vouches for is no longer sound."""
        original = self._repeats.sound_original(self.index, content.uri, content.sha256)
        # With the 304's headers in its block, replay tools would serve an empty 304.
        empty = Record("revisit", content.uri, date, "application/http; msgtype=response", b"")
        return as_revisit(empty, original, NOT_MODIFIED, content.sha256) if original else None

    def places(self, uri: str, digest: str) -> list[tuple[Path, int]]:
        """The files and offsets of records that hold a payload in full."""
        return places_of(self.folder, self.index, uri, digest, ALL_PLACES)

    def payload(self, content: Content) -> bytes:
        return read_payload(self.folder, self.index, content, on_damage=self._note_file)

    def _note_file(self, file: Path) -> None:
        self.note_damage([int(file.name.partition(".")[0])])

    def entry(self, entry_id: str) -> Entry:
        rows = self.index.query("SELECT * FROM entries WHERE id = ?", (entry_id,))
        if not rows:
            raise NotFoundError(f"Nothing in {self.folder.path} has the ID {entry_id}.")
        number = rows[0]["commit_number"]
        try:
            return _entry_at(self.folder.commit(number), rows[0]["offset"], entry_id, rows[0]["head_digest"])
        except DamageError:
            # A commit from a diverged copy also fails here, and needs other advice than damage does.
            require_not_replaced(self.folder, number, seal_of(self.index, number))
            self.note_damage([number])
            raise


def _entry_at(file: Path, offset: int, entry_id: str, head_digest: str) -> Entry:
    record = read_record(file, offset)
    as_indexed = record.head_digest == head_digest and record.entry_id == entry_id
    if not as_indexed or not block_is_intact(record) or (entry := read_entry(record)) is None:
        raise damage_at(file, offset, f"{entry_id} is not as it was stored")
    return entry
