"""Registered sources, their checks and their alerts."""

from datetime import datetime

from recorder.model.url_secrets import without_secrets
from recorder.model.urls import page_address
from recorder.store.index import Index
from recorder.store.queries import IndexRow, first_column, first_row, upper_bound
from recorder.store.queries.captures import OBSERVED


def latest_registrations(index: Index) -> list[IndexRow]:
    """The last row of each name, retired or not, by name."""
    return index.query("SELECT *, max(rowid) FROM sources GROUP BY name ORDER BY name")


def latest_registration(index: Index, name: str) -> str | None:
    sql = "SELECT source_id FROM sources WHERE name = ? ORDER BY rowid DESC LIMIT 1"
    return next(iter(first_column(index, sql, (name.casefold(),))), None)


def any_registered(index: Index) -> bool:
    return bool(index.value("SELECT 1 FROM sources LIMIT 1"))


def owner(index: Index, url: str, at: datetime | None) -> IndexRow | None:
    """The `source_id` and `url` that a page was registered under, with the same fragment if it can be."""
    sql = """
    SELECT source_id, url FROM source_urls JOIN sources USING (source_id)
    WHERE page = :page AND NOT retired AND sources.rowid = (
        SELECT max(same.rowid) FROM sources AS same JOIN entries ON id = same.source_id
        WHERE same.name = sources.name AND created_at <= :at
    ) ORDER BY url != :url, url != page, source_urls.rowid LIMIT 1
    """
    return first_row(
        index, sql, {"url": without_secrets(url), "page": page_address(url), "at": upper_bound(at)}
    )


def audiences(index: Index) -> list[str]:
    return first_column(index, "SELECT DISTINCT audience FROM sources WHERE audience IS NOT NULL")


def last_check_of_url(index: Index, url: str) -> IndexRow | None:
    sql = "SELECT * FROM checks WHERE url = ? ORDER BY rowid DESC LIMIT 1"
    return first_row(index, sql, (without_secrets(url),))


def last_check_of_page(index: Index, page: str, at: datetime | None) -> IndexRow | None:
    sql = "SELECT * FROM checks WHERE page = ? AND checked_at <= ? ORDER BY rowid DESC LIMIT 1"
    return first_row(index, sql, (page, upper_bound(at)))


def check_that_made(index: Index, capture_id: str) -> str | None:
    sql = "SELECT check_id FROM checks WHERE new_capture_id = ?"
    return next(iter(first_column(index, sql, (capture_id,))), None)


def last_confirmed_at(index: Index, version_id: str, at: datetime) -> datetime | None:
    """When the last check up to that time found a page to be this version."""
    sql = """
    SELECT checked_at FROM checks WHERE version_id = ? AND result != 'could_not_check' AND checked_at <= ?
    ORDER BY rowid DESC LIMIT 1
    """
    confirmed = index.value(sql, version_id, upper_bound(at))
    return datetime.fromisoformat(confirmed) if confirmed else None


def watched_versions(index: Index) -> list[IndexRow]:
    """For each watched URL, its source, its last check and the capture that this check ended on."""
    sql = f"""
    SELECT {OBSERVED}, current_sources.url AS watched_url, name, source_id, organisation, tier, audience,
        interval_seconds, last.result AS last_result, last.checked_at AS last_checked_at,
        last.commit_number AS last_commit,
        EXISTS (
            SELECT 1 FROM captures AS later WHERE later.page IN (captures.page, captures.redirected_to)
                AND later.rowid > coalesce(made.rowid, captures.rowid)
            UNION ALL SELECT 1 FROM captures AS later
            WHERE later.redirected_to IN (captures.page, captures.redirected_to)
                AND later.rowid > coalesce(made.rowid, captures.rowid)
        ) AS has_later_capture
    FROM current_sources
    CROSS JOIN checks AS last ON last.rowid = (SELECT max(rowid) FROM checks WHERE url = current_sources.url)
    CROSS JOIN captures ON captures.capture_id = last.version_id
    LEFT JOIN captures AS made ON made.capture_id = last.new_capture_id
    LEFT JOIN checks ON checks.new_capture_id = captures.capture_id
    """
    return index.query(sql)


def unchecked(index: Index, limit: int) -> list[IndexRow]:
    return index.query("SELECT * FROM unchecked_sources LIMIT ?", (limit,))


def undelivered_alerts(index: Index, target: str) -> list[str]:
    """The checks whose alert has yet to reach a target, oldest first."""
    sql = """
    SELECT check_id FROM checks, json_each(checks.notify) WHERE has_alert AND value = :target
    AND check_id NOT IN (SELECT check_id FROM deliveries WHERE target = :target) ORDER BY checks.rowid
    """
    return first_column(index, sql, {"target": target})


def latest_alerts(index: Index, limit: int) -> list[str]:
    sql = "SELECT check_id FROM checks WHERE has_alert ORDER BY rowid DESC LIMIT ?"
    return first_column(index, sql, (limit,))


def first_seal(index: Index) -> str:
    return str(index.value("SELECT seal FROM commits ORDER BY number LIMIT 1"))
