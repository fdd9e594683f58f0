"""The grid of a table: which row and column a cell is in, and under which headers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from recorder.model.text import Mark
from recorder.text.marks import without_additions

LABEL_LENGTH = 200
MAX_SPAN = 200
# Spans let a few cells make a grid of any size, and each of its places costs time and memory.
MAX_GRID_SLOTS = 10_000_000
# A "row" longer than this is a page laid out with a table, not a set of values.
MAX_ROW_LENGTH = 5000


def cell_label(text: str, start: int, end: int) -> str:
    """A cell's words as they head its row or column: on one line, and cut short if they are long."""
    return text[start : min(end, start + LABEL_LENGTH)].replace("\n", " ")


@dataclass(eq=False, slots=True)
class Table:
    for_layout: bool = False
    rows: list["TableRow"] = field(default_factory=list)
    reaching_down: dict[int, tuple["Cell", int]] = field(default_factory=dict)
    """By column: the cell above that spans rows, and the last row it reaches."""
    _column_headers: dict[int, str] | None = None

    def add_row(self) -> "TableRow":
        self.rows.append(TableRow(self, len(self.rows) + 1))
        return self.rows[-1]

    def column_headers(self, text: str) -> dict[int, str]:
        """From the leading rows made of header cells."""
        if self._column_headers is None:
            self._column_headers = {}
            for row in self.rows[:5]:
                if not row.is_header:
                    break
                for cell in row.cells:
                    for column in range(cell.column, cell.column + cell.columns):
                        labels = filter(None, (self._column_headers.get(column), cell.label(text)))
                        self._column_headers[column] = " / ".join(labels)
        return self._column_headers


@dataclass(eq=False, slots=True)
class TableRow:
    table: Table
    number: int
    cells: list["Cell"] = field(default_factory=list)
    first: "Cell | None" = None
    """The cell in the first column, which may reach down from a row above."""
    length: int = 0
    is_header: bool = True
    holds_table: bool = False
    holds_heading: bool = False
    next_column: int = 1

    @property
    def holds_data(self) -> bool:
        if self.table.for_layout or self.holds_table or self.next_column <= 2:
            return False
        return self.length <= (MAX_ROW_LENGTH // 10 if self.holds_heading else MAX_ROW_LENGTH)

    def add_cell(self, is_header: bool, columns: int, rows: int) -> "Cell":
        first_tried = self.next_column
        while (above := self.table.reaching_down.get(self.next_column)) and above[1] >= self.number:
            self.first = self.first or above[0]
            self.next_column += 1
        columns = min(max(columns, 1), MAX_SPAN)
        cell = Cell(
            self, self.next_column, columns, is_header, slots=self.next_column - first_tried + columns
        )
        if rows > 1 or columns > 1:
            cell.extent = max(rows, 1), columns
        if rows > 1:
            for column in range(cell.column, cell.column + cell.columns):
                self.table.reaching_down[column] = cell, self.number + rows - 1
        self.next_column += cell.columns
        self.first = self.first or cell
        self.cells.append(cell)
        return cell


@dataclass(eq=False, slots=True)
class Cell:
    row: TableRow
    column: int
    columns: int
    is_header: bool
    slots: int
    """The places in the grid that it covers in its own row, or passed over to reach its column."""
    extent: tuple[int, int] | None = None
    span: tuple[int, int] | None = None
    marks: Sequence[Mark] = ()

    def add(self, start: int, end: int, is_heading: bool = False, marks: Sequence[Mark] = ()) -> None:
        if marks and start < (self.span[0] if self.span else start) + 10 * LABEL_LENGTH:
            self.marks = [*self.marks, *marks]
        self.span = self.span[0] if self.span else start, end
        self.row.length += end - start - sum(mark.end - mark.start for mark in marks if mark.earlier == "")
        self.row.is_header &= self.is_header
        self.row.holds_heading |= is_heading

    def label(self, text: str) -> str | None:
        """A picture's words or a control's state name a cell only if it has no others."""
        if self.span and self.marks:
            end = min(self.span[1], self.span[0] + 10 * LABEL_LENGTH)
            if words := without_additions(text, self.span[0], end, self.marks):
                return cell_label(words, 0, len(words))
        return cell_label(text, *self.span) if self.span else None

    def row_header(self, text: str) -> str | None:
        return self.row.first.label(text) if self.row.first and not self.row.is_header else None

    def column_header(self, text: str) -> str | None:
        return self.row.table.column_headers(text).get(self.column) or None
