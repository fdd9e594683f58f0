"""Reads an OpenDocument spreadsheet. It stores each value also as it is shown."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from recorder.text.documents.office.content import (
    LAST_COLUMN,
    Grid,
    GridCell,
    GridRow,
    Paragraph,
    StyledWords,
    Worksheet,
    paragraphs_of,
    set_apart,
)
from recorder.text.documents.office.odt import OpenTextReader, Surroundings, is_shaded, piece_of, spans_of
from recorder.text.documents.office.package import Element, Package, attribute, local_name, whole_number

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_VALUE_TYPE = f"{_OFFICE}value-type"
_FORMULA = f"{_TABLE}formula"
_STYLE = f"{_TABLE}style-name"
_CELL = f"{_TABLE}table-cell"
_COLUMNS_SPANNED = f"{_TABLE}number-columns-spanned"
_ROWS_SPANNED = f"{_TABLE}number-rows-spanned"
_REPEATED = f"{_TABLE}number-columns-repeated"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
_HYPERLINK = re.compile(r'(?:\w+:)?=HYPERLINK\(\s*"([^"]+)"\s*[;)]', re.I)


def read_ods(package: Package) -> Iterator[Worksheet]:
    text = OpenTextReader(package)
    reader = _SheetReader(package, text)
    page_styles: set[str] = set()
    for element in package.stream(
        "content.xml", "automatic-styles", "shapes", "table-column", "table-row", "table"
    ):
        name = local_name(element)
        if next(element.iterancestors("{*}table-cell", "{*}shapes", "{*}dde-link"), None) is not None:
            continue
        if name == "automatic-styles":
            text.styles.add(element)
        elif name == "shapes":
            reader.sheet.around += set_apart(text.content(element, Surroundings(has_backdrop=True)))
        elif name == "table-column":
            reader.add_columns(element)
        elif name == "table-row":
            reader.add_rows(element)
        else:
            style = text.styles.of("table", attribute(element, "style-name"))
            reader.sheet.name = attribute(element, "name") or ""
            reader.sheet.is_hidden = style.get("display") == "false"
            if reader.sheet.grid.rows and not reader.sheet.is_hidden:
                page_styles.add(style.get("master-page-name", "Default"))
            yield reader.sheet
            reader = _SheetReader(package, text)
    if page_styles:
        yield Worksheet("", Grid([]), around=text.margins(page_styles))


def _is_folded(element: Element) -> bool:
    return element.get(f"{_TABLE}visibility", "visible") != "visible"


class _SheetReader:
    def __init__(self, package: Package, text: OpenTextReader) -> None:
        self._package, self._text = package, text
        self.sheet = Worksheet("", Grid([]))
        self._columns: list[tuple[bool, str | None]] = []
        """Whether each is hidden, and the style of its cells."""
        self._row_number = 1
        self._look = lru_cache(1024)(self._look_of)

    def _look_of(self, name: str | None) -> tuple[Surroundings, StyledWords, bool]:
        """What a cell style means for paragraphs and for plain words, and whether it stands out."""
        style = self._text.styles.of("table-cell", name)
        around = Surroundings(style)
        piece = piece_of("", around)
        return around, piece, piece.is_bold or is_shaded(style)

    def add_columns(self, element: Element) -> None:
        count = whole_number(element.get(_REPEATED), 1)
        column = _is_folded(element), element.get(f"{_TABLE}default-cell-style-name")
        self._columns += [column] * min(count, LAST_COLUMN - len(self._columns))

    def add_rows(self, row: Element) -> None:
        cells, column, is_folded = [], 1, _is_folded(row)
        row_style = row.get(f"{_TABLE}default-cell-style-name")
        for element in row:
            # One call for all attributes is several times as fast as asking lxml for each.
            stated = dict(element.items())
            count = whole_number(stated.get(_REPEATED), 1)
            if cell := self._cell(element, stated, column, row_style, is_folded):
                for number in range(column, column + count):
                    self._package.count_block(len(cell.text))
                    cells.append(cell if count == 1 else replace(cell, column=number))
                    cells[-1].is_hidden |= is_folded or self._is_hidden(number, cell.columns)
            column += count
        count = whole_number(row.get(f"{_TABLE}number-rows-repeated"), 1)
        for repeat in range(count if cells else 0):
            self._package.count_block(0)  # a row takes as much memory as a cell
            self.sheet.grid.rows.append(GridRow(self._row_number + repeat, cells))
            for cell in cells if repeat else ():
                self._package.count_block(len(cell.text))
        self._row_number += count

    def _is_hidden(self, column: int, columns: int) -> bool:
        covered = self._columns[column - 1 : column - 1 + columns]
        return bool(covered) and covered[0][0] and all(is_hidden for is_hidden, _ in covered)

    def _cell(
        self, element: Element, stated: dict[str, str], column: int, row_style: str | None, is_folded: bool
    ) -> GridCell | None:
        kind = stated.get(_VALUE_TYPE)
        formula = stated.get(_FORMULA)
        if not ((children := element[:]) or kind):
            if formula:
                self.sheet.uncalculated.append((self._row_number, column))
            return None
        column_style = self._columns[column - 1][1] if column <= len(self._columns) else None
        around, plain, stands_out = self._look(stated.get(_STYLE) or row_style or column_style)
        cell = GridCell(column, "", kind not in (None, "string", "boolean"), stands_out)
        cell.is_hidden = plain.is_hidden or element.tag != _CELL
        has_paragraph = bool(children)
        if (
            len(children) == 1
            and children[0].tag == _PARAGRAPH
            and not len(children[0])
            and not plain.is_struck
        ):
            cell.text = children[0].text or ""
        elif children:
            is_hidden = is_folded or self._is_hidden(column, 1)
            self._read_paragraphs(element, cell, replace(around, is_hidden=is_hidden))
        if not cell.text.strip():
            # Some programs store only the value. If there is a paragraph too, the format hides the value.
            names = ("string-value", "value", "date-value", "boolean-value")
            cell.text = next(filter(None, (stated.get(_OFFICE + name) for name in names)), "")
            cell.content, cell.is_hidden = None, cell.is_hidden or has_paragraph
            if not cell.text.strip() or (cell.is_hidden and cell.text == "0"):
                return None
        if stated.get(_COLUMNS_SPANNED) or stated.get(_ROWS_SPANNED):
            cell.columns, cell.rows = spans_of(element)
        if formula and (link := _HYPERLINK.match(formula)):
            cell.href = link[1]
        return cell

    def _read_paragraphs(self, element: Element, cell: GridCell, around: Surroundings) -> None:
        own = element.makeelement("own")
        own.extend(element.findall(_PARAGRAPH))
        # What is left are the comments and shapes that are anchored to the cell.
        apart = Surroundings(is_hidden=around.is_hidden, has_backdrop=True)
        self.sheet.around += self._text.content(element, apart)
        pieces = [
            piece
            for paragraph in paragraphs_of(self._text.content(own, replace(around, is_hidden=False)))
            for piece in (StyledWords("\n"), *paragraph.pieces)
        ][1:]
        cell.text, cell.content = "".join(piece.text for piece in pieces), [Paragraph(pieces)]
