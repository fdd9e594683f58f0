"""How a quoted span of one text stands in another."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

from recorder.anchors.alignment import Alignment
from recorder.anchors.columns import in_reordered_row
from recorder.anchors.locate import Span, character_edges
from recorder.anchors.matching import UnitMatch, match_unit
from recorder.anchors.renumbering import carried, is_renumbered
from recorder.language.folding import caseless, fold, spaceless, typographic
from recorder.model.context import ContextChange
from recorder.model.passage import HOLDING, Edit, State
from recorder.text.marks import is_addition
from recorder.text.page import PageText, TextUnit

_TOKEN = regex.compile(
    r"\s*(?:[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}]\p{M}*|\w+(?:[.,'’]\w+)*|\X)"
)


class SpanMatch(NamedTuple):
    state: State
    span: Span | None = None
    old: str | None = None
    new: str | None = None
    candidates: tuple[Span, ...] = ()
    context_changes: tuple[ContextChange, ...] = ()


def attach(alignment: Alignment, span: Span) -> SpanMatch:
    """Finds a span of the alignment's old text in its new one. It holds only if all of its units do."""
    old, new = alignment.old, alignment.new
    quoted = old.units_of(*span)
    matches = [_match(alignment, index) for index in quoted]
    states = {match.state for match in matches}
    if (
        not states <= {*HOLDING}
        and len(quoted) == 1
        and (moved := in_reordered_row(alignment, quoted[0], span))
    ):
        return SpanMatch("moved", moved)
    if states == {"missing"}:
        return SpanMatch("missing", old=_words(old, quoted))
    if "ambiguous" in states and states <= {"ambiguous", *HOLDING}:
        rivals = next(match.units for match in matches if match.state == "ambiguous")
        return SpanMatch("ambiguous", candidates=tuple(new.units[index][:2] for index in rivals))
    found = [match.units[0] for match in matches if match.state not in ("missing", "ambiguous")]
    if not found:
        return SpanMatch("missing", old=_words(old, quoted))
    if not states <= {*HOLDING} or any(after != before + 1 for before, after in pairwise(found)):
        nearby = range(min(found), max(found) + 1)
        return _changed(alignment, quoted, nearby if len(nearby) <= len(quoted) + 20 else found)
    if any(_differs_in_marks(alignment, *pair, span) for pair in zip(quoted, found, strict=True)):
        return _changed(alignment, quoted, found, with_labels=True)
    start = _carry(alignment, quoted[0], found[0], span[0], is_end=False)
    end = _carry(alignment, quoted[-1], found[-1], span[1], is_end=True)
    if span[0] < old.units[quoted[0]].start and (label := new.units[found[0]].label):
        start = label[0]
    return SpanMatch("moved" if "moved" in states else "exact", (start, end))


def _match(alignment: Alignment, index: int) -> UnitMatch:
    match, old, new = match_unit(alignment, index), alignment.old, alignment.new
    if match.state == "changed" and is_renumbered(old, old.units[index], new, new.units[match.units[0]]):
        return match._replace(state="exact")
    return match


def _differs_in_marks(alignment: Alignment, old: int, new: int, span: Span) -> bool:
    """Whether what the keys leave out is quoted, and is not the same.

    Served HTML cannot know the label that a style sheet draws, or a picture that a script adds. So across
    modes only another picture or another state counts.
    """
    sides = (alignment.old, alignment.old.units[old]), (alignment.new, alignment.new.units[new])
    if not alignment.loose:
        was, now = (fold(page.label(unit)) for page, unit in sides)
        return span[0] < sides[0][1].start and was != now
    for kind in {mark.kind for mark in alignment.old.marks_within(*span)} & {"picture", "control"}:
        before, after = (
            [
                page.text[mark.start : mark.end].strip()
                for mark in page.marks_within(*unit[:2])
                if mark.kind == kind
            ]
            for page, unit in sides
        )
        if len(before) == len(after) and before != after:
            return True
    return False


