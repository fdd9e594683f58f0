"""Finds the tables in a grid, and their titles and header rows, much as a reader does."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from recorder.text.documents.office.content import GridCell, GridRow

_ROWS_ABOVE_HEADER = 12
_ROWS_JUDGED = 30
_HEADER_ROWS = 5
_LONGEST_HEADER = 150
_YEAR = re.compile(r"(?:19|20)\d\d(?:[/–-]\d\d(?:\d\d)?)?")


class FoundTable(NamedTuple):
    above: list[GridRow]
    """Titles and remarks."""
    headers: list[GridRow]
    body: list[GridRow]


def find_tables(rows: list[GridRow], is_sheet: bool) -> Iterator[FoundTable]:
    starts = _starts(rows) if is_sheet else [0]
    for start, end in pairwise([*starts, len(rows)]):
        if start < end:
            yield _divided(rows[start:end], is_sheet)


def _starts(rows: list[GridRow]) -> list[int]:
    """A sheet's next table begins after an empty row, with a header that is unlike the rows around it."""
    starts, last_wide, after_gap = [0], None, None
    for index, row in enumerate(rows):
        if after_gap is None and index and row.number > rows[index - 1].number + 1:
            after_gap = index
        if len(row.cells) < 2:
            continue
        if row.is_header and index - starts[-1] >= _ROWS_ABOVE_HEADER:
            starts.append(after_gap or index)
        elif (
            after_gap and last_wide and _begins_table(row, last_wide, rows[index + 1 : index + _ROWS_JUDGED])
        ):
            starts.append(after_gap)
        last_wide, after_gap = row, None
    return starts


def _begins_table(row: GridRow, above: GridRow, below: list[GridRow]) -> bool:
    if row.is_header:
        return True
    if any(map(_is_amount, row.cells)) or not _is_evident_header(row, below):
        return False
    # A row of words among values, such as "Barge, free, free", has no more to head than its neighbours.
    return _stands_out(row) or (len(row.cells) != len(above.cells) and not _stands_out(above))


def _divided(rows: list[GridRow], is_sheet: bool) -> FoundTable:
    first = _first_full_row(rows)
    if first is None:
        return FoundTable([], [], rows)
    if not _is_header(rows[first], rows[first + 1 : first + 1 + _ROWS_JUDGED], is_sheet):
        titles = next(index for index, row in enumerate(rows) if len(row.cells) > 1 or index == first)
        return FoundTable(rows[:titles], [], rows[titles:])
    end = first + 1
    while end < min(first + _HEADER_ROWS, len(rows) - 1) and _continues(rows[end - 1], rows[end]):
        end += 1
    while first and _heads_columns(rows[first - 1], rows[first]):
        first -= 1
    return FoundTable(rows[:first], rows[first:end], rows[end:])


def _first_full_row(rows: list[GridRow]) -> int | None:
    """Titles, and remarks such as "Updated: 3 March", fill few of the table's columns."""
    widest = max(len(row.cells) for row in rows[:_ROWS_JUDGED])
    full = [
        index
        for index, row in enumerate(rows[:_ROWS_ABOVE_HEADER])
        if len(row.cells) > 1 and (row.is_header or 2 * sum(cell.columns for cell in row.cells) > widest)
    ]
    # A remark can be as wide as the table, so a row that is marked as a header goes first.
    for index in full:
        row, below = rows[index], rows[index + 1 : index + _ROWS_JUDGED]
        if row.is_header or (index == full[0] and _stands_out(row) and not any(r.is_header for r in below)):
            return index
        if any(map(_is_amount, row.cells)):
            continue
        follows_remark = _has_hole(rows[full[0]]) and not _has_hole(row) and _begins_with_amounts(below)
        is_marked = _stands_out(row) and _is_evident_header(row, below)
        if len(row.cells) > len(rows[full[0]].cells) and (is_marked or follows_remark):
            return index
    return full[0] if full else None


def _has_hole(row: GridRow) -> bool:
    return any(left.column + left.columns < right.column for left, right in pairwise(row.cells))


def _begins_with_amounts(below: list[GridRow]) -> bool:
    return len(below) > 1 and all(any(map(_is_amount, other.cells)) for other in below[:2])


def _is_amount(cell: GridCell) -> bool:
    return cell.is_number and not _YEAR.fullmatch(cell.text)


def _stands_out(row: GridRow) -> bool:
    return all(cell.stands_out for cell in row.cells)


def _is_evident_header(row: GridRow, below: list[GridRow]) -> bool:
    below = [other for other in below if len(other.cells) > 1]
    if not below or any(len(cell.text) > _LONGEST_HEADER for cell in row.cells):
        return False
    if _stands_out(row) and not all(map(_stands_out, below[:_HEADER_ROWS])):
        return True
    if any(map(_is_amount, row.cells)):
        return False
    # Words above columns of amounts. One word among amounts, such as "free", is a value like them.
    values = [
        cell for other in below[:_HEADER_ROWS] for cell in other.cells if cell.column > row.cells[0].column
    ]
    has_words = all(sum(map(str.isalnum, cell.text)) for cell in row.cells)
    return has_words and len(row.cells) > 2 and 3 * sum(map(_is_amount, values)) > 2 * len(values) > 0


def _is_header(row: GridRow, below: list[GridRow], is_sheet: bool) -> bool:
    if row.is_header or _is_evident_header(row, below):
        return True
    is_plain = any(
        _is_amount(cell) or len(cell.text) > _LONGEST_HEADER or cell.text.endswith((":", "："))
        for cell in row.cells
    )
    if is_plain or not below or (row.cells[0].stands_out and not _stands_out(row)):
        return False
    if _continues(row, below[0]):
        return True
    # Two columns of words in a document are as often names and their values.
    values = [other.cells[-1] for other in below if len(other.cells) > 1]
    return is_sheet or len(row.cells) > 2 or 3 * sum(map(_is_amount, values)) > 2 * len(values)


def _continues(header: GridRow, row: GridRow) -> bool:
    """Whether a row divides the merged headers above it."""
    if row.is_header:
        return True
    if row.number != header.number + 1 or (any(map(_is_amount, row.cells)) and not _stands_out(row)):
        return False
    is_divided = any(
        sum(wide.column <= cell.column < wide.column + wide.columns for cell in row.cells) > 1
        for wide in [cell for cell in header.cells if cell.columns > 1][:_ROWS_JUDGED]
    )
    leaves_corner = row.cells[0].column > header.cells[0].column
    return is_divided and (
        leaves_corner or _stands_out(row) or header.cells[0].columns > 1 or _lacks_corner(header, row)
    )


def _lacks_corner(header: GridRow, row: GridRow) -> bool:
    return header.cells[0].column > row.cells[0].column


def _heads_columns(row: GridRow, header: GridRow) -> bool:
    """Whether a row above the header spans some of its columns, where a title would start at the left."""
    is_merged = all(cell.columns > 1 for cell in row.cells)
    return row.number == header.number - 1 and is_merged and _lacks_corner(row, header)
