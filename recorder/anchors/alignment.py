"""Pairs the equal sentences and rows of two texts. Copies that cannot be told apart stay unpaired."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise

from recorder.language.folding import fold_loosely
from recorder.text.page import PageText

Pair = tuple[int, int]


def _longest_rising(values: Sequence[int]) -> set[int]:
    """The positions of one longest increasing subsequence."""
    tails: list[int] = []
    tail_positions: list[int] = []
    previous: list[int] = []
    for position, value in enumerate(values):
        length = bisect_left(tails, value)
        previous.append(tail_positions[length - 1] if length else -1)
        tails[length : length + 1] = [value]
        tail_positions[length : length + 1] = [position]
    chosen, position = set(), tail_positions[-1] if tails else -1
    while position >= 0:
        chosen.add(position)
        position = previous[position]
    return chosen


def _in_order(pairs: list[Pair]) -> list[Pair]:
    """The pairs that kept their order. When two swapped places, both count as moved."""
    targets = [new for _, new in pairs]
    forwards = _longest_rising(targets)
    backwards = {len(pairs) - 1 - i for i in _longest_rising([-target for target in reversed(targets)])}
    return [pairs[position] for position in sorted(forwards & backwards)]


def _sections(page: PageText) -> list[str]:
    folded: dict[tuple[str, ...], str] = {}
    for unit in page.units:
        if unit.section not in folded:
            folded[unit.section] = fold_loosely(">".join(unit.section))
    return [folded[unit.section] for unit in page.units]


class Alignment:
    def __init__(self, old: PageText, new: PageText, loose: bool = False) -> None:
        """`loose` compares different modes, which may differ in capitals and spacing."""
        self.old, self.new, self.loose = old, new, loose
        self.old_keys, self.new_keys = (page.loose_keys if loose else page.keys for page in (old, new))
        self.old_sections, self.new_sections = _sections(old), _sections(new)
        self.old_counts = Counter(self.old_keys)
        self.places: dict[str, list[int]] = defaultdict(list)
        self.section_units: dict[str, list[int]] = defaultdict(list)
        for index, key in enumerate(self.new_keys):
            self.places[key].append(index)
            self.section_units[self.new_sections[index]].append(index)
        self.forward: dict[int, int] = {}
        self.backward: dict[int, int] = {}
        self.tied: set[int] = set()
        """Old units that are one of several copies, when it cannot be told which copy is which."""
        self._pair_unique(self.old_keys, self.new_keys)
        self._pair_unique(
            list(zip(self.old_sections, self.old_keys, strict=True)),
            list(zip(self.new_sections, self.new_keys, strict=True)),
        )
        for (old_before, new_before), (old_after, new_after) in pairwise(self._landmarks()):
            if old_after - old_before > 1 and new_after - new_before > 1:
                self._pair_copies(range(old_before + 1, old_after), range(new_before + 1, new_after))
        self._pair_beside_moved()
        self.landmarks = self._landmarks()
        self.in_place = {old for old, _ in self.landmarks}
        self.unpaired = [index for index in range(len(self.new_keys)) if index not in self.backward]

    def _landmarks(self) -> list[Pair]:
        ends = len(self.old_keys), len(self.new_keys)
        return [(-1, -1), *_in_order(sorted(self.forward.items())), ends]

    def gap(self, old: int) -> tuple[range, range]:
        """The stretch of each text, around an old unit, between the nearest units that stayed in place."""
        after = bisect_left(self.landmarks, (old + 1, -1))
        before = after - 2 if self.landmarks[after - 1][0] == old else after - 1
        (old_start, new_start), (old_end, new_end) = self.landmarks[before], self.landmarks[after]
        return range(old_start + 1, old_end), range(new_start + 1, new_end)

    def _pair(self, old: int, new: int) -> None:
        if old not in self.forward and new not in self.backward:
            self.forward[old], self.backward[new] = new, old

    def _pair_unique(self, old: Sequence[Hashable], new: Sequence[Hashable]) -> None:
        old_counts, new_counts = Counter(old), Counter(new)
        position = {signature: index for index, signature in enumerate(new)}
        for index, signature in enumerate(old):
            if old_counts[signature] == 1 == new_counts[signature]:
                self._pair(index, position[signature])

    def _pair_copies(self, old_gap: range, new_gap: range) -> None:
        """Pairs repeated units between two landmarks."""
        olds = [index for index in old_gap if index not in self.forward]
        news = [index for index in new_gap if index not in self.backward]
        same = [self.old_keys[old] == self.new_keys[new] for old, new in zip(olds, news, strict=False)]
        # Edits in place: whatever differs is new wording, not a copy shifted along.
        if len(olds) == len(news) and all(
            equal or self.new_keys[new] not in self.old_counts for equal, new in zip(same, news, strict=True)
        ):
            pairs = [pair for pair, equal in zip(zip(olds, news, strict=True), same, strict=True) if equal]
        else:
            pairs = self._agreed(olds, news)
        for old, new in pairs:
            if self._may_be_same_copy(old, new):
                self._pair(old, new)
            else:
                self.tied.add(old)

    def _agreed(self, olds: list[int], news: list[int]) -> list[Pair]:
        """Pairs that counting from the start and counting from the end do not dispute."""
        from_start, from_end = self._run(olds, news), self._run(olds[::-1], news[::-1])
        claims = set(from_start + from_end)
        old_claims, new_claims = Counter(old for old, _ in claims), Counter(new for _, new in claims)
        pairs = [(old, new) for old, new in claims if old_claims[old] == 1 == new_claims[new]]
        self.tied |= {old for old, _ in claims} - {old for old, _ in pairs}
        old_copies, new_copies = defaultdict(list), defaultdict(list)
        for index in olds:
            if index not in old_claims:
                old_copies[self.old_keys[index]].append(index)
        for index in news:
            if index not in new_claims:
                new_copies[self.new_keys[index]].append(index)
        for key, copies in old_copies.items():
            if len(copies) == len(new_copies[key]) and self.old_counts[key] <= len(self.places[key]):
                pairs.extend(zip(copies, new_copies[key], strict=True))
        return pairs

    def _run(self, olds: list[int], news: list[int]) -> list[Pair]:
        run = []
        for old, new in zip(olds, news, strict=False):
            if self.old_keys[old] != self.new_keys[new]:
                break
            run.append((old, new))
        return run

    def _may_be_same_copy(self, old: int, new: int) -> bool:
        """When a copy has gone, the one that is left must at least be under the same headings."""
        key = self.old_keys[old]
        return (
            self.old_counts[key] <= len(self.places[key]) or self.old_sections[old] == self.new_sections[new]
        )

    def _pair_beside_moved(self) -> None:
        """Pairs each repeated unit that moved along with its neighbours."""
        for step in (1, -1):
            for old in range(len(self.old_keys))[::step]:
                if old in self.forward or old in self.tied or old - step not in self.forward:
                    continue
                new = self.forward[old - step] + step
                follows = 0 <= new < len(self.new_keys) and self.new_keys[new] == self.old_keys[old]
                if follows and self._may_be_same_copy(old, new):
                    self._pair(old, new)
