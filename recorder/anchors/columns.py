"""Finds a table's row again after its columns were put in another order."""

from collections import defaultdict

from recorder.anchors.alignment import Alignment
from recorder.anchors.locate import Span
from recorder.language.folding import fold, fold_loosely
from recorder.model.text import Block
from recorder.text.page import PageText, TextUnit, once_per_page

_Row = frozenset[tuple[str, str]]
"""Each cell's column header and words."""


def in_reordered_row(alignment: Alignment, old: int, span: Span) -> Span | None:
    """Where a span stands in the one row that has the same words under each of the same headers."""
    before, after, unit = alignment.old, alignment.new, alignment.old.units[old]
    if (row := _row(before, unit)) is None:
        return None
    copies = _rows_of(after).get(row, [])
    if len(copies) != 1 or len(_rows_of(before)[row]) != 1:
        return None
    cells = {_header(cell): cell for cell in after.units[copies[0]].cells}
    if [*cells] == [*map(_header, unit.cells)]:  # the columns stayed, so something else is the matter
        return None
    quoted = [cell for cell in unit.cells if cell.start < span[1] and span[0] < cell.end]
    moved = [cells[_header(cell)] for cell in quoted]
    if len(quoted) == 1 and quoted[0].end - quoted[0].start == moved[0].end - moved[0].start:
        shift = moved[0].start - quoted[0].start
        return span[0] + shift, span[1] + shift
    return (min(cell.start for cell in moved), max(cell.end for cell in moved)) if moved else None


def _header(cell: Block) -> str:
    return fold_loosely(cell.column_header or "")


def _row(page: PageText, unit: TextUnit) -> _Row | None:
    """None unless each cell has a header of its own."""
    cells = {_header(cell): fold(page.marked(cell.start, cell.end)) for cell in unit.cells}
    return frozenset(cells.items()) if 1 < len(cells) == len(unit.cells) else None


@once_per_page
def _rows_of(page: PageText) -> dict[_Row, list[int]]:
    rows = defaultdict(list)
    for number, unit in enumerate(page.units):
        if row := _row(page, unit):
            rows[row].append(number)
    return rows
