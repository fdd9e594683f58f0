"""A text cut into the units that a quote stands or falls with: sentences and table rows."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from io import StringIO
from itertools import chain, groupby
from typing import NamedTuple, Self, TypeVar
from weakref import WeakKeyDictionary

from recorder.language.folding import Spelling, fold, fold_loosely
from recorder.language.sentences import sentences
from recorder.model.text import Block, Extracted, Locator, Mark, Outline, parts_within
from recorder.text.marks import is_addition, respelled
from recorder.text.rewriting import Replacement, Rewriting, closed_up

_SENTENCE_ENDS = ".!?…。！？؟।:;\"'’”»)"
# Page numbers and running heads can stand between the halves of a sentence.
_FURNITURE_LENGTH = 120
_FULL_LINE = 40
_Result = TypeVar("_Result")


class TextUnit(NamedTuple):
    start: int
    end: int
    section: tuple[str, ...]
    cells: Sequence[Block] = ()
    lead_in: int | None = None
    """The unit that a list item continues, as in "You may not:". Stored digests of facts depend on it."""
    label: tuple[int, int] | None = None
    """The list label before it, which is no part of its words."""


def _label(block: Block, end: int) -> tuple[int, int] | None:
    """The labels that a block begins with, if words follow them. A row keeps its labels among its words."""
    reached = block.start
    for mark in block.marks:
        if mark.kind != "label" or mark.start > reached + 1:
            break
        reached = mark.end
    return (block.start, reached) if block.start < reached < end and block.kind != "cell" else None


def _as_in_every_mode(mark: Mark) -> str | None:
    return "" if is_addition(mark) else mark.earlier if mark.kind == "footnote" else None


def _replaced(text: str, spans: list[tuple[int, int]], replace: Callable[[str], str]) -> str:
    pieces, start = [], 0
    for first, last in spans:
        pieces += [text[start:first], replace(text[first:last])]
        start = last
    return "".join([*pieces, text[start:]])


def _blank(words: str) -> str:
    return " " * len(words)


class PageText:
    def __init__(self, text: str, blocks: Iterable[Block]) -> None:
        self.text = text
        self.blocks = blocks if isinstance(blocks, Outline) else Outline(blocks)
        self._spellings: dict[Callable[[str], Spelling], Spelling] = {}
        self._rewritten: dict[Callable[[Mark], str | None], tuple[PageText, Rewriting]] = {}

    @classmethod
    def of(cls, extracted: Extracted) -> Self:
        return cls(extracted.text, extracted.blocks)

    def spelling(self, respell: Callable[[str], Spelling]) -> Spelling:
        if respell not in self._spellings:
            self._spellings[respell] = respell(self.text)
        return self._spellings[respell]

    @cached_property
    def units(self) -> list[TextUnit]:
        units: list[TextUnit] = []
        lead_in = None
        for first_index, last_index in self._stretches():
            first = self.blocks[first_index]
            start, end, section = first.start, self.blocks.ends[last_index], first.headings
            if first.kind != "item":
                lead_in = None
            label = _label(first, end)
            if label:
                start = label[1] + self.text[label[1]].isspace()
            if first.kind == "cell":
                units.append(TextUnit(start, end, section, cells=self.blocks[first_index : last_index + 1]))
            elif first.kind in ("line", "heading"):
                units.append(
                    TextUnit(start, end, section[:-1] if first.kind == "heading" else section, label=label)
                )
            else:
                opening, *others = self._sentences(start, end, first.marks)
                units.append(TextUnit(*opening, section, lead_in=lead_in, label=label))
                units.extend(TextUnit(*span, section) for span in others)
            if first.kind == "paragraph" and self.text[end - 1] in ":：":
                lead_in = len(units) - 1
        return units

    def _sentences(self, start: int, end: int, marks: Sequence[Mark]) -> Iterable[tuple[int, int]]:
        """Pictures and controls do not decide where a sentence ends, so that all modes agree on it."""
        added = [mark for mark in marks if is_addition(mark) and mark.start >= start]
        if not added:
            return sentences(self.text, start, end)
        spans = [(mark.start - start, mark.end - start) for mark in added]
        prose = _replaced(self.text[start:end], spans, _blank)
        ends = [start + last for _, last in sentences(prose, 0, len(prose))]
        starts = [start, *(last + self.text[last].isspace() for last in ends[:-1])]
        return zip(starts, ends, strict=True)

    def _stretches(self) -> Iterator[tuple[int, int]]:
        """The first and last of each run of blocks read as one: a row, or a PDF's broken paragraph."""
        index = 0
        for (table, _), group in groupby(self.blocks, lambda block: (block.table, block.row)):
            stop = index + sum(1 for _ in group)
            if table is not None:
                yield index, stop - 1
                index = stop
            while index < stop:
                last = index
                while (following := self._continuation(last, stop)) is not None:
                    last = following
                yield index, last
                index = last + 1

    def _continuation(self, index: int, stop: int) -> int | None:
        """A PDF has no paragraph marks, so a line without a full stop probably goes on."""
        block = self.blocks[index]
        if block.page is None or self.text[block.end - 1] in ".!?。！？":
            return None
        if block.kind in ("heading", "line") or block.region:
            return None
        is_full_line = block.end - block.start > _FULL_LINE
        for ahead in range(index + 1, min(index + 6, stop)):
            other = self.blocks[ahead]
            if other.kind != "paragraph" or other.region:
                return None
            is_prose = other.end - other.start > _FURNITURE_LENGTH or self.text[other.end - 1] in ".!?。！？"
            turns_page = other.page != block.page
            if (self.text[other.start].islower() and (turns_page or ahead == index + 1)) or (
                is_full_line and turns_page and is_prose
            ):
                return ahead
            if is_prose:
                break
        return index + 1 if is_full_line and index + 1 < stop else None

    @cached_property
    def without_separators(self) -> "PageText | None":
        """A CSV file as a spreadsheet shows it, at the same offsets. None for other texts."""
        gaps = zip(chain([0], self.blocks.ends), chain(self.blocks.starts, [len(self.text)]), strict=True)
        if not any(self.text[start:end].strip() for start, end in gaps):
            return None
        spaced = StringIO()
        for start, end in zip(self.blocks.starts, self.blocks.ends, strict=True):
            spaced.write(" " * (start - spaced.tell()) + self.text[start:end])
        return PageText(spaced.getvalue(), self.blocks)

    @cached_property
    def marks(self) -> list[Mark]:
        return [mark for block in self.blocks for mark in block.marks]

    def marks_within(self, start: int, end: int) -> list[Mark]:
        """Those that the span touches."""
        first = bisect_right(self.marks, start, key=lambda mark: mark.end)
        return self.marks[first : bisect_left(self.marks, end, key=lambda mark: mark.start)]

    def rewritten(self, spell: Callable[[Mark], str | None]) -> tuple["PageText", Rewriting]:
        """The text with other words, or none, for each mark that `spell` gives some for."""
        if spell not in self._rewritten:
            spelt = ((mark, spell(mark)) for mark in self.marks)
            replacements = [Replacement(*mark[:2], words) for mark, words in spelt if words is not None]
            rewriting = Rewriting(self.text, closed_up(self.text, replacements))
            self._rewritten[spell] = PageText(rewriting.text, rewriting.blocks(self.blocks)), rewriting
        return self._rewritten[spell]

    @cached_property
    def _struck(self) -> list[tuple[int, int]]:
        return [span for block in self.blocks for span in block.struck]

    @cached_property
    def _hidden(self) -> list[tuple[int, int]]:
        return [span for block in self.blocks for span in block.hidden]

    def hides(self, start: int, end: int) -> bool:
        """Whether any of these words are in the file without being seen by a reader."""
        return bool(parts_within(self._hidden, start, end))

    def _marked_struck(self, start: int, end: int) -> str:
        spans = [(first - start, last - start) for first, last in parts_within(self._struck, start, end)]
        return _replaced(self.text[start:end], spans, "~~{}~~".format)

    def marked(self, start: int, end: int) -> str:
        """With `~~` around struck words and `[hidden: ]` around hidden ones, since both are edits."""
        if not self._struck and not self._hidden:
            return self.text[start:end]
        pieces = []
        for first, last in parts_within(self._hidden, start, end):
            pieces += [self._marked_struck(start, first), f"[hidden: {self.text[first:last]}]"]
            start = last
        return "".join([*pieces, self._marked_struck(start, end)])

    @cached_property
    def asserted(self) -> str:
        """The text with spaces for list labels and what is struck out or hidden, at the same offsets."""
        text = self.text
        labels = [mark[:2] for mark in self.marks if mark.kind == "label"]
        for spans in (self._struck, self._hidden, labels):
            text = _replaced(text, spans, _blank)
        return text

    @cached_property
    def keys(self) -> list[str]:
        """What must stay the same for each unit to stand. A row's key says which column holds what."""
        return [
            " ".join(f"|{cell.column} {fold(self.marked(cell.start, cell.end))}" for cell in unit.cells)
            or fold(self.marked(unit.start, unit.end))
            for unit in self.units
        ]

    @cached_property
    def loose_keys(self) -> list[str]:
        """Keys to compare modes by. Style sheets and scripts decide which pictures and states are shown."""
        return [fold_loosely(self.prose(unit) or self.words(unit)) for unit in self.units]

    def prose(self, unit: TextUnit) -> str:
        """Its words without pictures and controls."""
        if not self.marks:
            return self.words(unit)
        marks = self.marks_within(unit.start, unit.end)
        return respelled(self.text, unit.start, unit.end, marks, _as_in_every_mode)

    @cached_property
    def _unit_starts(self) -> list[int]:
        return [unit.label[0] if unit.label else unit.start for unit in self.units]

    @cached_property
    def _first_rows(self) -> dict[int | None, int]:
        rows = reversed([*enumerate(self.units)])
        return {unit.cells[0].table: number for number, unit in rows if unit.cells}

    def first_row(self, row: int) -> int:
        """The unit that begins the table of this one."""
        return self._first_rows[self.units[row].cells[0].table]

    def words(self, unit: TextUnit) -> str:
        return self.text[unit.start : unit.end]

    def labelled_words(self, unit: TextUnit) -> str:
        """On one line, to show in a difference."""
        return self.marked(unit.label[0] if unit.label else unit.start, unit.end).replace("\n", " ")

    def label(self, unit: TextUnit) -> str:
        return self.text[slice(*unit.label)] if unit.label else ""

    def is_fragment(self, unit: TextUnit) -> bool:
        """A label or a value, which takes its meaning from its neighbours."""
        return not unit.cells and self.text[unit.end - 1] not in _SENTENCE_ENDS

    def units_of(self, start: int, end: int) -> range:
        first = max(bisect_right(self._unit_starts, start) - 1, 0)
        return range(first, max(bisect_right(self._unit_starts, end - 1), first + 1))

    def block_index(self, offset: int) -> int:
        return max(bisect_right(self.blocks.starts, offset) - 1, 0)

    def block_at(self, offset: int) -> Block:
        return self.blocks[self.block_index(offset)]

    def locator(self, start: int, end: int | None = None) -> Locator:
        """Where a span begins. It is machine-read if any of it is."""
        first = self.block_index(start)
        blocks = self.blocks[first : max(first, self.block_index((end or start) - 1)) + 1]
        return blocks[0]._replace(machine_read=any(block.machine_read for block in blocks)).locator


def once_per_page(compute: Callable[[PageText], _Result]) -> Callable[[PageText], _Result]:
    """Keeps each result for as long as its page is in use. A result must not refer to its page."""
    results: WeakKeyDictionary[PageText, _Result] = WeakKeyDictionary()

    def result(page: PageText) -> _Result:
        if page not in results:
            results[page] = compute(page)
        return results[page]

    return result
