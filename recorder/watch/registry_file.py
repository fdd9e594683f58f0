"""Reads the files that users keep their sources in: TOML, or a spreadsheet's CSV."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from recorder.model.errors import InputError
from recorder.model.watch import SourceSettings
from recorder.text.files import read_text_file, read_toml_file
from recorder.text.sheets import find_sheet
from recorder.watch.registry import key_of, settings_from

Table = tuple[str, dict[str, Any]]
"""Where it stands in the file, and what it says."""


class Registry(NamedTuple):
    sources: list[SourceSettings]
    families: list[Table]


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
    sheet = find_sheet(read_text_file(file), lambda cells: {"name", "urls"} <= {*map(key_of, cells)})
    if sheet is None:
        raise InputError(f"{file} has no header row with the columns name and urls.")
    keys = [*map(key_of, sheet.header.cells)]
    if len(named := [key for key in keys if key]) != len({*named}):
        raise InputError(f"{file}, line {sheet.header.line}: a column is named twice.")
    for line, cells, fault in sheet.rows:
        if any(cell and not key for key, cell in zip_longest(keys, cells)):
            fault = "a value stands in a column with no heading"
        if fault:
            raise InputError(f"{file}, line {line}: {fault}.")
        yield f"{file}, line {line},", dict(zip(keys, cells, strict=False))
