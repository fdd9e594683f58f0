"""What the inbox reads: changes, the last check of each watched URL, and acknowledgements."""

from recorder.store.index import Index
from recorder.store.queries import IndexRow, first_column, first_row


def unacknowledged_changes(index: Index) -> list[IndexRow]:
    """Of the URLs being watched, newest first. A check that lost its baseline may have missed a change."""
    sql = """
    SELECT check_id, source, checks.url, checked_at, result, new_capture_id
    FROM current_sources CROSS JOIN checks ON checks.url = current_sources.url
    WHERE (result = 'changed' OR result = 'could_not_check' AND version_id = new_capture_id)
        AND check_id NOT IN (SELECT subject_id FROM acknowledgements)
    ORDER BY checks.rowid DESC
    """
    return index.query(sql)


def watched_urls(index: Index) -> list[IndexRow]:
    """Each with its source and its last check, if it has had one."""
    sql = """
    SELECT written_name AS name, current_sources.url, source_id, sources.interval_seconds,
        registration.created_at AS registered_at,
        check_id, result, reason, checked_at, stored.created_at AS stored_at, new_capture_id, version_id
    FROM current_sources
    CROSS JOIN sources USING (source_id)
    CROSS JOIN entries AS registration ON registration.id = source_id
    LEFT JOIN checks ON checks.rowid = (SELECT max(rowid) FROM checks WHERE url = current_sources.url)
    LEFT JOIN entries AS stored ON stored.id = check_id
    ORDER BY sources.name
    """
    return index.query(sql)


def failures_in_a_row(index: Index, url: str) -> list[IndexRow]:
    """The checks of a URL since the last one that succeeded, oldest first."""
    sql = """
    SELECT check_id, checked_at, has_alert FROM checks WHERE url = :url AND rowid > coalesce(
        (SELECT rowid FROM checks WHERE url = :url AND result != 'could_not_check'
         ORDER BY rowid DESC LIMIT 1),
        0
    ) ORDER BY rowid
    """
    return index.query(sql, {"url": url})


def retired_pages(index: Index) -> dict[str, int]:
    """The pages that were watched and no longer are, with the commit of their sources' last registration."""
    sql = """
    SELECT page, max(latest.commit_number) AS retired_in FROM source_urls JOIN sources USING (source_id)
    JOIN sources AS latest
        ON latest.rowid = (SELECT max(rowid) FROM sources AS same WHERE same.name = sources.name)
    GROUP BY page HAVING NOT max(latest.source_id = sources.source_id AND NOT latest.retired)
    """
    return {row["page"]: row["retired_in"] for row in index.query(sql)}


def acknowledged_beginning(index: Index, prefix: str) -> list[str]:
    sql = (
        "SELECT DISTINCT subject_id FROM acknowledgements WHERE subject_id >= :id AND subject_id < :id || '~'"
    )
    return first_column(index, sql, {"id": prefix})


def acknowledgement(index: Index, subject_id: str) -> IndexRow | None:
    sql = """
    SELECT note, actor, created_at FROM acknowledgements JOIN entries ON id = acknowledgement_id
    WHERE subject_id = ?
    """
    return first_row(index, sql, (subject_id,))


def last_acknowledged(index: Index) -> list[IndexRow]:
    """Each subject, with the commit of its acknowledgement, oldest first."""
    return index.query("SELECT subject_id, commit_number FROM acknowledgements ORDER BY rowid")


def passages_of_facts(index: Index) -> set[str]:
    return set(first_column(index, "SELECT DISTINCT passage_id FROM facts"))


def received_facts(index: Index) -> list[str]:
    return first_column(index, "SELECT DISTINCT entry_id FROM received_records WHERE kind = 'fact'")
