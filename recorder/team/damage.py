"""A person accepts damage to the archive, so that verdicts can be given again."""

from collections.abc import Iterable
from contextlib import closing

from recorder.model.base import Entry, new_id
from recorder.model.errors import DamageError, NotFoundError
from recorder.model.facts import Review
from recorder.model.records import Draft
from recorder.model.team import Acknowledgement
from recorder.store.chain import replacement_id
from recorder.store.damage import DamagedCommit, replacement
from recorder.store.index import Index
from recorder.store.queries import damage as queries
from recorder.store.store import Store


def acknowledge_damage(store: Store, typed: str, note: str | None) -> Acknowledgement:
    store.told_of(typed)
    if accepted := _accept_replacements(store, typed, note):
        return accepted
    damage = _named(store, typed)
    if known := queries.acknowledgement_of(store.index, damage.id):
        earlier = store.entry(known)
        assert isinstance(earlier, Acknowledgement)
        return earlier
    record = Acknowledgement(
        acknowledgement_id=new_id("ack"), subject_id=damage.id, description=f"{damage.problem}.", note=note
    )
    entries: list[Entry] = [record, *_repeated_rejections(store.index, store.damage())]
    store.commit([Draft(entry) for entry in entries], past_missing=True)
    # The index must stop naming entries that cannot be read, or whatever asks for them would fail for ever.
    if not all(_is_readable(store, entry_id) for entry_id in damage.touched):
        store.reindex()
    return record


def _named(store: Store, typed: str) -> DamagedCommit:
    known = store.damage()
    matching = [damage for damage in known if damage.id.startswith(typed)]
    if len(matching) == 1:
        return matching[0]
    waiting = ", ".join(damage.id for damage in known.open)
    hint = f"These wait: {waiting}." if waiting else "No damage is known; `recorder verify` looks for it."
    raise NotFoundError(f"{typed} does not name one thing to acknowledge. {hint}")


def _accept_replacements(store: Store, typed: str, note: str | None) -> Acknowledgement | None:
    """Goes on with another copy's commits, if `typed` names one that overwrote this archive's own.

    The store may refuse to open in that state, so the index is read as it lies.
    """
    if not store.folder.index.exists():
        return None
    with closing(Index(store.folder.index)) as index:
        seals = queries.seals(index) if index.is_current_version else []
        named = [row for row in seals if replacement_id(row["number"], row["seal"]).startswith(typed)]
        if not any(replacement(store.folder, index, row["number"]) for row in named):
            return None
        replaced = [*filter(None, (replacement(store.folder, index, row["number"]) for row in seals))]
        rejections = _repeated_rejections(index, replaced)
    description = " ".join(
        f"{damage.problem}, and held {', '.join(sorted(damage.touched))}." for damage in replaced
    )
    subject = next(damage.id for damage in replaced if damage.id.startswith(typed))
    record = Acknowledgement(
        acknowledgement_id=new_id("ack"), subject_id=subject, description=description, note=note
    )
    store.reindex(forget=True)
    still_known = [review for review in rejections if _is_readable(store, review.fact_id)]
    store.commit([Draft(entry) for entry in (record, *still_known)])
    return record


def _repeated_rejections(index: Index, known: Iterable[DamagedCommit]) -> list[Review]:
    """While the index still knows them, so that the loss does not bring a withdrawn fact back."""
    return [
        Review(
            review_id=new_id("rev"),
            fact_id=row["fact_id"],
            decision="rejected",
            reviewer=row["reviewer"],
            reason=f"{row['reason']} (Repeated from {row['review_id']}, whose record is damaged.)",
        )
        for damage in known
        for row in queries.rejections_in(index, damage.number, damage.number)
        if row["review_id"] in damage.touched
    ]


def _is_readable(store: Store, entry_id: str) -> bool:
    try:
        store.entry(entry_id)
    except (DamageError, NotFoundError):
        return False
    return True
