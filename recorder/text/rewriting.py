"""A text with some stretches replaced, and the way between its offsets and the original's."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from recorder.model.text import Block, Link

Span = tuple[int, int]


class Replacement(NamedTuple):
    start: int
    end: int
    words: str


class Rewriting:
    """`replacements` are in order and do not overlap."""

    def __init__(self, source: str, replacements: Iterable[Replacement]) -> None:
        self._source = source
        self._before: list[Span] = []
        self._after: list[Span] = []
        pieces, done, shift = [], 0, 0
        for start, end, words in replacements:
            pieces += [source[done:start], words]
            self._before.append((start, end))
            self._after.append((start + shift, start + shift + len(words)))
            done, shift = end, shift + len(words) - (end - start)
        self.text = "".join([*pieces, source[done:]])

    def forward(self, span: Span) -> Span:
        """Empty if nothing is left of the span."""
        return _trimmed(self.text, _carried(span, self._before, self._after))

    def back(self, span: Span) -> Span:
        return _trimmed(self._source, _carried(span, self._after, self._before))

    def blocks(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Those of which something is left, in their new places."""

        def kept(spans: Iterable[Span]) -> tuple[Span, ...]:
            return tuple(span for span in map(self.forward, spans) if span[0] < span[1])

        for block in blocks:
            for start, end in kept([block[:2]]):
                yield block._replace(
                    start=start,
                    end=end,
                    links=tuple(Link(*span, link.href) for link in block.links for span in kept([link[:2]])),
                    struck=kept(block.struck),
                    hidden=kept(block.hidden),
                    marks=tuple(
                        mark._replace(start=first, end=last)
                        for mark in block.marks
                        for first, last in kept([mark[:2]])
                    ),
                )


def _carried(span: Span, here: Sequence[Span], there: Sequence[Span]) -> Span:
    """An end that lies inside a replaced stretch moves out to that stretch's edge."""
    start, end = span
    if (first := bisect_right(here, start, key=lambda stretch: stretch[0]) - 1) >= 0:
        start = there[first][0] if start < here[first][1] else there[first][1] + start - here[first][1]
    if (last := bisect_left(here, end, key=lambda stretch: stretch[0]) - 1) >= 0:
        end = there[last][1] + max(end - here[last][1], 0)
    return start, max(start, end)


def _trimmed(text: str, span: Span) -> Span:
    start, end = span
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return start, end


def closed_up(text: str, replacements: Sequence[Replacement]) -> list[Replacement]:
    """The same replacements, with one space or line break left where words are taken out between two."""
    result: list[Replacement] = []
    was_removal = False
    starts = {replacement.start for replacement in replacements}
    for start, end, words in replacements:
        if words:
            result.append(Replacement(start, end, words))
            was_removal = False
            continue
        gap = ""
        if was_removal and result[-1].end >= start:
            start, _, gap = result.pop()
        elif start and text[start - 1].isspace() and not (result and result[-1].end >= start):
            start, gap = start - 1, text[start - 1]
        if text[end : end + 1].isspace() and end not in starts:
            end, gap = end + 1, gap + text[end]
        gap = "" if start == 0 or end == len(text) else "\n" if "\n" in gap else gap[:1]
        result.append(Replacement(start, end, gap))
        was_removal = True
    return result
