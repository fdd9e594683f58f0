"""Tables as people and spreadsheets save them: any common separator, titles above, blank rows."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate, islice
from typing import NamedTuple

SEPARATORS = "\t;,|"
_ROWS_ABOVE_HEADER = 100
_LINES_IN_A_ROW = 200
_LONGEST_CELL = 131_072


class CellSpan(NamedTuple):
    """Where a cell's content stands in the file, inside any quotation marks."""

    start: int
    end: int
    is_quoted: bool
    next_row: int | None
    """Where the next row begins, if this cell is the last of its own."""


class SheetRow(NamedTuple):
    line: int
    """Where it begins in the file, from 1."""
    cells: list[str]
    """With runs of white space made one space, and none at the ends."""
    fault: str | None = None
    """Why the line is not a row. It then has no cells."""


class Sheet(NamedTuple):
    above: list[SheetRow]
    header: SheetRow
    rows: Iterator[SheetRow]
    """Without repeats of the header."""


def separators(text: str) -> list[str]:
    """The separators, likeliest first. Lines that hold one are counted, so that a title cannot sway it."""
    sample = [re.sub(r'"[^"]*"', "", line) for line in text[:20_000].split("\n")[:50]]
    return sorted(SEPARATORS, key=lambda mark: -sum(mark in line for line in sample))


def scan_cells(text: str, separator: str, start: int, end: int) -> Iterator[CellSpan]:
    """The cells of `text[start:end]`. One whose quotation marks do not pair up is read as unquoted.

    The csv module cannot do this, since it does not say where a cell stands, and quotes are cited by offset.
    """
    mark = re.escape(separator)
    quoted, unquoted = r'"((?:[^"]++|"")*+)"[ \xa0\r]*+', rf"([^{mark}\n]*+)"
    for cell in re.compile(rf" *+(?:{quoted}|{unquoted})(?:{mark}|(\n|\Z))").finditer(text, start, end):
        is_quoted = cell.start(1) >= 0
        yield CellSpan(*cell.span(1 if is_quoted else 2), is_quoted, None if cell[3] is None else cell.end())


def read_rows(text: str, separator: str) -> Iterator[SheetRow]:
    """The rows that are not blank. A quotation mark that is never closed costs only its own line."""
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    line, lines = 0, len(line_starts) - 1
    while line < lines:
        start, end = line_starts[line], line_starts[min(line + _LINES_IN_A_ROW, lines)] - 1
        cells, fault, length_in_lines = [], None, 1
        for cell in scan_cells(text, separator, start, end):
            words = text[cell.start : cell.end]
            if fault := _fault_in(words, cell.is_quoted):
                break
            cells.append(" ".join((words.replace('""', '"') if cell.is_quoted else words).split()))
            if cell.next_row is not None:
                length_in_lines += text.count("\n", start, cell.end)
                break
        if fault:
            yield SheetRow(line + 1, [], fault)
        elif any(cells):
            yield SheetRow(line + 1, cells)
        line += length_in_lines


def _fault_in(words: str, is_quoted: bool) -> str | None:
    if len(words) > _LONGEST_CELL:
        return "a cell is too long"
    return "its quotation marks do not pair up" if words.startswith('"') and not is_quoted else None


def find_sheet(text: str, is_header: Callable[[list[str]], bool]) -> Sheet | None:
    """The table whose header is the first row that `is_header` accepts. Each separator is tried in turn."""
    for separator in separators(text):
        if sheet := under_header(read_rows(text, separator), is_header):
            return sheet
    return None


def under_header(rows: Iterator[SheetRow], is_header: Callable[[list[str]], bool]) -> Sheet | None:
    above: list[SheetRow] = []
    for row in islice(rows, _ROWS_ABOVE_HEADER):
        if is_header(row.cells):
            return Sheet(above, row, _without(row, rows))
        above.append(row)
    return None


def _without(header: SheetRow, rows: Iterator[SheetRow]) -> Iterator[SheetRow]:
    return (row for row in rows if row.cells != header.cells)
