"""How the context of the same words differs between two texts."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple, get_args

from recorder.anchors.locate import Span
from recorder.anchors.renumbering import between_marks, marks_of
from recorder.language.folding import fold_loosely
from recorder.language.references import qualifies
from recorder.language.volatile import volatile_difference, volatile_line
from recorder.model.context import ContextChange, ContextKind
from recorder.model.text import Block
from recorder.text.context.footnotes import without_opening_mark
from recorder.text.context.notices import applies
from recorder.text.context.parts import Part, context_of, nearest_labels
from recorder.text.context.survey import first_block, is_prose
from recorder.text.page import PageText, once_per_page

# Their order says which header is whose, and which heading is inside which.
_ORDERED: tuple[ContextKind, ...] = ("column_header", "row_header", "heading")


class _Side(NamedTuple):
    page: PageText
    quoted: range
    parts: list[Part]

    def texts(self, kind: ContextKind) -> list[str]:
        return [part.text for part in self.parts if part.kind == kind]


def context_changes(
    old: PageText, old_span: Span, new: PageText, new_span: Span, has_settings: bool = True
) -> tuple[ContextChange, ...]:
    """`has_settings` is false if either text is from an extractor that did not mark quotations."""
    before = _Side(old, old.units_of(*old_span), context_of(old, *old_span))
    after = _Side(new, new.units_of(*new_span), context_of(new, *new_span))
    removed, added = [*_only_in(before, after)], [*_only_in(after, before)]
    removed += _qualifiers_only_in(before, after)
    added += _qualifiers_only_in(after, before)
    changes = []
    for kind in get_args(ContextKind):
        if kind == "setting" and not has_settings:
            continue
        olds = [part.text for part in removed if part.kind == kind]
        news = [part.text for part in added if part.kind == kind]
        if kind in _ORDERED and not olds and not news:
            olds, news = _reordered(before.texts(kind), after.texts(kind))
        for was, now in zip_longest(olds, news):
            if not (was and now and volatile_difference(was, now)):
                changes.append(ContextChange(kind=kind, old=was, new=now))
    return tuple(changes)


@lru_cache(256)  # both sides of a comparison have mostly the same parts
def _key(text: str) -> str:
    return fold_loosely(text).rstrip(".:：¶#")


def _reordered(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    old_keys, new_keys = [*map(_key, old)], [*map(_key, new)]
    is_reordered = old_keys != new_keys and sorted(old_keys) == sorted(new_keys)
    return ([" | ".join(old)], [" | ".join(new)]) if is_reordered else ([], [])


def _only_in(side: _Side, other: _Side) -> Iterator[Part]:
    """A part that only took another role, as when a bold line becomes a heading, is in both."""
    known = {_key(part.text) for part in other.parts}
    unnumbered = {_unnumbered(part, other) for part in other.parts} - {None}
    for part in side.parts:
        if _key(part.text) in known or _unnumbered(part, side) in unnumbered or volatile_line(part.text):
            continue
        if not _differs_in_markup_alone(part, side, other):
            yield part


def _unnumbered(part: Part, side: _Side) -> tuple[str, ...] | None:
    """A note or a neighbouring sentence, apart from the numbers of footnotes."""
    if part.kind == "footnote":
        return (without_opening_mark(part.text, marks_of(side.page, side.quoted)),)
    if part.kind == "paragraph" and part.unit is not None:
        return tuple(between_marks(side.page, side.page.units[part.unit]))
    return None


def _qualifiers_only_in(side: _Side, other: _Side) -> Iterator[Part]:
    """The sentences of the adjoining paragraphs that may limit the words, and that the other text lacks.

    They are no part of the context itself, or a fact or a claim would have to account for each of them.
    """
    page, in_context = side.page, {part.unit for part in side.parts}
    for number, block in _adjoining(side):
        if number in in_context or page.loose_keys[number] in _sentence_keys(other.page):
            continue
        words = page.marked(*page.units[number][:2]).replace("\n", " ")
        if not (is_prose(page, page.units[number], block) and qualifies(words)):
            continue
        if not any(page.loose_keys[number] in key for key in other.page.loose_keys):
            yield Part("paragraph", words, number)


@once_per_page
def _sentence_keys(page: PageText) -> frozenset[str]:
    """Most sentences stand unchanged, and this spares each of them a search of the whole text."""
    return frozenset(page.loose_keys)


def _adjoining(side: _Side) -> Iterator[tuple[int, Block]]:
    """The sentences of the paragraphs just before and just after the quoted ones, in the same section."""
    page = side.page
    for edge, step in ((side.quoted[0], -1), (side.quoted[-1], 1)) if page.units else ():
        index = page.block_index(page.units[edge].start)
        if not 0 <= index + step < len(page.blocks):
            continue
        own, beside = page.blocks[index], page.blocks[index + step]
        is_same_section = (own.headings, own.region) == (beside.headings, beside.region)
        if is_same_section and beside.kind == "paragraph" and own.kind in ("paragraph", "item"):
            yield from ((number, beside) for number in page.units_of(beside.start, beside.end))


def _differs_in_markup_alone(part: Part, side: _Side, other: _Side) -> bool:
    """Whether the other text has these words in the same place, though not as a part of the context."""
    page, key = other.page, _key(part.text)

    def stands_at(number: int) -> bool:
        return 0 <= number < len(page.units) and _key(page.marked(*page.units[number][:2])) == key

    if part.kind == "list_label":
        return not other.texts("list_label")
    if part.kind == "heading":
        titles = _titles_before(side)
        return key in titles and titles == _titles_before(other)
    if part.kind == "row_header":  # another column came first
        return any(
            _key(page.marked(cell.start, cell.end)) == key for cell in page.units[other.quoted[0]].cells
        )
    if part.unit is None:
        return False
    if part.kind == "notice":
        unit = page.units[other.quoted[0]]
        copies = (
            number for number, own in enumerate(page.loose_keys) if own == side.page.loose_keys[part.unit]
        )
        return any(stands_at(number) and applies(page.units[number], unit) for number in copies)
    if part.kind in ("label", "caption") and any(map(stands_at, nearest_labels(page, other.quoted[0]))):
        return True
    # A paragraph or a list was only split or joined. A row's neighbours say nothing of its table.
    is_prose = part.kind in ("paragraph", "lead_in")
    return is_prose and stands_at(other.quoted[0] + part.unit - side.quoted[0])


def _titles_before(side: _Side) -> list[str]:
    """If these are the same in both texts, only the headings' ranks can have changed."""
    page, units = side.page, side.page.units[: side.quoted[0]]
    headings = (unit for unit in units if not unit.cells and first_block(page, unit).kind == "heading")
    return [_key(page.marked(unit.start, unit.end)) for unit in headings]
