"""Validates a value that a person, an agent or a model puts forward. None of them accepts it."""

from collections.abc import Iterator, Sequence

from recorder.facts.conditions import conditions_of
from recorder.facts.found_values import FoundValue
from recorder.facts.validation import (
    MAX_CITED,
    MAX_VALUE_LENGTH,
    Rejected,
    cited_passages,
    require_holding,
    stating,
    unfounded,
)
from recorder.facts.versions import Derivation, Drafter
from recorder.model.base import new_id
from recorder.model.errors import LimitError
from recorder.model.evidence import Capture
from recorder.model.facts import Fact, Family, FamilySettings
from recorder.model.passage import Passage
from recorder.model.records import Draft
from recorder.model.urls import is_allowed
from recorder.model.watch import Source
from recorder.quoting.pinning import Pins
from recorder.quoting.tracking import QuoteTracker
from recorder.watch.registry import registered_url, source_of


def propose(
    tracker: QuoteTracker,
    family: Family,
    value: str,
    cited: Sequence[str],
    conditions: dict[str, str],
    extraction_version: str,
) -> Fact:
    """Stores the proposal, pending or rejected. If that version is known already, returns that instead."""
    if len(value) > MAX_VALUE_LENGTH or len(cited) > MAX_CITED:
        raise LimitError(f"A proposal has at most {MAX_VALUE_LENGTH:,} characters and {MAX_CITED} passages.")
    pins = Pins(tracker.attacher)
    try:
        fact, is_new = _version(
            tracker, pins, family, value, cited_passages(pins, cited), conditions, extraction_version
        )
    except Rejected as rejection:
        pins.take_new()
        is_new = True
        fact = Fact(
            fact_id=new_id("fct"),
            family_id=family.id,
            field=family.settings.field,
            value=None,
            written=value,
            conditions=conditions,
            origin="proposal",
            extraction_version=extraction_version,
            change=None,
            review_state="rejected",
            reasons=(str(rejection),),
        )
    if is_new:
        tracker.catalogue.store.commit([Draft(entry) for entry in (*pins.take_new(), fact)])
    return fact


def _source(tracker: QuoteTracker, family: FamilySettings, capture: Capture) -> Source:
    if (source := source_of(tracker.catalogue, capture.url)) is None:
        raise Rejected(f"{capture.url} is not a URL of a registered source.")
    name = source.settings.name
    if family.hierarchy and name.casefold() not in map(str.casefold, family.hierarchy):
        raise Rejected(f"The source {name!r} is not in the hierarchy of {family.field}.")
    if not is_allowed(capture.final_url or capture.url, source.settings.allowed_hosts):
        raise Rejected(f"The capture was led to {capture.final_url}, which is not a host of {name!r}.")
    if capture.imported_from:
        raise Rejected("The page was imported, not captured here. Capture it again.")
    return source


def _version(
    tracker: QuoteTracker,
    pins: Pins,
    family: Family,
    value: str,
    passages: list[Passage],
    given: dict[str, str],
    extraction_version: str,
) -> tuple[Fact, bool]:
    catalogue, (chief, *others) = tracker.catalogue, passages
    capture, text = catalogue.one(chief.capture_id, Capture), catalogue.text_named(chief.text_id)
    source = _source(tracker, family.settings, capture)
    drafter = Drafter(
        tracker, pins, family, source, capture, registered_url(catalogue, capture) or capture.url
    )
    require_holding(tracker, capture, passages)
    conditions = conditions_of(drafter.source.settings) | given
    weighed = [
        ([*_unfounded(drafter, found, others, given), *drafter.faults(found, conditions)], found)
        for found in map(drafter.in_its_year, stating(tracker, family.settings, chief, value))
    ]
    rejections, found = min(weighed, key=lambda pair: len(pair[0]))
    lineage = drafter.lineage(conditions)
    for known in filter(None, (lineage.head, *lineage.announced, *lineage.pending)):
        if not rejections and found.repeats(known) and drafter.holds(known):
            return known, False
    derivation = Derivation("proposal", extraction_version, tuple(passage.id for passage in others))
    return drafter.version(text, found, conditions, rejections, derivation), True


def _unfounded(
    drafter: Drafter, found: FoundValue, others: Sequence[Passage], given: dict[str, str]
) -> Iterator[str]:
    registered = conditions_of(drafter.source.settings)
    for name in sorted({*drafter.family.settings.applicability} - {*registered, *given}):
        yield f"It does not say which {name} it is for."
    yield from unfounded(drafter.tracker.catalogue, found, others, given, registered)
