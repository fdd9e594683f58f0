"""A sentence or table cell together with the labels that give it its meaning. Pure."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cached_property

from recorder.language.dates import WrittenDate, dates_in, days_in
from recorder.language.quantities import quantities
from recorder.language.values import Stated, stated
from recorder.model.context import ContextKind
from recorder.model.facts import Shape
from recorder.model.text import Locator
from recorder.text.context.parts import Part, context_of
from recorder.text.page import PageText

_SHORT = 80
_FROM = re.compile(
    r"\b(?:from|effective(?: date| on)?|starting(?: on)?|beginning(?: on)?|since|as of|takes? effect(?: on)?"
    r"|ab(?: dem)?|seit(?: dem)?|à (?:partir|compter) du|depuis le|a partir del?|desde(?: "
    r"el)?|dal|vanaf):? (?:the )?\Z",
    re.I,
)
_UNTIL = re.compile(
    (
        r"\b(?:until|till|through|valid to|expires(?: on)?|bis(?: zum)?|jusqu['’]au|hasta(?: el)?|fino "
        r"al):? (?:the )?\Z"
    ),
    re.I,
)
_TO = re.compile(r" ?[-–—] ?| to ")


class Statement:
    def __init__(self, page: PageText, number: int, start: int, end: int, language: str | None) -> None:
        """`number` is that of its sentence or row among the page's units."""
        self.page, self.number, self.unit = page, number, page.units[number]
        self.start, self.end, self.language = start, end, language
        self.words = page.asserted[start:end]

    @cached_property
    def locator(self) -> Locator:
        return self.page.locator(self.start)

    @cached_property
    def context(self) -> list[Part]:
        """All that must be read with it, from the outside in."""
        return context_of(self.page, self.start, self.end)

    def parts(self, *kinds: ContextKind) -> list[Part]:
        return [part for part in self.context if part.kind in kinds]

    @property
    def is_cell(self) -> bool:
        return bool(self.unit.cells)

    @property
    def has_lead_in(self) -> bool:
        """Whether it is a list item that finishes a sentence, as after "You may not:"."""
        return self.unit.lead_in is not None

    @property
    def unit_words(self) -> str:
        """The whole sentence or row."""
        return self.page.asserted[self.unit.start : self.unit.end]

    @cached_property
    def introduction(self) -> str | None:
        """A list's lead-in, a table's caption, or the label that stands before a bare value."""
        page = self.page
        if self.unit.lead_in is not None:
            number = self.unit.lead_in
        elif self.is_cell:
            number = page.first_row(self.number) - 1
        elif page.is_fragment(self.unit) and len(self.words) <= _SHORT:
            number = self.number - 1
        else:
            return None
        for part in self.parts("lead_in", "caption", "label", "notice"):
            if part.unit == number and (part.text[-1] in ":：" or page.is_fragment(page.units[number])):
                return part.text
        return None

    @property
    def own_labels(self) -> list[str]:
        """The labels of these words alone: a cell's row and column headers, or else the introduction."""
        if self.is_cell:
            return [part.text for part in self.parts("row_header", "column_header")]
        return [self.introduction] if self.introduction else []

    @property
    def headings(self) -> list[str]:
        """The headings above it, and for a cell its table's caption and the title of its group of rows."""
        caption = [self.introduction] if self.is_cell and self.introduction else []
        headings, groups = ([part.text for part in self.parts(kind)] for kind in ("heading", "row_group"))
        return [*headings, *caption, *groups]

    @property
    def notices(self) -> list[str]:
        return [part.text for part in self.parts("notice")]

    @cached_property
    def other_cells(self) -> list[str]:
        """The row's other cells but the first, and but bare amounts: the next column is another fact."""
        others = []
        for cell in self.unit.cells:
            words, header = self.page.asserted[cell.start : cell.end].strip(), cell.column_header
            if not words or cell.column == 1 or self.start <= cell.start < self.end:
                continue
            if [quantity[:2] for quantity in quantities(words, self.language)] != [(0, len(words))]:
                others.append(f"{header}: {words}" if header else words)
        return others

    def __str__(self) -> str:
        labelled = ": ".join(
            filter(None, (", ".join(label.rstrip(":： ") for label in self.own_labels), self.words))
        )
        return "; ".join([labelled, *self.other_cells]).replace("\n", " ")

    @property
    def in_full(self) -> str:
        return "\n".join([*self.headings, str(self)])

    def values(self, shape: Shape) -> list[Stated]:
        """The values of `shape` that the statement gives, with offsets in the page."""
        found = stated(shape, self.words, self.language, self.own_labels)
        return [value._replace(start=value.start + self.start, end=value.end + self.start) for value in found]

    def period(self, value_holds_dates: bool) -> tuple[date | None, date | None, str | None]:
        """The first day in force, the first day no longer in force, and any doubt about them."""
        text = self.in_full if not value_holds_dates else "\n".join([*self.headings, *self.other_cells])
        firsts, lasts, previous_end = set[date](), set[date](), None
        for written in sorted(
            [*dates_in(text, self.language), *days_in(text, self.language), *_years_in(text)]
        ):
            before = text[max(written.start - 30, 0) : written.start]
            is_last = _UNTIL.search(before) or (
                previous_end and _TO.fullmatch(text[previous_end : written.start])
            )
            if not is_last and not _FROM.search(before):
                continue
            if len(written.readings) > 1 or written.readings[0].startswith("--"):
                return (
                    None,
                    None,
                    f"it starts or ends on {text[written.start : written.end]!r}, which may be several days",
                )
            day = date.fromisoformat(f"{written.readings[0]}-01"[:10])
            if is_last:
                after = (
                    (day + timedelta(days=31)).replace(day=1)
                    if written.precision == "month"
                    else day + timedelta(1)
                )
                lasts.add(after)
            else:
                firsts.add(day)
                previous_end = written.end
        if len(firsts) > 1 or len(lasts) > 1 or (firsts and lasts and min(lasts) <= min(firsts)):
            return None, None, "it names several dates on which it starts or ends"
        return min(firsts, default=None), min(lasts, default=None), None


def _years_in(text: str) -> Iterator[WrittenDate]:
    """Bare years as days. "From 2028" means its first day, but "until 2028" may mean the first or last."""
    for year in re.finditer(r"(?<= )20\d\d(?=[,;:)]|\.?$|\. | (?:the|on|onwards?|all|it|a)\b)", text, re.M):
        is_end = _UNTIL.search(text[max(year.start() - 30, 0) : year.start()])
        first, last = f"{year[0]}-01-01", f"{year[0]}-12-31"
        yield WrittenDate(*year.span(), (first, last) if is_end else (first,), "day")


def statements(
    page: PageText, language: str | None, start: int = 0, end: int | None = None
) -> Iterator[Statement]:
    """The statements that a span touches, or all of the page's. Words that are struck out are left out."""
    end = len(page.text) if end is None else end
    for number in page.units_of(start, end) if page.units else ():
        unit = page.units[number]
        spans: dict[int | None, tuple[int, int]] = {} if unit.cells else {None: (unit.start, unit.end)}
        for block in unit.cells:  # a cell may hold several blocks
            spans[block.column] = spans.get(block.column, (block.start,))[0], block.end
        if 1 in spans and not page.asserted[slice(*spans[1])].strip():  # a row goes with its label
            continue
        for first, last in spans.values():
            if first < end and start < last and page.asserted[first:last].strip():
                yield Statement(page, number, first, last, language)
