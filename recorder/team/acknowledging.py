"""A person accepts damage that cannot be repaired, so that verdicts can be given again."""

from recorder.model.base import Entry, new_id
from recorder.model.errors import DamageError, NotFoundError
from recorder.model.facts import Review
from recorder.model.records import Draft
from recorder.model.team import Acknowledgement
from recorder.store.damage import DamagedCommit
from recorder.store.queries import damage as queries
from recorder.store.store import Store


def acknowledge(store: Store, reference: str, note: str | None) -> Acknowledgement:
    store.require_archive()
    damage = _named(store, reference)
    if known := queries.acknowledgement_of(store.index, damage.id):
        earlier = store.entry(known)
        assert isinstance(earlier, Acknowledgement)
        return earlier
    record = Acknowledgement(
        acknowledgement_id=new_id("ack"), subject_id=damage.id, description=f"{damage.problem}.", note=note
    )
    entries: list[Entry] = [record, *_repeated_rejections(store, damage)]
    store.commit([Draft(entry) for entry in entries], past_missing=True)
    # The index must stop naming entries that cannot be read, or whatever asks for them would fail for ever.
    if not all(_is_readable(store, entry_id) for entry_id in damage.touched):
        store.reindex()
    return record


def _named(store: Store, reference: str) -> DamagedCommit:
    known, typed = store.damage(), reference.strip().lower()
    matching = [damage for damage in known if typed.startswith("dmg_") and damage.id.startswith(typed)]
    if len(matching) == 1:
        return matching[0]
    waiting = ", ".join(damage.id for damage in known.open)
    hint = f"These wait: {waiting}." if waiting else "No damage is known; `recorder verify` looks for it."
    raise NotFoundError(f"{reference} does not name one thing to acknowledge. {hint}")


def _repeated_rejections(store: Store, damage: DamagedCommit) -> list[Review]:
    """While the index still knows them, so that the loss does not bring a withdrawn fact back."""
    return [
        Review(
            review_id=new_id("rev"),
            fact_id=row["fact_id"],
            decision="rejected",
            reviewer=row["reviewer"],
            reason=f"{row['reason']} (Repeated from {row['review_id']}, whose record is damaged.)",
        )
        for row in queries.rejections_in(store.index, damage.number)
        if row["review_id"] in damage.touched
    ]


def _is_readable(store: Store, entry_id: str) -> bool:
    try:
        store.entry(entry_id)
    except DamageError:
        return False
    return True
