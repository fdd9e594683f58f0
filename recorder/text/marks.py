"""A block's words with and without its marks, and the headings that blocks stand under."""

from collections.abc import Callable, Iterable, Iterator

from recorder.model.text import Block, Mark

LABEL_LENGTH = 200


def is_addition(mark: Mark) -> bool:
    """Whether a reader who copies the page's text is left without it."""
    return mark.kind in ("label", "picture", "control")


def respelled(
    text: str, start: int, end: int, marks: Iterable[Mark], spell: Callable[[Mark], str | None]
) -> str:
    pieces = []
    for mark in marks:
        if start <= mark.start < end and (words := spell(mark)) is not None:
            pieces += [text[start : mark.start], words]
            start = mark.end
    return " ".join("".join([*pieces, text[start:end]]).split())


def without_additions(text: str, start: int, end: int, marks: Iterable[Mark]) -> str:
    return respelled(text, start, end, marks, lambda mark: "" if is_addition(mark) else None)


def as_written(text: str, block: Block) -> str:
    """The characters of the page's own text nodes, which is what other software reads there."""
    if not block.marks:
        return text[block.start : block.end]
    return respelled(text, block.start, block.end, block.marks, lambda mark: mark.earlier)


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
