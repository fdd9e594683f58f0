"""What each bullet point and table row stands under, so that sorting a list differs from leaving it."""

import json
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property

from recorder.model.text import Block
from recorder.text.page import PageText


class Arrangement:
    def __init__(self, page: PageText) -> None:
        self._page = page
        self.holders: dict[int, int] = {}
        """For each unit of a bullet point or row, its heading, lead-in or outer item. -1 for none."""
        self._entries: dict[int, int] = {}
        self._members: dict[int, list[int]] = defaultdict(list)
        self._read_bullets()
        self._read_rows()

    def _read_bullets(self) -> None:
        page, lead_in = self._page, -1
        # For each depth, the open item's number and first unit, and the last item that reads as a label.
        items: dict[int, tuple[int, int]] = {}
        labels: dict[int, int] = {}
        depth = 0
        for index, unit in enumerate(page.units):
            block = page.block_at(unit.start)
            if block.item is None or unit.cells:
                lead_in, items, labels, depth = index, {}, {}, 0
                continue
            depth = (block.level if block.kind == "item" else depth) or 1
            if items.get(depth, (None,))[0] != block.item:
                items[depth] = block.item, index
            items = {level: item for level, item in items.items() if level <= depth}
            labels = {level: label for level, label in labels.items() if level <= depth}
            for _, first in items.values():
                self._members[first].append(index)
            entry = items[depth][1]
            if page.text[unit.end - 1] in ":：" and entry == index:
                labels[depth] = index
            elif not block.ordered and not unit.label:
                outer = max((first for level, (_, first) in items.items() if level < depth), default=lead_in)
                self._entries[index], self.holders[index] = entry, labels.get(depth, outer)

    def _read_rows(self) -> None:
        """A row of one cell among wider rows is a heading."""
        units, holder = self._page.units, -1
        wide = {unit.cells[0].table for unit in units if unit.cells and _is_wide(unit.cells)}
        for index, unit in enumerate(units):
            is_heading = unit.cells and unit.cells[0].table in wide and not _is_wide(unit.cells)
            if not unit.cells or is_heading:
                holder = index
            else:
                self._entries[index], self.holders[index] = index, holder
                self._members[index] = [index]

    @cached_property
    def _wordings(self) -> dict[int, Hashable]:
        """By its first unit, what each bullet point or row says, with its inner items in any order."""
        keys, wordings = self._page.keys, dict[int, Hashable]()
        for first in set(self._entries.values()):
            members, cells = self._members[first], self._page.units[first].cells
            wordings[first] = (
                tuple(keys[member] for member in members if self._entries.get(member) == first),
                tuple(sorted(keys[member] for member in members)),
                (cells[0].row_header, cells[-1].column_header) if cells else None,
            )
        return wordings

    @cached_property
    def _held(self) -> set[tuple[int, Hashable]]:
        return {(self.holders[first], wording) for first, wording in self._wordings.items()}

    def stands_in(self, other: "Arrangement", index: int, counterparts: Mapping[int, int]) -> bool:
        """Whether the other text has a unit's whole bullet point or row under the same holder."""
        holder = counterparts.get(self.holders[index], -1)
        is_known = self.holders[index] == -1 or holder != -1
        return is_known and (holder, self._wordings[self._entries[index]]) in other._held


def _is_wide(cells: Sequence[Block]) -> bool:
    return cells[0].column != cells[-1].column


def is_same_json(old: str, new: str) -> bool:
    """Whether two texts are JSON that differs at most in the order of keys and in spacing."""

    def members(pairs: list[tuple[str, object]]) -> tuple[object, ...]:
        return tuple(sorted(pairs, key=lambda pair: pair[0]))

    def number(written: str) -> bytes:
        return written.encode()  # as it is written, and equal to no string

    try:
        before, after = (
            json.loads(text, object_pairs_hook=members, parse_float=number, parse_int=number)
            for text in (old, new)
        )
        return bool(before == after)
    except (ValueError, RecursionError):
        return False
