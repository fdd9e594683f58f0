"""Ranked chunks for a query of plain words."""

import re

from recorder.anchors.folding import caseless
from recorder.anchors.locate import character_edges
from recorder.model.audit import Selection
from recorder.model.errors import DamageError, InputError
from recorder.model.text import Chunk, Hit
from recorder.store.catalogue import Catalogue
from recorder.store.rows import searchable
from recorder.text.normalise import normalise

MAX_WORDS = 100
_SNIPPET_LENGTH = 240
_SQL = """
SELECT texts.text_id, blocks.number, blocks.text, captures.capture_id, url, title, captured_at, mode,
       -bm25(blocks_fts, 1, 0.2) AS score
FROM blocks_fts
CROSS JOIN blocks ON blocks.id = blocks_fts.rowid
CROSS JOIN texts USING (body)
CROSS JOIN evidence USING (evidence_id)
CROSS JOIN captures USING (capture_id)
WHERE blocks_fts MATCH :query AND NOT untouched AND {where}
ORDER BY score DESC, captured_at DESC, mode DESC, extractor_version DESC
LIMIT :limit
"""


def search(catalogue: Catalogue, query: str, selection: Selection, limit: int) -> list[Hit]:
    words = normalise(query).split()
    if len(words) > MAX_WORDS:
        raise InputError(f"A search takes at most {MAX_WORDS} words.")
    if not words:
        raise InputError("Give at least one word to search for.")
    # Quoted, each word is a phrase to the search engine and never an operator.
    phrases = ['"{}"'.format(searchable(word).replace('"', '""')) for word in words]
    # A heading or a row's label may supply some of the words, but the chunk itself must hold one.
    match = f"({' '.join(phrases)}) AND text: ({' OR '.join(phrases)})"
    where, values = catalogue.conditions(selection)
    rows = catalogue.store.index.query(
        _SQL.format(where=where), values | {"query": match, "limit": 4 * limit}
    )
    # The raw and the rendered text often hold the same words. One of them is enough.
    sources: dict[tuple[str, str], str] = {}
    for row in sorted(rows, key=lambda row: (row["mode"], row["text_id"]), reverse=True):
        sources.setdefault((row["capture_id"], row["text"]), row["text_id"])
    hits: list[Hit] = []
    for row in rows:
        if len(hits) < limit and sources[row["capture_id"], row["text"]] == row["text_id"]:
            chunk = catalogue.get(f"{row['text_id']}.{row['number']}")
            if not isinstance(chunk, Chunk) or chunk.text != row["text"]:
                raise DamageError("The index disagrees with the records. Run `recorder verify`.")
            hits.append(Hit.model_validate(row | dict(chunk) | {"snippet": _snippet(chunk.text, words)}))
    return hits


def _snippet(text: str, words: list[str]) -> str:
    spelling = caseless(text)
    found = re.search("|".join(re.escape(caseless(word).text) for word in words), spelling.text)
    first = spelling.original_span(found.start(), found.start() + 1)[0] if found else 0
    start = max(min(first - _SNIPPET_LENGTH // 3, len(text) - _SNIPPET_LENGTH), 0)
    start = text.find(" ", start, first) + 1 or character_edges(text, start)[0] if start else 0
    end = character_edges(text, start + _SNIPPET_LENGTH)[1]
    return "…" * (start > 0) + text[start:end].replace("\n", " ") + "…" * (end < len(text))