def _words(page: PageText, units: Sequence[int], with_labels: bool = False) -> str:
    if with_labels:
        return " ".join(page.labelled_words(page.units[index]) for index in units)
    return " ".join(page.marked(*page.units[index][:2]) for index in units).replace("\n", " ")


def _changed(
    alignment: Alignment, olds: Sequence[int], news: Sequence[int], with_labels: bool = False
) -> SpanMatch:
    units = alignment.new.units
    span = units[min(news)].start, units[max(news)].end
    return SpanMatch(
        "changed", span, _words(alignment.old, olds, with_labels), _words(alignment.new, news, with_labels)
    )


def _carry(alignment: Alignment, old: int, new: int, offset: int, is_end: bool) -> int:
    """Carries an offset from an old unit to the equal new one, whose typography or spacing may differ."""
    source, target = alignment.old.units[old], alignment.new.units[new]
    source_words, target_words = alignment.old.words(source), alignment.new.words(target)
    inside = min(max(offset - source.start, 0), len(source_words))
    if source_words == target_words:
        return target.start + inside
    if is_renumbered(alignment.old, source, alignment.new, target):
        return carried(alignment.old, source, alignment.new, target, offset)
    if alignment.loose and (
        alignment.old.marks_within(*source[:2]) or alignment.new.marks_within(*target[:2])
    ):
        return _carry_past_marks(alignment, source, target, offset, is_end)
    respell = spaceless if alignment.loose else typographic
    before, after = respell(source_words), respell(target_words)
    letters = sum(before.original_span(i, i + 1)[0] < inside for i in range(len(before.text)))
    letter = min(max(letters - 1 if is_end else letters, 0), len(after.text) - 1)
    start, end = after.original_span(letter, letter + 1)
    if is_end:
        return character_edges(alignment.new.text, target.start + end)[1]
    return character_edges(alignment.new.text, target.start + start)[0]


def _carry_past_marks(
    alignment: Alignment, source: TextUnit, target: TextUnit, offset: int, is_end: bool
) -> int:
    """Counts only the letters that both modes have, which are those outside the additions."""

    def letters(page: PageText, unit: TextUnit) -> list[Span]:
        added = {i for mark in page.marks_within(*unit[:2]) if is_addition(mark) for i in range(*mark[:2])}
        spelling = caseless(page.words(unit))
        spans = (
            spelling.original_span(i, i + 1) for i, letter in enumerate(spelling.text) if letter not in " -"
        )
        return [
            (unit.start + start, unit.start + end) for start, end in spans if unit.start + start not in added
        ]

    before, after = letters(alignment.old, source), letters(alignment.new, target)
    count = sum(start < offset for start, _ in before)
    if not after or (offset >= source.end if is_end else offset <= source.start):
        return target.end if is_end else target.start
    is_in_addition = any(map(is_addition, alignment.old.marks_within(offset - is_end, offset + 1 - is_end)))
    if is_end == is_in_addition:  # the start of the next letter
        edge = after[count][0] if count < len(after) else target.end
        return edge - (is_end and alignment.new.text[edge - 1].isspace())
    edge = after[min(count, len(after)) - 1][1] if count else target.start
    return edge + (not is_end and alignment.new.text[edge : edge + 1].isspace())


def difference(old: str, new: str) -> tuple[Edit, ...]:
    """The words kept, removed and added on the way from `old` to `new`."""
    old_words, new_words = _TOKEN.findall(old), _TOKEN.findall(new)
    edits: list[Edit] = []
    removed = added = ""

    def flush() -> None:
        edits.extend(
            edit for edit in (Edit(op="removed", text=removed), Edit(op="added", text=added)) if edit.text
        )

    for step in Indel.opcodes([word.strip() for word in old_words], [word.strip() for word in new_words]):
        words = "".join(new_words[step.dest_start : step.dest_end])
        if step.tag == "equal":
            flush()
            removed = added = ""
            edits.append(Edit(op="same", text=words))
        else:
            removed += "".join(old_words[step.src_start : step.src_end])
            added += words
    flush()
    return tuple(edits)
