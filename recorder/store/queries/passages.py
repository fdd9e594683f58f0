"""Passages, and how each was recorded to stand in a capture."""

import json
from collections.abc import Sequence

from recorder.store.index import Index
from recorder.store.queries import first_column

# This only spares work: it leaves out a passage that is on record as holding in its page's last capture.
MAY_HAVE_CHANGED = """
SELECT passage_id FROM passages
CROSS JOIN captures AS own USING (capture_id)
CROSS JOIN captures AS last ON last.rowid = (SELECT max(rowid) FROM captures WHERE page = own.page)
WHERE last.imported_from IS NOT NULL
    OR EXISTS (SELECT 1 FROM captures WHERE redirected_to = own.page AND rowid > last.rowid)
    OR last.redirected_to IS NOT NULL AND EXISTS (
        SELECT 1 FROM captures WHERE page = last.redirected_to AND rowid > last.rowid
        UNION ALL SELECT 1 FROM captures WHERE redirected_to = last.redirected_to AND rowid > last.rowid
    )
    OR NOT EXISTS (
        SELECT 1 FROM anchorings
        WHERE anchorings.passage_id = passages.passage_id AND holds AND holds_rendered IS NOT 0
            AND is_conclusive AND anchorings.capture_id = coalesce(
                (SELECT version_id FROM checks
                 WHERE new_capture_id = last.capture_id AND result = 'unchanged'),
                last.capture_id
            )
    )
"""


def may_have_changed(index: Index) -> list[str]:
    """Last quoted first."""
    return first_column(index, f"{MAY_HAVE_CHANGED} ORDER BY passages.rowid DESC")


def of_capture(index: Index, capture_id: str) -> list[str]:
    sql = "SELECT passage_id FROM passages WHERE capture_id = ? ORDER BY rowid"
    return first_column(index, sql, (capture_id,))


def of_pages(index: Index, pages: Sequence[str]) -> list[str]:
    """Those quoted from a capture that asked for one of these pages or was redirected to one."""
    sql = """
    WITH pages AS (SELECT value FROM json_each(?))
    SELECT passage_id FROM captures CROSS JOIN passages USING (capture_id)
    WHERE captures.rowid IN (
        SELECT rowid FROM captures WHERE page IN pages
        UNION SELECT rowid FROM captures WHERE redirected_to IN pages
    ) ORDER BY passages.rowid
    """
    return first_column(index, sql, (json.dumps(pages),))


def at_place(index: Index, text_id: str, start: int, end: int) -> str | None:
    sql = "SELECT passage_id FROM passages WHERE text_id = ? AND start = ? AND end = ? LIMIT 1"
    return next(iter(first_column(index, sql, (text_id, start, end))), None)


def recorded_anchoring(index: Index, passage_id: str, capture_id: str) -> str | None:
    """The last entry that says how the passage stands in the capture."""
    sql = """
    SELECT entry_id FROM anchorings WHERE passage_id = ? AND capture_id = ? AND is_conclusive
    ORDER BY rowid DESC LIMIT 1
    """
    return next(iter(first_column(index, sql, (passage_id, capture_id))), None)


def captures_recorded_to_hold(index: Index, passage_id: str) -> set[str]:
    sql = "SELECT capture_id FROM anchorings WHERE passage_id = ? AND holds"
    return set(first_column(index, sql, (passage_id,)))


def anchorings_in(index: Index, capture_id: str, first: str | None, limit: int) -> list[str]:
    """For each passage, the last entry on how it stands in the capture. The passage `first` leads."""
    sql = """
    SELECT entry_id, max(rowid) FROM anchorings WHERE capture_id = ? GROUP BY passage_id
    ORDER BY passage_id IS NOT ?, min(rowid) LIMIT ?
    """
    return first_column(index, sql, (capture_id, first, limit))
