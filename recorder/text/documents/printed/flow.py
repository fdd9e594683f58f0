"""Puts the pieces of all pages in one order, in which nothing interrupts a sentence that crosses pages."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from recorder.text.documents.printed.lines import ends_sentence
from recorder.text.documents.printed.pieces import RAISED, Piece

_NUMBER = re.compile(r"\d{1,6}")
_PAGE_NUMBER = re.compile(r"\W*(?:\d{1,4}(?: ?/ ?\d{1,4})?|[ivxlc]{1,7})\W*")
_NOTE_MARK = re.compile(r"\(?(?:\d{1,3}|[*†‡§¹²³⁴-⁹]+)[.)]?\s|[*†‡¹²³⁴-⁹]")


class Placed(NamedTuple):
    page: int
    piece: Piece
    is_in_flow: bool = True
    """False for running heads, page numbers, watermarks and hidden text."""
    is_note: bool = False


def body_size(pages: list[list[Piece]]) -> float:
    sizes: Counter[float] = Counter()
    for piece in (piece for page in pages for piece in page if piece.place != "apart"):
        sizes[piece.size] += len(piece.words) // (10 if piece.cell else 1) + 1
    return sizes.most_common(1)[0][0] if sizes else 0


def in_order(pages: list[list[Piece]], body: float) -> list[Placed]:
    """The first page's head, the text, its footnotes, and then the other heads, feet and loose words."""
    repeats = Counter(
        key for number, page in enumerate(pages, 1) for key in {k for p in page for k in _keys(p, number)}
    )
    placed = []
    for number, page in enumerate(pages, 1):
        in_flow = [
            piece.place == "body"
            or (piece.place in ("top", "bottom") and not _runs(piece, number, repeats, body))
            for piece in page
        ]
        notes = _notes([n for n in range(len(page)) if in_flow[n]], page, body)
        placed += [Placed(number, piece, in_flow[n], n in notes) for n, piece in enumerate(page)]
    _take_out_interruptions(placed)

    def rank(item: Placed) -> int:
        if item.is_in_flow:
            return 2 if item.is_note else 1
        return 0 if item.page == 1 and item.piece.place == "top" else 3

    return sorted(placed, key=rank)


def _keys(piece: Piece, page: int) -> Iterator[tuple[str, str, int]]:
    """What running heads have in common: their words, but for a number that counts the pages."""
    if piece.place in ("top", "bottom"):
        text = piece.text
        yield piece.place, text, 0
        for number in _NUMBER.finditer("" if text.endswith(".") else text[:300]):
            offset = int(number[0]) - page
            yield piece.place, f"{text[: number.start()]}#{text[number.end() :]}", offset
            if number.start() == 0 or number.end() == len(text):
                yield piece.place, "", offset


def _runs(piece: Piece, page: int, repeats: Counter[tuple[str, str, int]], body: float) -> bool:
    if piece.size > 1.2 * body:
        return repeats[piece.place, piece.text, 0] > 2
    is_repeated = any(repeats[key] > (1 if key[1] else 2) for key in _keys(piece, page))
    return is_repeated or bool(_PAGE_NUMBER.fullmatch(piece.text))


def _notes(flow: list[int], page: list[Piece], body: float) -> set[int]:
    """Small print that begins with a mark, at the foot of a column or of the page."""
    small = {n for n in flow if page[n].size < 0.93 * body and not page[n].cell}
    notes = {n for n in small if page[n].flags[0] & RAISED}
    foot = []
    while flow and flow[-1] in small:
        foot.append(flow.pop())
    has_mark = any(n in notes or _NOTE_MARK.match(page[n].text) for n in foot)
    return notes.union(foot) if has_mark and flow else notes


def _take_out_interruptions(placed: list[Placed]) -> None:
    """A head or foot that is not repeated is still known by standing in the middle of a sentence."""
    margins: list[int] = []
    last = None
    for index, item in enumerate(placed):
        if not item.is_in_flow or item.is_note:
            continue
        if item.piece.place != "body" and not item.piece.text[0].islower():
            margins.append(index)
            continue
        if last and last.page != item.page and is_continued(last.piece, item.piece):
            for margin in margins:
                placed[margin] = placed[margin]._replace(is_in_flow=False)
        margins, last = [], item


def is_continued(before: Piece, after: Piece) -> bool:
    """Whether a sentence goes on from one column or page to the next."""
    if before.cell or after.cell or after.is_item or abs(before.size - after.size) > 0.1 * before.size:
        return False
    is_long = len(before.words) > 60 and before.bold == after.bold
    return not ends_sentence(before.text) and (
        after.text[0].islower() or (is_long and not after.text[0].isupper())
    )
