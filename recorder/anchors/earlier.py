"""Brings a text of extractor version 2 and one of version 1 to the same terms.

`recorder.quoting.comparable` decides which of these steps two stored texts need.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby

from rapidfuzz import fuzz
from rapidfuzz.distance import Postfix, Prefix

from recorder.anchors.locate import Span
from recorder.language.folding import Spelling
from recorder.model.secrets import MASK, masked_tokens
from recorder.model.text import Block
from recorder.text.headings import with_headings
from recorder.text.marks import as_written
from recorder.text.page import PageText
from recorder.text.rewriting import Replacement, Rewriting, closed_up
from recorder.text.tables import cell_label

_SPACING = re.compile(r"\s+")
_SPACING_OR_HYPHEN = re.compile(r"[\s\-‐]+")
_CONTEXT = 80
_MOST_COPIES = 1000
_ALIKE = 80
_FEW_ROWS = 3


class Recast:
    """A text put in other terms, with the way to and from the offsets of its source."""

    def __init__(self, page: PageText, steps: Sequence[Rewriting] = ()) -> None:
        self.page, self.steps = page, steps

    def forward(self, span: Span) -> Span:
        for step in self.steps:
            span = step.forward(span)
        return span

    def back(self, span: Span) -> Span:
        for step in reversed(self.steps):
            span = step.back(span)
        return span


def _rows(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """The cells of each row together, and every other block alone."""
    for _, row in groupby(blocks, lambda block: (block.table, block.row) if block.table else block.start):
        yield [*row]


def _letters(text: str, blocks: Sequence[Block]) -> str:
    return _SPACING.sub("", "".join(as_written(text, block) for block in blocks))


def unread_blocks(page: PageText, earlier: PageText) -> list[Block]:
    """Those that were reached by opening something, and that the earlier text does not have.

    It has some if its profile opened sections too, or if another slide happened to be shown.
    """
    rows = [(row, _letters(page.text, row)) for row in _rows(page.blocks)]
    spare = Counter(_letters(earlier.text, row) for row in _rows(earlier.blocks))
    spare.subtract(letters for row, letters in rows if row[0].state is None)
    known = []
    for row, letters in rows:
        known.append(row[0].state is not None and spare[letters] > 0)
        spare[letters] -= known[-1]
    unread: list[Block] = []
    for is_unread, run in groupby(
        range(len(rows)), lambda i: rows[i][0][0].state is not None and not known[i]
    ):
        first, *others = run
        end = first + len(others) + 1
        # A few new rows among those that the earlier capture did reach are an edit.
        is_edit = (
            end - first <= _FEW_ROWS and first > 0 and known[first - 1] and end < len(rows) and known[end]
        )
        if is_unread and not is_edit:
            unread += (block for row, _ in rows[first:end] for block in row)
    return unread


def as_version_1(page: PageText, earlier: PageText, left_out: Collection[Block]) -> Recast:
    """What version 1 would have read of the same page, without some blocks."""
    starts = {block.start for block in left_out}
    replacements: list[Replacement] = []
    for block in page.blocks:
        if block.start in starts:
            replacements.append(Replacement(block.start, block.end, ""))
        else:
            replacements += (Replacement(*m[:2], m.earlier) for m in block.marks if m.earlier is not None)
    plain = Rewriting(page.text, closed_up(page.text, replacements))
    respaced, blocks = _with_earlier_formulas(plain.text, [*plain.blocks(page.blocks)], earlier)
    labels = {
        cell_label(page.text, *block[:2]): as_written(page.text, block) or None
        for block in page.blocks
        if block.marks and block.kind == "cell"
    }
    unmarked = (
        block._replace(
            marks=(),
            row_header=labels.get(block.row_header or "", block.row_header),
            column_header=labels.get(block.column_header or "", block.column_header),
        )
        for block in blocks
    )
    return Recast(PageText(respaced.text, with_headings(respaced.text, unmarked)), (plain, respaced))


def _with_earlier_formulas(
    text: str, blocks: list[Block], earlier: PageText
) -> tuple[Rewriting, list[Block]]:
    """Version 1 cut a paragraph up at the boxes of a formula. Where the letters agree, its cuts are taken."""
    twins: dict[int, Sequence[Block]] = {}
    gaps: list[Replacement] = []
    rows = [*_rows(blocks)]
    for row in rows:
        if any(
            mark.kind == "formula" and "\n" in (mark.earlier or "") for cell in row for mark in cell.marks
        ):
            start, end = row[0].start, row[-1].end
            if twin := _same_letters(earlier, text[start:end]):
                twins[start] = twin
                gaps += _respacing(text, start, end, earlier.text[twin[0].start : twin[-1].end])
    respaced, result = Rewriting(text, gaps), list[Block]()
    for row in rows:
        if twin := twins.get(row[0].start, ()):
            shift = respaced.forward(row[0][:2])[0] - twin[0].start
            result += (block.shifted(shift) for block in twin)
        else:
            result += respaced.blocks(row)
    return respaced, result


def _unspaced(text: str) -> Spelling:
    return Spelling(text).respelled(_SPACING, lambda _: "")


def _same_letters(page: PageText, words: str) -> Sequence[Block]:
    """The first run of whole blocks that has these characters, however they are spaced."""
    spelling = page.spelling(_unspaced)
    for found in re.finditer(re.escape(_SPACING.sub("", words)), spelling.text):
        start, end = spelling.original_span(*found.span())
        blocks = page.blocks[page.block_index(start) : page.block_index(end - 1) + 1]
        if (blocks[0].start, blocks[-1].end) == (start, end):
            return blocks
    return ()


def _respacing(text: str, start: int, end: int, model: str) -> Iterator[Replacement]:
    before_each_letter = re.compile(r"(\s*)\S")
    own, wanted = before_each_letter.finditer(text, start, end), before_each_letter.findall(model)
    for gap, space in zip(own, wanted, strict=True):
        if gap[1] != space:
            yield Replacement(*gap.span(1), space)


def with_masks_of(masked: PageText, earlier: Recast) -> Recast:
    """The earlier text, with its secrets masked where a later redaction policy masks them."""
    page = earlier.page
    models = {words for span in _pieces(masked) if has_mask(words := masked.text[slice(*span)])}
    replacements = []
    for start, end in _pieces(page) if models else ():
        words = page.text[start:end]
        found = (masked_tokens(model, words) for model in models if words not in models)
        for (first, last), mask in next(filter(None, found), ()):
            replacements.append(Replacement(start + first, start + last, mask))
    if not replacements:
        return earlier
    step = Rewriting(page.text, replacements)
    return Recast(PageText(step.text, step.blocks(page.blocks)), (*earlier.steps, step))


def has_mask(words: str) -> bool:
    return "█" in words or bool(MASK.search(words))


def _pieces(page: PageText) -> Iterator[Span]:
    """Each sentence and each cell."""
    for unit in page.units:
        yield from [cell[:2] for cell in unit.cells] or [unit[:2]]


def _unbroken(text: str) -> Spelling:
    return Spelling(text).respelled(_SPACING_OR_HYPHEN, lambda _: "")


def relocated(source: PageText, span: Span, target: PageText, roughly: bool = False) -> Span | None:
    """Where a span is in another reading of the same file, which may order and break its lines otherwise."""
    if source.text == target.text:
        return span
    start, end = span
    needle, spelling = _unbroken(source.text[start:end]).text, target.spelling(_unbroken)
    if not needle:
        return None
    copies = [found.start() for found in re.finditer(f"(?={re.escape(needle)})", spelling.text)]
    if not copies:
        near = fuzz.partial_ratio_alignment(needle, spelling.text, score_cutoff=_ALIKE) if roughly else None
        return spelling.original_span(near.dest_start, near.dest_end) if near else None
    before = _SPACING_OR_HYPHEN.sub("", source.text[max(start - 2 * _CONTEXT, 0) : start])[-_CONTEXT:]
    after = _SPACING_OR_HYPHEN.sub("", source.text[end : end + 2 * _CONTEXT])[:_CONTEXT]
    expected = start / len(source.text) * len(spelling.text)
    copies = sorted(copies, key=lambda at: abs(at - expected))[:_MOST_COPIES]

    def shared_context(at: int) -> int:
        stop = at + len(needle)
        leading = Postfix.similarity(before, spelling.text[max(at - _CONTEXT, 0) : at])
        return leading + Prefix.similarity(after, spelling.text[stop : stop + _CONTEXT])

    best = max(copies, key=shared_context)
    return spelling.original_span(best, best + len(needle))
