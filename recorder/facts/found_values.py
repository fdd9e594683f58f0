"""The values at a place on a page, each with its scale and period from what is said around it. Pure."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from recorder.facts.lists import lists_at
from recorder.facts.periods import Period, period_of
from recorder.facts.statements import Statement, statements
from recorder.facts.wording import wording
from recorder.language.quantities import quantities
from recorder.language.scales import scales
from recorder.language.tokens import tokens
from recorder.language.values import Stated, is_same, scaled, stated
from recorder.model.context import ContextKind
from recorder.model.facts import Fact, Shape, Value
from recorder.text.page import PageText

_NOTES: tuple[ContextKind, ...] = ("label", "lead_in", "caption", "table_note", "footnote", "notice")
_NEARBY = 1000
_YEAR = re.compile(r"19[89]\d|20[0-3]\d")


class FoundValue(NamedTuple):
    value: Value
    start: int
    end: int
    written: str
    statement: Statement
    wording: str
    period: Period
    doubt: str | None
    """Why no value can be read here."""
    unscaled: Value | None = None
    """The value as it is written, if a note such as "in thousands" has been applied to it."""
    unclear_scale: str | None = None
    is_machine_read: bool = False
    has_successor: bool = False
    """Whether its page gives another value for a later day."""

    @property
    def effective_from(self) -> date | None:
        return self.period.first

    @property
    def effective_until(self) -> date | None:
        return self.period.until

    def is_in_force(self, day: date) -> bool:
        return (self.effective_from or day) <= day < (self.effective_until or date.max)

    def ending(self, day: date | None) -> "FoundValue":
        """The same value, no longer in force from that day at the latest."""
        until = min(filter(None, (self.effective_until, day)), default=None)
        return self._replace(period=self.period._replace(until=until))

    def repeats(self, fact: Fact | None) -> bool:
        """Whether it has the fact's value, with the same words and labels around it."""
        return fact is not None and self.wording == fact.wording_sha256 and is_same(self.value, fact.value)


def found_values(
    page: PageText, language: str | None, shape: Shape, start: int, end: int
) -> Iterator[FoundValue]:
    """The values of `shape` that a span touches.

    Each is read in its whole sentence, so that the "4%" of "3 to 4%" is not taken for a percentage.
    """
    if shape.type == "list":
        yield from (_found_value(shape, *listed) for listed in lists_at(page, language, start, end))
        return
    for statement in statements(page, language, start, end):
        if shape.type == "text":
            (words,) = stated(shape, page.asserted[start:end], language)
            yield _found_value(shape, statement, words._replace(start=start, end=end))
            return
        values = (value for value in statement.values(shape) if value.start < end and start < value.end)
        yield from (_found_value(shape, statement, value) for value in values)


def _found_value(shape: Shape, statement: Statement, value: Stated) -> FoundValue:
    page, (start, end) = statement.page, value[:2]
    found = FoundValue(
        value.readings[0],
        start,
        end,
        page.text[start:end],
        statement,
        wording(statement, start, end),
        period_of(_dating_texts(statement, shape), statement.language),
        value.doubt,
        is_machine_read=page.locator(statement.start, max(statement.end, end)).machine_read,
    )
    if shape.type == "money" and found.value.unit is None:
        return found._replace(value=_in_nearby_currency(found))
    return _with_scale(found) if shape.type in ("money", "number", "range") else found


def _dating_texts(statement: Statement, shape: Shape) -> Iterator[str]:
    if shape.type not in ("date", "text", "list"):
        yield statement.words
    yield from statement.other_cells
    for cell in statement.unit.cells:  # a bare year, which is not among the other cells
        if cell.start != statement.start and _YEAR.fullmatch(
            year := statement.page.asserted[cell.start : cell.end]
        ):
            yield year
    for part in statement.parts("heading", "row_group", "column_header"):
        yield part.text
    for part in statement.parts("row_header"):  # a date under "Effective from"
        yield f"{statement.unit.cells[0].column_header or ''}: {part.text}"
    for part in statement.parts(*_NOTES):
        # "The office is closed until 5 May" does not end a fee. It is not understood, so it is reviewed.
        words = tokens(part.text, statement.language)
        is_on_figures = all(token.roles for token in words) or any(
            token.has("price", "measure") for token in words
        )
        if is_on_figures or part.text == statement.introduction:
            yield part.text


def _with_scale(found: FoundValue) -> FoundValue:
    statement = found.statement
    is_bare = not any(map(str.isalpha, statement.words.replace(found.written, "")))
    if not is_bare or found.value.unit == "%" or not found.value.amount:
        return found
    notes = (part.text for part in statement.context if part.kind != "setting")
    if not (named := scales(notes, statement.language)):
        return found
    has_own = bool(scales([found.written.lstrip("0123456789.,£€$¥ ")], statement.language))
    if has_own or len({scale.power for scale in named}) > 1:
        return found._replace(unclear_scale=f"{named[0].note!r} may scale it")
    return found._replace(value=scaled(found.value, named[0].power), unscaled=found.value)


def _in_nearby_currency(found: FoundValue) -> Value:
    """ "Free" has the currency of the prices around it, if they have only one."""
    statement = found.statement
    nearby = statement.page.asserted[max(found.start - _NEARBY, 0) : found.end + _NEARBY]
    units = {amount.unit for amount in quantities(nearby, statement.language)}
    currencies = [unit.name for unit in units if unit and unit.kind == "money"]
    if len(currencies) != 1:
        return found.value
    return found.value.model_copy(update={"unit": currencies[0], "text": f"0 {currencies[0]}"})


def in_force(found: list[FoundValue], day: date) -> list[FoundValue]:
    """The values in force on `day`, each ending when the next begins. If none is yet, the first to come."""
    if any(value.period.years == {day.year} for value in found):  # one column for each year
        found = [value for value in found if not value.period.years or day.year in value.period.years]
    coming = min(
        (value.effective_from for value in found if value.effective_from and value.effective_from > day),
        default=None,
    )
    current = [value for value in found if value.is_in_force(day)]
    if not current:
        return [value for value in found if coming is None or value.effective_from == coming]
    latest = max(value.effective_from or date.min for value in current)
    # An undated value beside a dated one may be the older or the newer.
    return [
        value.ending(coming)._replace(has_successor=bool(coming))
        for value in current
        if value.effective_from in (latest, None)
    ]
