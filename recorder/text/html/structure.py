"""Turns a stream of elements and text, from raw HTML or from a browser's layout, into blocks."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from recorder.language.normalise import normalise
from recorder.model.errors import LimitError
from recorder.model.text import Block, BlockKind, Link, Mark, MarkKind, Outline, Region, Setting
from recorder.text.headings import with_headings
from recorder.text.html import lists
from recorder.text.html.elements import Attributes, Element
from recorder.text.html.raised import ENDS_IN_NUMBER, SUPERSCRIPT_DIGITS, Script, script_of
from recorder.text.html.settings import Declared, declare, setting_of
from recorder.text.limits import check_block_count, within_limits
from recorder.text.tables import MAX_GRID_SLOTS, Cell, Table, TableRow
from recorder.text.writer import TextWriter

Span = tuple[int, int]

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
# The rest of such a paragraph says who speaks.
_MOSTLY_QUOTED = 0.4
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
    step: int = 1
    style: str | None = None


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
    script: Script | None = None
    in_counter: bool = False
    declared: Declared | None = None
    is_bold: bool = False
    is_quoted: bool = False


class _Prefix(NamedTuple):
    """A label or a state that waits for the first words of its element."""

    words: str
    kind: MarkKind
    depth: int
    on_written: Callable[[Span], None] | None


@dataclass(slots=True)
class _Ended:
    start: int
    end: int
    context: _Enclosing
    links: tuple[Link, ...]
    struck: tuple[tuple[int, int], ...]
    marks: tuple[tuple[Mark, Script | None], ...]
    styling: Setting | None
    """What its inline markup makes of it."""


class Structure:
    def __init__(self) -> None:
        self.writer = TextWriter()
        self._open: list[tuple[_Enclosing, bool]] = [(_Enclosing(), True)]
        self._ended: list[_Ended] = []
        self._links: list[Link] = []
        self._struck: list[tuple[int, int]] = []
        self._marks: list[tuple[Mark, Script | None]] = []
        self._prefixes: list[_Prefix] = []
        self._note_marks: set[str] = set()
        """The raised marks that begin a block, as a footnote's does."""
        self._grid_slots = 0
        self._is_all_bold = True
        self._quoted_length = 0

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
        if tag in ("b", "strong"):
            context = replace(context, is_bold=True)
        elif tag == "q":
            context = replace(context, is_quoted=True)
        if breaks and (declared := declare(tag, attributes, context.declared)) is not context.declared:
            context = replace(context, declared=declared)
        self._open.append((context, breaks))

    def count_down_from(self, items: int) -> None:
        """Says how many items the reversed list has that was just opened without a start."""
        if opened := self._open[-1][0].list:
            opened.count = items + 1

    def declared_label(self, attributes: Attributes) -> str | None:
        """The label that markup alone gives the item that was just opened."""
        context = self._open[-1][0]
        style = context.list and lists.declared_style(attributes, context.list.style)
        return lists.label(context.item, style) if style and context.item is not None else None

    def as_script(self, element: Element, is_lowered: bool) -> None:
        """Says that the element just opened is raised or lowered."""
        context, breaks = self._open[-1]
        if context.script:
            return
        is_own_link = self._links and self._links[-1].href == context.href and self.writer.ending()
        script = script_of(element, is_lowered, self.writer.ending(), None if is_own_link else context.href)
        if script:
            script.begins_block = self.writer.is_between_blocks
            self._open[-1] = replace(context, script=script), breaks

    def as_counter(self) -> None:
        """Says that the pseudo-element just opened draws a counter. Before a block's words, it is a label."""
        if self.writer.is_between_blocks:
            context, breaks = self._open[-1]
            self._open[-1] = replace(context, in_counter=True), breaks

    @property
    def expects_icon(self) -> bool:
        """A cell or an item has just begun, where a tick or a cross answers a question."""
        context = self._open[-1][0]
        is_listed = context.cell is not None or context.kind == "item"
        return is_listed and context.href is None and self.writer.is_between_blocks

    def prefix(self, words: str, kind: MarkKind, on_written: Callable[[Span], None] | None = None) -> None:
        """Puts a label or a state before the first words of the open element, in their block."""
        self._prefixes.append(_Prefix(words, kind, len(self._open), on_written))

    def close(self) -> None:
        script = self._open[-1][0].script
        if script and script.closing and not script.opening and script is not self._open[-2][0].script:
            self._mark(self.writer.write(script.closing), "formula", "", script)
        if self._prefixes and self._prefixes[-1].depth >= len(self._open):
            # A state says something by itself. The label of an empty item does not.
            if any(own.kind == "control" and own.depth >= len(self._open) for own in self._prefixes):
                self._write_prefixes("")
            self._prefixes = [outer for outer in self._prefixes if outer.depth < len(self._open)]
        if self._open[-1][1]:
            self._end_block()
        self._open.pop()

    def write(self, piece: str) -> Span | None:
        context = self._open[-1][0]
        if not (context.is_raised or context.script or context.in_counter):
            return self._write(piece)
        follows_number = context.is_raised and ENDS_IN_NUMBER.search(self.writer.ending())
        # Written plainly, the footnote of "€240²" would become a digit of the amount.
        plain = piece.translate(SUPERSCRIPT_DIGITS) if follows_number else piece
        script = context.script
        if script is None or piece.isspace():
            span = self._write(plain)
            return self._mark(span, "label", None) if context.in_counter else span
        written = script.opening + piece.translate(script.characters)
        script.opening = ""
        return self._mark(self._write(written), "formula", normalise(plain), script)

    def write_lines(self, piece: str) -> None:
        if self._prefixes and piece.strip():
            self._write_prefixes(piece)
        self._is_all_bold = False
        self.writer.write_lines(piece)

    def write_marked(self, words: str, kind: MarkKind, earlier: str | None = "") -> Span | None:
        """Writes words that are not the page's own text as it stands. `earlier` is as in `Mark`."""
        return self._mark(self._write(words), kind, earlier)

    def _mark(
        self, span: Span | None, kind: MarkKind, earlier: str | None, script: Script | None = None
    ) -> Span | None:
        if span is None:
            return None
        mark = Mark(*span, kind, earlier)
        if self._marks:
            last, last_script = self._marks[-1]
            is_same_counter = kind == last.kind == "label" and earlier is last.earlier is None
            if (is_same_counter or (script and script is last_script)) and span[0] - last.end <= 1:
                self._marks.pop()
                gap = " " * (span[0] - last.end)
                mark = Mark(
                    last.start, span[1], kind, None if earlier is None else f"{last.earlier}{gap}{earlier}"
                )
        self._marks.append((mark, script))
        return span

    def _write_prefixes(self, following: str) -> None:
        prefixes, self._prefixes = self._prefixes, []
        # Spaces that the page lacks belong to the mark, so that taking the mark out leaves the page's text.
        is_glued = bool(self.writer.ending()) and not following[:1].isspace()
        for number, prefix in enumerate(prefixes):
            is_padded = bool(following) and is_glued
            start = self.writer.length
            if span := self.writer.write(f" {prefix.words} " if following or number else prefix.words):
                own = (start if not number else span[0], span[1] + 1) if is_padded else span
                self._mark(own, prefix.kind, "")
                if prefix.on_written:
                    prefix.on_written(span)

    def _write(self, piece: str) -> Span | None:
        if self._prefixes and normalise(piece):
            self._write_prefixes(piece)
        is_apart = self._open[-1][0].is_struck and not self.writer.ending()
        span = self.writer.write(piece)
        if span and not self._open[-1][0].is_bold:
            self._is_all_bold = False
        if span and self._open[-1][0].is_quoted:
            self._quoted_length += span[1] - span[0]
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
            marks = tuple(self._marks)
            self._ended.append(
                _Ended(*span, context, tuple(self._links), tuple(self._struck), marks, self._styling(span))
            )
            self._is_all_bold, self._quoted_length = True, 0
            if context.declared:
                context.declared.add(span[1] - span[0], context.kind == "heading" and context.level == 1)
            check_block_count(len(self._ended))
            self._links, self._struck, self._marks = [], [], []
            self._note_marks.update(script.words for _, script in marks if script and script.begins_block)
            if context.cell:
                added = [mark for mark, _ in marks]
                context.cell.add(*span, is_heading=context.kind == "heading", marks=added)

    def _styling(self, span: Span) -> Setting | None:
        """The marks around a `q` are drawn by the browser, so the text alone would not show the quotation."""
        if self._quoted_length >= (span[1] - span[0]) * _MOSTLY_QUOTED:
            return "quotation"
        return "emphasis" if self._is_all_bold else None

    def finish(self) -> tuple[str, Outline]:
        self._end_block()
        text = self.writer.text()
        return text, Outline(within_limits(with_headings(text, self._blocks(text))))

    def _blocks(self, text: str) -> Iterator[Block]:
        table_numbers: dict[Table, int] = {}
        for ended in self._ended:
            context = ended.context
            block = Block(
                ended.start,
                ended.end,
                kind=context.kind,
                level=context.level,
                ordered=bool(context.item and context.list and context.list.ordered),
                region=context.region,
                item=context.item,
                links=ended.links,
                struck=ended.struck,
                marks=tuple(self._resolved(text, *marked) for marked in ended.marks),
                setting=setting_of(context.declared) or ended.styling,
            )
            if (cell := context.cell) and cell.row.holds_data:
                block = block._replace(
                    kind="cell",
                    table=table_numbers.setdefault(cell.row.table, len(table_numbers) + 1),
                    row=cell.row.number,
                    column=cell.column,
                    row_header=cell.row_header(text),
                    column_header=cell.column_header(text),
                    extent=cell.extent,
                )
            yield block

    def _resolved(self, text: str, mark: Mark, script: Script | None) -> Mark:
        """Only the whole page tells whether a raised number is a power or points to a note."""
        if mark.earlier == text[mark.start : mark.end]:
            mark = mark._replace(earlier=None)
        has_note = script and script.may_be_note and script.words in self._note_marks
        if script and (script.is_note or has_note):
            return mark._replace(kind="footnote", target=script.target)
        return mark


def _number(attributes: Attributes, name: str, default: int) -> int:
    value = (attributes.get(name) or "").strip()
    return int(value) if re.fullmatch(r"-?[0-9]{1,6}", value) else default


def _enter(context: _Enclosing, tag: str, role: str, attributes: Attributes) -> _Enclosing:
    region = _REGIONS.get(role) or _REGIONS.get(tag)
    # An article's own header and footer are content, not the site's.
    if region and not (tag in ("header", "footer") and (context.in_article or context.region)):
        context = replace(context, region=region)
    if tag in _HEADINGS or role == "heading":
        return replace(
            context, kind="heading", level=_HEADINGS.get(tag) or max(_number(attributes, "aria-level", 2), 0)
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
            step = -1 if tag == "ol" and "reversed" in attributes else 1
            style = lists.declared_style(attributes, "decimal" if tag == "ol" else None)
            first = _number(attributes, "start", 1)
            return replace(context, list=_List(tag == "ol", depth, first - step, step, style))
        case "li" if context.list:
            context.list.count = _number(attributes, "value", context.list.count + context.list.step)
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
