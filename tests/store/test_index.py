"""Writing the index through sqlite-utils keeps its rules."""

import sqlite3
from contextlib import closing

import pytest
from helpers import FEE, FETCH

from recorder.model.errors import DamageError
from recorder.store.index import Index


def test_of_two_entries_with_one_id_the_first_stays(archive, site):
    capture = archive.capture(site.add(f"<p>{FEE}."), FETCH)
    with closing(Index(archive.path / "index.db")) as index:
        (row,) = index.query("SELECT * FROM entries WHERE id = ?", (capture.id,))
        with index.transaction():
            index.add([("entries", {**row, "offset": 0})], None, bytes)
        assert index.query("SELECT * FROM entries WHERE id = ?", (capture.id,)) == [row]


def test_a_lost_table_is_damage_and_is_not_made_anew(archive, site):
    archive.capture(site.add(f"<p>{FEE}."), FETCH)
    with closing(sqlite3.connect(archive.path / "index.db")) as database:
        database.execute("DROP TABLE evidence")
    with pytest.raises(DamageError, match="recorder reindex"):
        archive.capture(site.add("<p>Another page."), FETCH)
    assert archive.reindex().captures == 2
    assert archive.verify().ok
