"""The ways to write a statement out whole. Pure."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from recorder.facts.statements import Statement
from recorder.language.framing import TRUE_LABEL
from recorder.model.context import ContextKind
from recorder.model.text import Block
from recorder.text.marks import respelled

_SIGN_AT_THE_END = re.compile(r"[*†‡※]+(?=\.?$)")
_NOTE = re.compile(r"note|important|answer|a", re.I)
TITLES: tuple[ContextKind, ...] = ("heading", "label", "caption", "row_group")
"""The parts of a context that stand above a statement and name it."""


class SpeltStatement(NamedTuple):
    statement: Statement
    spellings: Sequence[str]
    """The fullest comes first."""
    rows: Sequence[str] = ()
    """For a row's first value, the spellings of the whole row."""

    @property
    def text(self) -> str:
        return self.spellings[0]


def spelt(touched: Sequence[Statement]) -> Iterator[SpeltStatement]:
    """A list item is whole only with its lead-in, and a cell only with its labels or its row."""
    for _, group in groupby(touched, lambda statement: statement.number):
        members = [*group]
        if not members[0].is_cell:
            yield from (SpeltStatement(statement, _of_sentence(statement)) for statement in members)
            continue
        first, *others = [cell for cell in members if cell.locator.column != 1] or members
        yield SpeltStatement(first, [str(first)], _of_row(first))
        yield from (SpeltStatement(cell, [str(cell)]) for cell in others)


def _of_sentence(statement: Statement) -> list[str]:
    words = statement.words
    whole = [str(statement), f"{statement.introduction or ''} {words}"]
    if statement.has_lead_in:
        return whole
    whole.append(words)
    if statement.parts("footnote"):
        whole.append(_without_footnote_marks(statement))
    label, _, rest = words.partition(": ")
    if rest and (TRUE_LABEL.fullmatch(label) or _NOTE.fullmatch(label)):
        whole.append(rest)
    labels = [part.text.rstrip(":： ") for part in statement.parts(*TITLES)]
    return [*whole, *(f"{': '.join(labels[first:])}: {words}" for first in range(len(labels)))]


def _without_footnote_marks(statement: Statement) -> str:
    page, span = statement.page, (statement.start, statement.end)
    marks = page.marks_within(*span)
    words = respelled(page.asserted, *span, marks, lambda mark: "" if mark.kind == "footnote" else None)
    return _SIGN_AT_THE_END.sub("", words)


def _of_row(cell: Statement) -> list[str]:
    page = cell.page

    def columns(cells: Sequence[Block]) -> list[str]:
        by_column = groupby(cells, lambda block: block.column)
        return [" ".join(page.asserted[slice(*block[:2])] for block in blocks) for _, blocks in by_column]

    own, header = columns(cell.unit.cells), columns(page.units[page.first_row(cell.number)].cells)
    piped = " | ".join(own)
    labelled = [f"{own[0].rstrip(':：')}{joint}{own[1]}" for joint in (": ", " - ")] if len(own) == 2 else []
    return [cell.unit_words, piped, f"{' | '.join(header)} {piped}", *labelled]
