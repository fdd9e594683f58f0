"""The text of a Word, Excel or OpenDocument file."""

import re
from collections.abc import Iterator

from recorder.language.normalise import normalise
from recorder.model.text import Extracted, Outline
from recorder.text.documents.office.blocks import BlockWriter
from recorder.text.documents.office.content import Worksheet
from recorder.text.documents.office.docx import WordReader
from recorder.text.documents.office.formats import OfficeFormat
from recorder.text.documents.office.ods import read_ods
from recorder.text.documents.office.odt import OpenTextReader
from recorder.text.documents.office.package import PROTECTED, Package, ProtectedError, damage_reported
from recorder.text.documents.office.xlsx import read_xlsx
from recorder.text.limits import within_limits

UNREAD = {
    "protected": PROTECTED,
    "legacy": "the file is in the old binary format of Word or Excel (.doc, .xls), which is not read",
}
_PICTURE = re.compile(r"(?:^|/)(?:media|pictures|charts|embeddings|object \d+)/.")


def extract_office(data: bytes, form: OfficeFormat) -> Extracted:
    """Raises InputError for a file that is damaged or too large. A sound one that is not read gets a note."""
    if form not in UNREAD:
        try:
            with damage_reported():
                return _extract(Package(data), form)
        except ProtectedError:
            form = "protected"
    return Extracted("", Outline([]), note=f"{UNREAD[form]}, so it cannot be quoted")


def worksheets(package: Package, form: OfficeFormat) -> Iterator[Worksheet]:
    return read_xlsx(package) if form == "xlsx" else read_ods(package)


def _extract(package: Package, form: OfficeFormat) -> Extracted:
    blocks, notes, language = BlockWriter(), list[str](), None
    if form in ("xlsx", "ods"):
        outline = Outline(within_limits(blocks.workbook(_noted(worksheets(package, form), notes))))
    else:
        reader = WordReader(package) if form == "docx" else OpenTextReader(package)
        outline, language = (
            Outline(within_limits(blocks.document(reader.body(), reader.margins()))),
            reader.language,
        )
        if reader.numerals.has_unknown:
            notes.append(
                "some numbers of lists or notes are given in plain digits, and may be drawn otherwise"
            )
    if any(map(_PICTURE.search, package.names())):
        notes.append("its pictures, charts and embedded files are compared, but not read")
    if not outline:
        notes.insert(0, "the file has no text, so it cannot be quoted")
    about = package.optional_tree("meta.xml" if form in ("odt", "ods") else "docProps/core.xml")
    title = normalise(about.findtext(".//{*}title", ""))[:1000] or None
    return Extracted(blocks.writer.text(), outline, title, language, note="; ".join(notes) or None)


def _noted(sheets: Iterator[Worksheet], notes: list[str]) -> Iterator[Worksheet]:
    uncalculated = 0
    for sheet in sheets:
        uncalculated += len(sheet.uncalculated)
        yield sheet
    if uncalculated:
        notes.append(
            f"the file stores no result for {uncalculated:,} of its formulas, so those cells are missing"
        )
