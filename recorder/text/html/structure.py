"""Turns a stream of elements and text, from raw HTML or from a browser's layout, into blocks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from recorder.language.normalise import normalise
from recorder.model.errors import LimitError
from recorder.model.text import Block, Link, Mark, MarkKind, Outline, Setting
from recorder.text.headings import with_headings
from recorder.text.html import lists
from recorder.text.html.elements import Attributes, Element
from recorder.text.html.enclosing import Enclosing, acting_as, enter
from recorder.text.html.raised import Script, script_of
from recorder.text.html.settings import setting_of
from recorder.text.limits import check_block_count, within_limits
from recorder.text.number_forms import ENDS_IN_NUMBER, SUPERSCRIPT_DIGITS
from recorder.text.tables import MAX_GRID_SLOTS, Table
from recorder.text.writer import TextWriter, add_link

Span = tuple[int, int]

# The rest of such a paragraph says who speaks.
_MOSTLY_QUOTED = 0.4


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
    context: Enclosing
    links: tuple[Link, ...]
    struck: tuple[tuple[int, int], ...]
    marks: tuple[tuple[Mark, Script | None], ...]
    styling: Setting | None
    """What its inline markup makes of it."""


class Structure:
    def __init__(self) -> None:
        self.writer = TextWriter()
        self._open: list[tuple[Enclosing, bool]] = [(Enclosing(), True)]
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
        tag, breaks = acting_as(tag, attributes, display, breaks)
        if breaks:
            self._end_block()
        outer = self._open[-1][0]
        context = enter(outer, tag, attributes, breaks, strikes)
        if context.cell and context.cell is not outer.cell:
            self._grid_slots += context.cell.slots
            if self._grid_slots > MAX_GRID_SLOTS:
                raise LimitError(f"its tables span more than {MAX_GRID_SLOTS:,} cells")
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
        context = self._open[-1][0]
        is_apart = context.is_struck and not self.writer.ending()
        if (span := self.writer.write(piece)) is None:
            return None
        if not context.is_bold:
            self._is_all_bold = False
        if context.is_quoted:
            self._quoted_length += span[1] - span[0]
        if context.href is not None:
            add_link(self._links, span, context.href)
        if context.is_struck:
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
