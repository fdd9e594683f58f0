"""Writes the index's rows through sqlite-utils. Only writers load it, since it is slow to import."""

import sqlite3
from typing import Any

from sqlite_utils import Database
from sqlite_utils.db import Table


class _ExistingTable(Table):
    def exists(self) -> bool:
        """Saves a look at the schema for each insert. A lost table is then an error, and is not made anew."""
        return True


class TableWriter:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._database = Database(connection, execute_plugins=False)
        self.atomic = self._database.atomic

    def insert(self, table: str, rows: list[dict[str, Any]]) -> None:
        """A row whose key is taken is left out."""
        _ExistingTable(self._database, table).insert_all(rows, ignore=True)
