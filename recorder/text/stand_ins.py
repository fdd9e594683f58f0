"""Whether a short message stands in the place of a page's content."""

import re
from collections.abc import Iterable, Iterator

from recorder.language.dates import dates_in
from recorder.language.errors import SAYS_ERROR
from recorder.language.notices import NOT_IN_FORCE
from recorder.language.quantities import quantities
from recorder.model.text import Block, Extracted

# In bytes of UTF-8, by which a message is about as long in Japanese as in English.
_LONGEST_MESSAGE = 400
_SHORTEST_ARTICLE = 400
_SHRINKS_BY = 4
_OPENING_BLOCKS = 3
# What templates and single-page frameworks mark their error page with, whatever its language.
_DECLARES_ERROR = re.compile(
    rb"<(?:body|main)\b[^<>]{0,500}\b(?:(?:error|page)[-_]?404|not[-_]?found)\b"
    rb"|<meta\b[^<>]{0,100}status[-_]code[^<>]{0,50}\b(?:404|410|50\d)\b",
    re.I,
)


def _content(text: str, blocks: Iterable[Block]) -> Iterator[tuple[Block, str]]:
    for block in blocks:
        if block.is_in_content:
            yield block, text[block.start : block.end]


def _prose(text: str, blocks: Iterable[Block]) -> Iterator[str]:
    """Without links, since a message offers ways onward, and a site's menus may be undeclared."""
    for block, words in _content(text, blocks):
        if 2 * sum(link.end - link.start for link in block.links) < len(words):
            yield words


def _size(lines: Iterable[str]) -> int:
    return sum(len(line.encode()) for line in lines)


def _states_a_value(words: str, language: str | None) -> bool:
    """A span of time does not count, since an error message may say how long to wait."""
    return any(amount.unit and amount.unit.kind != "duration" for amount in quantities(words, language))


def error_message(page: Extracted, markup: bytes) -> str | None:
    """The words by which a page says only "not found" or "try later"."""
    lines: list[str] = []
    for line in _prose(page.text, page.blocks):
        lines.append(line)
        if _size(lines) > _LONGEST_MESSAGE:
            return None
    said = next(
        (line for line in (*lines[:_OPENING_BLOCKS], page.title or "") if SAYS_ERROR.search(line)), None
    )
    if said is None and lines and _DECLARES_ERROR.search(markup):
        said = lines[0]
    return None if said is None or _states_a_value(" ".join(lines), page.language) else said


def message_in_place_of(
    old_text: str, old_blocks: Iterable[Block], text: str, blocks: Iterable[Block], language: str | None
) -> str | None:
    """The few words that have replaced nearly all of an article, in whatever language.

    None if they say something of their own: an amount, a date, or that the page no longer applies.
    """
    old, content = [*_prose(old_text, old_blocks)], [*_content(text, blocks)]
    new = [*_prose(text, (block for block, _ in content))]
    before, after = set(old), set(new)
    come = [line for line in new if line not in before]
    gone = _size(line for line in old if line not in after)
    if not come or gone < max(_SHORTEST_ARTICLE, _SHRINKS_BY * _size(come)) or _size(come) > _LONGEST_MESSAGE:
        return None
    # What both have is the site's frame. If that is long, it is part of the article, which was only cut.
    if _size(after & before) > min(_LONGEST_MESSAGE, gone / 2) or any(
        block.kind == "cell" for block, _ in content
    ):
        return None
    message = " ".join(come)
    says_more = _states_a_value(message, language) or dates_in(message, language)
    return None if says_more or any(map(NOT_IN_FORCE.search, come)) else message
