"""Gathers what was on record for a field at a time."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from recorder.facts.conditions import SOURCE_CONDITIONS, conditions_of, contradictions
from recorder.facts.families import family_of
from recorder.facts.lineages import Lineage, lineages
from recorder.facts.resolution import Offer, authority, resolve
from recorder.facts.versions import present
from recorder.model.errors import InputError
from recorder.model.facts import FamilySettings, ServedFact
from recorder.model.validation import suggestion
from recorder.quoting.tracking import QuoteTracker
from recorder.watch.registry import source_of


def serve(tracker: QuoteTracker, field: str, asked: Mapping[str, str], at: datetime) -> ServedFact:
    family = family_of(tracker.catalogue, field, at).settings
    found = lineages(tracker.catalogue, family.field, at)
    stated = [*(line.conditions for line in found), *(rule.conditions for rule in family.rules)]
    known = {*SOURCE_CONDITIONS, *family.applicability}.union(*stated)
    for name in sorted({*asked} - known):
        raise InputError(f"{family.field} has no condition {name!r}.{suggestion(name, sorted(known))}")
    return resolve(family, [*_offers(tracker, family, found, asked, at)], asked, at)


def _offers(
    tracker: QuoteTracker,
    family: FamilySettings,
    found: list[Lineage],
    asked: Mapping[str, str],
    at: datetime,
) -> Iterator[Offer]:
    for line in (line for line in found if not contradictions(line.conditions, asked)):
        source = source_of(tracker.catalogue, line.url, at)
        if not source or authority(family, source.settings) is None:
            continue
        # The source or the family may have been registered anew since.
        if contradictions(line.conditions, conditions_of(source.settings)) or {*family.applicability} - {
            *line.conditions
        }:
            continue
        head, pending = line.head, line.pending
        if not (head or pending or line.announced or line.last_read):  # only proposals, all refused
            continue
        accepted = head if head and head.value and head.value.type == family.type else None
        anchoring = present(tracker, accepted, family, at) if accepted else None
        conditions = conditions_of(source.settings) | line.conditions
        yield Offer(line.url, source.settings, conditions, accepted, anchoring, pending, _why_empty(line))


def _why_empty(line: Lineage) -> str:
    if pending := line.pending:
        return f"A version from {line.url} awaits review ({pending[-1].id})."
    if announced := line.announced:
        return f"The value on {line.url} takes effect on {announced[0].effective_from}."
    if (head := line.head) and head.change == "removed":
        return f"{line.url} no longer states it."
    if (last := line.last_read) and last.review_state == "rejected":
        return f"Nothing from {line.url} passed validation. {' '.join(last.reasons)}"
    return f"No version from {line.url} has been accepted."
