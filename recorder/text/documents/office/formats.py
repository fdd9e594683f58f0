"""Tells an office file by its bytes, since servers label them in every way."""

import re
from typing import Literal, get_args

OfficeFormat = Literal["docx", "xlsx", "odt", "ods", "protected", "legacy"]
OFFICE_FORMATS: tuple[OfficeFormat, ...] = get_args(OfficeFormat)

ZIP, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
# A ZIP file names its parts in the clear, so one that is cut short is still known for what it was.
_PART_NAMES: dict[OfficeFormat, re.Pattern[bytes]] = {
    "docx": re.compile(rb"PK(?:\x03\x04.{26}|\x01\x02.{42})word[/\\]document\d*\.xml", re.S),
    "xlsx": re.compile(rb"PK(?:\x03\x04.{26}|\x01\x02.{42})xl[/\\]workbook\.xml", re.S),
}
_OPEN_DOCUMENT = re.compile(
    rb"mimetype.{0,64}?application/vnd\.oasis\.opendocument\.(text|spreadsheet)", re.S
)
_STREAM_NAMES: dict[str, OfficeFormat] = {
    "EncryptedPackage": "protected",
    "WordDocument": "legacy",
    "Workbook": "legacy",
    "Book": "legacy",
}


def office_format(body: bytes) -> OfficeFormat | None:
    if body.startswith(COMPOUND_FILE):
        found = (form for name, form in _STREAM_NAMES.items() if f"{name}\0".encode("utf-16-le") in body)
        return next(found, None)
    if not body.startswith(ZIP):
        return None
    if declared := _OPEN_DOCUMENT.match(body, 30):
        return "odt" if declared[1] == b"text" else "ods"
    # Imported here, since most captures never meet a ZIP file.
    from recorder.text.documents.office.package import declared_format

    try:
        return declared_format(body)
    except ValueError:
        return next((form for form, name in _PART_NAMES.items() if name.search(body)), None)
