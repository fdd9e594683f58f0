"""Extracted text: its blocks, where they stand, and where its words are on the picture."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import itemgetter
from typing import Literal, NamedTuple

from recorder.model.base import Content, Frozen

BlockKind = Literal["paragraph", "heading", "item", "cell", "code", "line"]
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

    def __str__(self) -> str:
        parts = [*([f"page {self.page}"] if self.page else []), *self.headings]
        if self.item:
            parts.append(f"item {self.item}")
        if self.row:
            parts.append(f"row {self.row_header or self.row}, column {self.column_header or self.column}")
        return " > ".join(parts)


class Link(NamedTuple):
    start: int
    end: int
    href: str


class Block(Frozen):
    start: int
    end: int
    kind: BlockKind = "paragraph"
    level: int | None = None
    """A heading's rank, or a list item's depth."""
    ordered: bool = False
    region: Region | None = None
    locator: Locator
    links: tuple[Link, ...] = ()
    struck: tuple[tuple[int, int], ...] = ()
    """The stretches that are struck out or marked as deleted."""


def parts_within(spans: Sequence[tuple[int, int]], start: int, end: int) -> list[tuple[int, int]]:
    """`spans` are in order and do not overlap."""
    first, last = bisect_right(spans, start, key=itemgetter(1)), bisect_left(spans, end, key=itemgetter(0))
    return [(max(span[0], start), min(span[1], end)) for span in spans[first:last] if start < end]


class Outline(Frozen):
    blocks: tuple[Block, ...]


class Box(Frozen):
    """A rectangle in the picture's pixels. On a PDF, the picture is that page at 144 dpi."""

    x: int
    y: int
    width: int
    height: int
    page: int | None = None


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
    blocks: tuple[Block, ...]
    title: str | None = None
    language: str | None = None
    layout: Layout | None = None
    note: str | None = None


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


class Hit(Chunk):
    url: str
    title: str | None
    captured_at: datetime
    mode: str
    snippet: str
    score: float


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
