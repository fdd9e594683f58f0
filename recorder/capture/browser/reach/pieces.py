"""A view's text cut into its blocks, so that those of several states can be put in one order."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

from recorder.capture.browser.reach.elements import PageElement, Tree, common_ancestor
from recorder.model.text import Block, Extracted, Run


class Section(NamedTuple):
    """A tab, a folded section or a slide. Headings inside it do not head what follows it."""

    id: int
    label: str | None


@dataclass(frozen=True, eq=False, slots=True)
class PlacedBlock:
    """One block with its words and their places. Its offsets count from its own start."""

    text: str
    block: Block
    runs: tuple[Run, ...]
    lineage: tuple[int, ...]
    """The IDs of the elements around it, from the root down."""
    table: tuple[int | None, ...] | None
    """Equal for the cells of one table."""
    row: tuple[float | None, ...] | None
    """Equal for the cells of one row."""
    sections: tuple[Section, ...] = ()
    may_head: bool = True
    """False for a "Show" under a section's name, which is inside its heading but heads nothing."""

    @property
    def key(self) -> tuple[int, str]:
        """Equal in two snapshots if the same element has the same words."""
        return self.lineage[-1], self.text

    @property
    def wording(self) -> str:
        """Its words without their numbers."""
        return re.sub(r"[\d,.]+", "", self.text)

    @property
    def faults(self) -> int:
        """How much of it the picture fails to show. 0 if it shows it all."""
        return sum(_fault(run) for run in self.runs)

    @property
    def is_pictured(self) -> bool:
        """At least in part."""
        return any(run.width for run in self.runs)

    def is_in(self, element: PageElement) -> bool:
        return element.id in self.lineage

    def pictured_as(self, other: "PlacedBlock") -> "PlacedBlock":
        """Takes from the same words in another state each line that is shown better there."""
        if [run[:2] for run in self.runs] != [run[:2] for run in other.runs]:
            return replace(self, runs=other.runs) if other.faults < self.faults else self
        if not other.faults:  # one picture for the whole block, where there is one
            return replace(self, runs=other.runs) if self.faults else self
        runs = tuple(min(pair, key=_fault) for pair in zip(self.runs, other.runs, strict=True))
        return self if runs == self.runs else replace(self, runs=runs)


def _fault(run: Run) -> int:
    if not run.width:
        return 3
    return 2 if run.clipped else int(run.covered is not None)


def cut(
    extracted: Extracted, visited: Sequence[tuple[int, int, int]], tree: Tree, state: int | None
) -> list[PlacedBlock]:
    # The parts of a formula are read apart from the text, and so come with offsets of their own.
    offsets = list(accumulate((offset for offset, _, _ in visited), max))
    runs = extracted.layout.runs if extracted.layout else ()

    def holder(offset: int) -> PageElement:
        return tree.holders.get(visited[bisect_right(offsets, offset) - 1][1:], tree.root)

    pieces, taken = [], 0
    for block in extracted.blocks:
        own = []
        while taken < len(runs) and (run := runs[taken]).start < block.end:
            own.append(run._replace(start=run.start - block.start, end=run.end - block.start, state=state))
            taken += 1
        element = common_ancestor(holder(block.start), holder(block.end - 1))
        is_cell = block.table is not None
        pieces.append(
            PlacedBlock(
                extracted.text[block.start : block.end],
                block.shifted(-block.start)._replace(state=state),
                tuple(own),
                element.lineage,
                table=(_table_around(element),) if is_cell else None,
                row=(state, block.row) if is_cell else None,
            )
        )
    return pieces


def _table_around(cell: PageElement) -> int:
    for outer in cell.ancestry():
        is_drawn_as_one = outer.style is not None and outer.style.display in ("table", "inline-table")
        if is_drawn_as_one or outer.tag in ("table", "dl") or outer.role in ("table", "grid", "treegrid"):
            return outer.id
    return 0


def within(pieces: Iterable[PlacedBlock], element: PageElement | None) -> list[PlacedBlock]:
    return [piece for piece in pieces if piece.is_in(element)] if element else []


def in_section(pieces: Iterable[PlacedBlock], section: Section) -> list[PlacedBlock]:
    return [replace(piece, sections=(section, *piece.sections)) for piece in pieces]


def added(before: Sequence[PlacedBlock], after: Sequence[PlacedBlock]) -> list[PlacedBlock]:
    """What `after` has and `before` had not. Words that a script only built anew are not added."""
    old_keys, new_keys = {piece.key for piece in before}, {piece.key for piece in after}
    gone = Counter(piece.text for piece in before if piece.key not in new_keys)
    found = []
    for piece in after:
        if piece.key in old_keys:
            continue
        if gone[piece.text]:
            gone[piece.text] -= 1
        else:
            found.append(piece)
    return found


def improved(pieces: Sequence[PlacedBlock], others: Iterable[PlacedBlock]) -> list[PlacedBlock]:
    """The same pieces, each pictured as well as it is here or among `others`."""
    by_key: dict[tuple[int, str], list[PlacedBlock]] = {}
    for other in others:
        by_key.setdefault(other.key, []).append(other)
    # One element can have the same words twice. They are paired in order.
    return [
        piece.pictured_as(by_key[piece.key].pop(0)) if by_key.get(piece.key) else piece for piece in pieces
    ]


def replaced(
    pieces: Sequence[PlacedBlock], old: Sequence[PlacedBlock], new: Sequence[PlacedBlock]
) -> list[PlacedBlock]:
    """With `new` where the first of `old` stood, and without any of `old`."""
    dropped = set(old)
    first = next((index for index, piece in enumerate(pieces) if piece in dropped), len(pieces))
    return [*pieces[:first], *new, *(piece for piece in pieces[first:] if piece not in dropped)]


def place_of(pieces: Sequence[PlacedBlock], view: Sequence[PlacedBlock], newcomer: PlacedBlock) -> int:
    """Where a piece of `view` belongs among `pieces`: after all that came of what stands before it."""
    earlier = view[: view.index(newcomer)]
    own = set(newcomer.lineage)
    for neighbour in reversed(earlier):
        apart = [element for element in neighbour.lineage if element not in own]
        for index in reversed(range(len(pieces))):
            piece = pieces[index]
            if piece.key == neighbour.key or (apart and apart[0] in piece.lineage):
                return index + 1
        rebuilt = [index for index, piece in enumerate(pieces) if piece.text == neighbour.text]
        if len(rebuilt) == 1:
            return rebuilt[0] + 1
    return 0
