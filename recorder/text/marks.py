"""A block's words with and without its marks."""

from collections.abc import Callable, Iterable

from recorder.model.text import Block, Mark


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
