"""Gathers what was on record for a field at a time."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from recorder.catalogue import UNREADABLE
from recorder.facts.conditions import SOURCE_CONDITIONS, conditions_of, contradictions
from recorder.facts.families import family_of
from recorder.facts.lineages import Lineage, lineages
from recorder.facts.resolution import Offer, authority, resolve, unknown_fact
from recorder.facts.versions import fact_status
from recorder.model.base import now
from recorder.model.errors import InputError
from recorder.model.facts import FamilySettings, ServedFact
from recorder.model.validation import suggestion
from recorder.quoting.tracking import QuoteTracker
from recorder.store.queries import facts, sources
from recorder.watch.registry import source_of


def serve(
    tracker: QuoteTracker, field: str, asked: Mapping[str, str], at: datetime | None = None
) -> ServedFact:
    """As of a time, or at present."""
    family = family_of(tracker.catalogue, field, at).settings
    found = lineages(tracker.catalogue, family.field, at)
    stated = [*(lineage.conditions for lineage in found), *(rule.conditions for rule in family.rules)]
    known = {*SOURCE_CONDITIONS, *family.applicability}.union(*stated)
    for name in sorted({*asked} - known):
        raise InputError(f"{family.field} has no condition {name!r}.{suggestion(name, sorted(known))}")
    fitting = [lineage for lineage in found if not contradictions(lineage.conditions, asked)]

    def unknown(reason: str) -> ServedFact:
        return unknown_fact(family, asked, at or now(), (lineage.url for lineage in fitting), reason)

    try:
        served = resolve(family, [*_offers(tracker, family, fitting, at)], asked, at or now())
    except UNREADABLE as error:
        return unknown(f"A record that it rests on cannot be read. {error}")
    # A lost commit could have held a rejection or another source's value, which no later capture mends.
    if damage := tracker.catalogue.store.damage().affecting(_records(tracker, family, found, at), 0, at):
        return unknown(damage.advice)
    if served.status == "unknown":  # the source of an erased version may be gone too
        reasons = dict.fromkeys([*served.reasons, *filter(None, (lineage.erasure for lineage in fitting))])
        return served.model_copy(update={"reasons": tuple(reasons)})
    return served


def _records(
    tracker: QuoteTracker, family: FamilySettings, found: list[Lineage], at: datetime | None
) -> Iterator[str]:
    """The IDs of the entries by which a field is served, apart from its evidence."""
    index = tracker.catalogue.index
    yield from filter(None, [facts.family_at(index, family.field, at)])
    for lineage in found:
        if source := sources.owner(index, lineage.url, at):
            yield source["source_id"]
        for row in lineage.rows:
            yield row["fact_id"]
            yield from facts.reviews_of(index, row["fact_id"])


def _offers(
    tracker: QuoteTracker, family: FamilySettings, fitting: list[Lineage], at: datetime | None
) -> Iterator[Offer]:
    for lineage in fitting:
        source = source_of(tracker.catalogue, lineage.url, at)
        if not source or authority(family, source.settings) is None:
            continue
        # The source or the family may have been registered anew since.
        registered = conditions_of(source.settings)
        if contradictions(lineage.conditions, registered) or {*family.applicability} - {*lineage.conditions}:
            continue
        head, pending = lineage.head, lineage.pending
        if not (head or pending or lineage.announced or lineage.last_read or lineage.erasure):
            continue  # only proposals, all refused
        accepted = head if head and head.value and head.value.type == family.type else None
        status = fact_status(tracker, accepted, family, at) if accepted else None
        conditions = registered | lineage.conditions
        why_empty = _why_empty(lineage)
        yield Offer(
            lineage.url, source.settings, conditions, accepted, status, pending, why_empty, lineage.erasure
        )


def _why_empty(lineage: Lineage) -> str:
    if pending := lineage.pending:
        return f"A version from {lineage.url} awaits review ({pending[-1].id})."
    if erasure := lineage.erasure:
        return erasure
    if announced := lineage.announced:
        return f"The value on {lineage.url} takes effect on {announced[0].effective_from}."
    if (head := lineage.head) and head.change == "removed":
        return f"{lineage.url} no longer states it."
    if (last := lineage.last_read) and last.review_state == "rejected":
        return f"Nothing from {lineage.url} passed validation. {' '.join(last.reasons)}"
    return f"No version from {lineage.url} has been accepted."
