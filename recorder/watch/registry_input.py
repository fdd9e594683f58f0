"""Reads sources as users write them: as options, in TOML, or in a spreadsheet's CSV."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from recorder.capture import profiles
from recorder.files.reading import read_text_file, read_toml_file
from recorder.language.normalise import normalise
from recorder.model.errors import InputError
from recorder.model.validation import validated
from recorder.model.watch import SourceSettings
from recorder.text.documents.sheets import find_sheet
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
Table = tuple[str, dict[str, Any]]
"""Where it stands in the file, and what it says."""


class Registry(NamedTuple):
    sources: list[SourceSettings]
    families: list[Table]


def settings_from(fields: dict[str, Any], where: str) -> SourceSettings:
    named = {_key(key): value for key, value in fields.items() if value not in (None, "", ())}
    settings = validated(SourceSettings, named, where)
    try:
        for selector in filter(None, (settings.include, settings.ignore)):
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
        _toml_tables(file) if file.suffix.lower() == ".toml" else {"source": [*_csv_rows(file)], "fact": []}
    )
    if not any(tables.values()):
        raise InputError(f"{file} lists no source.")
    return Registry([settings_from(fields, place) for place, fields in tables["source"]], tables["fact"])


def _toml_tables(file: Path) -> dict[str, list[Table]]:
    tables: dict[str, list[Table]] = {"source": [], "fact": []}
    for name, given in read_toml_file(file).items():
        kind, rows = name.lower().removesuffix("s"), given if isinstance(given, list) else [given]
        if kind not in tables or not all(isinstance(row, dict) for row in rows):
            raise InputError(
                f"{file}: {name!r} is not expected. Start each source with [[source]], and each fact "
                "with [[fact]]."
            )
        tables[kind] += [(f"{file}, {kind} {number},", row) for number, row in enumerate(rows, 1)]
    return tables


def _csv_rows(file: Path) -> Iterator[Table]:
    sheet = find_sheet(read_text_file(file), lambda cells: {"name", "urls"} <= {*map(_key, cells)})
    if sheet is None:
        raise InputError(f"{file} has no header row with the columns name and urls.")
    keys = [*map(_key, sheet.header.cells)]
    if twice := [
        cell for cell, key in zip(sheet.header.cells, keys, strict=True) if key and keys.count(key) > 1
    ]:
        raise InputError(
            f"{file}, line {sheet.header.line}: a column is named twice, as {' and '.join(twice)}."
        )
    for line, cells, fault in sheet.rows:
        if any(cell and not key for key, cell in zip_longest(keys, cells)):
            fault = "a value stands in a column with no heading"
        if fault:
            raise InputError(f"{file}, line {line}: {fault}.")
        yield f"{file}, line {line},", dict(zip(keys, cells, strict=False))
