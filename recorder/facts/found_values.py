"""The values at a place on a page, each with what is said around it. Pure."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from recorder.facts.statements import Statement, statements
from recorder.facts.wording import wording
from recorder.language.values import Stated, stated
from recorder.model.facts import Shape, Value
from recorder.text.page import PageText

# "By 0.25%" is a step, "from 3%" is where it began, "up to 5%" is a bound, and "about 5%" is a guess.
_NOT_THE_LEVEL = re.compile(
    r"(?:\b(?:by|from|um|von|up to|at least|at most|than|above|below|over|under|bis zu|about|around|roughly"
    r"|approx(?:\.|imately)|nearly|almost|(?:max|min)(?:\.|imum of)|etwa|rund|ca\.|environ) |[<>≤≥~≈]=? ?)\Z",
    re.I,
)
_OPEN_ENDED = re.compile(r"\+| (?:or|and) (?:more|less|higher|lower|above|below|over|under|up|so)\b", re.I)


class FoundValue(NamedTuple):
    value: Value
    start: int
    end: int
    written: str
    statement: Statement
    wording: str
    effective_from: date | None
    effective_until: date | None
    doubt: str | None
    """Why the value cannot be relied on."""
    unclear_period: str | None
    is_bound: bool
    """The words beside it make it a limit, a step or an estimate."""
    is_machine_read: bool = False

    def is_in_force(self, day: date) -> bool:
        return (self.effective_from or day) <= day < (self.effective_until or date.max)


def found_values(
    page: PageText, language: str | None, shape: Shape, start: int, end: int
) -> Iterator[FoundValue]:
    """The values of `shape` that a span touches.

    Each is read in its whole sentence, so that the "4%" of "3 to 4%" is not taken for a percentage.
    """
    for statement in statements(page, language, start, end):
        if shape.type == "text":
            (words,) = stated(shape, page.asserted[start:end], language)
            yield _found_value(page, shape, statement, words._replace(start=start, end=end))
            return
        values = (value for value in statement.values(shape) if value.start < end and start < value.end)
        yield from (_found_value(page, shape, statement, value) for value in values)


def _found_value(page: PageText, shape: Shape, statement: Statement, value: Stated) -> FoundValue:
    first, until, doubt = statement.period(value_holds_dates=shape.type in ("date", "text"))
    start, end = value.start, value.end
    before = page.asserted[max(start - 20, statement.start) : start]
    return FoundValue(
        value.readings[0],
        start,
        end,
        page.text[start:end],
        statement,
        wording(statement, start, end),
        first,
        until,
        value.doubt,
        doubt,
        bool(_NOT_THE_LEVEL.search(before) or _OPEN_ENDED.match(page.asserted, end)),
        is_machine_read=page.locator(statement.start, statement.end).machine_read,
    )


def in_force(found: list[FoundValue], day: date) -> list[FoundValue]:
    """The values in force on `day`, each ending when the next begins. If none is yet, the first to come."""
    coming = min(
        (value.effective_from for value in found if value.effective_from and value.effective_from > day),
        default=None,
    )
    current = [value for value in found if value.is_in_force(day)]
    if not current:
        return [value for value in found if coming is None or value.effective_from == coming]
    latest = max(value.effective_from or date.min for value in current)
    return [
        value._replace(effective_until=min(filter(None, (value.effective_until, coming)), default=None))
        for value in current
        # An undated value beside a dated one may be the older or the newer.
        if value.effective_from in (latest, None)
    ]
