"""Copies chosen captures and the records about them into one sealed WARC that stands alone."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

from recorder.export.case_records import CaseRecords
from recorder.model.audit import Custody, Origin, Timestamp
from recorder.model.base import new_id
from recorder.model.errors import DamageError
from recorder.store.commits import Commit, read_commit
from recorder.store.differences import rebuild
from recorder.store.entries import entry_record
from recorder.store.queries.damage import seal_of
from recorder.store.queries.exports import custody_of, entry_heads
from recorder.store.scratch import RecordIdSet
from recorder.store.seal import MOST_LISTED_IN_BUNDLES, BundleWriter
from recorder.store.store import Store
from recorder.store.warc import Stored

_CUSTODY_PER_RECORD = 200
Stamper = Callable[[str], Timestamp]
"""Has an authority timestamp a digest."""
OnEntry = Callable[[list[Stored]], None]
"""Given each entry's records as they lie in the bundle."""


class Bundle:
    def __init__(
        self, store: Store, records: CaseRecords, capture_ids: Sequence[str], losses: tuple[str, ...]
    ) -> None:
        self._store = store
        self.export_id = new_id("exp")
        self.records = records
        self.capture_ids, self.losses = capture_ids, (*losses, *self.records.losses)
        self._commit = lru_cache(8)(self._read_commit)
        self.seal: str | None = None
        self.timestamp: Timestamp | None = None

    def custody(self) -> Iterator[Custody]:
        return custody_of(self._store.index, self.records.entries.in_order())

    def write(self, output: BinaryIO, stamp: Stamper | None, on_entry: OnEntry | None = None) -> None:
        with RecordIdSet() as copied, tempfile.TemporaryFile() as listed:
            writer = BundleWriter(output, listed, MOST_LISTED_IN_BUNDLES)
            for file, records in self._chosen_entries():
                placed = self._copy_entry(file, records, writer, copied)
                if on_entry:
                    on_entry(placed)
            self._finish(writer, stamp)

    def _finish(self, writer: BundleWriter, stamp: Stamper | None) -> None:
        custody, losses = self.custody(), self.losses
        while part := tuple(islice(custody, _CUSTODY_PER_RECORD)):
            origin = Origin(origin_id=new_id("org"), export_id=self.export_id, custody=part, losses=losses)
            writer.add(entry_record(origin))
            losses = ()
        if stamp:
            self.timestamp = stamp(f"sha256:{writer.digest}")
            writer.add(entry_record(self.timestamp))
        self.seal = writer.seal(self._store.key)

    def _read_commit(self, file: Path) -> Commit:
        """Holds the file to the seal that was checked, in case it has changed since."""
        commit = read_commit(file)
        number = int(file.name.partition(".")[0])
        if not commit.sealed or commit.sealed.digest != seal_of(self._store.index, number):
            raise _not_as_sealed(file)
        return commit

    def _chosen_entries(self) -> Iterator[tuple[Path, list[Stored]]]:
        """Each entry's commit file and records, of which the entry itself is the last."""
        for number, own in groupby(self.records.entries.in_order(), itemgetter(0)):
            file, wanted = self._store.folder.commit(number), {entry_id for _, entry_id in own}
            chosen = [records for records in self._whole_entries(number) if records[-1].entry_id in wanted]
            if len(chosen) != len(wanted):
                raise _not_as_sealed(file)
            yield from ((file, records) for records in chosen)

    def _whole_entries(self, number: int) -> Iterator[list[Stored]]:
        """The records of each entry that has no damaged one. Others in the commit may have."""
        commit = self._commit(self._store.folder.commit(number))
        sound = {record.head_digest: record for record in commit.records}
        entries, heads = entry_heads(self._store.index, number), list[str]()
        for head in commit.owned_heads():
            heads.append(head)
            if head in entries or (head in sound and sound[head].entry_id):
                if all(own in sound for own in heads):
                    yield [sound[own] for own in heads]
                heads = []

    def _copy_entry(
        self, file: Path, records: list[Stored], writer: BundleWriter, copied: RecordIdSet
    ) -> list[Stored]:
        """Puts each revisit's original before it, unless that was copied already.

        A difference is made whole, since its base may show what is not part of this export.
        """
        placed = []
        for record in records:
            if record.is_difference:
                placed.append(writer.add(rebuild(self._store.folder, file, record)).without_block())
                continue
            original_id = record.fields.get("warc-refers-to")
            if original_id and original_id not in copied:
                placed.append(_copy(*self._original(record), writer, copied))
            if record.entry_id and (abridged := self.records.entries.abridged(record.entry_id)):
                placed.append(writer.add(entry_record(abridged)))
            else:
                placed.append(_copy(file, record, writer, copied))
        return placed

    def _original(self, revisit: Stored) -> tuple[Path, Stored]:
        for file, _ in self._store.places(revisit.payload_uri, revisit.payload_digest):
            # Another copy of the payload may lie in a damaged commit, which does not concern this revisit.
            with suppress(DamageError):
                for record in self._commit(file).records:
                    if record.id == revisit.fields["warc-refers-to"]:
                        return file, record
        raise DamageError(
            f"The original of a revisit of {revisit.uri} is missing or damaged. Run `recorder verify`."
        )


def _copy(file: Path, record: Stored, writer: BundleWriter, copied: RecordIdSet) -> Stored:
    if record.type in ("response", "resource"):
        copied.add(record.id)
    with file.open("rb") as source:
        source.seek(record.offset)
        return writer.add_member(source.read(record.length), record)


def _not_as_sealed(file: Path) -> DamageError:
    return DamageError(
        f"{file} is not as it was sealed, so nothing can vouch for its captures. Run `recorder verify`."
    )
