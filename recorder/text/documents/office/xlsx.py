"""Reads an Excel workbook as Excel shows it: values as formatted, and formulas by their stored result."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from recorder.model.errors import LimitError
from recorder.model.text import Region
from recorder.text.documents.office.content import (
    LAST_COLUMN,
    Grid,
    GridCell,
    GridRow,
    Paragraph,
    StyledWords,
    Worksheet,
)
from recorder.text.documents.office.drawings import drawing_paragraphs
from recorder.text.documents.office.number_formats import format_number, format_text
from recorder.text.documents.office.package import (
    Element,
    Package,
    attribute,
    local_name,
    related,
    whole_number,
)
from recorder.text.documents.office.xlsx_styles import TRUE, CellStyle, cell_styles, is_set
from recorder.text.limits import MAX_BLOCKS, MAX_CHARACTERS

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_REFERENCE = re.compile(r"\$?([A-Z]{1,3})\$?(\d{1,7})")
_HYPERLINK = re.compile(r'HYPERLINK\(\s*"([^"]+)"\s*[,;)]', re.I)
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|P[+-]\d+|.)', re.S)
_VALUE = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}v"
_AROUND_CELLS = ("col", "mergeCell", "hyperlink", "headerFooter", "conditionalFormatting")

_RichText = str | list[StyledWords]
"""Pieces only if some of the words are drawn differently in a way that matters."""


class _Range(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int


def read_xlsx(package: Package) -> Iterator[Worksheet]:
    main = related(package.relationships(""), "officeDocument") or "xl/workbook.xml"
    root, links = package.tree(main), package.relationships(main)
    is_1904 = attribute(root.find("{*}workbookPr"), "date1904") in TRUE
    styles = cell_styles(package.optional_tree(related(links, "styles")))
    strings = _shared_strings(package, related(links, "sharedStrings"))
    for entry in root.iterfind("{*}sheets/{*}sheet"):
        link = links.get(attribute(entry, "id") or "")
        if link and link.kind == "worksheet":
            sheet = Worksheet(
                _unescaped(entry.get("name", "")), Grid([]), entry.get("state", "visible") != "visible"
            )
            _SheetReader(package, sheet, styles, strings, is_1904).read(link.target)
            yield sheet


def _shared_strings(package: Package, name: str | None) -> list[_RichText]:
    strings: list[_RichText] = []
    characters = pieces = 0
    for item in package.stream(name, "si") if name and name in package else ():
        strings.append(text := _rich_text(item))
        characters += len(_plain(text))
        pieces += 1 if isinstance(text, str) else len(text)
        if characters > MAX_CHARACTERS or pieces > MAX_BLOCKS:
            raise LimitError(f"it has more than {MAX_BLOCKS:,} texts or {MAX_CHARACTERS:,} characters")
    return strings


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _rich_text(item: Element) -> _RichText:
    pieces = []
    for child in item:
        name = local_name(child)
        if name == "t":
            pieces.append(StyledWords(_unescaped(child.text or "")))
        elif name == "r":
            font = child.find("{*}rPr")
            is_raised = font is not None and attribute(font.find("{*}vertAlign"), "val") == "superscript"
            pieces.append(
                StyledWords(_unescaped(child.findtext("{*}t", "")), is_set(font, "strike"), False, is_raised)
            )
    return pieces if any(piece.is_struck or piece.is_raised for piece in pieces) else _plain(pieces)


def _plain(text: _RichText) -> str:
    return text if isinstance(text, str) else "".join(piece.text for piece in text)


def _number(written: str, code: str, is_1904: bool) -> str:
    if not written.strip():
        return ""
    return format_number(float(written), code, is_1904) if math.isfinite(float(written)) else "#NUM!"


@lru_cache(LAST_COLUMN)
def _column_number(letters: str) -> int:
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise ValueError(f"{letters[:20]!r} is not a column")
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _range(written: str) -> _Range:
    corners = [(int(row), _column_number(letters)) for letters, row in _REFERENCE.findall(written.upper())]
    return _Range(*corners[0], *corners[-1]) if corners else _Range(0, 0, 0, 0)


class _SheetReader:
    def __init__(
        self,
        package: Package,
        sheet: Worksheet,
        styles: dict[str, CellStyle],
        strings: list[_RichText],
        is_1904: bool,
    ) -> None:
        self._package, self._sheet, self._rows = package, sheet, sheet.grid.rows
        self._styles, self._strings, self._is_1904 = styles, strings, is_1904
        self._hidden_columns: set[int] = set()
        self._hidden_rows: set[int] = set()
        self._blank: list[GridCell] = []
        self._row_number = 0
        self._number = lru_cache(20_000)(_number)  # dates, rates and small counts come again and again

    def read(self, name: str) -> None:
        links = self._package.relationships(name)
        may_be_painted = any(link.kind in ("table", "pivotTable", "image") for link in links.values())
        for element in self._package.stream(name, "row", *_AROUND_CELLS):
            match local_name(element):
                case "row":
                    self._row(element)
                case "col" if element.get("hidden") in TRUE or not float(element.get("width") or 1):
                    first, last = whole_number(element.get("min"), 1), whole_number(element.get("max"), 0)
                    self._hidden_columns.update(range(first, min(last, LAST_COLUMN) + 1))
                case "mergeCell":
                    self._merge(_range(element.get("ref", "")))
                case "hyperlink" if link := links.get(attribute(element, "id") or ""):
                    fragment = f"#{element.get('location')}" if element.get("location") else ""
                    for _, cell in self._cells_in(_range(element.get("ref", ""))):
                        cell.href = link.target + fragment
                case "headerFooter":
                    self._sheet.around += self._margins(element)
                case "conditionalFormatting":
                    may_be_painted = True
        for cell in () if may_be_painted else self._blank:
            cell.is_hidden = True
        for link in links.values():
            if link.kind == "drawing" and link.target in self._package:
                self._sheet.around += drawing_paragraphs(self._package.tree(link.target))
            elif link.kind == "comments":
                self._comments(self._package.tree(link.target))
            elif link.kind == "table":
                table = self._package.tree(link.target)
                for row, _ in self._cells_in(_range(table.get("ref", "").partition(":")[0])):
                    row.is_header = table.get("headerRowCount") != "0"

    def _row(self, row: Element) -> None:
        number = self._row_number = whole_number(row.get("r"), self._row_number + 1)
        is_hidden = row.get("hidden") in TRUE or not float(row.get("ht") or 1)
        if is_hidden:
            self._hidden_rows.add(number)
        cells, column = [], 0
        for element in row:
            reference = element.get("r")
            column = _column_number(reference.rstrip("0123456789")) if reference else column + 1
            if len(element) and (cell := self._cell(element, column)):
                cell.is_hidden |= is_hidden or column in self._hidden_columns
                self._package.count_block(len(cell.text))
                cells.append(cell)
        if cells:
            self._package.count_block(0)  # a row takes as much memory as a cell
            self._rows.append(GridRow(number, cells))

    def _cell(self, element: Element, column: int) -> GridCell | None:
        kind, style = element.get("t", "n"), self._styles.get(element.get("s", "0")) or CellStyle()
        value: _RichText | None = None
        formula = None
        for child in element[:]:  # a list of a few children is made faster than an iterator
            name = "v" if child.tag == _VALUE else local_name(child)
            if name == "v":
                value = child.text or ("" if kind == "str" else None)
            elif name == "is":
                value, kind = _rich_text(child), "inlineStr"
            elif name == "f":
                formula = child.text or ""
        if value is None:
            if formula is not None:
                self._sheet.uncalculated.append((self._row_number, column))
            return None
        if kind == "s" and isinstance(value, str):
            value = self._strings[int(value)]
        text = value if isinstance(value, str) else _plain(value)
        shown = text if kind == "s" and style.code == "General" else self._shown(text, kind, style.code)
        cell = GridCell(column, shown, kind in ("n", "d"), style.stands_out)
        if not shown.strip():
            # A zero that is left blank hides nothing.
            if not text.strip() or (kind == "n" and not float(text)):
                return None
            cell.text, cell.is_hidden = text, True
        if not isinstance(value, str):
            is_struck_whole = style.is_struck and not any(piece.is_struck for piece in value)
            pieces = [piece._replace(is_struck=True) for piece in value] if is_struck_whole else value
            cell.content = [Paragraph(pieces)]
        elif style.is_struck:
            cell.content = [Paragraph([StyledWords(cell.text, is_struck=True)])]
        if style.is_blank:
            self._blank.append(cell)
        if formula and (link := _HYPERLINK.match(formula)):
            cell.href = link[1]
        return cell

    def _shown(self, value: str, kind: str, code: str) -> str:
        if kind == "n":
            return self._number(value, code, self._is_1904)
        if kind == "b":
            return "TRUE" if value in TRUE else "FALSE"
        if kind == "d":
            moment = datetime.fromisoformat(value if "-" in value else f"1899-12-30T{value.lstrip('T')}")
            days = (
                moment.replace(tzinfo=None) - datetime.fromisoformat("1899-12-30")
            ).total_seconds() / 86400
            return value if code == "General" else format_number(days, code)
        if kind == "e" or code == "General":
            return value
        return format_text(_unescaped(value) if kind == "str" else value, code)

    def _rows_in(self, area: _Range) -> list[GridRow]:
        number = attrgetter("number")
        self._package.check_time()
        return self._rows[
            bisect_left(self._rows, area.top, key=number) : bisect_right(self._rows, area.bottom, key=number)
        ]

    def _cells_in(self, area: _Range) -> list[tuple[GridRow, GridCell]]:
        rows = self._rows_in(area)
        return [(row, cell) for row in rows for cell in row.cells if area.left <= cell.column <= area.right]

    def _merge(self, area: _Range) -> None:
        """The first cell is drawn over the whole area, and any other value in it is covered."""
        for row, cell in self._cells_in(area):
            if (row.number, cell.column) != (area.top, area.left):
                cell.is_hidden = True
                continue
            cell.rows, cell.columns = area.bottom - area.top + 1, area.right - area.left + 1
            if area.top in self._hidden_rows or area.left in self._hidden_columns:
                cell.is_hidden = self._hidden_rows.issuperset(
                    range(area.top, area.bottom + 1)
                ) or self._hidden_columns.issuperset(range(area.left, area.right + 1))

    def _margins(self, element: Element) -> Iterator[Paragraph]:
        """The headers and footers of its printed pages, without page numbers and other fields."""
        words = {"&&": "&", "&A": self._sheet.name[:100], "&L": "\n", "&C": "\n", "&R": "\n"}
        for margin in element:
            name = local_name(margin)
            switch = {"even": "differentOddEven", "firs": "differentFirst"}.get(name[:4])
            text = _MARGIN_CODE.sub(lambda code: words.get(code[0], ""), _unescaped(margin.text or "")[:1000])
            region: Region = "header" if name.endswith("Header") else "footer"
            yield Paragraph(
                [StyledWords(text, is_hidden=bool(switch and element.get(switch) not in TRUE))],
                region=region,
            )

    def _comments(self, root: Element) -> None:
        for comment in root.iter("{*}comment"):
            place = _range(comment.get("ref", ""))
            is_hidden = place.top in self._hidden_rows or place.left in self._hidden_columns
            for text in map(_rich_text, comment.iterfind("{*}text")):
                pieces = [StyledWords(text)] if isinstance(text, str) else text
                pieces = [piece._replace(is_hidden=is_hidden) for piece in pieces]
                self._sheet.around.append(Paragraph(pieces, region="aside"))
