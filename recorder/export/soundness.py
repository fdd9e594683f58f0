"""Which of the selected captures may be exported from a damaged archive, and what the export must admit."""

from collections.abc import Sequence
from typing import NamedTuple

from recorder.model.errors import DamageError
from recorder.store.store import Store
from recorder.verification.capture_check import faults_touching
from recorder.verification.remembering import remember_damage

_CAPTURES_NAMED = 5


class Exportable(NamedTuple):
    capture_ids: list[str]
    losses: tuple[str, ...]


def exportable(store: Store, capture_ids: Sequence[str], are_named: bool) -> Exportable:
    """`are_named` says that the user chose each capture, so that a lost commit cannot have held another."""
    if faults := faults_touching(store, capture_ids):
        remember_damage(store, faults)
    known = store.damage()
    touched = {capture_id for fault in faults for capture_id in fault.capture_ids}
    damaged = [capture_id for capture_id in capture_ids if capture_id in touched]
    sound = [capture_id for capture_id in capture_ids if capture_id not in touched]
    is_all_acknowledged = bool(known) and not known.open
    if faults and (are_named or not is_all_acknowledged or not sound):
        raise DamageError(
            f"Nothing was exported, because damage touches {_some(damaged)} ({faults[0]}). "
            "`recorder verify` lists every fault."
        )
    lost = [damage for damage in known if damage.is_loss]
    for damage in lost:
        if not (damage.is_acknowledged or are_named):
            raise DamageError(f"Nothing was exported, because captures may be missing. {damage.advice}")
    losses = [f"{damage.problem}." for damage in lost]
    if damaged:
        losses.append(f"Left out, because damage touches them: {', '.join(damaged)}.")
    return Exportable(sound, tuple(losses))


def _some(capture_ids: list[str]) -> str:
    names, more = ", ".join(capture_ids[:_CAPTURES_NAMED]), len(capture_ids) - _CAPTURES_NAMED
    return f"{names} and {more} more" if more > 0 else names
