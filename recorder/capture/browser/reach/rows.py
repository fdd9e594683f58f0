"""Puts together what a scrolling element showed at each of its positions.

A virtual list has only the rows in view in its DOM, in any order, and uses their elements again for other
rows. So a row is known by where it stands in the whole list.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.moments import MomentReading
from recorder.capture.browser.reach.pieces import PlacedBlock, improved, place_of, replaced, within
from recorder.capture.browser.reach.trials import Position
from recorder.text.tables import LABEL_LENGTH

_HEADER, BODY, _FOOTER = range(3)
_SAME_PLACE = (0, -1, 1, -2, 2, -3, 3)


class Slot(NamedTuple):
    part: int
    row: int
    """A declared row index, or else pixels from the top."""
    column: int
    number: int
    """Which of the blocks in that place."""


@dataclass
class Sighting:
    piece: PlacedBlock
    slot: Slot
    window: tuple[float, float]
    """Where it stood in the scroller's window: down, then across."""
    corners: dict[int, tuple[float, float]]
    """Where each element around it stood in the whole list, by depth."""
    is_cell: bool
    is_indexed: bool
    is_pinned: bool


class Rows:
    def __init__(self, scroller: PageElement, region: PageElement, is_measured: bool = False) -> None:
        """`region` is the scroller, or the grid that holds it and its header.

        With `is_measured` the scroller tells no position, and only the rows say how far it has moved.
        """
        self._scroller, self._region, self._is_measured = scroller, region, is_measured
        self._slots: dict[Slot, Sighting] = {}
        self._first: dict[tuple[int, str], PlacedBlock] = {}
        self._tops: set[int] = set()
        self._lefts: set[int] = set()
        self._previous: list[Sighting] = []
        self._previous_top = self._drift = 0.0
        self._changed: list[tuple[int, ...]] = []
        self._is_wide = False
        self._clashes: set[Slot] = set()
        self.latest: list[Sighting] = []

    @property
    def is_virtual(self) -> bool:
        return bool(self._changed)

    @property
    def clashes(self) -> int:
        """How many places showed one thing and then another."""
        return len(self._clashes)

    @property
    def count(self) -> int:
        return len({slot[:2] for slot in self._slots})

    @property
    def is_all_pictured(self) -> bool:
        return not any(piece.faults for piece in self._first.values())

    def pick(self, position: Position, reading: MomentReading) -> list[PlacedBlock]:
        """The pieces that are new, or that show better than they did."""
        return [sighting.piece for sighting in self._sight(position, reading)[0] if self._is_wanted(sighting)]

    def _is_wanted(self, sighting: Sighting) -> bool:
        piece, known = sighting.piece, self._slots.get(sighting.slot)
        if known is None:
            return True
        if known.piece.text != piece.text:  # a row takes the place of its placeholder
            return not piece.faults and bool(known.piece.faults)
        return known.piece.pictured_as(piece) is not known.piece

    def keep(
        self, position: Position, reading: MomentReading, known: Sequence[PlacedBlock] | None = None
    ) -> None:
        """Takes in a reading. For the first, `known` gives the pieces that the page's text has."""
        sightings, self._drift = self._sight(position, reading)
        self._is_wide |= position.left != 0
        stored = {piece.key: piece for piece in known or ()}
        for sighting in sightings:
            piece, earlier = sighting.piece, self._slots.get(sighting.slot)
            if known is not None:
                if piece.key in stored:
                    self._slots[sighting.slot] = replace(sighting, piece=stored[piece.key])
                    self._first[piece.key] = stored[piece.key]
                continue
            if not self._is_wanted(sighting):
                if (
                    earlier
                    and earlier.piece.text != piece.text
                    and not piece.faults
                    and not sighting.is_pinned
                ):
                    self._clashes.add(sighting.slot)
                continue
            if earlier and earlier.piece.text == piece.text:
                earlier.piece = earlier.piece.pictured_as(piece)
            else:
                self._slots[sighting.slot] = sighting
                if earlier is None and piece.key not in self._first:
                    self._changed.append(piece.lineage)
            if piece.key in self._first:
                self._first[piece.key] = self._first[piece.key].pictured_as(piece)
        self.latest = self._previous = sightings
        self._previous_top = position.top

    def _sight(self, position: Position, reading: MomentReading) -> tuple[list[Sighting], float]:
        tree = reading.tree
        scroller, region = tree.again(self._scroller), tree.again(self._region)
        if scroller is None or region is None:
            return [], self._drift
        is_root = scroller.tag == "html"
        origin = (position.top, position.left) if is_root else (scroller.area.top, scroller.area.left)
        placed = []
        for piece in within(reading.pieces, region):
            element = tree.by_id[piece.lineage[-1]]
            around = list(element.ancestry())[: len(element.lineage) - len(region.lineage) + 1]
            cell = next((outer for outer in around if _is_cell(outer)), None)
            row = controls.row_around(cell) if cell else None
            down, across = (row or element).area.top - origin[0], (cell or element).area.left - origin[1]
            if element.document is scroller.document:
                placed.append((piece, around, cell, row, (down, across)))
        drift = self._drift_at(position, [(piece, window[0]) for piece, *_, window in placed])
        previous = {sighting.piece.key: sighting for sighting in self._previous}
        sightings, counts = [], Counter[tuple[int, int, int]]()
        for piece, around, cell, row, window in placed:
            inside = [outer for outer in around if outer is not scroller and scroller.holds(outer)]
            is_pinned = any(outer.style and outer.style.position in ("sticky", "fixed") for outer in inside)
            index = _index(row, "aria-rowindex")
            part, top = BODY, index or _snap(self._tops, window[0] + position.top + drift)
            if any(outer.role == "columnheader" or outer.tag == "thead" for outer in around) and not is_root:
                part, top = _HEADER, index or (row.index if row else 0)
            elif not index and not piece.is_in(scroller):
                part, top = (_HEADER, round(window[0])) if window[0] < 0 else (_FOOTER, 0)
            left = _index(cell, "aria-colindex") or _snap(self._lefts, window[1] + position.left)
            if (earlier := previous.get(piece.key)) and (is_pinned or not piece.is_in(scroller)):
                if (not index and abs(earlier.window[0] - window[0]) < 1) or not cell:
                    part, top = earlier.slot[:2]
                if abs(earlier.window[1] - window[1]) < 1:
                    left = earlier.slot.column
            counts[part, top, left] += 1
            corners = {
                len(outer.lineage): (
                    outer.area.top - origin[0] + position.top + drift,
                    outer.area.left - origin[1] + position.left,
                )
                for outer in around
            }
            slot = Slot(part, top, left, counts[part, top, left])
            sightings.append(Sighting(piece, slot, window, corners, row is not None, bool(index), is_pinned))
        return sightings, drift

    def _drift_at(self, position: Position, placed: Sequence[tuple[PlacedBlock, float]]) -> float:
        """A list that only guesses its rows' heights moves them as it learns. Rows seen twice say how far."""
        now = Counter(piece.text for piece, _ in placed)
        moving = [seen for seen in self._previous if seen.slot.part == BODY and not seen.is_pinned]
        then = Counter(seen.piece.text for seen in moving)
        if self._is_measured:  # a header outside the window says nothing about how far that moved
            moving = [seen for seen in moving if seen.piece.is_in(self._scroller)]
        earlier = {seen.piece.text: seen for seen in moving if then[seen.piece.text] == 1}
        votes = Counter[int]()
        for piece, down in placed:
            if now[piece.text] == 1 and (seen := earlier.get(piece.text)):
                moved = seen.window[0] + self._previous_top - down - position.top
                votes[round(moved)] += 2 if seen.piece.key == piece.key else 1
        if votes and self._is_measured:
            return self._drift + votes.most_common(1)[0][0]
        if not votes or any(abs(moved) <= 2 for moved in votes):
            return self._drift
        moved, count = votes.most_common(1)[0]
        return self._drift + (moved if count > 1 else 0)

    def _holder(self) -> tuple[int, ...]:
        """The lineage of the element that holds the rows which came and went."""
        if self._region is not self._scroller or controls.grid_around(self._region) is self._region:
            return self._region.lineage
        shared = self._changed[0]
        for lineage in self._changed:
            while lineage[: len(shared)] != shared:
                shared = shared[:-1]
        tree = self._region.tree
        element = next((tree.by_id[inner] for inner in reversed(shared) if inner in tree.by_id), self._region)
        table = next((outer for outer in element.ancestry() if outer.tag == "table"), None)
        return (table if table and self._region.holds(table) else element).lineage

    def _of_list(self) -> list[Sighting]:
        holder = self._holder()
        return [seen for seen in self._slots.values() if holder[-1] in seen.piece.lineage]

    def has_gaps(self, window_height: float) -> bool:
        body = [seen for seen in self._of_list() if seen.slot.part == BODY]
        indexes = sorted({seen.slot.row for seen in body if seen.is_indexed})
        if indexes:  # a few rows may have no words
            return any(second - first > 5 for first, second in pairwise(indexes))
        steps = [second - first for first, second in pairwise(sorted({seen.slot.row for seen in body}))]
        return bool(steps) and max(steps) > max(window_height, 5 * median(steps))

    def merged(self, pieces: list[PlacedBlock], view: Sequence[PlacedBlock]) -> list[PlacedBlock]:
        """`pieces`, with the list whole and the rest pictured as well as it was seen."""
        if not self.is_virtual:
            return improved(pieces, self._first.values())
        holder = self._holder()
        depth = len(holder) + 1

        def order(seen: Sighting) -> tuple[float, ...]:
            if seen.is_cell or seen.slot.part != BODY:
                return seen.slot
            # The blocks of one card stay together, in the order in which they were seen.
            top, left = seen.corners.get(depth, (seen.slot.row, seen.slot.column))
            return BODY, _snap(self._tops, top), _snap(self._lefts, left), 0

        rows = _as_table(sorted(self._of_list(), key=order), holder[-1], self._is_wide)
        pieces = improved(pieces, self._first.values())
        old = [piece for piece in pieces if holder[-1] in piece.lineage]
        if old or not (shown := [piece for piece in view if holder[-1] in piece.lineage]):
            return replaced(pieces, old, rows)
        at = place_of(pieces, view, shown[0])
        return [*pieces[:at], *rows, *pieces[at:]]


