"""Writes the pieces of all states as the page's one text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from recorder.capture.browser.reach.pieces import PlacedBlock, Section
from recorder.model.text import Block, Extracted, Outline, Run
from recorder.text.headings import with_headings
from recorder.text.tables import LABEL_LENGTH


class StateLayout(NamedTuple):
    """What is needed of a state to place its runs."""

    number: int | None
    """The number that it is stored under."""
    top: float
    """Where on the page its picture begins."""
    fonts: Sequence[dict[str, float]]


def merge(
    loaded: Extracted, pieces: Sequence[PlacedBlock], sources: Mapping[int | None, StateLayout]
) -> Extracted:
    blocks: list[Block] = []
    runs: list[Run] = []
    fonts: list[dict[str, float]] = []
    font_numbers: dict[tuple[int | None, int], int] = {}
    offset = 0
    for piece, block in zip(pieces, _numbered(pieces), strict=True):
        blocks.append(block.shifted(offset)._replace(state=sources[block.state].number))
        for run in piece.runs:
            source, font = sources[run.state], None
            if run.font is not None:
                if (run.state, run.font) not in font_numbers:
                    if (advances := source.fonts[run.font]) not in fonts:
                        fonts.append(advances)
                    font_numbers[run.state, run.font] = fonts.index(advances)
                font = font_numbers[run.state, run.font]
            start, end = max(run.start + offset, 0), run.end + offset
            y = round(run.y - source.top, 1) if run.width else 0
            runs.append(run._replace(start=start, end=end, y=y, font=font, state=source.number))
        offset += len(piece.text) + 1
    layout = loaded.layout and loaded.layout.model_copy(update={"runs": tuple(runs), "fonts": tuple(fonts)})
    text = "\n".join(piece.text for piece in pieces)
    return replace(loaded, text=text, blocks=Outline(_headed(text, pieces, blocks)), layout=layout)


def _numbered(pieces: Sequence[PlacedBlock]) -> Iterator[Block]:
    """Counts tables and rows through the whole text, since each state counted its own."""
    tables: dict[object, int] = {}
    last_rows: dict[int, tuple[object, int]] = {}
    for piece in pieces:
        block = piece.block
        if piece.table is None:
            yield block
            continue
        # Tabs may show their tables in one element, by turns.
        table = tables.setdefault((piece.table, piece.sections), len(tables) + 1)
        row, number = last_rows.get(table, (None, 0))
        if piece.row != row:
            number = max(number + 1, block.row or 0) if block.state is None else number + 1
        last_rows[table] = piece.row, number
        yield block._replace(table=table, row=number)


def _headed(text: str, pieces: Sequence[PlacedBlock], blocks: Sequence[Block]) -> Iterator[Block]:
    """Puts the labels of tabs and sections in the heading paths. Their own headings end with them."""
    by_section: dict[tuple[Section, ...], list[Block]] = {}
    for piece, block in zip(pieces, blocks, strict=True):
        heading = block if piece.may_head else block._replace(kind="paragraph")
        by_section.setdefault(piece.sections, []).append(heading)
    headed = {sections: with_headings(text, own) for sections, own in by_section.items()}
    leading: dict[tuple[Section, ...], tuple[str, ...]] = {(): ()}
    latest: dict[tuple[Section, ...], tuple[str, ...]] = {}
    for piece in pieces:
        sections = piece.sections
        for depth, section in enumerate(sections):
            if sections[: depth + 1] not in leading:
                outer = latest.get(sections[:depth], leading[sections[:depth]])
                label = (section.label or "")[:LABEL_LENGTH]
                is_said = not label or label in outer[-1:]
                leading[sections[: depth + 1]] = outer if is_said else (*outer, label)
        block = next(headed[sections])
        path = (*leading[sections], *block.headings)
        if block.headings:
            latest[sections] = path
        yield block._replace(headings=path, kind=piece.block.kind)
