"""Validates a value that a person, an agent or a model puts forward. None of them accepts it."""

from collections.abc import Iterator, Sequence

from recorder.anchors.locate import find
from recorder.catalogue import Catalogue
from recorder.facts.conditions import conditions_of, contradictions
from recorder.facts.found_values import FoundValue, found_values
from recorder.facts.statements import statements
from recorder.facts.versions import Derivation, Drafter
from recorder.language.values import is_same, listed, stated
from recorder.language.words import affirms
from recorder.model.base import new_id
from recorder.model.errors import LimitError
from recorder.model.evidence import Capture
from recorder.model.facts import Fact, Family, FamilySettings, Shape, Value
from recorder.model.passage import Passage
from recorder.model.records import Draft
from recorder.model.urls import is_allowed
from recorder.model.watch import Source
from recorder.quoting.pinning import Pins, why_not_the_page
from recorder.quoting.tracking import QuoteTracker, is_hidden
from recorder.watch.registry import registered_url, source_of

MAX_VALUE_LENGTH = 20_000
MAX_CITED = 20


class Rejected(Exception):
    """A value that its passages do not bear out. The message says why."""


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


def cited_passages(pins: Pins, cited: Sequence[str]) -> list[Passage]:
    if not cited:
        raise Rejected("It cites no passage.")
    passages = []
    for reference in cited:
        if (passage := pins.cited(reference)) is None:
            raise Rejected(f"There is no passage or chunk with the ID {reference[:100]!r}.")
        passages.append(passage)
    if len({passage.capture_id for passage in passages}) > 1:
        raise Rejected("Conditions are mixed: its passages come from different pages or versions.")
    return passages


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


def require_holding(tracker: QuoteTracker, capture: Capture, passages: Sequence[Passage]) -> None:
    for passage in passages:
        if why := why_not_the_page(capture, passage) or tracker.status(passage).loss:
            raise Rejected(f"Its passage does not hold. {why}")
        if is_hidden(passage):
            raise Rejected("Its passage is hidden on the page, and no control that was tried revealed it.")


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
        says_the_same = known.wording_sha256 == found.wording and is_same(known.value, found.value)
        if not rejections and says_the_same and drafter.holds(known):
            return known, False
    derivation = Derivation("proposal", extraction_version, tuple(passage.id for passage in others))
    return drafter.version(text, found, conditions, rejections, derivation), True


def stating(tracker: QuoteTracker, family: Shape, passage: Passage, value: str) -> list[FoundValue]:
    """The places in the passage that state the proposed value."""
    text = tracker.catalogue.text_named(passage.text_id)
    page, typed = (
        tracker.catalogue.page(text),
        " ".join(value.replace("\n", "; " if family.type == "list" else " ").split()),
    )
    if family.type == "text":
        spans = [span for span in find(page, typed) if passage.start <= span[0] and span[1] <= passage.end]
        if not spans:
            raise Rejected("Its passage does not have these words.")
        return [written for span in spans for written in found_values(page, text.language, family, *span)]
    # Typed with no unit, it has the family's. Its spelling may be the page's or any other.
    meant = [
        written
        for language in (None, text.language)
        for written in stated(family, typed, language, [[family.unit or ""]])
    ]
    readings = [
        reading for written in meant if written[:2] == (0, len(typed)) for reading in written.readings
    ]
    if not readings:
        wanted = ", ".join(family.vocabulary) or family.unit
        raise Rejected(f"{typed[:100]!r} is not of the type {family.type}{f' ({wanted})' if wanted else ''}.")
    found = [*found_values(page, text.language, family, passage.start, passage.end)]
    candidates = [*found, *(one._replace(value=one.unscaled) for one in found if one.unscaled)]
    if same := [
        one for one in candidates if not one.doubt and any(_is_meant(one.value, other) for other in readings)
    ]:
        return same
    if doubt := next((written.doubt for written in found if written.doubt), None):
        raise Rejected(f"No value could be read: {doubt}.")
    instead = f" It states {', '.join(str(other.value) for other in found[:10])}." if found else ""
    raise Rejected(f"Its passage does not state {typed!r}.{instead}")


def _is_meant(value: Value, typed: Value) -> bool:
    """A list's items may hold semicolons of their own."""
    return is_same(listed(value.text.split(";")) if value.type == "list" else value, typed)


def _unfounded(
    drafter: Drafter, found: FoundValue, others: Sequence[Passage], given: dict[str, str]
) -> Iterator[str]:
    registered = conditions_of(drafter.source.settings)
    for name in sorted({*drafter.family.settings.applicability} - {*registered, *given}):
        yield f"It does not say which {name} it is for."
    yield from unfounded(drafter.tracker.catalogue, found, others, given, registered)


def unfounded(
    catalogue: Catalogue,
    found: FoundValue,
    others: Sequence[Passage],
    given: dict[str, str],
    registered: dict[str, str],
) -> Iterator[str]:
    """Each condition must come from the source's registration or from the cited words."""
    for name in contradictions(given, registered):
        yield f"Conditions are mixed: the source is for the {name} {registered[name]!r}, not {given[name]!r}."
    at, cited = found.statement.locator, [found.statement.in_full]
    for passage in others:
        there = passage.locator
        if at.table and there.table == at.table and there.row_header and there.row != at.row:
            yield "Conditions are mixed: they come from another row of the table."
        elif there.headings != at.headings[: len(there.headings)]:
            yield "Conditions are mixed: they come from another section of the page."
        page = catalogue.page(catalogue.text_named(passage.text_id))
        cited += [statement.words for statement in statements(page, None, passage.start, passage.end)]
    for name, value in given.items():
        if name not in registered and not any(affirms(words, value) for words in cited):
            yield f"Its passages do not state the {name} {value!r}."
