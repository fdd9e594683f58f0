"""Writes the pieces of a document as one text, with its blocks and the box of each word."""

import re
from array import array
from collections.abc import Iterator
from math import isfinite

from recorder.model.text import Block, BlockKind, Mark, Region, Run
from recorder.text.documents.printed.flow import Placed, body_size, in_order, is_continued
from recorder.text.documents.printed.labels import CellLabels, HeadingPath, cell_labels
from recorder.text.documents.printed.pieces import (
    BREAKS_WORD,
    HIDDEN,
    RAISED,
    STRUCK,
    WORD_END,
    PagePart,
    Piece,
)
from recorder.text.number_forms import SUPERSCRIPT_DIGITS
from recorder.text.writer import TextWriter

_NOTE_MARK = re.compile(r"[(\[]?(?:\d{1,3}(?:[,–-]\d{1,3})*|[*†‡§]+|[a-z])[)\],]?")
_REGIONS: dict[PagePart, Region] = {"top": "header", "bottom": "footer", "side": "aside", "apart": "aside"}
# A raised 2 or 3 after these is a power.
_UNIT_OF_LENGTH = re.compile(r"(?<![^\W\d])(?:[kcdm]?m|ft|yd|in|mi)\Z")
_MOST_LENGTHS = 200_000
_Spans = list[tuple[int, int]]


class _Lengths(dict[float, float]):
    """Lengths rounded to a tenth. Equal ones share one object, since a long document has millions."""

    def __missing__(self, length: float) -> float:
        rounded = round(length, 1) if isfinite(length) else 0
        shared = self.setdefault(rounded, rounded)
        if len(self) < _MOST_LENGTHS:
            self[length] = shared
        return shared


class DocumentWriter:
    def __init__(self) -> None:
        self.writer = TextWriter()
        self.runs: list[Run] = []
        self._struck: _Spans = []
        self._hidden: _Spans = []
        self._marks: list[Mark] = []
        self._lengths = _Lengths()

    def blocks(self, pages: list[list[Piece]]) -> Iterator[Block]:
        body = body_size(pages)
        placed = in_order(pages, body)
        cells = cell_labels(placed)
        path = HeadingPath(body, is_tagged=any(item.piece.heading for item in placed))
        on_page: dict[int, tuple[str, ...]] = {}
        index = 0
        while index < len(placed):
            first, cell = placed[index], cells.get(index)
            is_text = first.is_in_flow and not first.is_note
            level = path.enter(first.piece) if is_text else None
            if is_text:
                on_page[first.page] = path.headings
            self._write(first)
            index += 1
            while (
                is_text
                and not level
                and index < len(placed)
                and _is_next_column(*placed[index - 1 : index + 1])
            ):
                self.writer.break_line()
                self._write(placed[index])
                index += 1
            if is_text and index < len(placed) and _breaks_word(*placed[index - 1 : index + 1]):
                # A search finds only what is within one block.
                end_of_word, rest = placed[index].piece.cut_after_first_word()
                self.writer.break_line()
                self._write(placed[index]._replace(piece=end_of_word))
                placed[index] = placed[index]._replace(piece=rest)
            if block := self._end_block(first, level, cell):
                yield block._replace(headings=on_page.get(first.page, ()) if first.is_in_flow else ())

    def _end_block(self, first: Placed, level: int | None, cell: CellLabels | None) -> Block | None:
        struck, hidden, marks = tuple(self._struck), tuple(self._hidden), tuple(self._marks)
        self._struck, self._hidden, self._marks = [], [], []
        if (span := self.writer.end_block()) is None:
            return None
        block = Block(
            *span,
            _kind(first, level),
            level or (1 if first.piece.is_item else None),
            region=None if first.is_in_flow else _REGIONS[first.piece.place],
            page=first.page,
            struck=struck,
            hidden=hidden,
            machine_read=first.piece.machine_read,
            marks=marks,
        )
        return block._replace(**cell._asdict()) if cell else block

    def _write(self, item: Placed) -> None:
        piece, writer, previous = item.piece, self.writer, ""
        sides, length = iter(array("f", piece.boxes)), self._lengths
        for word, flags, x, y, right, bottom in zip(
            piece.words.split(WORD_END), piece.flags, sides, sides, sides, sides, strict=True
        ):
            if word[:1] == "\n":
                writer.break_line()
            written = word
            if flags & RAISED:
                # Written plainly, the mark of "EUR 400²" would become a digit of the amount.
                written = word.translate(SUPERSCRIPT_DIGITS)
            if span := writer.write(written):
                box = length[x], length[y], length[right - x], length[bottom - y]
                self.runs.append(Run(*span, *box, None, item.page))
                if flags:
                    self._mark(span, flags, word, previous)
            previous = word

    def _mark(self, span: tuple[int, int], flags: int, word: str, previous: str) -> None:
        for flag, spans in ((STRUCK, self._struck), (HIDDEN, self._hidden)):
            if flags & flag:
                start = spans.pop()[0] if spans and spans[-1][1] == self.runs[-2].end else span[0]
                spans.append((start, span[1]))
        is_power = word in ("2", "3") and _UNIT_OF_LENGTH.search(previous)
        if flags & RAISED and previous and not is_power and _NOTE_MARK.fullmatch(word.strip()):
            self._marks.append(Mark(*span, "footnote", earlier=word.strip()))


def _is_next_column(before: Placed, after: Placed) -> bool:
    is_alike = before.piece.machine_read == after.piece.machine_read
    is_text = after.is_in_flow and not after.is_note
    return before.page == after.page and is_text and is_alike and is_continued(before.piece, after.piece)


def _breaks_word(before: Placed, after: Placed) -> bool:
    """Whether a page ends in the middle of a word."""
    is_text = after.is_in_flow and not after.is_note and before.piece.machine_read == after.piece.machine_read
    has_hyphen = bool(BREAKS_WORD.search(before.piece.words[-2:]))
    return is_text and has_hyphen and len(after.piece.flags) > 1 and is_continued(before.piece, after.piece)


def _kind(item: Placed, level: int | None) -> BlockKind:
    if item.piece.cell:
        return "cell"
    if not item.is_in_flow and item.piece.place != "apart":
        return "line"
    return "heading" if level else "item" if item.piece.is_item else "paragraph"
