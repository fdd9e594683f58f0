"""What the index knows of damaged commits, and which damage has been acknowledged."""

from datetime import datetime

from recorder.store.index import Index
from recorder.store.queries import IndexRow, first_column


def suspects(index: Index) -> list[IndexRow]:
    """The commits that were damaged or lost when they were indexed, and the last commit."""
    return index.query(
        """
        SELECT first, last, 'lost' AS why FROM losses
        UNION ALL SELECT number, number, 'damaged' FROM commits WHERE damaged
        UNION ALL SELECT * FROM (SELECT number, number, 'last' FROM commits ORDER BY number DESC LIMIT 1)
        """
    )


def entries_of(index: Index, number: int) -> list[str]:
    return first_column(index, "SELECT id FROM entries WHERE commit_number = ? ORDER BY offset", (number,))


def sealed_before(index: Index, number: int) -> datetime | None:
    """When the nearest earlier commit with a seal was sealed."""
    sql = """
    SELECT sealed_at FROM commits WHERE number < ? AND sealed_at IS NOT NULL ORDER BY number DESC LIMIT 1
    """
    sealed_at = index.value(sql, number)
    return datetime.fromisoformat(sealed_at) if sealed_at else None


def acknowledgement_of(index: Index, subject_id: str) -> str | None:
    sql = "SELECT acknowledgement_id FROM acknowledgements WHERE subject_id = ? ORDER BY rowid DESC LIMIT 1"
    return next(iter(first_column(index, sql, (subject_id,))), None)


def seals(index: Index) -> list[IndexRow]:
    return index.query("SELECT number, seal FROM commits WHERE seal IS NOT NULL ORDER BY number")


def rejections_in(index: Index, first: int, last: int) -> list[IndexRow]:
    """These commits' reviews that rejected a fact and are still the last word on it."""
    sql = """
    SELECT * FROM reviews WHERE commit_number BETWEEN ? AND ? AND decision = 'rejected'
        AND rowid = (SELECT max(rowid) FROM reviews AS same WHERE same.fact_id = reviews.fact_id)
    """
    return index.query(sql, (first, last))


def seal_of(index: Index, number: int) -> str | None:
    seal: str | None = index.value("SELECT seal FROM commits WHERE number = ?", number)
    return seal
