"""Tables as people and spreadsheets save them: any common separator, titles above, blank rows."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

SEPARATORS = "\t;,|"
_ROWS_ABOVE_HEADER = 100
_LINES_IN_A_ROW = 200


class Row(NamedTuple):
    line: int
    """Where it begins in the file, from 1."""
    cells: list[str]
    """With runs of white space made one space, and none at the ends."""
    fault: str | None = None
    """Why the line is not a row. It then has no cells."""


class Sheet(NamedTuple):
    above: list[Row]
    header: Row
    rows: Iterator[Row]
    """Without repeats of the header."""


def separators(text: str) -> list[str]:
    """The likeliest first: the one that most lines hold, which a title row cannot sway."""
    sample = [re.sub(r'"[^"]*"', "", line) for line in text[:20_000].split("\n")[:50]]
    return sorted(SEPARATORS, key=lambda mark: -sum(mark in line for line in sample))


def read_rows(text: str, separator: str) -> Iterator[Row]:
    """Those that are not blank. A quotation mark that is never closed costs only its own line."""
    # Strict reading would refuse the spaces that people leave after a closing quotation mark.
    padding = re.compile(rf'"[ \xa0]++(?={re.escape(separator)}|$)', re.M)
    lines, start = padding.sub('"', text).split("\n"), 0

    def rest(number: int) -> Iterator[str]:
        while number < min(len(lines), start + _LINES_IN_A_ROW):
            yield lines[number] + "\n"
            number += 1

    while start < len(lines):
        first = start
        reader = csv.reader(rest(first), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                if any(cells := [" ".join(cell.split()) for cell in row]):
                    yield Row(start + 1, cells)
                start = first + reader.line_num
        except csv.Error as error:
            cause = "a cell is too long" if "limit" in str(error) else "its quotation marks do not pair up"
            start += 1
            yield Row(start, [], cause)


def find_sheet(text: str, is_header: Callable[[list[str]], bool]) -> Sheet | None:
    """The header is the first row that `is_header`, under whichever separator shows one."""
    for separator in separators(text):
        rows, above = read_rows(text, separator), list[Row]()
        for row in islice(rows, _ROWS_ABOVE_HEADER):
            if is_header(row.cells):
                return Sheet(above, row, _without(row, rows))
            above.append(row)
    return None


def _without(header: Row, rows: Iterator[Row]) -> Iterator[Row]:
    return (row for row in rows if row.cells != header.cells)
