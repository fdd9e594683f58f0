"""The blocks of text that match a full-text query, and the captures that they stand in."""

import json
from collections.abc import Sequence

from recorder.model.audit import Selection
from recorder.store.index import Index
from recorder.store.queries import IndexRow, first_column
from recorder.store.queries.captures import conditions
from recorder.store.rows import searchable

FEW_CAPTURES = 500
_CHOSEN = """
FROM texts CROSS JOIN evidence USING (evidence_id) CROSS JOIN captures USING (capture_id)
WHERE NOT untouched AND {where}
"""
_NEWEST = """
SELECT body, number, blocks.text FROM blocks_fts CROSS JOIN blocks ON blocks.id = blocks_fts.rowid
WHERE blocks_fts MATCH :query {narrowed} AND EXISTS (SELECT 1 {chosen} AND texts.body = blocks.body)
ORDER BY blocks_fts.rowid DESC LIMIT :most
"""
# Most matches are in other captures. This passes over each with one look-up, where EXISTS takes three.
_IN_NAMED_CAPTURES = """
AND blocks.body IN (
    SELECT body FROM json_each(:ids) CROSS JOIN evidence ON capture_id = value
    CROSS JOIN texts USING (evidence_id)
)
"""
# A text's blocks are numbered in a row, so a few captures are searched without passing over the rest.
_WITHIN = """
SELECT blocks.body, number, blocks.text FROM (
    SELECT (SELECT min(id) FROM blocks WHERE blocks.body = texts.body) AS first,
        (SELECT max(id) FROM blocks WHERE blocks.body = texts.body) AS last
    FROM evidence CROSS JOIN texts USING (evidence_id)
    WHERE capture_id IN (SELECT value FROM json_each(:few)) GROUP BY body ORDER BY first DESC LIMIT -1
)
CROSS JOIN blocks_fts ON blocks_fts.rowid BETWEEN first AND last
CROSS JOIN blocks ON blocks.id = blocks_fts.rowid
WHERE blocks_fts MATCH :query AND first IS NOT NULL LIMIT :most
"""
_PLACES = """
SELECT text_id, url, page, title, captured_at, mode, imported_from, captures.rowid AS position
{chosen} AND body = :body ORDER BY texts.rowid DESC LIMIT :most
"""


class BlockSearch:
    """Within one selection of captures."""

    def __init__(self, index: Index, selection: Selection) -> None:
        self._index, self._names_captures = index, bool(selection.ids)
        self._where, self._values = conditions(selection)
        self._chosen = _CHOSEN.format(where=self._where)

    def matches(self, words: Sequence[str], most: int) -> list[IndexRow]:
        """The blocks that hold all the words, last stored first: each one's `body`, `number` and `text`."""
        values = self._values | {"query": _query(words), "most": most}
        sql = f"SELECT capture_id FROM captures WHERE {self._where} LIMIT {FEW_CAPTURES + 1}"
        if len(few := first_column(self._index, sql, values)) <= FEW_CAPTURES:
            return self._index.query(_WITHIN, values | {"few": json.dumps(few)})
        narrowed = _IN_NAMED_CAPTURES if self._names_captures else ""
        return self._index.query(_NEWEST.format(chosen=self._chosen, narrowed=narrowed), values)

    def places(self, body: int, most: int) -> list[IndexRow]:
        """The texts that consist of those blocks, with their captures."""
        return self._index.query(
            _PLACES.format(chosen=self._chosen), self._values | {"body": body, "most": most}
        )


def _query(words: Sequence[str]) -> str:
    # Quoted, each word is a phrase to the search engine and never an operator.
    phrases = ['"{}"'.format(searchable(word).replace('"', '""')) for word in words]
    # A heading or a row's label may supply some of the words, but the chunk itself must hold one.
    return f"({' '.join(phrases)}) AND text: ({' OR '.join(phrases)})"
