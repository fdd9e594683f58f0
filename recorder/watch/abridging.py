"""Leaves out the long stretches that two texts share, since comparing sentence by sentence is slow."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise

from recorder.model.text import Block

_KEPT_AROUND = 2


def _signatures(text: str, blocks: Sequence[Block]) -> list[Hashable]:
    """None for a block that is more than plain words, or is read with others, as an item or a cell is."""
    return [
        (
            text[block.start : block.end],
            block.headings,
            *((at - block.start, to) for at, _, to in block.links),
        )
        if block.kind == "paragraph" and not (block.page or block.struck or block.hidden or block.marks)
        else None
        for block in blocks
    ]


def abridged(
    old_text: str, old: Sequence[Block], new_text: str, new: Sequence[Block]
) -> tuple[Sequence[Block], Sequence[Block]]:
    """Without the paragraphs that stand once in each, among the same neighbours. Whole if any has moved."""
    before, after = _signatures(old_text, old), _signatures(new_text, new)
    old_counts, new_counts = Counter(before), Counter(after)
    places = {signature: index for index, signature in enumerate(after)}
    pairs = {
        index: places[signature]
        for index, signature in enumerate(before)
        if signature and old_counts[signature] == 1 == new_counts[signature]
    }
    if any(first > second for first, second in pairwise(pairs.values())):
        return old, new
    steps = range(-_KEPT_AROUND, _KEPT_AROUND + 1)
    inner = {
        index
        for index, place in pairs.items()
        if all(pairs.get(index + step) == place + step for step in steps)
    }
    theirs = {pairs[index] for index in inner}
    return (
        [block for index, block in enumerate(old) if index not in inner],
        [block for index, block in enumerate(new) if index not in theirs],
    )
