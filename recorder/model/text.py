"""Extracted text: its blocks, where they stand, and where its words are on the picture."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import itemgetter
from typing import Any, Literal, NamedTuple, overload

from recorder.model.advice import advice
from recorder.model.base import Content, Frozen

BlockKind = Literal["paragraph", "heading", "item", "cell", "code", "line"]
MarkKind = Literal["label", "picture", "control", "option", "footnote", "formula"]
Setting = Literal["quotation", "comment", "example", "notice", "title", "emphasis"]
Region = Literal["main", "navigation", "header", "footer", "aside", "dialog"]


class Locator(Frozen):
    """Where a block stands, in a reader's terms. Numbers count from 1."""

    headings: tuple[str, ...] = ()
    item: int | None = None
    table: int | None = None
    row: int | None = None
    column: int | None = None
    row_header: str | None = None
    column_header: str | None = None
    page: int | None = None
    machine_read: bool = False
    """The words were recognised in a picture, and may differ from what it shows."""

    def __str__(self) -> str:
        parts = [*([f"page {self.page}"] if self.page else []), *self.headings]
        if self.item:
            parts.append(f"item {self.item}")
        if self.row:
            parts.append(f"row {self.row_header or self.row}, column {self.column_header or self.column}")
        place = " > ".join(parts)
        return f"{place} (machine-read)".lstrip() if self.machine_read else place


class Link(NamedTuple):
    start: int
    end: int
    href: str


class Mark(NamedTuple):
    """A stretch that is not plain prose.

    It is a list's label, a picture's words, a control's state, an option that is not chosen, a footnote's
    mark, or mathematics.
    """

    start: int
    end: int
    kind: MarkKind
    earlier: str | None = None
    """What extractor version 1 read in its place, if that was not the same."""
    target: str | None = None
    """Where a footnote's mark links to."""


class Block(NamedTuple):
    """A paragraph, heading, list item, cell or line of a text. Its place is described as in `Locator`."""

    start: int
    end: int
    # Many blocks have these in common, such as those of a column. `Outline` relies on the order.
    kind: BlockKind = "paragraph"
    level: int | None = None
    """A heading's rank, or a list item's depth."""
    ordered: bool = False
    region: Region | None = None
    headings: tuple[str, ...] = ()
    page: int | None = None
    table: int | None = None
    column: int | None = None
    column_header: str | None = None
    # The blocks of a row mostly have these in common.
    row: int | None = None
    row_header: str | None = None
    item: int | None = None
    links: tuple[Link, ...] = ()
    struck: tuple[tuple[int, int], ...] = ()
    """The stretches that are struck out or marked as deleted."""
    state: int | None = None
    """The number of the page state in which it was reached. None if the view as loaded has it."""
    hidden: tuple[tuple[int, int], ...] = ()
    """The stretches that are in the file but that no reader sees, in order."""
    machine_read: bool = False
    marks: tuple[Mark, ...] = ()
    """In order. They do not overlap."""
    setting: Setting | None = None
    """What its markup declares it to be. A `title` heads a folded section; `emphasis` is all in bold."""
    extent: tuple[int, int] | None = None
    """How many rows and columns its cell covers, if that is more than one place."""

    def shifted(self, by: int) -> "Block":
        """The same block, `by` characters further on in a text."""
        return self._replace(
            start=self.start + by,
            end=self.end + by,
            links=tuple(link._replace(start=link.start + by, end=link.end + by) for link in self.links),
            struck=tuple((start + by, end + by) for start, end in self.struck),
            hidden=tuple((start + by, end + by) for start, end in self.hidden),
            marks=tuple(mark._replace(start=mark.start + by, end=mark.end + by) for mark in self.marks),
        )

    @property
    def is_in_content(self) -> bool:
        """Whether it stands in `main`, or at least in no menu, header, footer, aside or dialog."""
        return self.region in ("main", None)

    @property
    def locator(self) -> Locator:
        return Locator(
            headings=self.headings,
            item=self.item,
            table=self.table,
            row=self.row,
            column=self.column,
            row_header=self.row_header,
            column_header=self.column_header,
            page=self.page,
            machine_read=self.machine_read,
        )


_COLUMN_FIELDS, _ROW_FIELDS = Block._fields.index("kind"), Block._fields.index("row")


def parts_within(spans: Sequence[tuple[int, int]], start: int, end: int) -> list[tuple[int, int]]:
    """`spans` are in order and do not overlap."""
    first, last = bisect_right(spans, start, key=itemgetter(1)), bisect_left(spans, end, key=itemgetter(0))
    return [(max(span[0], start), min(span[1], end)) for span in spans[first:last] if start < end]


class Outline(Sequence[Block]):
    """A text's blocks, in order.

    A spreadsheet has a block for each of its million cells. So what a column or a row has in common is kept
    once, and a `Block` is put together when it is asked for.
    """

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.starts, self.ends = array("q"), array("q")
        self._columns: list[tuple[Any, ...]] = []
        self._rows: list[tuple[Any, ...]] = []
        seen: dict[tuple[Any, ...], tuple[Any, ...]] = {}
        last_row: tuple[Any, ...] = ()
        for block in blocks:
            column, row = block[_COLUMN_FIELDS:_ROW_FIELDS], block[_ROW_FIELDS:]
            if row != last_row:
                last_row = row
            self.starts.append(block.start)
            self.ends.append(block.end)
            self._columns.append(seen.setdefault(column, column))
            self._rows.append(last_row)

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[Block]:
        for start, end, column, row in zip(self.starts, self.ends, self._columns, self._rows, strict=True):
            yield Block._make((start, end, *column, *row))

    @overload
    def __getitem__(self, index: int) -> Block: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Block]: ...
    def __getitem__(self, index: int | slice) -> Block | Sequence[Block]:
        if isinstance(index, slice):
            return _OutlineSlice(self, range(len(self))[index])
        return Block._make((self.starts[index], self.ends[index], *self._columns[index], *self._rows[index]))


