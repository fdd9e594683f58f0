"""Copies chosen captures, byte for byte, into one sealed WARC that stands alone."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from recorder.catalogue import Catalogue
from recorder.model.audit import Custody, Origin, Timestamp
from recorder.model.base import new_id
from recorder.model.errors import DamageError
from recorder.store.commits import Commit, read_commit
from recorder.store.entries import entry_record
from recorder.store.keys import fingerprint
from recorder.store.seal import MOST_LISTED_IN_BUNDLES, SealedWriter
from recorder.store.warc import Stored

# A later check of a passage comes along only if both captures do; otherwise it would tell of the other.
_ENTRIES = """
WITH chosen AS (SELECT value FROM json_each(:ids))
SELECT commit_number, capture_id AS id FROM captures WHERE capture_id IN chosen
UNION SELECT texts.commit_number, entry_id FROM texts JOIN evidence USING (evidence_id)
      WHERE capture_id IN chosen
UNION SELECT anchorings.commit_number, entry_id FROM anchorings JOIN passages USING (passage_id)
      WHERE anchorings.capture_id IN chosen AND passages.capture_id IN chosen
ORDER BY 1
"""
_CUSTODY_PER_RECORD = 2000
Observer = Callable[[list[Stored]], None]
"""Given each entry's records as they lie in the bundle."""


class Bundle:
    def __init__(self, catalogue: Catalogue, capture_ids: Sequence[str]) -> None:
        self._store = catalogue.store
        self.export_id = new_id("exp")
        self.entries: dict[int, list[str]] = defaultdict(list)
        for row in self._store.index.query(_ENTRIES, {"ids": json.dumps(list(capture_ids))}):
            self.entries[row["commit_number"]].append(row["id"])
        self._commit = lru_cache(8)(self._sound_commit)
        self.seal: str | None = None
        self.timestamp: Timestamp | None = None

    def custody(self) -> Iterator[Custody]:
        for number, entry_ids in self.entries.items():
            (row,) = self._store.index.query("SELECT * FROM commits WHERE number = ?", (number,))
            if row["seal"] is None:
                raise _unsound(self._store.folder.commit(number))
            yield Custody(
                commit=number,
                seal=row["seal"],
                sealed_at=row["sealed_at"],
                signer=row["signer"],
                entry_ids=tuple(entry_ids),
            )

    def _sound_commit(self, file: Path) -> Commit:
        """An export must never put a fresh seal on altered records."""
        commit = read_commit(file)
        number = int(file.name.partition(".")[0])
        (row,) = self._store.index.query("SELECT seal, signer FROM commits WHERE number = ?", (number,))
        if not commit.sealed or (commit.sealed.digest, fingerprint(commit.sealed.seal.key)) != (
            row["seal"],
            row["signer"],
        ):
            raise _unsound(file)
        return commit

    def _groups(self, file: Path) -> Iterator[list[Stored]]:
        """Each entry that is whole, with the records before it."""
        commit, group = self._commit(file), list[Stored]()
        assert commit.sealed
        sound, is_whole = {record.head_digest: record for record in commit.records}, True
        for head in commit.sealed.seal.records[1:]:
            if (record := sound.get(head)) is None:
                is_whole = False
                continue
            group.append(record)
            if record.entry_id:
                if is_whole:
                    yield group
                group, is_whole = [], True

    def _chosen(self) -> Iterator[tuple[Path, list[Stored]]]:
        for number, entry_ids in self.entries.items():
            file = self._store.folder.commit(number)
            groups = [group for group in self._groups(file) if group[-1].entry_id in entry_ids]
            if len(groups) != len(entry_ids):
                raise _unsound(file)
            yield from ((file, group) for group in groups)

    def check(self) -> None:
        """Raises DamageError unless every chosen entry is as it was sealed."""
        for _ in self._chosen():
            pass

    def _original(self, revisit: Stored) -> tuple[Path, Stored]:
        for file, offset in self._store.places(revisit.payload_uri, revisit.payload_digest):
            for record in self._commit(file).records:
                if record.offset == offset and record.id == revisit.fields.get("warc-refers-to"):
                    return file, record
        raise DamageError(
            f"The original of a revisit of {revisit.uri} is missing or damaged. Run `recorder verify`."
        )

    def write(self, output: BinaryIO, authority: str | None, observe: Observer | None = None) -> None:
        writer = SealedWriter(output, most_listed=MOST_LISTED_IN_BUNDLES)
        with closing(sqlite3.connect("")) as copied:  # on disk, so that memory does not grow with the bundle
            copied.execute("CREATE TABLE originals (id TEXT PRIMARY KEY)")
            self._copy_entries(writer, copied, observe)
        self._finish(writer, authority)

    def _copy_entries(
        self, writer: SealedWriter, copied: sqlite3.Connection, observe: Observer | None
    ) -> None:
        def copy(file: Path, record: Stored) -> Stored:
            if record.type in ("response", "resource"):
                copied.execute("INSERT OR IGNORE INTO originals VALUES (?)", (record.id,))
            with file.open("rb") as source:
                source.seek(record.offset)
                return writer.add_member(source.read(record.length), record)

        for file, group in self._chosen():
            placed = []
            for record in group:
                original = record.fields.get("warc-refers-to")
                if (
                    original
                    and not copied.execute("SELECT 1 FROM originals WHERE id = ?", (original,)).fetchone()
                ):
                    placed.append(copy(*self._original(record)))
                placed.append(copy(file, record))
            if observe:
                observe(placed)

    def _finish(self, writer: SealedWriter, authority: str | None) -> None:
        custody = self.custody()
        while part := tuple(islice(custody, _CUSTODY_PER_RECORD)):
            writer.add(entry_record(Origin(origin_id=new_id("org"), export_id=self.export_id, custody=part)))
        if authority:
            from recorder.verification.timestamps import request_timestamp

            self.timestamp = request_timestamp(authority, f"sha256:{writer.digest}")
            writer.add(entry_record(self.timestamp))
        self.seal = writer.seal(self._store.key).digest


def _unsound(file: Path) -> DamageError:
    return DamageError(
        f"{file} is not as it was sealed, so nothing can vouch for its captures. Run `recorder verify`."
    )
