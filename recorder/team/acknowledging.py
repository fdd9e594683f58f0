"""A person has seen an item of the inbox, which takes that one occurrence off it."""

from datetime import timedelta

from recorder.model.advice import is_for_agent
from recorder.model.base import new_id, now
from recorder.model.errors import NotFoundError
from recorder.model.passage import Passage
from recorder.model.records import Draft
from recorder.model.team import Acknowledgement
from recorder.quoting.tracking import QuoteTracker
from recorder.store.queries import damage as queries
from recorder.store.queries.inbox import acknowledged_beginning
from recorder.team.damage import acknowledge_damage
from recorder.team.inbox import Inbox
from recorder.team.wording import storable

_FAR_AHEAD = timedelta(days=36_500)
_ABOUT_CHECKS = "A check is listed only if it found a change, and a failure under its source's ID. "


def acknowledge(tracker: QuoteTracker, reference: str, note: str | None) -> Acknowledgement:
    store, typed = tracker.catalogue.store, reference.strip().lower()
    store.require_archive()
    note = storable(note, "note") if note and note.strip() else None
    if typed.startswith("dmg_"):
        return acknowledge_damage(store, typed, note)
    # A bare kind, such as "chk_", would silence whatever happened to be there.
    if not typed.partition("_")[2].strip(".…"):
        raise NotFoundError(
            f"{reference} names no one item. Give its ID from `recorder inbox`, with at least one digit."
        )
    if not (items := Inbox(tracker).items(typed)):
        if len(earlier := acknowledged_beginning(store.index, typed)) == 1:
            return tracker.catalogue.one(
                queries.acknowledgement_of(store.index, earlier[0]) or "", Acknowledgement
            )
        # What `inbox` listed for a time to come is acknowledged only by its whole ID.
        items = [item for item in Inbox(tracker, now() + _FAR_AHEAD).items(typed) if item.id == typed]
    if len(items) > 1:
        raise NotFoundError(f"{reference} begins the IDs of {len(items)} items. Give more of it.")
    if not items:
        hint = _ABOUT_CHECKS if typed.startswith("chk_") else ""
        raise NotFoundError(
            f"Nothing in the inbox has the ID {reference}. {hint}`recorder inbox` lists what waits."
        )
    record = Acknowledgement(
        acknowledgement_id=new_id("ack"), subject_id=items[0].id, description=items[0].summary, note=note
    )
    store.commit([Draft(record)])
    return record


def acknowledge_new_context(tracker: QuoteTracker, earlier: Passage, afresh: Passage) -> None:
    """A person who cites words afresh has accepted their new context. An agent cannot do that for them."""
    if not is_for_agent() and tracker.status(earlier).state == "context_changed":
        for item in Inbox(tracker).items(earlier.id):
            acknowledge(tracker, item.id, f"Cited afresh as {afresh.id}.")
