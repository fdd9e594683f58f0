"""The SQL that reads the index, by subject. Queries fetch rows; what a row means is decided elsewhere."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from recorder.model.base import iso
from recorder.store.index import Index

IndexRow = dict[str, Any]


def first_column(index: Index, sql: str, parameters: Sequence[object] | dict[str, Any] = ()) -> list[str]:
    return [next(iter(row.values())) for row in index.query(sql, parameters)]


def first_row(index: Index, sql: str, parameters: Sequence[object] | dict[str, Any] = ()) -> IndexRow | None:
    return next(iter(index.query(sql, parameters)), None)


def upper_bound(at: datetime | None) -> str:
    """A time to compare stored times with. None, the present, lies after all of them, even a fast clock's."""
    return "~" if at is None else iso(at)
