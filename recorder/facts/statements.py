"""A sentence or table cell together with the labels that give it its meaning. Pure."""

import re
from collections.abc import Iterator
from functools import cached_property

from recorder.language.quantities import quantities
from recorder.language.values import Stated, stated
from recorder.model.context import ContextKind
from recorder.model.facts import Shape
from recorder.model.text import Block, Locator
from recorder.text.context.parts import Part, context_of
from recorder.text.page import PageText

_SHORT = 80
_RAISED = re.compile("[⁰¹²³⁴-⁹]+$")


class Statement:
    def __init__(self, page: PageText, number: int, start: int, end: int, language: str | None) -> None:
        """`number` is that of its sentence or row among the page's units."""
        self.page, self.number, self.unit = page, number, page.units[number]
        self.start, self.end, self.language = start, end, language
        self.words = page.asserted[start:end]

    @cached_property
    def block(self) -> Block:
        return self.page.block_at(self.start)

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

    @cached_property
    def remarks(self) -> list[tuple[Block, str]]:
        """The row's other cells but the first, and but bare amounts: the next column is another fact."""
        remarks = []
        for cell in self.unit.cells:
            words = self.page.asserted[cell.start : cell.end].strip()
            if not words or cell.column == 1 or self.start <= cell.start < self.end:
                continue
            if [quantity[:2] for quantity in quantities(words, self.language)] != [(0, len(words))]:
                remarks.append((cell, words))
        return remarks

    @property
    def other_cells(self) -> list[str]:
        return [
            f"{cell.column_header}: {words}" if cell.column_header else words for cell, words in self.remarks
        ]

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
        found = stated(shape, self.words, self.language, self._unit_labels())
        if not found and _RAISED.search(self.words) and self.parts("footnote"):
            # With a note to point to, the raised digit of "31²" is no power.
            unmarked = _RAISED.sub(lambda mark: " " * len(mark[0]), self.words)
            found = stated(shape, unmarked, self.language, self._unit_labels())
        return [value._replace(start=value.start + self.start, end=value.end + self.start) for value in found]

    def _unit_labels(self) -> Iterator[list[str]]:
        """Where a bare number's unit may be named, nearest first."""
        yield self.own_labels
        notes = (part.text for part in self.parts("caption", "row_group", "table_note", "notice"))
        yield [note for note in notes if not quantities(note.replace("000", ""), self.language)]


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
