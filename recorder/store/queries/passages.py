"""Passages, and how each was recorded to stand in a capture."""

import json
from collections.abc import Sequence

from recorder.store.index import Index
from recorder.store.queries import IndexRow, first_column
from recorder.store.queries.captures import OBSERVED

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


def recorded_losses(index: Index) -> list[IndexRow]:
    """The passages on record as lost in their page's last capture, where no redirect complicates its history.

    Each row is that capture. `before_id` is the newest one that is not on record with the same loss.
    """
    holder = "iif({0}.result = 'unchanged', {0}.version_id, {1}.capture_id)"
    sql = f"""
    SELECT {OBSERVED}, passage_id, exact, passages.url AS passage_url, own.page AS own_page,
        evidence.mode, lost.state, before.capture_id AS before_id,
        first.captured_at AS first_at, first.commit_number AS first_commit
    FROM passages
    CROSS JOIN captures AS own ON own.capture_id = passages.capture_id
    CROSS JOIN captures ON captures.rowid = (SELECT max(rowid) FROM captures WHERE page = own.page)
    LEFT JOIN checks ON checks.new_capture_id = captures.capture_id
    CROSS JOIN (SELECT rowid AS number, state, holds FROM anchorings) AS lost ON lost.number = (
        SELECT max(rowid) FROM anchorings WHERE passage_id = passages.passage_id AND is_conclusive
            AND capture_id = {holder.format("checks", "captures")}
    ) AND NOT lost.holds AND lost.state IS NOT NULL
    CROSS JOIN evidence ON evidence.evidence_id = passages.evidence_id
    CROSS JOIN captures AS before ON before.rowid = (
        SELECT earlier.rowid FROM captures AS earlier
        LEFT JOIN checks AS made ON made.new_capture_id = earlier.capture_id
        WHERE earlier.page = own.page AND (
            earlier.rowid = own.rowid OR made.result IS NOT 'could_not_check' AND NOT EXISTS (
                SELECT 1 FROM anchorings WHERE passage_id = passages.passage_id AND state = lost.state
                    AND capture_id = {holder.format("made", "earlier")}
            )
        ) ORDER BY earlier.rowid DESC LIMIT 1
    )
    CROSS JOIN captures AS first ON first.rowid = (
        SELECT later.rowid FROM captures AS later
        LEFT JOIN checks AS made ON made.new_capture_id = later.capture_id
        WHERE later.page = own.page AND later.rowid > before.rowid AND made.result IS NOT 'could_not_check'
        ORDER BY later.rowid LIMIT 1
    )
    WHERE captures.imported_from IS NULL AND captures.redirected_to IS NULL
        AND NOT EXISTS (SELECT 1 FROM captures AS other WHERE other.redirected_to = own.page)
    """
    return index.query(sql)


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
