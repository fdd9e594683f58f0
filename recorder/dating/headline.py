"""The stretch of a text where its byline can stand."""

from collections.abc import Sequence

from recorder.model.text import Block

_LINES_ABOVE, _LINES_BELOW = 3, 18
_PARAGRAPH = 160
_LONGEST_HEADLINE = 300


def opening(text: str) -> range:
    """The offsets of the first lines, where a PDF or a plain text, having no headline, gives its date."""
    return range(sum(len(line) + 1 for line in text[: 4 * _PARAGRAPH].split("\n")[:_LINES_BELOW]))


def byline_area(text: str, blocks: Sequence[Block], title: str) -> range:
    """Offsets from a little above the headline to the body's second paragraph, or another story's link."""
    if (headline := _headline(text, blocks, title)) is None:
        return range(0)
    last, paragraphs = headline, 0
    for index in range(headline + 1, min(headline + _LINES_BELOW + 1, len(blocks))):
        block = blocks[index]
        paragraphs += block.end - block.start > _PARAGRAPH
        if paragraphs > 2 or (block.kind == "heading" and block.links and block.end - block.start > 25):
            break
        last = index
    return range(blocks[max(headline - _LINES_ABOVE, 0)].start, blocks[last].end)


def _headline(text: str, blocks: Sequence[Block], title: str) -> int | None:
    """The longest heading that the title repeats, since the site's name is often one too; or else an h1."""
    title, merits = " ".join(title.casefold().split()), {}
    for index, block in enumerate(blocks[:5000]):
        if block.kind == "heading" and block.region not in ("navigation", "footer", "aside", "dialog"):
            words = text[block.start : block.end][:_LONGEST_HEADLINE].casefold()
            if (repeated := len(words) if words in title else 0) or block.level == 1:
                merits[index] = block.region != "header" or repeated > 30, repeated, -index
    return max(merits, key=merits.__getitem__, default=None)
