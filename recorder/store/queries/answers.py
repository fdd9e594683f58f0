"""What answers cite, and the provenance of every record."""

from typing import Literal

from recorder.store.index import Index
from recorder.store.queries import IndexRow, first_column
from recorder.store.queries.passages import MAY_HAVE_CHANGED

_CITATIONS = """
SELECT DISTINCT passage_id, fact_id, coalesce(passages.url, '') AS url, claim_id, answers.answer_id,
    coalesce(claims.text, answers.text, question, '') AS text
FROM citations LEFT JOIN passages USING (passage_id)
LEFT JOIN claims ON claim_id = cited_by
JOIN answers ON answers.answer_id = coalesce(claims.answer_id, cited_by)
WHERE {which} ORDER BY citations.rowid DESC
"""


def citations_of(index: Index, answer_id: str) -> list[IndexRow]:
    """An answer's own citations and those of its claims, whose IDs begin with the answer's."""
    return index.query(
        _CITATIONS.format(which="cited_by >= :id AND cited_by < :id || '~'"), {"id": answer_id}
    )


def citations_at_risk(index: Index, has_damage: bool) -> list[IndexRow]:
    """Newest first. In a sound archive, only those of a fact or of a passage not known to hold still."""
    which = "1" if has_damage else f"fact_id IS NOT NULL OR passage_id IN ({MAY_HAVE_CHANGED})"
    return index.query(_CITATIONS.format(which=which))


def citing(
    index: Index, column: Literal["passage_id", "fact_id"], record_id: str, limit: int
) -> list[IndexRow]:
    """The answers and claims that cite a passage or a fact, newest first."""
    sql = f"""
    SELECT DISTINCT cited_by, coalesce(claims.text, answers.question, answers.text) AS text, support_status
    FROM citations LEFT JOIN claims ON claim_id = cited_by LEFT JOIN answers ON answers.answer_id = cited_by
    WHERE {column} = ? ORDER BY citations.rowid DESC LIMIT ?
    """
    return index.query(sql, (record_id, limit))


def edges(index: Index, end: Literal["id", "input_id"], record_id: str) -> list[IndexRow]:
    """The edges of the provenance graph that have this record at that end."""
    return index.query(f"SELECT * FROM provenance WHERE {end} = ?", (record_id,))


def made_from(index: Index, record_id: str) -> list[str]:
    """A record's inputs, without its earlier versions and its settings."""
    sql = """
    SELECT input_id FROM provenance WHERE id = ? AND relation NOT IN ('wasRevisionOf', 'wasInfluencedBy')
    """
    return first_column(index, sql, (record_id,))
