"""The headings that a piece stands under, and the headers of a table's cells."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from recorder.text.documents.printed.flow import Placed
from recorder.text.documents.printed.pieces import HIDDEN, STRUCK, CellPlace, Piece
from recorder.text.tables import LABEL_LENGTH

_LONGEST_HEADING = 160
_NUMBERING = re.compile(r"\d{1,2}((?:\.\d{1,2})*)\.?\s")
_YEAR = re.compile(r"\b(?:19|20)\d\d(?:[/–-]\d{2,4})?\b")
_MOST_HEADER_ROWS = 3


def label_of(piece: Piece) -> str:
    return " ".join(piece.text[:LABEL_LENGTH].split())


class HeadingPath:
    def __init__(self, body: float, is_tagged: bool) -> None:
        self._body, self._is_tagged = body, is_tagged
        self._open: list[tuple[tuple[float, ...], str]] = []
        self.headings: tuple[str, ...] = ()

    def enter(self, piece: Piece) -> int | None:
        """If the piece is a heading, it is opened, and its level is returned."""
        if (rank := self._rank(piece)) is None:
            return None
        while self._open and self._open[-1][0] >= rank:
            self._open.pop()
        self._open.append((rank, label_of(piece)))
        self.headings = tuple(words for _, words in self._open)
        return min(piece.heading or len(self._open), 6)

    def _rank(self, piece: Piece) -> tuple[float, ...] | None:
        """Less for a higher heading."""
        text = piece.text
        if piece.cell or all(flag & (HIDDEN | STRUCK) for flag in piece.flags):
            return None
        if self._is_tagged:
            return (piece.heading,) if piece.heading else None
        is_large = piece.size > 1.14 * self._body
        if not (is_large or (piece.bold and piece.size > 0.95 * self._body)) or len(text) > _LONGEST_HEADING:
            return None
        if (
            text[-1] in ".,;。"
            or text[0].islower()
            or text.count("\n") > 2
            or sum(map(str.isalpha, text)) < 2
        ):
            return None
        numbering = _NUMBERING.match(text)
        return (
            -round(piece.size),
            not piece.bold,
            not text.isupper(),
            numbering[1].count(".") if numbering else 0,
        )


@dataclass
class _Table:
    number: int
    columns: int
    page: int
    rows: int = 0
    headers: dict[int, str] = field(default_factory=dict)


class CellLabels(NamedTuple):
    table: int
    row: int
    column: int
    row_header: str | None
    column_header: str | None


def cell_labels(placed: list[Placed]) -> dict[int, CellLabels]:
    """By each cell's index. A table that begins a page continues one with as many columns before it."""
    labels, table, count = {}, None, 0
    for key, group in groupby(
        enumerate(placed), lambda item: item[1].piece.cell and (item[1].page, item[1].piece.cell.table)
    ):
        if not key:
            table = None
            continue
        cells = [(index, item.piece, item.piece.cell) for index, item in group if item.piece.cell]
        rows = [[*row] for _, row in groupby(cells, lambda cell: cell[2].row)]
        columns = cells[0][2].columns
        goes_on = table is not None and (table.page + 1, table.columns) == (key[0], columns)
        header_rows = _header_rows(rows, needs_proof=goes_on)
        headers = _headers(rows[:header_rows])
        if table is None or not goes_on or (headers and headers != table.headers):
            count += 1
            table = _Table(count, columns, key[0], headers=headers)
        elif not headers and _headers(rows[:1]) == table.headers:
            header_rows = 1
        table.page, row_header = key[0], None
        for number, row in enumerate(rows):
            table.rows += 1
            if not row[0][2].shares_label:
                row_header = label_of(row[0][1]) if number >= header_rows and row[0][2].column == 0 else None
            for index, _, at in row:
                labels[index] = CellLabels(
                    table.number, table.rows, at.column + 1, row_header, table.headers.get(at.column)
                )
    return labels


_Row = list[tuple[int, Piece, CellPlace]]


def _headers(rows: list[_Row]) -> dict[int, str]:
    labels = defaultdict(list)
    for _, piece, at in (cell for row in rows for cell in row):
        for column in range(at.column, at.last_column + 1):
            labels[column].append(label_of(piece))
    return {column: " / ".join(words) for column, words in labels.items()}


def _header_rows(rows: list[_Row], needs_proof: bool) -> int:
    """How many leading rows are tagged as headers, are bold above plain ones, or have words above amounts."""
    amounts: dict[int, list[bool]] = defaultdict(list)
    for _, piece, at in (cell for row in rows[len(rows) // 2 :] for cell in row):
        amounts[at.column].append(_has_amount(piece))
    numeric = {column for column, found in amounts.items() if column and sum(found) > 0.6 * len(found)}
    is_plain = not all(piece.bold for row in rows[-2:] for _, piece, _ in row)
    for number, row in enumerate(rows[: min(_MOST_HEADER_ROWS, len(rows) - 1) + 1]):
        is_marked = all(at.is_header or (piece.bold and is_plain) for _, piece, at in row)
        is_wordy = not any(_has_amount(piece) for _, piece, _ in row)
        names_amounts = is_wordy and any(at.column in numeric for _, _, at in row)
        is_first_of_many = is_wordy and not number and len(row) == row[0][2].columns > 2
        if number:  # a second row is a header only below one that spans columns or leaves some out
            above = rows[number - 1]
            is_header = len(above) < above[0][2].columns and len(row) > 1 and (is_marked or names_amounts)
        else:
            is_header = (
                is_marked
                or (names_amounts and len(row) > needs_proof)
                or (is_first_of_many and not needs_proof)
            )
        if not is_header or number in (_MOST_HEADER_ROWS, len(rows) - 1):
            return 2 if number < 2 and _has_two_tiers(rows) else number
    return 0


def _has_two_tiers(rows: list[_Row]) -> bool:
    """Whether words span columns that the next row names one by one, beside a corner as high as both."""
    if len(rows) < 3 or rows[1][0][2].column == 0 or any(_has_amount(cell[1]) for cell in rows[0] + rows[1]):
        return False
    below = [at.column for _, _, at in rows[1]]
    return any(sum(at.column <= column <= at.last_column for column in below) > 1 for _, _, at in rows[0])


def _has_amount(piece: Piece) -> bool:
    """A year, or a number after several words, may well be part of a header."""
    text = _YEAR.sub("", piece.text[:80])
    return any(map(str.isdecimal, text if sum(map(str.isalpha, text)) < 16 else text[:5]))
