"""What the tombstones say is gone, and what an erasure must know beforehand."""

import json
from collections.abc import Collection, Iterable
from datetime import datetime

from recorder.store.index import Index
from recorder.store.queries import IndexRow, first_column, first_row, upper_bound

_ERASED = """
SELECT erased.*, reason, entries.actor, entries.created_at AS erased_at
FROM erased JOIN erasures USING (erasure_id) JOIN entries ON entries.id = erasure_id
"""
_GIVEN = "(SELECT value FROM json_each(:ids))"


def _given(ids: Iterable[str]) -> dict[str, object]:
    return {"ids": json.dumps([*ids])}


def last_commit(index: Index) -> int:
    """Of the last tombstone, or 0 if there is none."""
    return int(index.value("SELECT coalesce(max(commit_number), 0) FROM erasures"))


def erasure_ids(index: Index) -> list[str]:
    return first_column(index, "SELECT erasure_id FROM erasures ORDER BY rowid")


def beginning(index: Index, prefix: str) -> IndexRow | None:
    """An erased entry whose ID begins so, with who erased it, when and why."""
    return first_row(index, f"{_ERASED} WHERE erased.id >= ?1 AND erased.id < ?1 || '~' LIMIT 1", (prefix,))


def first_among(index: Index, ids: Iterable[str]) -> IndexRow | None:
    return first_row(index, f"{_ERASED} WHERE erased.id IN {_GIVEN} LIMIT 1", _given(ids))


def answers(index: Index) -> list[IndexRow]:
    """The answers and decisions that went with their evidence, newest first."""
    return index.query(f"{_ERASED} WHERE erased.kind IN ('answer', 'decision') ORDER BY erased.rowid DESC")


def vouches_for(index: Index, commit: int, digest: str) -> bool:
    return bool(index.value("SELECT 1 FROM rewrites WHERE rewritten = ? AND digest = ?", commit, digest))


def has_gaps(index: Index) -> bool:
    return bool(index.value("SELECT 1 FROM gaps LIMIT 1"))


def gaps_after(index: Index, capture_ids: Iterable[str]) -> list[IndexRow]:
    return index.query(f"SELECT * FROM gaps WHERE after_id IN {_GIVEN}", _given(capture_ids))


def open_gap(
    index: Index, capture_ids: Iterable[str], version_id: str, at: datetime | None
) -> IndexRow | None:
    """An erased capture after any of these, unless a later check found the page to be that version."""
    sql = f"""
    {_ERASED} JOIN gaps ON erased_id = erased.id
    WHERE after_id IN {_GIVEN} AND seen_at <= :at AND NOT EXISTS (
        SELECT 1 FROM checks WHERE version_id = :version AND result != 'could_not_check'
            AND checked_at <= :at AND checks.commit_number > gaps.made_in
    ) LIMIT 1
    """
    return first_row(index, sql, _given(capture_ids) | {"version": version_id, "at": upper_bound(at)})


def facts_of(index: Index, field: str, at: datetime | None) -> list[IndexRow]:
    """A field's erased versions up to a time. Their `url` is empty if their source was erased too."""
    sql = f"""
    SELECT gone.*, conditions, state, coalesce(json_extract(urls, '$[' || url_number || ']'), '') AS url
    FROM erased_facts JOIN ({_ERASED}) AS gone ON gone.id = fact_id LEFT JOIN sources USING (source_id)
    WHERE field = ? AND made_at <= ? ORDER BY made_in
    """
    return index.query(sql, (field, upper_bound(at)))


def baseline_of(index: Index, url: str, after_commit: int) -> str | None:
    """The baseline that an erasure after that commit left to a watched URL."""
    sql = """
    SELECT capture_id FROM left_behind JOIN captures ON capture_id = subject_id
    WHERE url = ? AND left_behind.commit_number > ? ORDER BY captures.rowid DESC LIMIT 1
    """
    return next(iter(first_column(index, sql, (url, after_commit))), None)


def touched_batch(index: Index, batch_id: str) -> bool:
    return bool(index.value("SELECT 1 FROM left_behind WHERE subject_id = ?", batch_id))


def held_among(index: Index, capture_ids: Collection[str]) -> list[IndexRow]:
    """Each of these captures that a hold protects, with the `case_label` and the `reason`.

    A held case's checks are part of it. So the hold also protects a capture that one of them confirms or
    quotes, since the check would have to go with it.
    """
    sql = f"""
    WITH held AS (SELECT * FROM held_cases JOIN case_captures USING (case_label)),
    protected AS (
        SELECT case_label, reason, capture_id FROM held
        UNION SELECT case_label, held.reason, version_id FROM held JOIN checks ON new_capture_id = capture_id
        WHERE result != 'could_not_check'
        UNION SELECT case_label, held.reason, compared_with FROM held
        JOIN checks ON new_capture_id = capture_id WHERE has_alert
    )
    SELECT * FROM protected WHERE capture_id IN {_GIVEN}
    """
    return index.query(sql, _given(capture_ids))


def captures_of_page(index: Index, page: str) -> list[IndexRow]:
    """All that asked for a page or were redirected to it, imported or not."""
    sql = "SELECT rowid AS position, * FROM captures WHERE page = ?1 OR redirected_to = ?1"
    return index.query(sql, (page,))


def pages_still_shown(index: Index, pages: Iterable[str], without: Collection[str]) -> set[str]:
    """Those of the pages that a capture other than these asked for or ended at."""
    sql = f"""
    SELECT value FROM json_each(:pages) AS given WHERE EXISTS (
        SELECT 1 FROM captures WHERE page = given.value AND capture_id NOT IN {_GIVEN}
    ) OR EXISTS (SELECT 1 FROM captures WHERE final_page = given.value AND capture_id NOT IN {_GIVEN})
    """
    return set(first_column(index, sql, _given(without) | {"pages": json.dumps([*pages])}))


def pages_by_version(index: Index, source: str) -> list[IndexRow]:
    """The `source_id` and `page` of each URL that a source has ever had."""
    sql = "SELECT source_id, page FROM sources JOIN source_urls USING (source_id) WHERE name = ?"
    return index.query(sql, (source,))
