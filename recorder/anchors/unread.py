"""Edits to what an earlier extractor did not read of a page: its marks, and what was not shown as loaded.

The earlier text cannot show them, but the HTML that was stored with it can.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from recorder.anchors.alignment import Alignment
from recorder.anchors.locate import Span
from recorder.anchors.matching import match_unit
from recorder.language.folding import fold_loosely
from recorder.model.text import Block
from recorder.text.html.markup import parse
from recorder.text.page import PageText, TextUnit

_LITERAL = re.compile(r""""((?:[^"\\\n]|\\.){0,2000}+)"|'((?:[^'\\\n]|\\.){0,2000}+)'|\b\d[\d.]{2,}+""")


class UnreadEdit(NamedTuple):
    old: str | None
    new: str | None
    span: Span
    """The sentence or row of the new page's text. For one that was removed, its neighbour."""
    is_row: bool
    is_renumbering: bool
    """Only its list label differs."""


class MarkupComparison:
    """`before` and `after` are the HTML of the two captures, both read by today's extractor.

    `earlier` and `shown` are their rendered texts. The first lacks the `unread` blocks of the second.
    """

    def __init__(
        self, before: PageText, after: PageText, earlier: PageText, shown: PageText, unread: Collection[Block]
    ) -> None:
        self._before, self._after, self._shown = before, after, shown
        self._alignment = Alignment(before, after)
        self._was_read = {*earlier.loose_keys}
        self._places: dict[str, list[int]] = defaultdict(list)
        for index, key in enumerate(shown.loose_keys):
            self._places[key].append(index)
        self._unread_starts = {block.start for block in unread}
        self._counterparts = Alignment(after, shown, loose=True).forward

    def edits(self, is_served: bool) -> Iterator[UnreadEdit]:
        """A DOM also gains what loads on opening, so it proves an addition only within a known section."""
        accounted = set[int]()
        for old in range(len(self._before.units)):
            state, units = match_unit(self._alignment, old)
            accounted.update(units)
            if state == "missing":
                yield from self._removed(old)
            elif state != "ambiguous":
                yield from self._edited(old, units[0])
        for new in sorted({*range(len(self._after.units))} - accounted):
            place = self._counterparts.get(new)
            if place is None or not (self._is_unread(place) or _is_wordless(self._after, new)):
                continue
            known = (near for near in (new - 1, new + 1) if near in self._alignment.backward)
            if is_served or any(self._is_unread(self._counterparts.get(near)) for near in known):
                yield self._edit(None, new, place)

    def _edited(self, old: int, new: int) -> Iterator[UnreadEdit]:
        before, after, place = self._before, self._after, self._counterparts.get(new)
        if place is None or _wording(before, old) == _wording(after, new):
            return
        if before.loose_keys[old] == after.loose_keys[new]:
            is_edit = _marks(before, old) != _marks(after, new)
        elif before.loose_keys[old] in self._places and self._alignment.places.get(before.keys[old]) is None:
            is_edit = _is_wordless(after, new)  # or else a pager has only turned to other rows
        else:
            is_edit = self._is_unread(place) or _marks(before, old) != _marks(after, new)
        if is_edit:
            yield self._edit(old, new, place)

    def _removed(self, old: int) -> Iterator[UnreadEdit]:
        key = self._before.loose_keys[old]
        if (key in self._places or key in self._was_read) and not _is_wordless(self._before, old):
            return
        forward = self._alignment.forward
        near = [self._counterparts.get(forward.get(other, -1)) for other in (old - 1, old + 1)]
        shown = [place for place in near if place is not None]
        unread = [place for place in shown if self._is_unread(place)]
        if unread or (len(shown) == 2 and _is_wordless(self._before, old)):
            yield self._edit(old, None, (unread or shown)[0])

    def _is_unread(self, place: int | None) -> bool:
        if place is None:
            return False
        shown = self._shown
        return shown.blocks.starts[shown.block_index(shown.units[place].start)] in self._unread_starts

    def _edit(self, old: int | None, new: int | None, place: int) -> UnreadEdit:
        unit = self._shown.units[place]
        return UnreadEdit(
            None if old is None else _wording(self._before, old),
            None if new is None else _wording(self._after, new),
            (unit.start, unit.end),
            bool(unit.cells),
            old is not None and new is not None and self._before.keys[old] == self._after.keys[new],
        )


def _wording(page: PageText, index: int) -> str:
    return page.labelled_words(page.units[index])


def _marks(page: PageText, index: int) -> list[str]:
    unit = page.units[index]
    marks = page.marks_within(unit.label[0] if unit.label else unit.start, unit.end)
    return [fold_loosely(page.text[mark.start : mark.end]) for mark in marks]


def _is_wordless(page: PageText, index: int) -> bool:
    """It is only a picture or a control."""
    return bool(page.marks_within(*page.units[index][:2])) and not page.prose(page.units[index])


def data_edits(before: str, after: str, shown: PageText, unread: Collection[Block]) -> Iterator[UnreadEdit]:
    """Edits to the data in a page's own scripts, from which the unread rows and sentences are drawn."""
    starts = {block.start for block in unread}
    holders: dict[str, list[TextUnit]] = defaultdict(list)
    for unit in shown.units:
        if shown.blocks.starts[shown.block_index(unit.start)] in starts:
            for words in _pieces(shown, unit):
                holders[words].append(unit)
    old, new = _literals(before), _literals(after)
    gained = Counter(new) - Counter(old)
    for step in Levenshtein.opcodes(old, new) if gained.keys() & holders.keys() else ():
        for at in range(step.dest_start, step.dest_end) if step.tag in ("replace", "insert") else ():
            if new[at] not in gained or new[at] not in holders:
                continue
            # Many rows may have this value. The one meant has the values that stand nearest to it too.
            nearby = {
                new[i]: 1 / abs(i - at) for i in range(max(at - 8, 0), min(at + 9, len(new))) if i != at
            }
            unit = max(
                holders[new[at]], key=lambda unit: sum(nearby.get(words, 0) for words in _pieces(shown, unit))
            )
            now = shown.labelled_words(unit)
            was = (
                now.replace(new[at], old[step.src_start + at - step.dest_start])
                if step.tag == "replace"
                else None
            )
            yield UnreadEdit(was, now, (unit.start, unit.end), bool(unit.cells), is_renumbering=False)


def _pieces(page: PageText, unit: TextUnit) -> set[str]:
    block = page.block_at(unit.start)
    spans = [cell[:2] for cell in unit.cells] or [unit[:2], block[:2]]
    return {page.text[start:end] for start, end in spans}


def _literals(html: str) -> list[str]:
    """The strings of a page's scripts, and their numbers but for the smallest, which could count anything."""
    scripts = (script.text() for script in parse(html).css("script"))
    return [found[found.lastindex or 0].strip() for script in scripts for found in _LITERAL.finditer(script)]
