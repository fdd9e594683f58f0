"""What the readers of the four formats make of a file: paragraphs and grids."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from recorder.model.text import MarkKind, Region

LAST_COLUMN = 16_384
_RAISED = str.maketrans("0123456789+-abcdefghijklmnoprstuvwxyz", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ")


class StyledWords(NamedTuple):
    """Words that are drawn alike."""

    text: str
    is_struck: bool = False
    is_hidden: bool = False
    is_raised: bool = False
    is_bold: bool = False
    href: str | None = None
    mark: MarkKind | None = None


@dataclass(slots=True)
class Paragraph:
    pieces: list[StyledWords]
    heading_level: int | None = None
    list_level: int | None = None
    item: int | None = None
    region: Region | None = None
    notes: list["Paragraph | Grid"] = field(default_factory=list)
    """The footnotes, endnotes and comments that it points to."""

    @property
    def shown(self) -> str:
        return "".join(piece.text for piece in self.pieces if not piece.is_hidden)


@dataclass(slots=True)
class GridCell:
    column: int
    text: str
    """The words that it shows, or would show if it were not hidden."""
    is_number: bool = False
    stands_out: bool = False
    """It is bold or shaded, as headers are."""
    is_hidden: bool = False
    columns: int = 1
    rows: int = 1
    content: list["Paragraph | Grid"] | None = None
    """None if `text` says it all, as for most of a sheet's many cells."""
    href: str | None = None


@dataclass(slots=True)
class GridRow:
    number: int
    cells: list[GridCell]
    """Those that are not empty."""
    is_header: bool = False
    """The file says so."""


@dataclass(slots=True)
class Grid:
    """A table, or a sheet, which may hold several."""

    rows: list[GridRow]


@dataclass(slots=True)
class Worksheet:
    name: str
    grid: Grid
    is_hidden: bool = False
    around: list[Paragraph | Grid] = field(default_factory=list)
    """Its text boxes, comments, header and footer."""
    uncalculated: list[tuple[int, int]] = field(default_factory=list)
    """The row and column of each formula whose result is not in the file."""


def note_mark(label: str) -> str:
    """Raised, so that it cannot be taken for a digit or a letter of the word before it."""
    return label.translate(_RAISED)


def paragraphs_of(content: list[Paragraph | Grid]) -> list[Paragraph]:
    """All of them, with those in tables."""
    found = []
    for part in content:
        if isinstance(part, Paragraph):
            found.append(part)
        else:
            found += paragraphs_of([p for row in part.rows for cell in row.cells for p in cell.content or ()])
    return found


def set_apart(content: list[Paragraph | Grid], region: Region | None = None) -> list[Paragraph | Grid]:
    """For a text box, a note or a page's header: its headings do not head what follows it."""
    for paragraph in paragraphs_of(content):
        paragraph.heading_level, paragraph.region = None, region
    return content


def distinct_margins(margins: Iterable[tuple[Region, list[Paragraph | Grid]]]) -> list[Paragraph | Grid]:
    """The content of the pages' headers and footers. Those that read alike are given once."""
    by_words = {(region, _pieces_of(content)): set_apart(content, region) for region, content in margins}
    return [part for content in by_words.values() for part in content]


def has_words(content: list[Paragraph | Grid]) -> bool:
    """Hidden ones count."""
    return any(piece.text.strip() for piece in _pieces_of(content))


def _pieces_of(content: list[Paragraph | Grid]) -> tuple[StyledWords, ...]:
    return tuple(piece for paragraph in paragraphs_of(content) for piece in paragraph.pieces)


def cell_of(column: int, content: list[Paragraph | Grid], is_shaded: bool = False) -> GridCell:
    paragraphs = paragraphs_of(content)
    text = " ".join(" ".join(paragraph.shown for paragraph in paragraphs).split())
    pieces = [piece for paragraph in paragraphs for piece in paragraph.pieces if piece.text.strip()]
    is_bold = bool(pieces) and all(piece.is_bold or piece.is_raised for piece in pieces)
    is_number = any(map(str.isdigit, text)) and sum(map(str.isalpha, text)) <= 5 and len(text) < 25
    return GridCell(column, text, is_number, is_bold or is_shaded, content=content)
