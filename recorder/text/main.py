"""Chooses the blocks that are a page's content. Dropping a real notice is worse than keeping a menu."""

from collections.abc import Sequence

import trafilatura

from recorder.model.text import Block
from recorder.text.normalise import printable

SELECTOR = f"main-1, trafilatura {trafilatura.__version__}"


def _letters(words: str) -> str:
    return "".join(filter(str.isalnum, printable(words))).casefold()


def main_blocks(text: str, blocks: Sequence[Block], html: str) -> list[Block]:
    found = trafilatura.extract(html, favor_recall=True, include_comments=False) or ""
    return [block for block in blocks if _letters(text[block.start : block.end]) in _letters(found)]
