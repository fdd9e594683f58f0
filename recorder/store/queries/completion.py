"""The IDs and names that the shell completes."""

from recorder.store.index import Index

_NAMES = {
    "capture": "SELECT capture_id AS name FROM captures UNION ALL SELECT url FROM captures",
    "entry": "SELECT id AS name FROM entries UNION ALL SELECT url FROM captures",
    "passage": "SELECT passage_id AS name FROM passages",
    "pending fact": "SELECT fact_id AS name FROM facts_awaiting_review",
    "field": "SELECT field AS name FROM families",
    "source": "SELECT name FROM current_sources",
    "case": "SELECT case_label AS name FROM case_captures",
    "host": "SELECT host AS name FROM captures",
}


def names_starting_with(index: Index, kind: str, prefix: str, limit: int) -> list[str]:
    # Unlike LIKE, a range up to the last Unicode character can use the tables' indexes.
    sql = (
        f"SELECT DISTINCT name FROM ({_NAMES[kind]}) WHERE name >= ?1 AND name < ?1 || char(1114111) LIMIT ?2"
    )
    return [row["name"] for row in index.query(sql, (prefix, limit))]
