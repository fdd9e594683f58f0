"""Puts captures in cases, and holds a case so that nothing of it can be erased."""

from collections.abc import Sequence

from recorder.catalogue import Catalogue
from recorder.model.audit import Selection
from recorder.model.base import new_id
from recorder.model.errors import InputError, NotFoundError
from recorder.model.records import Draft
from recorder.model.team import Hold, Label
from recorder.model.validation import suggestion
from recorder.store.notices import notify
from recorder.store.queries import cases as queries
from recorder.store.store import Store
from recorder.team.wording import case_name, storable


def label(catalogue: Catalogue, references: Sequence[str], case: str) -> list[Label]:
    """All or none. Returns the new labels: a capture that is in the case already needs none."""
    catalogue.store.require_archive()
    case = case_name(case)
    if not references:
        raise InputError("Name at least one capture to label.")
    labels = [
        Label(label_id=new_id("lbl"), capture_id=capture_id, case=case)
        for capture_id in catalogue.selected(Selection(ids=tuple(references)))
        if case not in queries.of_capture(catalogue.index, capture_id)
    ]
    catalogue.store.commit([Draft(record) for record in labels])
    return labels


def hold(store: Store, case: str, reason: str, release: bool) -> Hold:
    store.require_archive()
    case, reason = case_name(case), storable(reason, "reason")
    held = [row["case_label"] for row in queries.holds_in_force(store.index)]
    if release and case not in held:
        raise NotFoundError(f"The case {case!r} is not held.{suggestion(case, held) if held else ''}")
    record = Hold(hold_id=new_id("hld"), case=case, reason=reason, released=release)
    store.commit([Draft(record)])
    # A hold may come before the first capture, but a mistyped one would protect nothing.
    if not release and case not in (known := queries.names(store.index)):
        notify(f"Warning: nothing is in the case {case!r} yet.{suggestion(case, known) if known else ''}")
    return record


def holds(catalogue: Catalogue) -> list[Hold]:
    """Those in force, by case."""
    return [*catalogue.sound((row["hold_id"] for row in queries.holds_in_force(catalogue.index)), Hold)]
