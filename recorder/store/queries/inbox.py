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
    SELECT name, current_sources.url, source_id, interval_seconds, registration.created_at AS registered_at,
        check_id, result, reason, checked_at, stored.created_at AS stored_at, new_capture_id, version_id
    FROM current_sources
    CROSS JOIN entries AS registration ON registration.id = source_id
    LEFT JOIN checks ON checks.rowid = (SELECT max(rowid) FROM checks WHERE url = current_sources.url)
    LEFT JOIN entries AS stored ON stored.id = check_id
    ORDER BY name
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


def last_registration_commit(index: Index, page: str) -> int | None:
    """The commit of the latest registration of any source that once had this page."""
    sql = """
    SELECT max(later.commit_number) FROM source_urls JOIN sources USING (source_id)
    JOIN sources AS later ON later.name = sources.name WHERE page = ?
    """
    commit: int | None = index.value(sql, page)
    return commit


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


def quotes_still_as_acknowledged(index: Index) -> set[str]:
    """This only spares work: each capture since the acknowledgement is on record with the same loss.

    The subject is the passage's ID, its state and the occurrence, joined by hyphens.
    """
    sql = """
    SELECT passage_id FROM acknowledgements AS seen
    CROSS JOIN passages ON passage_id = substr(subject_id, 1, instr(subject_id, '-') - 1)
    CROSS JOIN captures AS own USING (capture_id)
    WHERE subject_id >= 'psg_' AND subject_id < 'psg_~'
        AND NOT EXISTS (SELECT 1 FROM captures WHERE redirected_to = own.page)
        AND NOT EXISTS (
            SELECT 1 FROM captures AS later WHERE later.page = own.page AND (
                later.redirected_to IS NOT NULL
                OR later.commit_number > seen.commit_number AND NOT EXISTS (
                    SELECT 1 FROM anchorings
                    WHERE anchorings.passage_id = passages.passage_id AND is_conclusive
                        AND instr(subject_id, '-' || state || '-') AND anchorings.capture_id = coalesce(
                            (SELECT version_id FROM checks
                             WHERE new_capture_id = later.capture_id AND result = 'unchanged'),
                            later.capture_id
                        )
                )
            )
        )
    """
    return set(first_column(index, sql))
