"""The one function that gives the context of some words."""

from collections.abc import Iterator
from typing import NamedTuple

from recorder.model.context import ContextKind, ContextPart
from recorder.text.context import tables
from recorder.text.context.footnotes import footnotes
from recorder.text.context.notices import notices
from recorder.text.context.remarks import remarks
from recorder.text.context.survey import NONE, first_block, is_prose, survey
from recorder.text.page import PageText

# A short line that markup does not call a title heads only the next few paragraphs, lists or tables.
_LABEL_REACH = 3
# Sentences further away than this, in characters, are not read with the words, even in one long block.
_PARAGRAPH_REACH = 1200
_INTRODUCTION_REACH = 400


class Part(NamedTuple):
    kind: ContextKind
    text: str
    unit: int | None = None
    """The sentence or row that it is, if it is one."""

    def as_model(self) -> ContextPart:
        return ContextPart(kind=self.kind, text=self.text)


def context_of(page: PageText, start: int, end: int) -> list[Part]:
    """What must be read with the words at these offsets, from the outside in.

    The rest of their own sentences or rows is not in it, except for a cell's row header.
    """
    if not page.units:
        return []
    quoted = page.units_of(start, end)
    inner = [part for number in quoted for part in _around(page, number, start, end)]
    outer = [_whole(page, "notice", number) for number in notices(page, page.units[quoted[0]])]
    labels = [part for part in inner if part.kind not in ("paragraph", "list_label", "table_note", "setting")]
    spans = [page.units[number][:2] for number in (*quoted, *(p.unit for p in labels if p.unit is not None))]
    for note in footnotes(page, spans, (part.text for part in labels if part.unit is None)):
        inner += [_whole(page, "footnote", number) for number in page.units_of(note.start, note.end)]
    # A sentence that has two roles is given once, in the one that is named last.
    distinct = {part if part.unit is None else part.unit: part for part in (*inner, *outer)}
    parts = [part for part in distinct.values() if part.unit is None or part.unit not in quoted]
    return sorted(parts, key=lambda part: part.kind != "notice")


def _whole(page: PageText, kind: ContextKind, number: int) -> Part:
    return Part(kind, page.marked(*page.units[number][:2]).replace("\n", " "), number)


def _around(page: PageText, number: int, start: int, end: int) -> Iterator[Part]:
    unit, struck = page.units[number], survey(page).struck_headings
    block = first_block(page, unit)
    for depth, title in enumerate(unit.section, 1):
        yield Part("heading", f"~~{title}~~" if unit.section[:depth] in struck else title)
    yield from (_whole(page, "label", label) for label in reversed(_labels(page, number)))
    if unit.cells:
        yield from _of_row(page, number, start, end)
    else:
        yield from _lead_ins(page, number)
        opening = page.units[page.units_of(block.start, block.start + 1)[0]]
        if opening.label:
            yield Part("list_label", page.label(opening))
        if block.kind != "code":
            yield from (
                _whole(page, "paragraph", other) for other in _paragraph(page, number, _PARAGRAPH_REACH)
            )
            yield from (_whole(page, "paragraph", other) for other in remarks(page, number))
    if block.setting in ("quotation", "comment", "example"):
        yield Part("setting", block.setting)


def nearest_labels(page: PageText, number: int) -> list[int]:
    """Up to two, however far away, nearest first."""
    labels = survey(page).label
    nearest = labels[number]
    return [] if nearest == NONE else [nearest] if labels[nearest] == NONE else [nearest, labels[nearest]]


def _labels(page: PageText, number: int) -> list[int]:
    """The nearest label, and the title that it stands under."""
    stretch, labels = survey(page).stretch, list[int]()
    for label in nearest_labels(page, number):
        if first_block(page, page.units[label]).setting in ("title", "emphasis"):
            return [*labels, label]
        if not labels and stretch[number] - stretch[label] <= _LABEL_REACH:
            labels.append(label)
    return labels


def _paragraph(page: PageText, number: int, reach: int) -> range:
    unit = page.units[number]
    block = first_block(page, unit)
    return page.units_of(
        max(block.start, unit.start - reach), min(max(block.end, unit.end), unit.end + reach)
    )


def _lead_ins(page: PageText, number: int) -> list[Part]:
    """For a list item, what introduces each list that it is in. For a paragraph, one that ends in a colon."""
    openers, parts = survey(page).list_opener, list[Part]()
    while openers[number] != NONE:
        number = openers[number]
        parts[:0] = _introduction(page, "lead_in", number)
    before = page.units_of(first_block(page, page.units[number]).start, page.units[number].end)[0] - 1
    if not parts and before >= 0 and page.text[page.units[before].end - 1] in ":：":
        return _introduction(page, "lead_in", before)
    return parts


def _introduction(page: PageText, kind: ContextKind, last: int) -> list[Part]:
    """The end of the paragraph whose last sentence is `last`."""
    unit = page.units[last]
    if unit.cells or not is_prose(page, unit, first_block(page, unit)):
        return []
    return [_whole(page, kind, number) for number in _paragraph(page, last, _INTRODUCTION_REACH)]


def _of_row(page: PageText, row: int, start: int, end: int) -> Iterator[Part]:
    unit, found = page.units[row], survey(page)
    above = page.first_row(row) - 1
    if _is_beside(page, above, row):
        caption = _introduction(page, "caption", above)
        # A note on the whole table may stand above its caption.
        if len(caption) == 1 and page.is_fragment(page.units[above]) and _is_beside(page, above - 1, row):
            yield from _introduction(page, "table_note", above - 1)
        yield from caption
    if found.row_group[row] != NONE and unit.cells[-1].column != 1:
        yield _whole(page, "row_group", found.row_group[row])
    yield from (Part("table_note", note) for note in tables.own_notes(page, row))
    cells = tables.cells_within(unit, start, end)
    yield from (Part("row_header", header) for header in tables.row_headers(page, row, cells))
    yield from (Part("column_header", header) for header in tables.column_headers(page, row, cells))
    below = found.last_rows[unit.cells[0].table] + 1
    if _is_beside(page, below, row):
        note = _paragraph(page, below, _INTRODUCTION_REACH)
        heads_what_follows = note.stop < len(page.units) and found.label[note.stop] == below
        if not heads_what_follows and is_prose(page, page.units[below], first_block(page, page.units[below])):
            yield from (_whole(page, "table_note", number) for number in note)


def _is_beside(page: PageText, number: int, row: int) -> bool:
    """Whether a unit is a paragraph in the same part of the page as a table's row."""
    if not 0 <= number < len(page.units):
        return False
    block, cell = first_block(page, page.units[number]), page.units[row].cells[0]
    return block.kind == "paragraph" and (block.headings, block.region) == (cell.headings, cell.region)
