"""The headers that a table's cell stands under."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from recorder.language.notices import HOW_TO_READ, NOT_IN_FORCE
from recorder.model.text import Block
from recorder.text.context.survey import survey
from recorder.text.page import PageText, TextUnit

_AMOUNT = re.compile(r"\W*(?:\w{0,3} ?)?(?!(?:19|20)\d\d\b)\d")
_YEAR_OR_SCALE = re.compile(
    rf"\d{{3}}|[£€$¥円]|(?-i:EUR|USD|GBP|CHF|JPY)|thousand|mill|mio\b|tsd\b|{HOW_TO_READ.pattern}", re.I
)
_ROWS_SPANNED = 200
_HEADER_ROWS = 5


def cells_within(unit: TextUnit, start: int, end: int) -> list[Block]:
    return [cell for cell in unit.cells if cell.start < end and start < cell.end]


def column_headers(page: PageText, row: int, cells: Sequence[Block]) -> list[str]:
    """One for each column of `cells`, where it has one."""
    top = page.first_row(row)
    if any(cell.column_header for cell in page.units[row].cells):
        group = _first_group(page, top)
        headers = {cell.column: (cell.column_header or "").removesuffix(group) for cell in cells}
    elif top != row and _may_be_header(page, page.units[top], page.units[row]):
        columns = {cell.column for cell in cells}
        headers = {
            cell.column: _words(page, cell) for cell in page.units[top].cells if cell.column in columns
        }
    else:
        return []
    return [header for header in headers.values() if header]


def _first_group(page: PageText, top: int) -> str:
    """A group's title right under the header rows is stored as the end of every column's header."""
    for above, row in pairwise(page.units[top : top + _HEADER_ROWS]):
        if len(above.cells) > 1 and len(row.cells) == 1 and row.cells[0].row_header is None:
            return f" / {page.words(row)}"
    return ""


def _may_be_header(page: PageText, top: TextUnit, row: TextUnit) -> bool:
    """Many tables do not mark their header. A first row with no amount in it may be one."""
    if any(_AMOUNT.match(_words(page, cell)) for cell in top.cells[1:]):
        return False
    is_list_of_pairs = (top.cells[-1].column or 0) <= 2
    return not is_list_of_pairs or any(_AMOUNT.match(_words(page, cell)) for cell in row.cells[1:])


def own_notes(page: PageText, row: int) -> Iterator[str]:
    """What a table says of all its figures: a year or scale in its corner, or a note as its last row."""
    own = page.units[row].cells
    amounts = (cell.column or 1 for cell in own if _AMOUNT.match(_words(page, cell)))
    width = max(next(amounts, 2) - 1, 1)
    for corner in page.units[page.first_row(row)].cells if own[-1].column_header else ():
        if (corner.column or 1) <= width and _YEAR_OR_SCALE.search(words := _words(page, corner)):
            yield words
    last = survey(page).last_rows[own[0].table]
    words = _words(page, page.units[last].cells[0])
    spans_the_table = last != row and len(own) > 1 and page.units[last].cells[-1].column == 1
    if spans_the_table and (HOW_TO_READ.search(words) or NOT_IN_FORCE.search(words)):
        yield words


def row_headers(page: PageText, row: int, cells: Sequence[Block]) -> Iterator[str]:
    """The row's first cell, and the cells above that reach down into it."""
    own = page.units[row].cells
    first_column = own[0].column or 1
    if own[0].row_header and all(cell.column != 1 for cell in cells):
        yield own[0].row_header
    for column in range(1 if own[0].row_header is None else 2, first_column):
        for above in range(row - 1, max(row - _ROWS_SPANNED, page.first_row(row)) - 1, -1):
            if spanning := [cell for cell in page.units[above].cells if cell.column == column]:
                yield _words(page, spanning[0])
                break


def _words(page: PageText, cell: Block) -> str:
    return page.marked(cell.start, cell.end)
