"""Tells an archive which of its commits a check found damaged, so that no later verdict rests on them."""

from collections.abc import Iterable

from recorder.model.audit import Finding
from recorder.store.damage import replacement
from recorder.store.queries.damage import seals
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
    # A commit from a diverged copy is sound in itself. Only the index knows that another stood there.
    index = store.index
    replaced = [row["number"] for row in seals(index) if replacement(folder, index, row["number"])]
    store.note_damage(named)
    store.note_damage([*damaged, *replaced], is_certain=True)
