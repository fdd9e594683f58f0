"""The damage that an archive is known to have. Indexing finds it, or a read that fails, or `verify`."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from recorder.model.advice import advice
from recorder.store.chain import damage_id, is_replaced, replacement_id
from recorder.store.commits import read_commit
from recorder.store.files import Folder
from recorder.store.index import Index
from recorder.store.queries import damage as queries


@dataclass(frozen=True)
class DamagedCommit:
    id: str
    number: int
    problem: str
    is_loss: bool
    """It held entries that the index does not know, which could have been anything."""
    touched: frozenset[str]
    """The entries that the index knows, and that can no longer be vouched for."""
    not_before: datetime | None
    """It was written after this time."""
    is_acknowledged: bool

    @property
    def advice(self) -> str:
        return advice(
            f"{self.problem}. Restore it from a backup and run `recorder reindex`, or accept the damage with "
            f"`recorder acknowledge {self.id}`.",
            for_agent=f"{self.problem}. Only the operator can mend that, so tell the user.",
        )


class KnownDamage(tuple[DamagedCommit, ...]):
    """In the order of the commits. It is empty for a sound archive."""

    @property
    def open(self) -> list[DamagedCommit]:
        """What nobody has acknowledged. Only this ends verdicts."""
        return [damage for damage in self if not damage.is_acknowledged]

    def touches(self, entry_id: str) -> bool:
        return any(entry_id in damage.touched for damage in self)

    def affecting(self, entry_ids: Iterable[str], since: int, at: datetime | None) -> DamagedCommit | None:
        """Open damage to these entries, or a loss after commit `since` that may have come before `at`."""
        if not (unacknowledged := self.open):
            return None
        ids = set(entry_ids)
        for damage in unacknowledged:
            may_be_before = at is None or damage.not_before is None or damage.not_before <= at
            if damage.touched & ids or (damage.is_loss and damage.number > since and may_be_before):
                return damage
        return None


class _FileState(NamedTuple):
    digest: str | None
    """None if the file is missing or cannot be read."""
    is_damaged: bool
    whole_entries: frozenset[str]


def _state_of(file: Path) -> _FileState:
    try:
        status = file.stat()
        return _inspect(file, status.st_size, status.st_ctime_ns)
    except OSError:
        return _FileState(None, True, frozenset())


@lru_cache(1024)
def _inspect(file: Path, _size: int, _changed_at: int) -> _FileState:
    with file.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    commit = read_commit(file)
    return _FileState(digest, commit.damaged, frozenset(commit.whole_entries() if commit.damaged else ()))


class DamageRegister:
    """A note in the folder `damage` keeps a finding for other processes, until the file is restored."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._notes = folder, folder.path / "damage"
        self._unwritten: dict[int, str] = {}

    def note(self, number: int, is_certain: bool = False) -> None:
        """Notes a commit if it is damaged. `is_certain` takes the word of `verify`, which sees more."""
        state = _state_of(self._folder.commit(number))
        if not (state.is_damaged or is_certain):
            return
        try:
            permissions, note = self._folder.permissions(), self._notes / str(number)
            with suppress(FileExistsError):
                permissions.make_folder(self._notes)
            with suppress(FileExistsError):
                permissions.make_file(note)
            note.write_text(state.digest or "")
        except OSError:  # the archive is read-only
            self._unwritten[number] = state.digest or ""

    def _noted(self) -> dict[int, str]:
        noted = dict(self._unwritten)
        with suppress(OSError):
            noted |= {
                int(note.name): note.read_text() for note in self._notes.iterdir() if note.name.isdecimal()
            }
        return noted

    def known(self, index: Index) -> KnownDamage:
        noted, losses, numbers = self._noted(), dict[int, int](), set[int]()
        head = 0
        for row in queries.suspects(index):
            if row["why"] == "lost":
                losses[row["first"]] = row["last"]
            elif row["why"] == "damaged":
                numbers.add(row["first"])
            else:
                head = row["first"]
                numbers.update(takewhile(self._is_missing, range(head, 0, -1)))
        in_gaps = {
            number
            for number in {*noted, *numbers}
            for first, last in losses.items()
            if first < number <= last
        }
        suspects = {*numbers, *losses, *noted} - in_gaps
        found = [*filter(None, (replacement(self._folder, index, number) for number in {head, *noted}))]
        for number in suspects - {damage.number for damage in found}:
            state = _state_of(self._folder.commit(number))
            if number in numbers or number in losses or state.is_damaged or noted[number] == state.digest:
                found.append(_describe(index, number, state, losses.get(number)))
        return KnownDamage(sorted(found, key=lambda damage: damage.number))

    def _is_missing(self, number: int) -> bool:
        return not self._folder.commit(number).exists()


def replacement(folder: Folder, index: Index, number: int) -> DamagedCommit | None:
    """The damage, if another copy's commit stands where the index knows one of this archive's."""
    file, seal = folder.commit(number), queries.seal_of(index, number)
    try:
        if seal is None or not _is_replaced(file, number, seal, file.stat().st_ctime_ns):
            return None
    except OSError:
        return None
    return DamagedCommit(
        id=replacement_id(number, seal),
        number=number,
        problem=f"Commit {number} of the archive was overwritten by another copy's",
        is_loss=True,
        touched=frozenset(queries.entries_of(index, number)),
        not_before=queries.sealed_before(index, number),
        is_acknowledged=False,
    )


@lru_cache(1024)
def _is_replaced(file: Path, number: int, seal: str, _changed_at: int) -> bool:
    return is_replaced(file, number, seal)


def _describe(index: Index, number: int, state: _FileState, lost_up_to: int | None) -> DamagedCommit:
    touched = [
        entry_id for entry_id in queries.entries_of(index, number) if entry_id not in state.whole_entries
    ]
    if lost_up_to not in (None, number):
        problem = f"Commits {number} to {lost_up_to} of the archive are missing"
    else:
        problem = f"Commit {number} of the archive is {'damaged' if state.digest else 'missing'}"
    if lost_up_to is not None:
        problem += ", and what was recorded there is not known"
    elif touched:
        more = f" and {len(touched) - 5} more" if len(touched) > 5 else ""
        problem += f", which touches {', '.join(touched[:5])}{more}"
    identifier = damage_id(number, state.digest if lost_up_to in (None, number) else f"up to {lost_up_to}")
    return DamagedCommit(
        id=identifier,
        number=number,
        problem=problem,
        is_loss=lost_up_to is not None,
        touched=frozenset(touched),
        not_before=queries.sealed_before(index, number),
        is_acknowledged=queries.acknowledgement_of(index, identifier) is not None,
    )
