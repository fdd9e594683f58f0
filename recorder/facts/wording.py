"""The digest of what is said around a value. Pure.

Facts store it as `wording_sha256`, so what goes into it is part of the archive's format: with other parts,
every accepted fact would go stale. The rest of a value's context is watched through its passage.
"""

from recorder.facts.statements import Statement
from recorder.language.folding import fold_loosely
from recorder.model.base import sha256

_LONGEST_VALUE = 80
_LONGEST_LABEL = 160


def wording(statement: Statement, start: int, end: int) -> str:
    """For the value at these offsets."""
    text, at = statement.page.asserted, statement.locator
    labels = [_line_before(statement)]
    if statement.is_cell:
        labels += [at.row_header if at.column != 1 else None, at.column_header]
    around = f"{text[statement.start : start]}\0{text[end : statement.end]}"
    parts = [*statement.unit.section, *filter(None, labels), around, *statement.other_cells]
    return sha256("\n".join(fold_loosely(part).rstrip(".:") for part in parts).encode())


def _line_before(statement: Statement) -> str | None:
    page, number, unit = statement.page, statement.number, statement.unit
    if unit.lead_in is not None:
        return page.words(page.units[unit.lead_in])
    if unit.cells:
        number = page.first_row(number)
    elif not page.is_fragment(unit) or len(statement.words) > _LONGEST_VALUE:
        return None
    before = page.units[number - 1] if number else None
    if before is None or before.cells or page.block_at(before.start).kind != "paragraph":
        return None
    words = page.words(before)
    is_label = words[-1] in ":：" or (page.is_fragment(before) and len(words) <= _LONGEST_LABEL)
    return words if is_label else None