def _is_cell(element: PageElement) -> bool:
    return element.tag in ("td", "th") or element.role in ("cell", "gridcell", "columnheader", "rowheader")


def _index(element: PageElement | None, name: str) -> int | None:
    value = element.get(name) if element else ""
    return int(value) if value.isdecimal() and len(value) < 10 else None


def _snap(known: set[int], place: float) -> int:
    """Rounding moves a row by a pixel or two between positions."""
    rounded = round(place)
    found = next((rounded + step for step in _SAME_PLACE if rounded + step in known), rounded)
    known.add(found)
    return found


def _as_table(sightings: Sequence[Sighting], table: int, is_wide: bool) -> list[PlacedBlock]:
    """Joins the cells of each row, which may have been seen at several positions."""
    cells = [seen for seen in sightings if seen.is_cell]
    columns = {left: number for number, left in enumerate(sorted({seen.slot.column for seen in cells}), 1)}
    headers = {
        seen.slot.column: seen.piece.text[:LABEL_LENGTH] for seen in cells if seen.slot.part == _HEADER
    }
    # A state that shows only some of the columns, or only one part of a row, cannot number them.
    renumbers = len(columns) > 1 and (is_wide or any(seen.piece.table is None for seen in cells))
    pieces = []
    for place, group in groupby(sightings, lambda seen: seen.slot[:2]):
        row = list(group)
        for seen in row:
            piece = seen.piece
            if seen.is_cell and renumbers:
                block = piece.block._replace(
                    kind="cell",
                    column=columns[seen.slot.column],
                    column_header=headers.get(seen.slot.column),
                    row_header=None if place[0] == _HEADER else row[0].piece.text[:LABEL_LENGTH],
                )
                piece = replace(piece, block=block, table=(table,))
            if seen.is_cell and piece.table:
                piece = replace(piece, block=piece.block._replace(row=None), table=(table,), row=place)
            pieces.append(piece)
    return pieces
