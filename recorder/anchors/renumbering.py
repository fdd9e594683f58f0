"""Tells a sentence or row whose footnotes were only numbered anew from one that was edited."""

from recorder.model.text import Mark
from recorder.text.context.footnotes import footnotes, without_opening_mark
from recorder.text.page import PageText, TextUnit


def _marks(page: PageText, unit: TextUnit) -> list[Mark]:
    return [mark for mark in page.marks_within(unit.start, unit.end) if mark.kind == "footnote"]


def between_marks(page: PageText, unit: TextUnit) -> list[str]:
    """Its words before, between and after its footnotes' marks."""
    edges = [unit.start, *(edge for mark in _marks(page, unit) for edge in (mark.start, mark.end)), unit.end]
    return [page.marked(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _notes(page: PageText, unit: TextUnit) -> list[list[str]]:
    """For each mark, the words of its note. Empty if that was not found."""
    notes = []
    for start, end, *_ in _marks(page, unit):
        blocks = (page.marked(block.start, block.end) for block in footnotes(page, [(start, end)], ()))
        notes.append([without_opening_mark(words, [page.text[start:end]]) for words in blocks])
    return notes


def marks_of(page: PageText, units: range) -> list[str]:
    return [page.text[mark.start : mark.end] for number in units for mark in _marks(page, page.units[number])]


def is_renumbered(old: PageText, before: TextUnit, new: PageText, after: TextUnit) -> bool:
    """Whether only its marks differ, and each still leads to a note with the same words."""
    is_same_row = [cell.column for cell in before.cells] == [cell.column for cell in after.cells]
    if not is_same_row or old.words(before) == new.words(after):
        return False
    if between_marks(old, before) != between_marks(new, after):
        return False
    notes = _notes(old, before)
    return bool(notes) and all(notes) and notes == _notes(new, after)


def carried(old: PageText, before: TextUnit, new: PageText, after: TextUnit, offset: int) -> int:
    """Where an offset in a renumbered unit has gone, since a mark may have grown from 9 to 10."""
    shift = after.start - before.start
    for was, now in zip(_marks(old, before), _marks(new, after), strict=True):
        if offset > was.start:
            shift = now.end - was.end
    return min(max(offset + shift, after.start), after.end)
