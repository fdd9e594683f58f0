"""Turns paragraphs and grids into text and blocks.

Notes follow the body, and hidden words come last, so that neither breaks into a sentence as it is read.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from math import inf

from recorder.language.normalise import normalise
from recorder.model.text import Block, BlockKind, Link, Mark
from recorder.text.documents.office.content import (
    Grid,
    GridCell,
    GridRow,
    Paragraph,
    StyledWords,
    Worksheet,
    note_mark,
    paragraphs_of,
)
from recorder.text.documents.office.headers import FoundTable, find_tables
from recorder.text.number_forms import ENDS_IN_NUMBER
from recorder.text.tables import LABEL_LENGTH, MAX_ROW_LENGTH, MAX_SPAN
from recorder.text.writer import TextWriter, add_link

_NUMERALS = re.compile(r"[-+\d]+")


class BlockWriter:
    def __init__(self) -> None:
        self.writer = TextWriter()
        self._path: list[tuple[int, str]] = []
        self._headings: tuple[str, ...] = ()
        self._tables = 0
        self._notes: list[tuple[tuple[str, ...], list[Paragraph | Grid]]] = []
        self._hidden: list[tuple[Block, str]] = []
        self._hides_all = False

    def document(self, body: list[Paragraph | Grid], margins: list[Paragraph | Grid]) -> Iterator[Block]:
        """`margins` are the headers and footers of the pages."""
        yield from self._content(body)
        yield from self._pending_notes()
        self._headings = ()
        yield from self._content(margins)
        yield from self._hidden_words()

    def workbook(self, sheets: Iterable[Worksheet]) -> Iterator[Block]:
        for sheet in sheets:
            if not (sheet.grid.rows or sheet.around):
                continue
            self._hides_all = sheet.is_hidden
            self._path, self._headings = [], ()
            yield from self._paragraph(Paragraph([StyledWords(sheet.name)], heading_level=1))
            yield from self._grid(sheet.grid, is_sheet=True)
            self._headings = self._headings[:1]
            yield from self._content(sheet.around)
            yield from self._pending_notes()
        yield from self._hidden_words()

    def _pending_notes(self) -> Iterator[Block]:
        notes, self._notes = self._notes, []
        for self._headings, content in notes:
            yield from self._content(content)

    def _hidden_words(self) -> Iterator[Block]:
        # Tables of their own, or a hidden cell would be read as part of a row that is shown.
        tables: dict[int, int] = {}
        for place, words in self._hidden:
            self.writer.write_lines(words)
            if span := self.writer.end_block():
                table = place.table and tables.setdefault(place.table, self._tables + len(tables) + 1)
                kind: BlockKind = "cell" if table else "paragraph"
                yield place._replace(
                    start=span[0], end=span[1], kind=kind, level=None, table=table, hidden=(span,)
                )

    def _content(self, content: list[Paragraph | Grid]) -> Iterator[Block]:
        for part in content:
            yield from self._paragraph(part) if isinstance(part, Paragraph) else self._grid(part)

    def _enter_heading(self, level: int, words: str) -> None:
        if title := _label(words):
            self._path = [*(step for step in self._path if step[0] < level), (level, title)]
            self._headings = tuple(title for _, title in self._path)

    def _paragraph(self, paragraph: Paragraph, place: Block | None = None) -> Iterator[Block]:
        if place is None and paragraph.heading_level:
            self._enter_heading(paragraph.heading_level, paragraph.shown)
            place = Block(0, 0, "heading", paragraph.heading_level, headings=self._headings)
        elif place is None:
            kind: BlockKind = "item" if paragraph.list_level else "paragraph"
            place = Block(0, 0, kind, paragraph.list_level, headings=self._headings, item=paragraph.item)
        place = place._replace(region=paragraph.region)
        if paragraph.notes:
            self._notes.append((self._headings, paragraph.notes))
        links: list[Link] = []
        struck: list[tuple[int, int]] = []
        marks: list[Mark] = []
        for piece in self._shown_pieces(paragraph, place):
            for span in self._write(piece):
                if piece.is_struck:
                    struck.append((struck.pop()[0] if _adjoins(struck, span) else span[0], span[1]))
                if piece.mark:
                    plain = unicodedata.normalize("NFKC", piece.text) if piece.mark == "footnote" else None
                    marks.append(Mark(*span, piece.mark, plain))
                if piece.href:
                    add_link(links, span, piece.href)
        if whole := self.writer.end_block():
            yield place._replace(
                start=whole[0], end=whole[1], links=tuple(links), struck=tuple(struck), marks=tuple(marks)
            )

    def _shown_pieces(self, paragraph: Paragraph, place: Block) -> Iterator[StyledWords]:
        """Keeps each hidden stretch for the end."""
        hidden: list[str] = []
        for piece in paragraph.pieces:
            if piece.is_hidden or self._hides_all:
                hidden.append(piece.text)
                continue
            if hidden and piece.text:
                self._hidden.append((place, "".join(hidden)))
                hidden = []
            yield piece
        if hidden:
            self._hidden.append((place, "".join(hidden)))

    def _write(self, piece: StyledWords) -> Iterator[tuple[int, int]]:
        words = piece.text
        # Written plainly, the exponent or the footnote of "€240²" would become a digit of the amount.
        if piece.is_raised and ENDS_IN_NUMBER.search(self.writer.ending()):
            words = _NUMERALS.sub(lambda numerals: note_mark(numerals[0]), words)
        for number, line in enumerate(words.split("\n")):
            if number:
                self.writer.break_line()
            if span := self.writer.write(line):
                yield span

    def _grid(self, grid: Grid, is_sheet: bool = False) -> Iterator[Block]:
        if not is_sheet and _is_for_layout(grid):
            for cell in (cell for row in grid.rows for cell in row.cells):
                yield from self._content(cell.content or [])
            return
        # A hidden row must not be taken for the header of those that are shown.
        shown, hidden = list[GridRow](), list[GridRow]()
        for row in grid.rows:
            is_hidden = row.cells[0].is_hidden and all(cell.is_hidden for cell in row.cells)
            (hidden if is_hidden else shown).append(row)
        hidden.reverse()
        tables = list(find_tables(shown, is_sheet)) or [FoundTable([], [], [])]
        for table in tables:
            last_row = inf if table is tables[-1] else (table.body or table.headers)[-1].number
            while hidden and hidden[-1].number < last_row:
                table.body.append(hidden.pop())
            table.body.sort(key=lambda row: row.number)
            yield from self._titles(table.above, is_sheet)
            if table.headers or table.body:
                yield from self._table(table)

    def _titles(self, rows: list[GridRow], is_sheet: bool) -> Iterator[Block]:
        if is_sheet:
            del self._path[1:]
            self._headings = self._headings[:1]
        for row in rows:
            if len(row.cells) > 1:
                yield from self._table(FoundTable([], [], [row]))
                continue
            cell = row.cells[0]
            place = Block(0, 0, headings=self._headings, column=cell.column, row=row.number)
            if is_sheet and len(self._path) == 1 and not cell.is_hidden:
                self._enter_heading(2, cell.text)
                place = place._replace(kind="heading", level=2, headings=self._headings)
            yield from self._cell(cell, place)

    def _table(self, table: FoundTable) -> Iterator[Block]:
        self._tables += 1
        number, headers = self._tables, _column_headers(table.headers)
        rows = [*table.headers, *table.body]
        first_column = _first_column(rows)
        row_header, header_reaches = None, 0
        for index, row in enumerate(rows):
            first = next((cell for cell in row.cells if cell.column == first_column), None)
            if first and index >= len(table.headers):
                row_header, header_reaches = _label(first.text), row.number + first.rows - 1
            elif row.number > header_reaches:
                row_header = None
            if any(isinstance(part, Grid) for cell in row.cells if cell.content for part in cell.content):
                yield from self._grid(Grid([row]))
                continue
            for cell in row.cells:
                # A cell that needs no more than this is the usual one, and there can be a million of them.
                is_plain = not (cell.content or cell.is_hidden or cell.href or self._hides_all)
                span = (0, 0)
                if is_plain and "\n" not in cell.text:
                    self.writer.write(cell.text)
                    span = self.writer.end_block() or span
                block = Block(
                    *span,
                    "cell",
                    headings=self._headings,
                    table=number,
                    column=cell.column,
                    column_header=headers.get(cell.column),
                    row=row.number,
                    row_header=row_header,
                    extent=(cell.rows, cell.columns) if cell.rows > 1 or cell.columns > 1 else None,
                )
                if block.end:
                    yield block
                else:
                    yield from self._cell(cell, block)

    def _cell(self, cell: GridCell, place: Block) -> Iterator[Block]:
        paragraphs = paragraphs_of(cell.content) if cell.content else [Paragraph([StyledWords(cell.text)])]
        for paragraph in paragraphs:
            if cell.is_hidden or cell.href:
                pieces = [
                    piece._replace(is_hidden=piece.is_hidden or cell.is_hidden, href=piece.href or cell.href)
                    for piece in paragraph.pieces
                ]
                paragraph = Paragraph(pieces, notes=paragraph.notes)
            yield from self._paragraph(paragraph, place)


def _adjoins(spans: list[tuple[int, int]], span: tuple[int, int]) -> bool:
    return bool(spans) and spans[-1][1] >= span[0] - 1


def _label(words: str) -> str | None:
    return normalise(words[: 2 * LABEL_LENGTH])[:LABEL_LENGTH] or None


def _is_for_layout(grid: Grid) -> bool:
    """A frame around paragraphs or around other tables, and not a set of values."""
    if len(grid.rows) == 1 and any(
        isinstance(part, Grid) for cell in grid.rows[0].cells for part in cell.content or ()
    ):
        return True
    columns = {cell.column for row in grid.rows for cell in row.cells}
    is_long = (sum(len(cell.text) for cell in row.cells) > MAX_ROW_LENGTH for row in grid.rows)
    return len(columns) < 2 or all(is_long)


def _first_column(rows: list[GridRow]) -> int:
    shown = (next((cell.column for cell in row.cells if not cell.is_hidden), None) for row in rows)
    return min(filter(None, shown), default=rows[0].cells[0].column)


def _column_headers(rows: list[GridRow]) -> dict[int, str]:
    labels: dict[int, list[str]] = {}
    for cell in (cell for row in rows for cell in row.cells):
        if label := _label(cell.text):
            for column in range(cell.column, cell.column + min(cell.columns, MAX_SPAN)):
                labels.setdefault(column, []).append(label)
    return {column: " / ".join(stacked) for column, stacked in labels.items()}
