"""The rows of a workbook that a user gives as input, as they would stand in its CSV."""

import re
from collections.abc import Callable, Iterator

from recorder.language.normalise import normalise
from recorder.model.errors import InputError, LimitError
from recorder.text.documents.office.content import GridCell, Worksheet, paragraphs_of
from recorder.text.documents.office.formats import COMPOUND_FILE, ZIP, office_format
from recorder.text.documents.sheets import SheetRow

MAX_CELLS = 10_000_000
_UNREAD = {
    "protected": "is protected by a password. Save a copy without one",
    "legacy": "is in an old binary format. Save it as .xlsx or CSV",
}
_WEB_ADDRESS = re.compile(r"https?://", re.I)


def is_packed(data: bytes) -> bool:
    """Whether it is a ZIP file or an old office file, and so no text."""
    return data.startswith((ZIP, COMPOUND_FILE[:4]))


def read_workbook(data: bytes, name: str, heads_urls: Callable[[str], bool]) -> dict[str, list[SheetRow]]:
    """The rows of each sheet that is not hidden, by words that name the sheet in a message.

    A link gives its address in a column whose heading `heads_urls` accepts, or on a sheet without a URL.
    """
    from recorder.text.documents.office.extract import worksheets
    from recorder.text.documents.office.package import Package, damage_reported

    if (form := office_format(data)) not in ("xlsx", "ods"):
        problem = _UNREAD.get(form or "", "is not a workbook. Save the table as CSV, .xlsx or .ods")
        raise InputError(f"{name} {problem}.")
    try:
        with damage_reported():
            shown = (sheet for sheet in worksheets(Package(data), form) if not sheet.is_hidden)
            return {f"{name}, sheet {sheet.name!r}": _rows(sheet, heads_urls) for sheet in shown}
    except InputError as error:
        raise (LimitError if isinstance(error, LimitError) else InputError)(
            f"Cannot read {name}: {error}."
        ) from None


def _rows(sheet: Worksheet, heads_urls: Callable[[str], bool]) -> list[SheetRow]:
    cells = [cell for row in sheet.grid.rows for cell in row.cells]
    width = max((cell.column for cell in cells), default=0)
    if width * len(sheet.grid.rows) > MAX_CELLS:
        raise LimitError(f"its sheet {sheet.name!r} spans more than {MAX_CELLS:,} cells")
    linked_columns = {cell.column for cell in cells if heads_urls(cell.text.strip())}
    if not linked_columns and not any(_WEB_ADDRESS.match(cell.text.strip()) for cell in cells):
        linked_columns = {cell.column for cell in cells}
    rows = {}
    for number, filled in _unmerged(sheet):
        texts = [""] * width
        for cell in filled:
            texts[cell.column - 1] = normalise(
                (cell.column in linked_columns and _address(cell)) or cell.text
            )
        rows[number] = SheetRow(number, texts)
    for number, _ in sheet.uncalculated:
        rows[number] = SheetRow(
            number, [], "a formula has no stored result. Open the workbook and save it again"
        )
    return [rows[number] for number in sorted(rows)]


def _unmerged(sheet: Worksheet) -> Iterator[tuple[int, list[GridCell]]]:
    """A cell that is merged down several rows counts in each."""
    reaching: list[tuple[int, GridCell]] = []
    for row in sheet.grid.rows:
        reaching = [(last, cell) for last, cell in reaching if last >= row.number]
        yield row.number, [*row.cells, *(cell for _, cell in reaching)]
        reaching += [(row.number + cell.rows - 1, cell) for cell in row.cells if cell.rows > 1]


def _address(cell: GridCell) -> str | None:
    """Of a link that shows other words. Typing over a URL leaves the old link, so the typed one counts."""
    pieces = (piece for paragraph in paragraphs_of(cell.content or []) for piece in paragraph.pieces)
    href = cell.href or next((piece.href for piece in pieces if piece.href), None)
    return href if href and _WEB_ADDRESS.match(href) and not _WEB_ADDRESS.search(cell.text) else None
