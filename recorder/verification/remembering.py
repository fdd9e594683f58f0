"""Tells an archive which of its commits a check found damaged, so that no later verdict rests on them."""

from collections.abc import Iterable

from recorder.model.audit import Finding
from recorder.store.store import Store
from recorder.verification.commit_check import check_commit, commit_name
from recorder.verification.events import Fault


def remember_damage(store: Store, faults: Iterable[Finding]) -> None:
    """A sound commit can have a fault too, if it refers to a damaged one, so each is checked alone."""
    folder, files = store.folder, {fault.file for fault in faults}
    last = max([store.index.head()[0], *folder.numbers()])
    named = [number for number in range(1, last + 1) if commit_name(folder, number) in files]
    damaged = [
        number
        for number in named
        if any(isinstance(event, Fault) for event in check_commit(folder, number, None))
    ]
    store.note_damage(damaged, is_certain=True)
