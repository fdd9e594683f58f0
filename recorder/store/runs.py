"""Cuts a text's blocks into runs, which the index holds once for all the texts that have them.

Where a run ends depends on its last two blocks alone, so an edit leaves the other runs as they were.
"""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic_core import to_json
from zlib_ng import zlib_ng

from recorder.model.text import Block

_USUAL_CHARACTERS = 1200
_ROW_COST = 50
"""What a block costs in the index beside its text, in characters."""
_MOST_BLOCKS = 32


SearchedBlock = tuple[str, tuple[str | None, ...], tuple[str | None, ...]]
"""A block's text; its heading and its table headers; the title and the higher headings."""


class Run(NamedTuple):
    key: int
    """Equal for runs that are equal in all that is searched."""
    start: int
    """The number of its first block."""
    blocks: list[SearchedBlock]


def runs_of(words: str, outline: Iterable[Block], title: str | None, language: str) -> Iterator[Run]:
    start, blocks, previous = 1, list[SearchedBlock](), ""
    for number, block in enumerate(outline, 1):
        text = words[block.start : block.end]
        # A title finds its page through the first block, and only helps to find the others.
        labels = (title if number == 1 else None, *block.headings[-1:], block.row_header, block.column_header)
        blocks.append((text, labels, (title, *block.headings[:-1])))
        draw, previous = zlib_ng.crc32(f"{previous}{text}".encode()) % _USUAL_CHARACTERS, text
        if draw < len(text) + _ROW_COST or len(blocks) == _MOST_BLOCKS:
            yield Run(_key(blocks, language), start, blocks)
            start, blocks = number + 1, []
    if blocks:
        yield Run(_key(blocks, language), start, blocks)


def _key(blocks: list[SearchedBlock], language: str) -> int:
    digest = hashlib.sha256(to_json([language, blocks]))
    return int(digest.hexdigest()[:15], 16)
