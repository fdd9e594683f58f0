"""Blocks as Markdown. The page's words stay words: none of them becomes markup."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote, urljoin

from recorder.model.text import Block, parts_within
from recorder.text.markdown_tables import MarkdownRow, rows_of

_INLINE = re.compile(r"[\\`*\[\]<|~]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)")
_LINE_START = re.compile(r"^(?:(\d+)(?=[.)](?:\s|$))|(?=[#>=]|[-+](?:[\s-]|$)))", re.M)


Numbers = Mapping[int, int] | None
"""Each block's chunk number, by where it starts."""


# With sparse markers, one comes after about this many characters.
_MARKER_SPACING = 60


class Marking(Enum):
    """Which chunks are marked. One without a marker has the number after that of the chunk before it."""

    EVERY_CHUNK = "every chunk"
    ROWS = "in a table, the first cell of a row"
    SPARSE = "as for rows, and only some of a run of short chunks"


class MarkdownPiece(NamedTuple):
    """A block, or a table's row."""

    text: str
    start: int
    """Its offset in the stored text."""
    gap: str = "\n\n"
    """What parts it from the piece before."""
    head: str = ""
    """The lines that its table begins with."""
    has_header: bool = False
    fence: str = ""
    marked: str | None = None
    """Its text with a marker, if it has none."""


def _marker(block: Block, numbers: Numbers) -> str:
    return f"⟦{numbers[block.start]}⟧ " if numbers else ""


def without_fence(reply: str) -> str:
    """Models like to put their JSON in a code block."""
    return re.sub(r"\A```\w*|```\Z", "", reply.strip())


def escape(words: str) -> str:
    return _LINE_START.sub(r"\1\\", _INLINE.sub(r"\\\g<0>", words))


def _words(text: str, block: Block, start: int, end: int) -> str:
    pieces = []
    for first, last in parts_within(block.struck, start, end):
        # Markdown's own mark fails inside a word and beside punctuation.
        pieces += [escape(text[start:first]), f"<del>{escape(text[first:last])}</del>"]
        start = last
    return "".join([*pieces, escape(text[start:end])])


def _inline(text: str, block: Block, base: str, numbers: Numbers, skipped: int = 0) -> str:
    pieces, position = [_marker(block, numbers)], block.start + skipped
    for start, end, href in block.links:
        try:
            target = urljoin(base, href.strip())
        except ValueError:
            continue
        if target.startswith(("http://", "https://")) and start >= position:
            # After a bare "!", the link would be an image.
            before = re.sub("!$", r"\\!", _words(text, block, position, start))
            pieces += [before, f"[{_words(text, block, start, end)}]({quote(target, safe=':/?#&=%@+,;~')})"]
            position = end
    return "".join([*pieces, _words(text, block, position, block.end)])


def _row(row: MarkdownRow, numbers: Numbers, marking: Marking) -> str:
    places, expected = [], None
    for parts in row.places:
        words = []
        for cell, written in parts:
            number = numbers[cell.start] if numbers else 0
            is_implied = marking is not Marking.EVERY_CHUNK and number == expected
            words.append(written if is_implied else _marker(cell, numbers) + written)
            expected = number + 1 if len(parts) == 1 else None
        places.append(" ".join(words))
        expected = expected if parts else None
    return f"| {' | '.join(places)} |" if marking is Marking.EVERY_CHUNK else f"|{'|'.join(places)}|"


def _table(
    text: str, cells: list[Block], base: str, numbers: Numbers, marking: Marking
) -> Iterator[MarkdownPiece]:
    rows = [*rows_of(text, cells, lambda cell: _inline(text, cell, base, None).replace("\n", " "))]
    width = len(rows[0].places)
    # Markdown wants a header row; a first row of data must not be passed off as one.
    headers = [_row(row, numbers, marking) for row in rows if row.is_header]
    first, *others = headers or ["|" + "  |" * width]
    head = "\n".join([first, "|" + " --- |" * width, *others])
    body = [
        MarkdownPiece(_row(row, numbers, marking), row.start, "\n", head, bool(headers))
        for row in rows[len(headers) :]
    ]
    # The head goes with the first row, so that no page ends with a head alone.
    yield MarkdownPiece(
        "\n".join([head, *(piece.text for piece in body[:1])]), rows[0].start, has_header=bool(headers)
    )
    yield from body[1:]


def _fence(text: str, block: Block) -> str:
    if block.kind not in ("code", "line"):
        return ""
    return "`" * max([2, *map(len, re.findall("`+", text[block.start : block.end]))]) + "`"


def _block(text: str, block: Block, base: str, numbers: Numbers, continues_item: bool) -> str:
    if fence := _fence(text, block):
        return f"{_marker(block, numbers)}\n{fence}\n{text[block.start : block.end]}\n{fence}".lstrip()
    marker = f"{block.item}. " if block.ordered and (block.item or 0) >= 0 else "- "
    skipped = 0
    if block.kind == "item" and block.marks and block.marks[0].kind == "label":
        # Markdown numbers its items with digits alone. Any other label stays among the words.
        if text.startswith(marker, block.start) and block.start + len(marker) < block.end:
            skipped = len(marker)
        else:
            marker = "- "
    words = _inline(text, block, base, numbers, skipped)
    if block.kind == "heading":
        return f"{'#' * min(block.level or 2, 6)} {words.replace(chr(10), ' ')}"
    if block.kind != "item":
        return words
    indent = "    " * min((block.level or 1) - 1, 8)
    hanging = indent + " " * len(marker)
    return (hanging if continues_item else indent + marker) + words.replace("\n", f"\n{hanging}")


def markdown_pieces(
    text: str, blocks: Sequence[Block], base: str, numbers: Numbers, marking: Marking
) -> Iterator[MarkdownPiece]:
    if numbers:  # or a page could forge a marker
        text = text.replace("⟦", "[").replace("⟧", "]")
    for table, group in groupby(blocks, lambda block: block.table):
        if table is not None:
            yield from _table(text, list(group), base, numbers, marking)
            continue
        previous, since_marker = None, 0
        for block in group:
            is_same_item = bool(
                previous and (previous.level, previous.locator) == (block.level, block.locator)
            )
            continues = is_same_item and block.kind == "item"
            is_next_item = bool(previous and previous.kind == block.kind == "item" and not is_same_item)
            written = _block(text, block, base, numbers, continues)
            piece = MarkdownPiece(
                written, block.start, "\n" if is_next_item else "\n\n", fence=_fence(text, block)
            )
            follows = numbers and previous and numbers[block.start] == numbers[previous.start] + 1
            if marking is Marking.SPARSE and follows and since_marker + len(written) < _MARKER_SPACING:
                piece = piece._replace(text=_block(text, block, base, None, continues), marked=written)
            else:
                since_marker = 0
            since_marker += len(piece.text)
            yield piece
            previous = block


def to_markdown(text: str, blocks: Sequence[Block], base: str, numbers: Numbers = None) -> str:
    pieces = markdown_pieces(text, blocks, base, numbers, Marking.EVERY_CHUNK)
    return "".join(piece.gap + piece.text for piece in pieces).removeprefix("\n\n")
