"""A table's cells as rows of Markdown, with each spanning cell repeated in the places that it covers."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from recorder.model.text import Block

_HEADER_ROWS = 5
_LABEL_START = 50
_LONGEST_COPY = 120


class MarkdownRow(NamedTuple):
    start: int
    places: list[list[tuple[Block, str]]]
    """For each column, its blocks and their Markdown."""
    is_header: bool


def rows_of(text: str, cells: Sequence[Block], write: Callable[[Block], str]) -> Iterator[MarkdownRow]:
    columns = sorted({cell.column or 1 for cell in cells})
    reaching: dict[int, tuple[list[tuple[Block, str]], int]] = {}
    in_header = True
    for index, (number, group) in enumerate(groupby(cells, lambda cell: cell.row or 0)):
        own: dict[int, list[tuple[Block, str]]] = {}
        blocks = [*group]
        for cell in blocks:
            own.setdefault(cell.column or 1, []).append((cell, write(cell)))
        places = {column: copy for column, (copy, last) in reaching.items() if number <= last}
        # A row of one cell is a title or a note, and no value of each column.
        is_alone = len(own) == 1 and not places and columns[0] in own
        for column, parts in own.items():
            if extent := parts[0][0].extent:
                copy = _shortened(text, parts, write)
                width = 1 if is_alone else extent[1]
                for covered in columns[bisect_left(columns, column) : bisect_left(columns, column + width)]:
                    places[covered] = copy
                    reaching[covered] = copy, number + extent[0] - 1
        places |= own
        in_header = in_header and index < _HEADER_ROWS and blocks[0].row_header is None
        in_header = in_header and (
            not index or all(_heads_its_column(text, parts[0][0]) for parts in own.values())
        )
        yield MarkdownRow(blocks[0].start, [places.get(column, []) for column in columns], in_header)


def _heads_its_column(text: str, cell: Block) -> bool:
    words = text[cell.start : min(cell.end, cell.start + _LABEL_START)]
    return words.replace("\n", " ") in (cell.column_header or "")


def _shortened(
    text: str, parts: list[tuple[Block, str]], write: Callable[[Block], str]
) -> list[tuple[Block, str]]:
    """A long cell is repeated only by its beginning, which ends at a space so that no number is cut."""
    first = parts[0][0]
    if sum(cell.end - cell.start for cell, _ in parts) <= _LONGEST_COPY:
        return parts
    end = first.end
    if end - first.start > _LONGEST_COPY:
        end = max(text.rfind(" ", first.start, first.start + _LONGEST_COPY), first.start)
    return [(first, f"{write(first._replace(end=end, links=()))} […]")]
