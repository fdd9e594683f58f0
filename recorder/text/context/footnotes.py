"""From a footnote's mark to its note."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from recorder.model.text import Block
from recorder.text.page import PageText, once_per_page

_SIGN = r"[*＊†‡※]+\d?|[⁰¹²³⁴-⁹]+|[ᵃᵇᶜᵈᵉ]|[ⁱᵛˣ]+|\[\w{1,3}\]|\(\w\)|[(（]注\d?[)）]"
_MARK = re.compile(_SIGN)
_MARK_AFTER = re.compile(rf" ?(?:{_SIGN})")
_BARE_MARK = re.compile(rf"(?:{_SIGN})[\W\d]*")
_LONGEST_NOTE = 6
_OPENING_SIGN = re.compile(rf"(?:^|(?<=\n))(?:note ?)?({_SIGN})", re.I)
_OPENING_NUMBER = re.compile(r"(?:note )?(\d{1,3}|[a-z])[.):]? ", re.I)


class _Notes(NamedTuple):
    """Block numbers, by the mark that they begin with."""

    signed: dict[str, list[int]]
    numbered: dict[str, list[int]]
    declared: set[str]
    """The marks that the page's markup shows to be footnote marks."""


def footnotes(page: PageText, spans: Iterable[tuple[int, int]], labels: Iterable[str]) -> Iterator[Block]:
    """The notes that the words in `spans`, or their labels, point to. The first span is the words' own."""
    # A mark after a full stop is split off with the next sentence.
    spans = [
        (start, after.end() if (after := _MARK_AFTER.match(page.text, end)) else end) for start, end in spans
    ]
    texts = [*(page.text[start:end] for start, end in spans), *labels]
    signs = [_key(sign) for text in texts for sign in _MARK.findall(text)]
    marks = (mark for span in spans for mark in page.marks_within(*span) if mark.kind == "footnote")
    signs += (_key(page.text[mark.start : mark.end]) for mark in marks)
    if not signs:
        return
    own, notes = page.block_index(spans[0][1] - 1), _index(page)
    for key in dict.fromkeys(signs):
        if later := [number for number in notes.signed.get(key, ()) if number > own]:
            yield from _whole_note(page, later[0])
        elif key in notes.declared and (
            later := [number for number in notes.numbered.get(key, ()) if number > own]
        ):
            # Of several numbered lists, the notes are the one that links back, or else the last.
            linked = [number for number in later if any(map(_links_back, _whole_note(page, number)))]
            yield from _whole_note(page, (linked or later)[-1])


def without_opening_mark(note: str, marks: Iterable[str]) -> str:
    """Only one of these marks is taken off, since a note's own words may begin with a number."""
    opening = _OPENING_SIGN.match(note) or _OPENING_NUMBER.match(note)
    return note[opening.end() :].lstrip() if opening and _key(opening[1]) in map(_key, marks) else note


def _whole_note(page: PageText, number: int) -> list[Block]:
    """A note's mark may stand in a block of its own, and a note in a list may have several paragraphs."""
    first, following = page.blocks[number], page.blocks[number + 1 : number + _LONGEST_NOTE]
    if _BARE_MARK.fullmatch(page.text, first.start, first.end):
        return [first, *following[:1]]
    if first.item is None:
        return [first]
    return [
        first,
        *takewhile(lambda block: (block.item, block.level) == (first.item, first.level), following),
    ]


def _key(mark: str) -> str:
    return unicodedata.normalize("NFKC", mark).strip("[]() ^").casefold()


def _links_back(block: Block) -> bool:
    return any(link.href.startswith("#") for link in block.links)


@once_per_page
def _index(page: PageText) -> _Notes:
    declared = {_key(page.text[mark.start : mark.end]) for mark in page.marks if mark.kind == "footnote"}
    notes = _Notes(defaultdict(list), defaultdict(list), declared)
    for number, block in enumerate(page.blocks):
        if block.kind == "cell" and block.column != 1:
            continue
        words = page.text[block.start : block.end]
        for sign in _OPENING_SIGN.findall(words):
            notes.signed[_key(sign)].append(number)
        if opening := _OPENING_NUMBER.match(words):
            notes.numbered[opening[1].casefold()].append(number)
        elif block.ordered and (number == 0 or page.blocks[number - 1].item != block.item):
            notes.numbered[str(block.item)].append(number)
    return notes
