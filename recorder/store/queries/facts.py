"""Fact families, the versions of facts, and their reviews."""

from datetime import datetime

from recorder.store.index import Index
from recorder.store.queries import IndexRow, first_column, upper_bound
from recorder.store.rows import conditions_key


def latest_families(index: Index) -> list[str]:
    return first_column(index, "SELECT family_id, max(rowid) FROM families GROUP BY field ORDER BY field")


def family_at(index: Index, field: str, at: datetime | None) -> str | None:
    """The last definition up to that time, or else the first."""
    sql = """
    SELECT family_id FROM families WHERE field = :field
    ORDER BY created_at > :at, iif(created_at > :at, rowid, -rowid) LIMIT 1
    """
    return next(iter(first_column(index, sql, {"field": field, "at": upper_bound(at)})), None)


def versions_at(index: Index, field: str, at: datetime | None) -> list[IndexRow]:
    """With each one's review state at that time, by URL and conditions, and then oldest first."""
    sql = """
    SELECT fact_id, url, conditions, origin, created_at, effective_from, commit_number,
        review_state = 'pending' AND coalesce(superseded_at <= :at, 0) AS is_superseded,
        coalesce(
            (SELECT decision FROM reviews WHERE reviews.fact_id = fact_versions.fact_id
                AND reviews.created_at <= :at ORDER BY rowid DESC LIMIT 1),
            review_state
        ) AS state
    FROM fact_versions
    WHERE field = :field AND created_at <= :at AND NOT (origin = 'proposal' AND review_state = 'rejected')
    ORDER BY url, conditions, number
    """
    return index.query(sql, {"field": field, "at": upper_bound(at)})


def review_state(index: Index, fact_id: str) -> IndexRow:
    (row,) = index.query("SELECT state, superseded_at FROM fact_versions WHERE fact_id = ?", (fact_id,))
    return row


def reviews_of(index: Index, fact_id: str) -> list[str]:
    return first_column(index, "SELECT review_id FROM reviews WHERE fact_id = ? ORDER BY rowid", (fact_id,))


def version_ids(index: Index, field: str | None, only_pending: bool) -> list[str]:
    """Oldest first."""
    pending = "AND fact_id IN (SELECT fact_id FROM facts_awaiting_review)" if only_pending else ""
    sql = f"SELECT fact_id FROM facts WHERE (:field IS NULL OR field = :field) {pending} ORDER BY rowid"
    return first_column(index, sql, {"field": field})


def lineage_ids(
    index: Index, field: str, url: str | None, conditions: dict[str, str], limit: int
) -> list[str]:
    """Newest first."""
    sql = """
    SELECT fact_id FROM facts WHERE field = ? AND url IS ? AND conditions = ? ORDER BY rowid DESC LIMIT ?
    """
    return first_column(index, sql, (field, url, conditions_key(conditions), limit))


def awaiting_review(index: Index, limit: int) -> list[IndexRow]:
    return index.query("SELECT * FROM facts_awaiting_review LIMIT ?", (limit,))


def fields_of(index: Index, url: str) -> list[str]:
    return first_column(index, "SELECT DISTINCT field FROM facts WHERE url = ?", (url,))


def read_from(index: Index, passage_id: str, limit: int) -> list[IndexRow]:
    return index.query(
        "SELECT fact_id, field, value FROM facts WHERE passage_id = ? LIMIT ?", (passage_id, limit)
    )


def accepted_within(index: Index, text_id: str, start: int, end: int) -> list[str]:
    """The accepted versions whose value overlaps a span of a text."""
    sql = """
    SELECT fact_id FROM passages JOIN fact_versions USING (passage_id)
    WHERE text_id = ? AND start < ? AND end > ? AND state = 'accepted'
    """
    return first_column(index, sql, (text_id, end, start))
