"""Reads sources as users write them: as options, in TOML, or in a workbook or its CSV."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from recorder.capture import profiles
from recorder.files.reading import as_text, read_file, read_toml_file
from recorder.files.workbooks import is_packed, read_workbook
from recorder.language.normalise import normalise
from recorder.model.errors import InputError
from recorder.model.validation import validated
from recorder.model.watch import SourceSettings
from recorder.text.documents.sheets import Sheet, find_sheet, under_header
from recorder.text.html.markup import select

_ALIASES = {
    "url": "urls",
    "canonical_url": "urls",
    "canonical_urls": "urls",
    "organization": "organisation",
    "allowed_host": "allowed_hosts",
    "hosts": "allowed_hosts",
    "format": "preferred_format",
    **dict.fromkeys(("note", "remarks", "comment", "comments", "description"), "notes"),
    "rank": "authority_rank",
    "expected_update_pattern": "update_pattern",
}
Declaration = tuple[str, dict[str, Any]]
"""Where it stands in the file, and what it says."""


class Registry(NamedTuple):
    sources: list[SourceSettings]
    families: list[Declaration]


def settings_from(fields: dict[str, Any], where: str) -> SourceSettings:
    named = {_key(key): value for key, value in fields.items() if value not in (None, "", ())}
    settings = validated(SourceSettings, named, where)
    try:
        for selector in filter(None, (settings.include, settings.ignore, settings.linked_documents)):
            select("", selector)
        if settings.profile:
            profiles.load(settings.profile)
    except InputError as error:
        raise InputError(f"{where} is not valid. {error}") from None
    return settings


def _key(heading: str) -> str:
    key = re.sub(r"[\W_]+", "_", normalise(heading).lower()).strip("_")
    return _ALIASES.get(key, key)


def read_registry(file: Path) -> Registry:
    tables = (
        _toml_tables(file) if file.suffix.lower() == ".toml" else {"source": [*_sheet_rows(file)], "fact": []}
    )
    if not any(tables.values()):
        raise InputError(f"{file} lists no source.")
    return Registry([settings_from(fields, place) for place, fields in tables["source"]], tables["fact"])


def _toml_tables(file: Path) -> dict[str, list[Declaration]]:
    tables: dict[str, list[Declaration]] = {"source": [], "fact": []}
    for name, given in read_toml_file(file).items():
        kind, rows = name.lower().removesuffix("s"), given if isinstance(given, list) else [given]
        if kind not in tables or not all(isinstance(row, dict) for row in rows):
            raise InputError(
                f"{file}: {name!r} is not expected. Start each source with [[source]], and each fact "
                "with [[fact]]."
            )
        tables[kind] += [(f"{file}, {kind} {number},", row) for number, row in enumerate(rows, 1)]
    return tables


def _is_header(cells: list[str]) -> bool:
    return {"name", "urls"} <= {*map(_key, cells)}


def _sheet_rows(file: Path) -> Iterator[Declaration]:
    """From a CSV file, or from each sheet of a workbook that has the header row."""
    if is_packed(data := read_file(file)):
        rows = read_workbook(data, str(file), lambda heading: _key(heading) == "urls")
        sheets = {f"{place}, row": under_header(iter(rows[place]), _is_header) for place in rows}
    else:
        sheets = {f"{file}, line": find_sheet(as_text(data), _is_header)}
    if not any(sheets.values()):
        raise InputError(f"{file} has no header row with the columns name and urls.")
    for place, sheet in sheets.items():
        if sheet:
            yield from _declarations(sheet, place)


def _declarations(sheet: Sheet, place: str) -> Iterator[Declaration]:
    keys = [*map(_key, sheet.header.cells)]
    if twice := [
        cell for cell, key in zip(sheet.header.cells, keys, strict=True) if key and keys.count(key) > 1
    ]:
        raise InputError(f"{place} {sheet.header.line}: a column is named twice, as {' and '.join(twice)}.")
    for line, cells, fault in sheet.rows:
        if any(cell and not key for key, cell in zip_longest(keys, cells)):
            fault = "a value stands in a column with no heading"
        if fault:
            raise InputError(f"{place} {line}: {fault}.")
        yield f"{place} {line},", dict(zip(keys, cells, strict=False))
