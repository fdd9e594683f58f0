"""Cases, the holds on them, and notes."""

import json
from collections.abc import Collection

from recorder.store.index import Index
from recorder.store.queries import IndexRow, first_column


def names(index: Index) -> list[str]:
    """Every case that a capture is in or a source carries."""
    sql = """
    SELECT case_label FROM case_captures UNION SELECT case_label FROM sources WHERE case_label IS NOT NULL
    """
    return first_column(index, sql)


def of_capture(index: Index, capture_id: str) -> list[str]:
    sql = "SELECT DISTINCT case_label FROM case_captures WHERE capture_id = ? ORDER BY 1"
    return first_column(index, sql, (capture_id,))


def labels_of(index: Index, capture_ids: Collection[str]) -> list[IndexRow]:
    sql = "SELECT * FROM labels WHERE capture_id IN (SELECT value FROM json_each(?)) ORDER BY rowid"
    return index.query(sql, (json.dumps([*capture_ids]),))


def watched_outside(index: Index, source: str, case: str) -> list[str]:
    """The captures that a source's checks made, and that are not in the case."""
    sql = """
    SELECT capture_id FROM checks JOIN captures ON capture_id = new_capture_id WHERE source = ?
        AND capture_id NOT IN (SELECT capture_id FROM case_captures WHERE case_label = ?)
    ORDER BY captures.rowid
    """
    return first_column(index, sql, (source, case))


def holds_in_force(index: Index) -> list[IndexRow]:
    return index.query("SELECT * FROM held_cases ORDER BY case_label")


def notes_on(index: Index, subject_id: str) -> list[str]:
    """Oldest first. A capture's include those on its passages and on the check that made it."""
    sql = "SELECT note_id FROM notes WHERE subject_id = ?1 OR capture_id = ?1 ORDER BY rowid"
    return first_column(index, sql, (subject_id,))


def sizes(index: Index) -> list[IndexRow]:
    """Each case with the number of its captures, by name."""
    sql = "SELECT case_label, count(DISTINCT capture_id) AS captures FROM case_captures GROUP BY 1 ORDER BY 1"
    return index.query(sql)
