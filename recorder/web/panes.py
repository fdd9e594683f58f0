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


class Line(NamedTuple):
    """A block, or a table's row."""

    kind: str
    parts: list[tuple[int, list[Stretch]]]
    """Each block's chunk number and words."""


class Pane(NamedTuple):
    lines: list[Line]
    left_out: int
    has_words_only_here: bool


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
    kept = {*range(min(bisect_left(starts, MOST_CHARACTERS), MOST_BLOCKS))}
    kept |= {index for index, own in by_block.items() if any(mark.name != "only" for mark in own)}
    kept |= {wanted - 1} if wanted and wanted <= len(starts) else set()
    lines = []
    for _, group in groupby(sorted(kept), lambda index: _row(page.blocks[index]) or index):
        indexes = [*group]
        parts = [
            (index + 1, [*_stretches(page, page.blocks[index], by_block.get(index, ()))]) for index in indexes
        ]
        lines.append(Line(page.blocks[indexes[0]].kind, parts))
    return Pane(lines, len(page.blocks) - len(kept), any(mark.name == "only" for mark in marks))


def _row(block: Block) -> tuple[int, int | None] | None:
    return (block.table, block.row) if block.table else None


def _stretches(page: PageText, block: Block, marks: Sequence[Highlight]) -> Iterator[Stretch]:
    spans = (*((mark.start, mark.end) for mark in marks), *block.struck)
    inner = (edge for span in spans for edge in span if block.start < edge < block.end)
    for start, end in pairwise(sorted({block.start, block.end, *inner})):
        names = [mark.name for mark in marks if mark.start <= start and end <= mark.end]
        quotes = " ".join(name for name in names if name != "only")
        yield Stretch(
            page.text[start:end], quotes, "only" in names, bool(parts_within(block.struck, start, end))
        )
