"""Captures, their evidence and their texts."""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any

from recorder.model.audit import Selection
from recorder.model.base import iso
from recorder.model.urls import page_address, site_host
from recorder.store.index import Index
from recorder.store.queries import IndexRow, first_column, first_row

# Rows are added in the order of their commits, so a rowid is a capture's position in the archive.
OBSERVED = """
captures.rowid AS position, captures.*, checks.result AS check_result, checks.reason AS check_reason,
checks.version_id AS check_version_id
"""
_WITH_CHECK = f"SELECT {OBSERVED} FROM captures LEFT JOIN checks ON new_capture_id = capture_id"
_OF_PAGE = f"""
{_WITH_CHECK} WHERE captures.rowid IN (
    SELECT rowid FROM captures
    WHERE page = :page AND rowid > :after AND rowid < :before AND imported_from IS NULL
    UNION ALL SELECT rowid FROM captures WHERE redirected_to = :page AND rowid > :after AND rowid < :before
    ORDER BY 1 DESC LIMIT :most
) ORDER BY 1 DESC
"""
_LARGEST_BATCH = 512


def observed(index: Index, capture_id: str) -> IndexRow | None:
    """A capture's row, with the result of the check that made it, if one did."""
    return first_row(index, f"{_WITH_CHECK} WHERE capture_id = ?", (capture_id,))


def of_page(index: Index, page: str, after: int = 0, before: int = sys.maxsize) -> Iterator[IndexRow]:
    """Our own captures that asked for a page or were redirected to it, last committed first."""
    most = 2  # most callers want only the newest
    while True:
        rows = index.query(_OF_PAGE, {"page": page, "after": after, "before": before, "most": most})
        yield from rows
        if len(rows) < most:
            return
        before, most = rows[-1]["position"], min(8 * most, _LARGEST_BATCH)


def imports_of_page(index: Index, page: str) -> list[IndexRow]:
    """Latest date first."""
    which = "captures.page = ? AND imported_from IS NOT NULL"
    return index.query(f"{_WITH_CHECK} WHERE {which} ORDER BY captured_at DESC, 1 DESC", (page,))


def page_that_ended_at(index: Index, page: str) -> str | None:
    """The page asked for by the last capture that ended at this address, however it got there."""
    sql = "SELECT page FROM captures WHERE final_page = ? ORDER BY imported_from NOTNULL, rowid DESC LIMIT 1"
    return next(iter(first_column(index, sql, (page,))), None)


def conditions(selection: Selection) -> tuple[str, dict[str, Any]]:
    """SQL over the captures table, and its parameters. The selection's IDs must be whole capture IDs."""
    clauses, values = ["1"], dict[str, Any]()
    if selection.ids:
        clauses.append("captures.capture_id IN (SELECT value FROM json_each(:ids))")
        values["ids"] = json.dumps(selection.ids)
    if selection.url is not None and "*" in selection.url:
        columns = ("captures.url", "captures.page", "final_url", "final_page")
        matches = (f"{column} GLOB :url OR {column} GLOB :url || '/'" for column in columns)
        clauses.append(f"({' OR '.join(matches)})")
        values["url"] = re.sub(r"[?\[]", r"[\g<0>]", selection.url)
    elif selection.url is not None:
        clauses.append("(captures.page IN (:url, :url || '/') OR final_page IN (:url, :url || '/'))")
        values["url"] = page_address(selection.url)
    if selection.site is not None:
        matches = (
            f"{column} = :site OR substr({column}, -length(:site) - 1) = '.' || :site"
            for column in ("host", "final_host")
        )
        clauses.append(f"({' OR '.join(matches)})")
        values["site"] = site_host(selection.site)
    if selection.since:
        clauses.append("captured_at >= :since")
        values["since"] = iso(selection.since)
    if selection.until:
        clauses.append("captured_at <= :until")
        values["until"] = iso(selection.until)
    if selection.case is not None:
        members = "SELECT member.capture_id FROM case_captures AS member WHERE member.case_label = :case"
        clauses.append(f"captures.capture_id IN ({members})")
        values["case"] = selection.case
    return " AND ".join(clauses), values


def newest(index: Index, selection: Selection, limit: int | None) -> list[IndexRow]:
    """In no order. With a limit, that many of the latest dated and that many of the last committed."""
    where, values = conditions(selection)
    chosen = f'SELECT rowid AS position, *, case_label AS "case" FROM captures WHERE {where}'
    if limit is None:
        return index.query(chosen, values)
    sql = (
        f"SELECT * FROM ({chosen} ORDER BY captured_at DESC LIMIT :limit) "
        f"UNION SELECT * FROM ({chosen} ORDER BY rowid DESC LIMIT :limit)"
    )
    return index.query(sql, values | {"limit": limit})


def selected_ids(index: Index, selection: Selection) -> list[str]:
    """In the order of their commits, after the imported ones by date."""
    where, values = conditions(selection)
    order = "imported_from IS NULL, iif(imported_from IS NULL, rowid, captured_at)"
    return first_column(index, f"SELECT capture_id FROM captures WHERE {where} ORDER BY {order}", values)


def ids_beginning(index: Index, prefix: str) -> list[str]:
    """A few of the IDs of entries and evidence that begin so."""
    sql = (
        "SELECT id FROM entries WHERE id >= :low AND id < :high UNION ALL "
        "SELECT evidence_id FROM evidence WHERE evidence_id >= :low AND evidence_id < :high LIMIT 4"
    )
    return first_column(index, sql, {"low": prefix, "high": f"{prefix}~"})


def capture_of_evidence(index: Index, evidence_id: str) -> str:
    return str(index.value("SELECT capture_id FROM evidence WHERE evidence_id = ?", evidence_id))


def extractions_of(index: Index, evidence_id: str, capture_id: str) -> list[str]:
    """The entries that added texts to a piece of evidence after its capture, oldest extractor first."""
    sql = (
        "SELECT entry_id FROM texts WHERE evidence_id = ? AND entry_id != ? ORDER BY extractor_version, rowid"
    )
    return first_column(index, sql, (evidence_id, capture_id))


def entry_of_text(index: Index, text_id: str) -> str:
    return str(index.value("SELECT entry_id FROM texts WHERE text_id = ?", text_id))


def fetches_to_extract(index: Index, extractor_version: int, with_scans: bool) -> list[str]:
    """Those with no text of this version, and if asked, those whose scans no text has read."""
    sql = """
    SELECT evidence_id FROM evidence LEFT JOIN texts USING (evidence_id) WHERE mode = 'http_fetch'
    GROUP BY evidence_id HAVING coalesce(max(extractor_version), 0) < :version
        OR (:with_scans AND min(awaits_ocr OR extractor_version < :version))
    """
    return first_column(index, sql, {"version": extractor_version, "with_scans": with_scans})


def screenshot_of(index: Index, capture_id: str) -> str | None:
    sql = """
    SELECT evidence_id FROM evidence
    WHERE capture_id = ? AND mode = 'screenshot' AND NOT untouched AND state IS NULL"""
    return next(iter(first_column(index, sql, (capture_id,))), None)
