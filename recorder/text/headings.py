"""The headings that each block of a page stands under."""

from collections.abc import Iterable, Iterator

from recorder.model.text import Block
from recorder.text.marks import without_additions
from recorder.text.tables import LABEL_LENGTH


def with_headings(text: str, blocks: Iterable[Block]) -> Iterator[Block]:
    path: list[tuple[int, str]] = []
    headings: tuple[str, ...] = ()
    for block in blocks:
        # A menu's or a banner's headings do not head the content that follows them, and nor does a logo.
        is_aside = block.region in ("navigation", "aside", "dialog", "footer")
        is_heading = block.kind == "heading" or (block.kind == "cell" and block.level and block.item is None)
        if is_heading and not is_aside and (title := without_additions(text, *block[:2], block.marks)):
            level = block.level or 2
            path = [*(step for step in path if step[0] < level), (level, title[:LABEL_LENGTH])]
            headings = tuple(title for _, title in path)
        own = () if is_aside else headings
        yield block if own == block.headings else block._replace(headings=own)
