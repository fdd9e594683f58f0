"""What a second look, straight after the first, shows to change by itself.

The evidence is a third value. Words that go back to what they were may be a half-published edit.
"""

import re
from collections import defaultdict

from rapidfuzz.distance import Indel

from recorder.anchors.alignment import Alignment
from recorder.language.dates import dates_in
from recorder.model.watch import Variation
from recorder.text.page import PageText
from recorder.watch.changes import wording
from recorder.watch.compared_text import targets_of, with_targets, words_of
from recorder.watch.differences import Difference, Differences, paired_units
from recorder.watch.significance import is_amendment, matters_even_if_live

_WORD = re.compile(r"\d[\d.,:]*\d|[\u3040-\u9fff]|\w+|\S")
_MOST_VARIATIONS = 200
_LONGEST = 2000


def variations(first: PageText, second: PageText, url: str) -> tuple[Variation, ...]:
    alignment, found = Alignment(first, second), list[Variation]()
    for before, after, moved in paired_units(alignment):
        words = words_of(first, before)
        if after is None:
            unpaired = [index for index in alignment.gap(before)[1] if index not in alignment.backward]
            if unpaired:
                found.append(Variation(first=words, second=words_of(second, unpaired[0])))
        elif first.keys[before] != second.keys[after] or moved:
            found.append(Variation(first=words, second=words_of(second, after)))
        elif (was := targets_of(first, before, url)) != (now := targets_of(second, after, url)):
            found.append(Variation(first=with_targets(words, was), second=with_targets(words, now)))
    return tuple(pair for pair in found if len(pair.first + pair.second) <= _LONGEST)[:_MOST_VARIATIONS]


def _words(text: str, language: str | None) -> list[str]:
    """A date with its time is one word: if its seconds run, so does its day."""
    words, done = [], 0
    for written in dates_in(text, language):
        words += [*_WORD.findall(text, done, written.start), text[written.start : written.end]]
        done = written.end
    return words + _WORD.findall(text, done)


def _edited_places(own: list[str], other: list[str]) -> list[tuple[int, int]]:
    steps = (step for step in Indel.opcodes(own, other) if step.tag != "equal")
    places: list[tuple[int, int]] = []
    for step in steps:
        joins = places and places[-1][1] == step.src_start
        places.append((places.pop()[0] if joins else step.src_start, step.src_end))
    return places


class SelfChanging:
    def __init__(self, differences: Differences, seen: tuple[Variation, ...]) -> None:
        self._differences, self._language = differences, differences.new.language
        self._later: dict[str, list[str]] = defaultdict(list)
        for variation in seen:
            self._later[variation.first].append(variation.second)

    def explains(self, difference: Difference) -> bool:
        if not self._later:
            return False
        was, now = wording(self._differences, difference)
        if was and now and (difference.kind != "edited" or is_amendment(was, now)):
            return not matters_even_if_live(was, now, self._language) and any(
                self._varies_there(was, now, later) for later in self._later.get(now, ())
            )
        return self._is_rotation(difference)

    def _varies_there(self, was: str, now: str, later: str) -> bool:
        """Whether every word in which the version differs from the last was different again."""
        if was == now:  # it moved
            return later == now
        old, new, third = (_words(text, self._language) for text in (was, now, later))
        varying = _edited_places(new, third)
        return later != was and all(
            any(first <= start and end <= last for first, last in varying)
            for start, end in _edited_places(new, old)
        )

    def _is_rotation(self, difference: Difference) -> bool:
        """Whether all that took the place of some blocks was itself replaced, by something else again."""
        old, new = self._differences.old, self._differences.new
        if (stretches := self._differences.stretches(difference)) is None:
            return False
        gone = [index for index in stretches[0] if old.page.keys[index] not in new.all_keys]
        come = [index for index in stretches[1] if new.page.keys[index] not in old.all_keys]
        earlier = {old.words(index) for index in gone}

        def was_replaced(words: str) -> bool:
            return any(
                later not in earlier and not is_amendment(words, later)
                for later in self._later.get(words, ())
            )

        rotating = [index for index in come if was_replaced(new.words(index))]
        if difference.new is not None:
            return bool(gone) and difference.new in rotating
        # More blocks went than rotate in their place, so one of them may be no part of the rotation.
        return len({old.block(index).start for index in gone}) <= len(
            {new.block(index).start for index in rotating}
        )
