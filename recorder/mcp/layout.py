"""A page as pages of Markdown, each of which can be read without the ones before it."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from recorder.model.text import Block
from recorder.text.context.parts import context_of
from recorder.text.markdown import MarkdownPiece, Marking, markdown_pieces
from recorder.text.page import PageText

# Markers may lengthen a page by this share. The rest of a fifth is for what a reply's pages repeat.
_MARKERS_SHARE = 0.15
_ALWAYS_AFFORDABLE = 100
_LONGEST_PIECE = 6000
_LONGEST_HEAD, _LONGEST_CONTEXT = 3000, 1500
_LONGEST_PART = 400
_REPEATED = ("notice", "heading", "label", "lead_in", "caption", "table_note", "row_group", "setting")
_MARKER = re.compile(r"⟦\d+⟧ ?")
_STRIKING = re.compile(r"(?<!\\)</?del>")
_NOT_TO_CUT = re.compile(r"⟦\d+⟧ ?.?|</?del>|\\.")


def marked_pieces(page: PageText, blocks: Sequence[Block], base: str) -> tuple[list[MarkdownPiece], Marking]:
    """With as many markers as the page can afford."""
    numbers = {start: number for number, start in enumerate(page.blocks.starts, 1)}
    for marking in Marking:
        pieces = [*markdown_pieces(page.text, blocks, base, numbers, marking)]
        whole = sum(len(piece.gap) + len(piece.text) for piece in pieces)
        markers = sum(len(marker) for piece in pieces for marker in _MARKER.findall(piece.text))
        if markers <= max(_MARKERS_SHARE * (whole - markers), _ALWAYS_AFFORDABLE):
            break
    return pieces, marking


def reply_pages(page: PageText, pieces: Sequence[MarkdownPiece], length: int, used: int) -> Iterator[str]:
    """`used` is how much of the first page's `length` is taken already."""
    written: list[str] = []
    for piece in (part for whole in pieces for part in _cut(whole)):
        size = len(json.dumps(piece.gap + piece.text, ensure_ascii=False)) - 2
        if written and used + size > length:
            yield "".join(written)
            opening = _opening(page, piece)
            written, used = [opening, _with_marker(piece)], len(json.dumps(opening, ensure_ascii=False))
        else:
            written += [piece.gap if written else "", piece.text]
        used += size
    yield "".join(written)


def _with_marker(piece: MarkdownPiece) -> str:
    return piece.text if piece.marked is None else piece.marked


def _opening(page: PageText, piece: MarkdownPiece) -> str:
    """What the earlier pages said that this piece must be read with."""
    kinds = _REPEATED if piece.has_header else (*_REPEATED, "column_header")
    end = (
        piece.start + 1
        if piece.has_header
        else page.units[page.units_of(piece.start, piece.start + 1)[0]].end
    )
    parts = [part for part in context_of(page, piece.start, max(end, piece.start + 1)) if part.kind in kinds]
    # Notices and the rest each have their own room, so that many notices do not crowd out the headings.
    groups = (
        dict.fromkeys(f"> {_shortened(str(part.as_model()), _LONGEST_PART)}" for part in group)
        for _, group in groupby(parts, lambda part: part.kind == "notice")
    )
    context = "\n".join(_shortened("\n".join(lines), _LONGEST_CONTEXT) for lines in groups)
    # Page text must not pass for a marker, here either.
    context = context.replace("⟦", "[").replace("⟧", "]")
    continued = f"> Continued. What follows stands under:\n{context}\n\n" if parts else ""
    head = "\n".join(_shortened(line, _LONGEST_HEAD) for line in _MARKER.sub("", piece.head).splitlines())
    return continued + (f"{_shortened(head, 2 * _LONGEST_HEAD)}\n" if head else "")


def _shortened(words: str, longest: int) -> str:
    return words if len(words) <= longest else f"{words[:longest].rpartition(' ')[0] or words[:longest]} […]"


def _cut(piece: MarkdownPiece) -> Iterator[MarkdownPiece]:
    """A piece too long for a page, in parts. Each has its chunk's marker, and closes what it opens."""
    if len(piece.text) <= _LONGEST_PIECE:
        yield piece
        return
    text, start, reopened, marker, is_struck = _with_marker(piece), 0, "", "", False
    while start < len(text):
        end = _cutting_point(text, start)
        words = text[start:end]
        marker = [marker, *_MARKER.findall(words)][-1]
        for tag in _STRIKING.findall(words):
            is_struck = tag == "<del>"
        closing = "</del>" if is_struck else f"\n{piece.fence}" if piece.fence and end < len(text) else ""
        yield piece._replace(text=reopened + words + closing, gap="\n\n" if start else piece.gap, marked=None)
        reopened = "" if _MARKER.match(text, end) else marker
        reopened += "<del>" if is_struck else f"\n{piece.fence}\n" if piece.fence else ""
        start = end


def _cutting_point(text: str, start: int) -> int:
    end = start + _LONGEST_PIECE
    if end + _LONGEST_PART >= len(text):
        return len(text)
    breaks = (
        text.rfind(gap, end - _LONGEST_PIECE // 4, end) + len(gap) for gap in ("\n", "| ", ". ", "。", " ")
    )
    end = next((at for at in breaks if at > start + 2), end)
    near = _NOT_TO_CUT.finditer(text, end - 20, end + 20)
    return next((found.start() for found in near if found.start() < end < found.end()), end)
