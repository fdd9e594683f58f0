"""From a footnote's mark to its note."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from recorder.model.text import Block
from recorder.text.page import PageText

_SIGN = r"[*＊†‡※]+\d?|[⁰¹²³⁴-⁹]+|[ᵃᵇᶜᵈᵉ]|[ⁱᵛˣ]+|\[\w{1,3}\]|\(\w\)|[(（]注\d?[)）]"
_MARK = re.compile(_SIGN)
_OPENING_SIGN = re.compile(rf"(?:^|(?<=\n))(?:note ?)?({_SIGN})", re.I)
_OPENING_NUMBER = re.compile(r"(?:note )?(\d{1,3}|[a-z])[.):]? ", re.I)


class _Notes(NamedTuple):
    """Block numbers, by the mark that they begin with."""

    signed: dict[str, list[int]]
    numbered: dict[str, list[int]]


_notes: WeakKeyDictionary[PageText, _Notes] = WeakKeyDictionary()


def footnotes(page: PageText, spans: Iterable[tuple[int, int]], labels: Iterable[str]) -> Iterator[Block]:
    """The notes that the words in `spans`, or their labels, point to. The first span is the words' own."""
    spans = [*spans]
    texts = [*(page.text[start:end] for start, end in spans), *labels]
    signs = [_key(sign) for text in texts for sign in _MARK.findall(text)]
    declared = [
        _key(page.text[mark.start : mark.end])
        for span in spans
        for mark in page.marks_within(*span)
        if mark.kind == "footnote"
    ]
    if not signs and not declared:
        return
    if page not in _notes:
        _notes[page] = _index(page)
    own, notes = page.block_index(spans[0][1] - 1), _notes[page]
    for key in dict.fromkeys(signs + declared):
        if later := [number for number in notes.signed.get(key, ()) if number > own]:
            yield page.blocks[later[0]]
        elif key in declared and (
            later := [number for number in notes.numbered.get(key, ()) if number > own]
        ):
            # Of several numbered lists, the notes are the one that links back, or else the last.
            linked = [number for number in later if _links_back(page.blocks[number])]
            yield page.blocks[(linked or later)[-1]]


def _key(mark: str) -> str:
    return unicodedata.normalize("NFKC", mark).strip("[]() ^").casefold()


def _links_back(block: Block) -> bool:
    return any(link.href.startswith("#") for link in block.links)


def _index(page: PageText) -> _Notes:
    notes = _Notes(defaultdict(list), defaultdict(list))
    for number, block in enumerate(page.blocks):
        if block.kind == "cell" and block.column != 1:
            continue
        words = page.text[block.start : block.end]
        for sign in _OPENING_SIGN.findall(words):
            notes.signed[_key(sign)].append(number)
        if opening := _OPENING_NUMBER.match(words):
            notes.numbered[opening[1].casefold()].append(number)
        elif block.ordered:
            notes.numbered[str(block.item)].append(number)
    return notes
