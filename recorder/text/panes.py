"""A stored text cut into stretches by the marks that lie on it. Pure."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from recorder.model.text import Block, parts_within
from recorder.text.page import PageText

MOST_BLOCKS = 2500
MOST_CHARACTERS = 250_000
_MOST_SEARCHED = 1500
_MOST_NEIGHBOURS = 30
_LABEL_START = 50


class Highlight(NamedTuple):
    start: int
    end: int
    name: str
    """A passage's ID, or `only` for words that the other text lacks."""


class Stretch(NamedTuple):
    text: str
    quotes: str
    is_only_here: bool
    is_struck: bool
    is_hidden: bool


class PaneLine(NamedTuple):
    """A block, or a table's row."""

    kind: str
    parts: list[tuple[int, list[Stretch]]]
    """Each block's chunk number and words."""
    blocks: list[Block]
    follows_gap: bool

    @property
    def is_labelled(self) -> bool:
        """Whether it begins with a list's own label."""
        return any(mark.kind == "label" for mark in self.blocks[0].marks[:1])


class PaneCell(NamedTuple):
    parts: list[tuple[int, list[Stretch]]]
    columns: int = 1
    is_header: bool = False


class PaneRow(NamedTuple):
    cells: list[PaneCell]
    follows_gap: bool


class PaneTable(NamedTuple):
    rows: list[PaneRow]
    width: int


class Pane(NamedTuple):
    lines: list[PaneLine]
    left_out: int
    has_words_only_here: bool

    @property
    def has_hidden_words(self) -> bool:
        return any(block.hidden for line in self.lines for block in line.blocks)

    def parts(self) -> Iterator[PaneLine | PaneTable]:
        """The lines, with the rows of each table put together."""
        for table, group in groupby(self.lines, lambda line: line.blocks[0].table):
            lines = [*group]
            yield from [_table(lines)] if table else lines


def _table(lines: list[PaneLine]) -> PaneTable:
    headers = {block.column or 1: block.column_header or "" for line in lines for block in line.blocks}
    columns = sorted(headers)
    rows, in_header = [], True
    for line in lines:
        by_column: dict[int, list[tuple[int, list[Stretch]]]] = {}
        for block, part in zip(line.blocks, line.parts, strict=True):
            by_column.setdefault(block.column or 1, []).append(part)
        labels = {column: _first_words(parts) for column, parts in by_column.items()}
        in_header = in_header and all(label in headers[column] for column, label in labels.items())
        in_header = in_header and line.blocks[0].row_header is None
        cells: list[PaneCell] = []
        label = None
        for column in columns:
            if column in by_column:
                cells.append(PaneCell(by_column[column], 1, in_header))
                label = labels[column]
            # A header spans the columns that it heads. Empty cells are joined, as a sparse table has many.
            elif cells and (not cells[-1].parts or (in_header and label and label in headers[column])):
                cells[-1] = cells[-1]._replace(columns=cells[-1].columns + 1)
            else:
                cells.append(PaneCell([]))
        rows.append(PaneRow(cells, line.follows_gap))
    return PaneTable(rows, len(columns))


def _first_words(parts: list[tuple[int, list[Stretch]]]) -> str:
    return " ".join("".join(stretch.text for stretch in parts[0][1])[:_LABEL_START].split())


def only_in(page: PageText, other: PageText) -> list[Highlight]:
    """The sentences and rows whose words stand nowhere in the other text."""
    known, marks = {*other.loose_keys}, list[Highlight]()
    whole = "".join(other.loose_keys)
    for unit, key in zip(page.units, page.loose_keys, strict=True):
        if unit.start > MOST_CHARACTERS:
            break
        if key not in known and (len(marks) > _MOST_SEARCHED or key not in whole):
            marks.append(Highlight(unit.start, unit.end, "only"))
    return marks


def pane(page: PageText, marks: Sequence[Highlight], wanted: int | None = None) -> Pane:
    """A text for display. A long one is cut short, but keeps each quoted block and the `wanted` chunk."""
    ends, starts = page.blocks.ends, page.blocks.starts
    by_block: dict[int, list[Highlight]] = {}
    for mark in marks:
        for index in range(bisect_right(ends, mark.start), bisect_left(starts, mark.end)):
            by_block.setdefault(index, []).append(mark)
    first = range(min(bisect_left(starts, MOST_CHARACTERS), MOST_BLOCKS))
    kept = {*first}
    kept |= {index for index, own in by_block.items() if any(mark.name != "only" for mark in own)}
    kept |= {wanted - 1} if wanted and wanted <= len(starts) else set()
    for index in [index for index in kept if index not in first and page.blocks[index].table]:
        row = _row(page.blocks[index])  # a cell means little without the rest of its row
        near = range(max(index - _MOST_NEIGHBOURS, 0), min(index + _MOST_NEIGHBOURS, len(starts)))
        kept.update(other for other in near if _row(page.blocks[other]) == row)
    lines = []
    for _, group in groupby(sorted(kept), lambda index: _row(page.blocks[index]) or index):
        indexes = [*group]
        parts = [
            (index + 1, [*_stretches(page, page.blocks[index], by_block.get(index, ()))]) for index in indexes
        ]
        blocks = [page.blocks[index] for index in indexes]
        lines.append(PaneLine(blocks[0].kind, parts, blocks, indexes[0] > 0 and indexes[0] - 1 not in kept))
    return Pane(lines, len(page.blocks) - len(kept), any(mark.name == "only" for mark in marks))


def _row(block: Block) -> tuple[int, int | None] | None:
    return (block.table, block.row) if block.table else None


def _stretches(page: PageText, block: Block, marks: Sequence[Highlight]) -> Iterator[Stretch]:
    spans = (*((mark.start, mark.end) for mark in marks), *block.struck, *block.hidden)
    inner = (edge for span in spans for edge in span if block.start < edge < block.end)
    for start, end in pairwise(sorted({block.start, block.end, *inner})):
        names = [mark.name for mark in marks if mark.start <= start and end <= mark.end]
        quotes = " ".join(name for name in names if name != "only")
        is_struck, is_hidden = (bool(parts_within(own, start, end)) for own in (block.struck, block.hidden))
        yield Stretch(page.text[start:end], quotes, "only" in names, is_struck, is_hidden)
