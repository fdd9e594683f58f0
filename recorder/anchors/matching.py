"""Finds one sentence or row of an earlier text in a later one."""

from bisect import bisect_left
from typing import NamedTuple

from rapidfuzz import fuzz, process

from recorder.anchors.alignment import Alignment
from recorder.model.passage import State

# How similar, out of 100, a unit must be to count as an edit of another. Similarity can make a quote
# `changed` and not `missing`. It never makes a quote hold: that needs equal words.
_ALIKE_IN_PLACE = 55
_ALIKE_ELSEWHERE = 75
_TWIN = 60
_NEARBY = 40
_MOST_COMPARED = 2000
_COMPARED_LENGTH = 2000


class UnitMatch(NamedTuple):
    state: State
    units: tuple[int, ...] = ()
    """The new unit, or for `ambiguous` the candidates."""


def match_unit(alignment: Alignment, old: int) -> UnitMatch:
    """The state of the old text's unit number `old` in the new text."""
    if (new := alignment.forward.get(old)) is not None:
        if (rival := _rival(alignment, old, new)) is not None:
            return UnitMatch("changed", (rival,))
        return UnitMatch("exact" if old in alignment.in_place else "moved", (new,))
    key = alignment.old_keys[old]
    copies = alignment.places.get(key, [])
    if old in alignment.tied:
        return UnitMatch("ambiguous", tuple(copies[:_NEARBY]))
    if (edited := _edit_in_place(alignment, old)) is not None:
        return UnitMatch("changed", (edited,))
    if unclaimed := [copy for copy in copies if copy not in alignment.backward]:
        return UnitMatch("ambiguous", tuple(unclaimed[:_NEARBY]))
    edited = _most_alike(alignment, old, _unpaired_around(alignment, old), _ALIKE_ELSEWHERE)
    return UnitMatch("missing") if edited is None else UnitMatch("changed", (edited,))


