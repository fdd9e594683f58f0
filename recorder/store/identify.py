"""Tells our SQLite files from others. Every Datasette on the machine asks, so this loads little."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from recorder.model.version import APPLICATION_ID


def is_index_or_dataset(file: Path) -> bool:
    for how in ("mode=ro", "immutable=1"):  # the second is for a folder that cannot be written to
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"{file.resolve().as_uri()}?{how}", uri=True)) as database,
        ):
            return bool(database.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)
    return False
