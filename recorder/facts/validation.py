"""Whether cited passages bear out a value and its conditions. Proposals and choices pass the same checks."""

from collections.abc import Iterator, Sequence

from recorder.anchors.locate import find
from recorder.catalogue import Catalogue
from recorder.facts.conditions import contradictions
from recorder.facts.found_values import FoundValue, found_values
from recorder.facts.statements import statements
from recorder.language.values import is_same, listed, stated
from recorder.language.words import affirms
from recorder.model.evidence import Capture
from recorder.model.facts import Shape, Value
from recorder.model.passage import Passage
from recorder.quoting.pinning import Pins, why_not_the_page
from recorder.quoting.tracking import QuoteTracker, is_hidden

MAX_VALUE_LENGTH = 20_000
MAX_CITED = 20


class Rejected(Exception):
    """A value that its passages do not bear out. The message says why."""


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


def require_holding(tracker: QuoteTracker, capture: Capture, passages: Sequence[Passage]) -> None:
    for passage in passages:
        if why := why_not_the_page(capture, passage) or tracker.status(passage).loss:
            raise Rejected(f"Its passage does not hold. {why}")
        if is_hidden(passage):
            raise Rejected("Its passage is hidden on the page, and no control that was tried revealed it.")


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
    if same := [one for one in found if not one.doubt and _is_meant(one.value, readings)]:
        return same
    if any(one.unscaled and not one.doubt and _is_meant(one.unscaled, readings) for one in found):
        raise Rejected("The page gives it a scale, such as thousands. Give the whole amount.")
    if doubt := next((written.doubt for written in found if written.doubt), None):
        raise Rejected(f"No value could be read: {doubt}.")
    instead = f" It states {', '.join(str(other.value) for other in found[:10])}." if found else ""
    raise Rejected(f"Its passage does not state {typed!r}.{instead}")


def _is_meant(value: Value, readings: Sequence[Value]) -> bool:
    """A list's items may hold semicolons of their own."""
    own = listed(value.text.split(";")) if value.type == "list" else value
    return any(is_same(own, reading) for reading in readings)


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