@dataclass(frozen=True, slots=True)
class _OutlineSlice(Sequence[Block]):
    """Some of an outline's blocks, without a copy of them."""

    outline: Outline
    indexes: range

    def __len__(self) -> int:
        return len(self.indexes)

    def __iter__(self) -> Iterator[Block]:
        return (self.outline[index] for index in self.indexes)

    @overload
    def __getitem__(self, index: int) -> Block: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Block]: ...
    def __getitem__(self, index: int | slice) -> Block | Sequence[Block]:
        if isinstance(index, slice):
            return _OutlineSlice(self.outline, self.indexes[index])
        return self.outline[self.indexes[index]]


class Box(Frozen):
    """A rectangle in the picture's pixels. On a PDF, the picture is that page at 144 dpi."""

    x: int
    y: int
    width: int
    height: int
    page: int | None = None
    state: int | None = None
    """The number of the page state whose picture it is on. None for the capture's own screenshot."""


class Run(NamedTuple):
    """A stretch of text on one line, and its rectangle in layout units."""

    start: int
    end: int
    x: float
    y: float
    width: float
    height: float
    font: int | None = None
    page: int | None = None
    clipped: bool = False
    """Part of it lies outside a scrolling box or the picture."""
    covered: tuple[float, float] | None = None
    """From where to where, left to right, something else is drawn over it."""
    state: int | None = None
    """The number of the page state whose picture it is on. None for the capture's own screenshot."""


class Layout(Frozen):
    runs: tuple[Run, ...]
    fonts: tuple[dict[str, float], ...] = ()
    """The advance of each character used, per font, to place words within a run."""
    scale: float = 1
    """Picture pixels per layout unit."""


@dataclass(frozen=True)
class Extracted:
    """What an extractor makes of one piece of evidence."""

    text: str
    blocks: Outline
    title: str | None = None
    language: str | None = None
    layout: Layout | None = None
    note: str | None = None
    awaits_ocr: bool = False
    scans_sha256: str | None = None


class Text(Frozen):
    """One stored, versioned text. Offsets count its code points and never move."""

    text_id: str
    evidence_id: str
    extractor_version: int
    length: int
    language: str | None
    note: str | None
    content: Content
    outline: Content
    layout: Content | None
    awaits_ocr: bool = False
    """It has scanned pages that were not read, for want of the `ocr` extra."""
    scans_sha256: str | None = None
    """Of the pixels of its scanned pages, which can change while the words read from them do not."""

    @property
    def number(self) -> int:
        """Its extractor's version, or more if the same version had read the evidence before."""
        return int(self.text_id.rpartition(".")[2])

    @property
    def note_for_reader(self) -> str | None:
        """The stored note on unread scans tells the operator what to install."""
        if self.note and self.awaits_ocr:
            return advice(
                self.note, for_agent="it has scans that were not read, which only the operator can mend"
            )
        return self.note

    @property
    def identity(self) -> tuple[str, str]:
        """Equal for texts with the same words and blocks."""
        return self.content.sha256, self.outline.sha256

    def contents(self) -> list[Content]:
        return [self.content, self.outline, *([self.layout] if self.layout else [])]


class Chunk(Frozen):
    chunk_id: str
    evidence_id: str
    capture_id: str
    kind: BlockKind
    start: int
    end: int
    locator: Locator
    text: str

    @property
    def text_id(self) -> str:
        return self.chunk_id.rpartition(".")[0]


class Hit(Chunk):
    url: str
    title: str | None
    captured_at: datetime
    mode: str
    snippet: str
    score: float
    outcome: str = "complete"
    """Its capture's."""
    warning: str | None = None
    """Set if the words are not the page's own, but those of a block, a login wall or an error page."""
    matches: tuple[tuple[int, int], ...] = ()
    """Where the query's words stand in the stored text."""
    missing_words: tuple[str, ...] = ()
    """The query's words that neither the chunk nor its headings, headers or title have."""


class SearchPage(Frozen):
    hits: tuple[Hit, ...] = ()
    total: int = 0
    is_total_exact: bool = True
    """If not, there are at least `total` hits."""
    next_offset: int | None = None
    """The `offset` that gives the next hits. None after the last."""

    def describe(self, offset: int) -> str:
        total = f"{self.total:,}" if self.is_total_exact else f"at least {self.total:,}"
        if not self.hits:
            return f"No more hits: there are {total}."
        if len(self.hits) == self.total and self.is_total_exact:
            return "1 hit." if self.total == 1 else f"{total} hits."
        return f"Hits {offset + 1:,} to {self.next_offset or self.total:,} of {total}."


class TextView(Frozen):
    """A stored text, whole or without its boilerplate."""

    text_id: str
    text: str
    sha256: str
    spans: tuple[tuple[int, int], ...]
    """Where each block of the view stands in the stored text."""
    selector: str | None
    """The software that chose the main text, if the view is one."""
    note: str | None
