"""Every sentence, row and link that differs between two versions of a page, noise included."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from recorder.anchors.alignment import Alignment
from recorder.anchors.matching import match_unit
from recorder.text.page import PageText
from recorder.watch.arrangement import Arrangement
from recorder.watch.compared_text import Version


class Difference(NamedTuple):
    kind: Literal["added", "removed", "edited", "renumbered", "relinked", "moved", "regrouped"]
    """A `regrouped` bullet point or row now stands under another heading or lead-in."""
    old: int | None
    new: int | None


def _is_list_item(page: PageText, index: int) -> bool:
    return page.block_at(page.units[index].start).item is not None


def paired_units(alignment: Alignment) -> Iterator[tuple[int, int | None, bool]]:
    """Each old unit, what it became, and whether it moved."""
    if alignment.old_keys == alignment.new_keys:
        yield from ((index, index, False) for index in range(len(alignment.old_keys)))
        return
    taken = set(alignment.backward)
    for before, key in enumerate(alignment.old_keys):
        state, units = match_unit(alignment, before)
        after, moved = units[0] if units else None, state == "moved"
        if state == "changed" and after in alignment.backward and _is_list_item(alignment.old, before):
            # A quote takes two items that swapped places for edits. In a list, they have only moved.
            after, moved = alignment.forward[before], True
        elif state == "ambiguous":  # any one of the copies will do, but best one from the same stretch
            gap = alignment.gap(before)[1]
            spare = [copy for copy in alignment.places.get(key, ()) if copy not in taken]
            after = next((copy for copy in spare if copy in gap), spare[0] if spare else None)
            moved = after is not None and after not in gap
        if after is not None:
            taken.add(after)
        yield before, after, moved


class Differences:
    def __init__(self, old: Version, new: Version) -> None:
        self.old, self.new = old, new
        self.alignment = Alignment(old.page, new.page)
        pairs = [*paired_units(self.alignment)]
        self.became = {before: after for before, after, _ in pairs if after is not None}
        self.came_from = {after: before for before, after in self.became.items()}
        self._has_moves = any(moved for *_, moved in pairs)
        self.found = [difference for pair in pairs if (difference := self._difference(*pair))]
        added = (index for index in range(len(new.page.units)) if index not in self.came_from)
        self.found += (Difference("added", None, index) for index in added)

    @cached_property
    def arrangements(self) -> tuple[Arrangement, Arrangement]:
        return Arrangement(self.old.page), Arrangement(self.new.page)

    def _difference(self, before: int, after: int | None, moved: bool) -> Difference | None:
        old, new = self.old, self.new
        if after is None:
            return Difference("removed", before, None)
        if old.page.keys[before] != new.page.keys[after]:
            return Difference("edited", before, after)
        if self._has_moves and self._is_regrouped(before, after):
            return Difference("regrouped", before, after)
        if old.label(before) != new.label(after):
            return Difference("moved" if moved else "renumbered", before, after)
        is_relinked = old.hrefs(before) != new.hrefs(after)
        if is_relinked and (not moved or old.targets(before) != new.targets(after)):
            return Difference("relinked", before, after)
        return Difference("moved", before, after) if moved else None

    def sides(self, difference: Difference) -> list[tuple[Version, int]]:
        sides = (self.old, difference.old), (self.new, difference.new)
        return [(version, index) for version, index in sides if index is not None]

    def words(self, difference: Difference) -> tuple[str, str]:
        """The old and the new. Empty for a side that has none."""
        _, before, after = difference
        return "" if before is None else self.old.words(before), "" if after is None else self.new.words(
            after
        )

    def holders(self, before: int, after: int) -> tuple[int, int] | None:
        """What a bullet point or row stands under in each version. None for other units."""
        old, new = self.arrangements
        if before in old.holders and after in new.holders:
            return old.holders[before], new.holders[after]
        return None

    def _is_regrouped(self, before: int, after: int) -> bool:
        if (holders := self.holders(before, after)) is None:
            return False
        was, now = holders
        both_stand = was in self.became and now in self.came_from
        has_left = (
            both_stand and self.became[was] != now and self.old.page.keys[was] != self.new.page.keys[now]
        )
        return has_left and not self.is_only_sorted(before, after)

    def is_only_sorted(self, before: int, after: int) -> bool:
        """Whether a whole bullet point or row moved within its own list or table."""
        if self.holders(before, after) is None:
            return False
        # Each side is asked alone, since a sentence that two items share may be paired with either copy.
        old, new = self.arrangements
        return old.stands_in(new, before, self.became) and new.stands_in(old, after, self.came_from)

    @cached_property
    def _replacements(self) -> dict[int | None, tuple[range, range]]:
        """For each new unit that stands where old ones differ, both stretches."""
        stretches = {self.alignment.gap(before) for _, before, _ in self.found if before is not None}
        return {index: (olds, news) for olds, news in stretches for index in news}

    def stretches(self, difference: Difference) -> tuple[range, range] | None:
        """The old and the new units between the nearest that stayed. None if units were only added there."""
        if difference.old is not None:
            return self.alignment.gap(difference.old)
        return self._replacements.get(difference.new)
