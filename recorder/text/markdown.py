"""Blocks as Markdown. The page's words stay words: none of them becomes markup."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from urllib.parse import quote, urljoin

from recorder.model.text import Block, parts_within

_INLINE = re.compile(r"[\\`*\[\]<|~]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)")
_LINE_START = re.compile(r"^(?:(\d+)(?=[.)](?:\s|$))|(?=[#>=]|[-+](?:[\s-]|$)))", re.M)


Numbers = Mapping[int, int] | None
"""Each block's chunk number, by where it starts."""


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
            before = re.sub(
                "!$", r"\\!", _words(text, block, position, start)
            )  # or the link would be an image
            pieces += [before, f"[{_words(text, block, start, end)}]({quote(target, safe=':/?#&=%@+,;~')})"]
            position = end
    return "".join([*pieces, _words(text, block, position, block.end)])


def _table(text: str, cells: list[Block], base: str, numbers: Numbers) -> str:
    columns = sorted({cell.column or 1 for cell in cells})
    lines = []
    for _, group in groupby(cells, lambda cell: cell.row):
        row: dict[int, list[str]] = {column: [] for column in columns}
        for cell in group:
            row[cell.column or 1].append(_inline(text, cell, base, numbers).replace("\n", " "))
        lines.append(f"| {' | '.join(' '.join(parts) for parts in row.values())} |")
    # Markdown wants a header row; a first row of data must not be passed off as one.
    if cells[0].row_header is not None:
        lines.insert(0, "|" + "  |" * len(columns))
    return "\n".join([lines[0], "|" + " --- |" * len(columns), *lines[1:]])


def _block(text: str, block: Block, base: str, numbers: Numbers, continues_item: bool) -> str:
    if block.kind in ("code", "line"):
        words = text[block.start : block.end]
        fence = "`" * max([2, *map(len, re.findall("`+", words))]) + "`"
        return f"{_marker(block, numbers)}\n{fence}\n{words}\n{fence}".lstrip()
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


def to_markdown(text: str, blocks: Sequence[Block], base: str, numbers: Numbers = None) -> str:
    if numbers:  # or a page could forge a marker
        text = text.replace("⟦", "[").replace("⟧", "]")
    parts: list[str] = []
    for table, group in groupby(blocks, lambda block: block.table):
        if table is not None:
            parts.append(_table(text, list(group), base, numbers))
            continue
        previous = None
        for block in group:
            is_same_item = bool(
                previous and (previous.level, previous.locator) == (block.level, block.locator)
            )
            written = _block(text, block, base, numbers, is_same_item and block.kind == "item")
            if previous and previous.kind == block.kind == "item" and not is_same_item:
                written = f"{parts.pop()}\n{written}"
            parts.append(written)
            previous = block
    return "\n\n".join(parts)
