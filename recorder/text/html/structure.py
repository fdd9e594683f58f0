"""Turns a stream of elements and text, from raw HTML or from a browser's layout, into blocks."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from recorder.model.errors import LimitError
from recorder.model.text import Block, BlockKind, Link, Outline, Region
from recorder.text.limits import check_block_count, within_limits
from recorder.text.tables import LABEL_LENGTH, MAX_GRID_SLOTS, Cell, Table, TableRow
from recorder.text.writer import TextWriter

Attributes = Mapping[str, str | None]

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_ENDS_IN_NUMBER = re.compile(r"\d[.,]?\Z")
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_REGIONS: dict[str, Region] = {
    "main": "main",
    "nav": "navigation",
    "navigation": "navigation",
    "menubar": "navigation",
    "search": "navigation",
    "header": "header",
    "banner": "header",
    "footer": "footer",
    "contentinfo": "footer",
    "aside": "aside",
    "complementary": "aside",
    "dialog": "dialog",
    "alertdialog": "dialog",
}
# ARIA roles and CSS displays that make other elements act as these tags.
_ACTS_AS = {
    "table": "table",
    "inline-table": "table",
    "grid": "table",
    "treegrid": "table",
    "row": "tr",
    "table-row": "tr",
    "cell": "td",
    "gridcell": "td",
    "table-cell": "td",
    "columnheader": "th",
    "rowheader": "th",
    "list": "ul",
    "listitem": "li",
}
_TAGS_WITH_MEANING = frozenset(
    [*_HEADINGS, *_REGIONS, *_ACTS_AS.values(), "ol", "dl", "dt", "dd", "pre", "a", "article", "sup"]
)


@dataclass(slots=True)
class _List:
    ordered: bool
    depth: int
    count: int = 0


@dataclass(frozen=True, slots=True)
class _Enclosing:
    """What the elements around a piece of text make of it."""

    kind: BlockKind = "paragraph"
    level: int | None = None
    region: Region | None = None
    in_article: bool = False
    list: _List | None = None
    item: int | None = None
    table: Table | None = None
    row: TableRow | None = None
    cell: Cell | None = None
    href: str | None = None
    is_raised: bool = False
    is_struck: bool = False


@dataclass(slots=True)
class _Ended:
    start: int
    end: int
    context: _Enclosing
    links: tuple[Link, ...]
    struck: tuple[tuple[int, int], ...]


class Structure:
    def __init__(self) -> None:
        self.writer = TextWriter()
        self._open: list[tuple[_Enclosing, bool]] = [(_Enclosing(), True)]
        self._ended: list[_Ended] = []
        self._links: list[Link] = []
        self._struck: list[tuple[int, int]] = []
        self._grid_slots = 0

    def open(
        self, tag: str, attributes: Attributes, breaks: bool, display: str = "", strikes: bool = False
    ) -> None:
        role = attributes.get("role") or ""
        if role in _ACTS_AS and tag != "th":
            tag, breaks = _ACTS_AS[role], True
        elif tag not in _TAGS_WITH_MEANING and display.startswith("table"):
            tag = _ACTS_AS.get(display, tag)
        if breaks:
            self._end_block()
        context = self._open[-1][0]
        if role or tag in _TAGS_WITH_MEANING:
            context = _enter_table(_enter(context, tag, role, attributes), tag, role, attributes)
        if context.cell and context.cell is not self._open[-1][0].cell:
            self._grid_slots += context.cell.slots
            if self._grid_slots > MAX_GRID_SLOTS:
                raise LimitError(f"its tables span more than {MAX_GRID_SLOTS:,} cells")
        if strikes or tag in ("del", "s", "strike") or role == "deletion":
            context = replace(context, is_struck=True)
        self._open.append((context, breaks))

    def close(self) -> None:
        if self._open[-1][1]:
            self._end_block()
        self._open.pop()

    def write(self, piece: str) -> tuple[int, int] | None:
        # Written plainly, the footnote of "€240²" would become a digit of the amount.
        if self._open[-1][0].is_raised and _ENDS_IN_NUMBER.search(self.writer.ending()):
            piece = piece.translate(_SUPERSCRIPTS)
        is_apart = self._open[-1][0].is_struck and not self.writer.ending()
        span = self.writer.write(piece)
        if span and (href := self._open[-1][0].href) is not None:
            continues = self._links and self._links[-1].href == href and self._links[-1].end >= span[0] - 1
            self._links.append(Link(self._links.pop().start if continues else span[0], span[1], href))
        if span and self._open[-1][0].is_struck:
            gap = 1 if piece[0].isspace() or is_apart else 0
            joins = self._struck and self._struck[-1][1] >= span[0] - gap
            self._struck.append((self._struck.pop()[0] if joins else span[0], span[1]))
        return span

    def _end_block(self) -> None:
        if span := self.writer.end_block():
            context = self._open[-1][0]
            self._ended.append(_Ended(*span, context, tuple(self._links), tuple(self._struck)))
            check_block_count(len(self._ended))
            self._links, self._struck = [], []
            if context.cell:
                context.cell.add(*span, is_heading=context.kind == "heading")

    def finish(self) -> tuple[str, Outline]:
        self._end_block()
        text = self.writer.text()
        return text, Outline(within_limits(self._blocks(text)))

    def _blocks(self, text: str) -> Iterator[Block]:
        path: list[tuple[int, str]] = []
        headings: tuple[str, ...] = ()
        table_numbers: dict[Table, int] = {}
        for ended in self._ended:
            context = ended.context
            # A menu's or a banner's headings do not head the content that follows them.
            aside = context.region in ("navigation", "aside", "dialog", "footer")
            if context.kind == "heading" and not aside:
                level = context.level or 2
                title = text[ended.start : ended.end][:LABEL_LENGTH].replace("\n", " ")
                path = [*(step for step in path if step[0] < level), (level, title)]
                headings = tuple(title for _, title in path)
            block = Block(
                ended.start,
                ended.end,
                kind=context.kind,
                level=context.level,
                ordered=bool(context.item and context.list and context.list.ordered),
                region=context.region,
                headings=() if aside else headings,
                item=context.item,
                links=ended.links,
                struck=ended.struck,
            )
            if (cell := context.cell) and cell.row.holds_data:
                block = block._replace(
                    kind="cell",
                    table=table_numbers.setdefault(cell.row.table, len(table_numbers) + 1),
                    row=cell.row.number,
                    column=cell.column,
                    row_header=cell.row_header(text),
                    column_header=cell.column_header(text),
                )
            yield block


def _number(attributes: Attributes, name: str, default: int) -> int:
    value = (attributes.get(name) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 7 else default


def _enter(context: _Enclosing, tag: str, role: str, attributes: Attributes) -> _Enclosing:
    region = _REGIONS.get(role) or _REGIONS.get(tag)
    # An article's own header and footer are content, not the site's.
    if region and not (tag in ("header", "footer") and (context.in_article or context.region)):
        context = replace(context, region=region)
    if tag in _HEADINGS or role == "heading":
        return replace(
            context, kind="heading", level=_HEADINGS.get(tag) or _number(attributes, "aria-level", 2)
        )
    match tag:
        case "a":
            return replace(context, href=attributes.get("href"))
        case "article":
            return replace(context, in_article=True)
        case "sup":
            return replace(context, is_raised=True)
        case "pre":
            return replace(context, kind="code")
        case "ul" | "ol":
            depth = context.list.depth + 1 if context.list else 1
            return replace(context, list=_List(tag == "ol", depth, _number(attributes, "start", 1) - 1))
        case "li" if context.list:
            context.list.count = _number(attributes, "value", context.list.count + 1)
            return replace(context, kind="item", level=context.list.depth, item=context.list.count)
    return context


def _enter_table(context: _Enclosing, tag: str, role: str, attributes: Attributes) -> _Enclosing:
    table = context.table
    if tag in ("table", "dl"):
        if context.cell and tag == "table":
            context.cell.row.holds_table = True
        return replace(context, table=Table(for_layout=role in ("presentation", "none")), row=None)
    if table is None:
        return context
    if tag == "tr":
        return replace(context, row=table.add_row())
    if tag in ("td", "th"):
        row = context.row or (table.rows[-1] if table.rows else table.add_row())
        spans = _number(attributes, "colspan", 1), _number(attributes, "rowspan", 1)
        return replace(context, cell=row.add_cell(tag == "th", *spans))
    if tag in ("dt", "dd") and not context.cell:
        # A term and its descriptions are read together, as a row is.
        if not table.rows or (tag == "dt" and not table.rows[-1].cells[-1].is_header):
            table.add_row()
        return replace(context, cell=table.rows[-1].add_cell(tag == "dt", 1, 1))
    return context