def _unpaired_around(alignment: Alignment, old: int) -> list[int]:
    """Where an edited unit may have moved to. In a long text that is all new, only the nearest are tried."""
    old_gap, new_gap = alignment.gap(old)
    middle = bisect_left(alignment.unpaired, new_gap.start + old - old_gap.start)
    first = max(min(middle - _MOST_COMPARED // 2, len(alignment.unpaired) - _MOST_COMPARED), 0)
    return alignment.unpaired[first : first + _MOST_COMPARED]


def _likeness(alignment: Alignment, old: int, new: int) -> float:
    return fuzz.ratio(alignment.old_keys[old][:_COMPARED_LENGTH], alignment.new_keys[new][:_COMPARED_LENGTH])


def _most_alike(alignment: Alignment, old: int, candidates: list[int], cutoff: int) -> int | None:
    keys = [alignment.new_keys[new][:_COMPARED_LENGTH] for new in candidates]
    best = process.extractOne(
        alignment.old_keys[old][:_COMPARED_LENGTH], keys, scorer=fuzz.ratio, score_cutoff=cutoff
    )
    if best is None:
        return None
    new = candidates[best[2]]
    # If an unpaired neighbour is more like the new unit, that neighbour is the one that was edited.
    twins = range(max(old - _NEARBY, 0), min(old + _NEARBY, len(alignment.old_keys)))
    taken = any(i not in alignment.forward and _likeness(alignment, i, new) > best[1] for i in twins)
    return None if taken else new


def _edit_in_place(alignment: Alignment, old: int) -> int | None:
    old_gap, new_gap = alignment.gap(old)
    ahead, behind = new_gap.start + old - old_gap.start, new_gap.stop - (old_gap.stop - old)
    if ahead == behind and ahead not in alignment.backward:
        # A bare value counts as edited whatever took its place. A sentence must still be recognisable.
        is_value = alignment.old.is_fragment(alignment.old.units[old]) and not alignment.loose
        if (is_value and len(old_gap) == 1 and len(alignment.landmarks) > 2) or _likeness(
            alignment, old, ahead
        ) >= _ALIKE_IN_PLACE:
            return ahead
    nearby = dict.fromkeys(
        new
        for distance in range(_NEARBY)
        for new in (ahead + distance, behind - distance, ahead - distance, behind + distance)
        if new in new_gap and new not in alignment.backward
    )
    if (edited := _most_alike(alignment, old, list(nearby), _ALIKE_IN_PLACE)) is not None:
        return edited
    # Words were added around it, or it was joined to a neighbour.
    core = alignment.old_keys[old].rstrip(".!? ").casefold()
    return next((new for new in nearby if len(core) > 8 and core in alignment.new_keys[new].casefold()), None)


def _rival(alignment: Alignment, old: int, new: int) -> int | None:
    """An edited unit in the old one's place, although the old words still stand somewhere."""
    slots = []
    for step, edge in ((1, 0), (-1, len(alignment.new_keys) - 1)):
        neighbour = old - step
        if neighbour in alignment.forward:
            slots.append(alignment.forward[neighbour] + step)
        elif not 0 <= neighbour < len(alignment.old_keys):
            slots.append(edge)
    other_section = alignment.old_sections[old] != alignment.new_sections[new]
    if slots == [new, new] and not other_section:
        return None
    is_fragment = alignment.old.is_fragment(alignment.old.units[old])
    if is_fragment and len(slots) == 2 and slots[0] == slots[1] != new:
        return slots[0]  # two values swapped their labels
    old_gap, new_gap = alignment.gap(old)
    expected = new_gap.start + old - old_gap.start
    nearby = [i for i in range(expected - _NEARBY, expected + _NEARBY) if i in new_gap]
    rivals = [
        slot
        for slot in dict.fromkeys(slots + nearby)
        if 0 <= slot < len(alignment.new_keys) and slot != new and _replaces(alignment, old, new, slot)
    ]
    if other_section:
        rivals += [slot for slot in _section_twins(alignment, old) if slot != new]
    return max(rivals, key=lambda slot: _likeness(alignment, old, slot), default=None)


def _section_twins(alignment: Alignment, old: int) -> list[int]:
    """Units like the old one that are now under its headings, and were not before."""
    section = alignment.old_sections[old]
    return [
        new
        for new in alignment.section_units.get(section, ())[: 10 * _NEARBY]
        if (new not in alignment.backward or alignment.old_sections[alignment.backward[new]] != section)
        and _is_twin(alignment, old, new)
    ]


def _is_twin(alignment: Alignment, old: int, new: int) -> bool:
    """Whether two units are similar but not equal. Two rows are so only if they have the same label."""
    old_cells, new_cells = alignment.old.units[old].cells, alignment.new.units[new].cells
    if alignment.old_keys[old] == alignment.new_keys[new]:
        return False
    if old_cells and new_cells:
        return old_cells[0].row_header == new_cells[0].row_header
    return _likeness(alignment, old, new) >= _TWIN


def _replaces(alignment: Alignment, old: int, new: int, slot: int) -> bool:
    """Whether the unit at `slot` is the old one edited, although the old words also stand at `new`."""
    if slot in alignment.backward or not _is_twin(alignment, old, slot):
        return False
    old_gap, _ = alignment.gap(old)
    likeness = _likeness(alignment, old, slot)
    others = (i for i in range(old - _NEARBY, old + _NEARBY) if i in old_gap and i not in alignment.forward)
    if any(_likeness(alignment, other, slot) >= likeness for other in others):
        return False  # it is a neighbour's edit
    # Siblings added right beside a unit, as in a list that grew, leave it where it was.
    between = range(min(slot, new) + 1, max(slot, new))
    is_sibling = len(between) < _NEARBY and all(
        i not in alignment.backward and _likeness(alignment, old, i) >= _TWIN for i in between
    )
    return not is_sibling or alignment.new_sections[slot] != alignment.new_sections[new]
