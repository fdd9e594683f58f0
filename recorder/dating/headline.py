"""Finds a page's headline, and the stretch around it where a byline can stand."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz

from recorder.model.text import Block

_LONGEST_HEADLINE = 300
_ALIKE = 90
_LINES_ABOVE, _LINES_BELOW = 3, 18
_ITEMS_ABOVE = 6
_PARAGRAPH = 160
_HOME = re.compile(r"(https?://[^/]+)?/?")


def headline_index(text: str, blocks: Sequence[Block], titles: Sequence[str]) -> int | None:
    """The number of the block that is the headline: the one that a title repeats, or else the first h1."""
    titles = [title[:_LONGEST_HEADLINE].casefold() for title in titles]

    def merit(index: int) -> tuple[float, ...]:
        block = blocks[index]
        words = text[block.start : block.end].casefold()
        # The longer match wins, because a title often ends with the site's name, which is a heading too.
        repeated = max(
            (
                min(len(words), len(title))
                for title in titles
                if len(title) > len(words) / 2 and fuzz.partial_ratio(words, title, score_cutoff=_ALIKE)
            ),
            default=0,
        )
        is_top = block.kind == "heading" and block.level == 1
        weight = 1 if block.kind == "heading" else 0.4
        return repeated * weight + (15 if is_top else 0), block.region != "header", -index

    candidates = [
        index
        for index, block in enumerate(blocks[:5000])
        if block.end - block.start <= _LONGEST_HEADLINE
        and block.region not in ("navigation", "footer", "aside", "dialog")
        and not any(link.href and _HOME.fullmatch(link.href) for link in block.links)
        and (block.kind == "heading" or (block.end - block.start > 20 and not block.links))
    ]
    best = max(candidates, key=merit, default=None)
    return best if best is not None and merit(best)[0] >= 8 else None


def opening(text: str) -> range:
    """The offsets of the first lines, where a PDF or a plain text, having no headline, gives its date."""
    return range(sum(len(line) + 1 for line in text[: 4 * _PARAGRAPH].split("\n")[:_LINES_BELOW]))


def byline_area(blocks: Sequence[Block], headline: int) -> range:
    """Offsets from a little above the headline to the body's second paragraph, or another story's link."""
    last, paragraphs = headline, 0
    for index in range(headline + 1, min(headline + _LINES_BELOW + 1, len(blocks))):
        block = blocks[index]
        if block.end - block.start > _PARAGRAPH:
            paragraphs += 1
        if paragraphs > 2 or (block.kind == "heading" and block.links and block.end - block.start > 25):
            break
        last = index
    first = max(headline - _LINES_ABOVE, 0)
    # A list of particulars (section, date, reading time) may stand there. A menu's items are links.
    while first > max(headline - _ITEMS_ABOVE, 0) and blocks[first].kind == blocks[first - 1].kind == "item":
        if blocks[first - 1].links:
            break
        first -= 1
    return range(blocks[first].start, blocks[last].end)
