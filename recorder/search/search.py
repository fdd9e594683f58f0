"""Ranked chunks for a query of plain words."""

import json
import re
import unicodedata
from typing import Any

from recorder.anchors.locate import character_edges
from recorder.catalogue import Catalogue
from recorder.language.folding import caseless
from recorder.language.normalise import normalise
from recorder.model.audit import Selection
from recorder.model.errors import DamageError, InputError
from recorder.model.text import Chunk, Hit
from recorder.store.rows import searchable
from recorder.text.page import PageText

MAX_WORDS = 100
# Only the newest matches are ranked, so that a common word costs no more in a large archive.
MOST_RANKED = 1000
_FEW_CAPTURES = 500
_SNIPPET_LENGTH = 240
_USUAL_WORDS = 20
_WIDEST_ROW = 20
_CHOSEN = """
FROM texts CROSS JOIN evidence USING (evidence_id) CROSS JOIN captures USING (capture_id)
WHERE NOT untouched AND {where}
"""
_NEWEST = """
SELECT body, number, blocks.text FROM blocks_fts CROSS JOIN blocks ON blocks.id = blocks_fts.rowid
WHERE blocks_fts MATCH :query {narrowed} AND EXISTS (SELECT 1 {chosen} AND texts.body = blocks.body)
ORDER BY blocks_fts.rowid DESC LIMIT :most
"""
# Most matches are in old versions. This passes over each with one look-up, where EXISTS takes three.
_CURRENT_BODY = """
AND blocks.body IN (
    SELECT body FROM json_each(:current) CROSS JOIN evidence ON capture_id = value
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
SELECT text_id, url, title, captured_at, mode {chosen} AND body = :body ORDER BY texts.rowid DESC LIMIT :most
"""
Row = dict[str, Any]


def search(
    catalogue: Catalogue, query: str, selection: Selection, limit: int, only_current: bool = False
) -> list[Hit]:
    """A chunk that many captures of a page share is given once, from the newest."""
    words = normalise(query).split()
    if len(words) > MAX_WORDS:
        raise InputError(f"A search takes at most {MAX_WORDS} words.")
    if not words:
        raise InputError("Give at least one word to search for.")
    index, (where, values) = catalogue.store.index, catalogue.conditions(selection)
    if only_current:
        where += " AND captures.capture_id IN (SELECT value FROM json_each(:current))"
        values["current"] = json.dumps(catalogue.ids("SELECT capture_id FROM current_versions"))
    values |= {"query": _match(words), "most": max(MOST_RANKED, 2 * limit)}
    chosen = _CHOSEN.format(where=where)
    few = index.query(f"SELECT capture_id FROM captures WHERE {where} LIMIT {_FEW_CAPTURES + 1}", values)
    if len(few) <= _FEW_CAPTURES:
        matches = index.query(_WITHIN, values | {"few": json.dumps([row["capture_id"] for row in few])})
    else:
        narrowed = _CURRENT_BODY if only_current else ""
        matches = index.query(_NEWEST.format(chosen=chosen, narrowed=narrowed), values)
    hits: list[Hit] = []
    for score, equals in _ranked(matches, words):
        places = [
            row | place
            for row in equals[: 4 * limit]
            for place in index.query(
                _PLACES.format(chosen=chosen), values | {"body": row["body"], "most": 4 * limit}
            )
        ]
        # The raw and the rendered text often hold the same words. The rendered one is given.
        taken: dict[str, str] = {}
        for row in sorted(
            places, key=lambda row: (row["captured_at"], row["mode"], row["text_id"]), reverse=True
        ):
            if taken.setdefault(row["url"], row["text_id"]) == row["text_id"]:
                hits.append(_hit(catalogue, row, score, words))
                if len(hits) == limit:
                    return hits
    return hits


def _match(words: list[str]) -> str:
    # Quoted, each word is a phrase to the search engine and never an operator.
    phrases = ['"{}"'.format(searchable(word).replace('"', '""')) for word in words]
    # A heading or a row's label may supply some of the words, but the chunk itself must hold one.
    return f"({' '.join(phrases)}) AND text: ({' OR '.join(phrases)})"


def _tokens(text: str) -> list[str]:
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", searchable(text)))
    return re.findall(r"\w+", text.casefold())


def _ranked(matches: list[Row], words: list[str]) -> list[tuple[float, list[Row]]]:
    """Those with equal text together, best first.

    This is BM25 without its weight for rare words, for which every match in the archive would be counted.
    """
    wanted, by_text = _tokens(" ".join(words)), dict[str, list[Row]]()

    def score(text: str) -> float:
        tokens = _tokens(text[:10_000])
        damping = 0.3 + 0.9 * len(tokens) / _USUAL_WORDS
        total = sum(count / (count + damping) for count in map(tokens.count, {*wanted}))
        is_phrase = len(wanted) > 1 and f" {' '.join(wanted)} " in f" {' '.join(tokens)} "
        return round(total * (1.5 if is_phrase else 1), 4)

    for row in matches:
        by_text.setdefault(row["text"], []).append(row)
    return sorted(((score(text), rows) for text, rows in by_text.items()), key=lambda pair: -pair[0])


def _hit(catalogue: Catalogue, row: Row, score: float, words: list[str]) -> Hit:
    chunk = catalogue.get(f"{row['text_id']}.{row['number']}")
    if not isinstance(chunk, Chunk) or chunk.text != row["text"]:
        raise DamageError("The index disagrees with the records. Run `recorder verify`.")
    shown = _whole_row(catalogue.page(catalogue.text_named(row["text_id"])), row["number"] - 1)
    return Hit.model_validate(row | dict(chunk) | {"snippet": _snippet(shown, words), "score": score})


def _whole_row(page: PageText, index: int) -> str:
    """A cell says little without the others of its row."""
    at, near = page.blocks[index].locator, page.blocks[max(index - _WIDEST_ROW, 0) : index + _WIDEST_ROW]
    cells = [each for each in near if (each.locator.table, each.locator.row) == (at.table, at.row)]
    return " | ".join(
        page.marked(each.start, each.end) for each in (cells if at.table else [page.blocks[index]])
    )


def _snippet(text: str, words: list[str]) -> str:
    spelling = caseless(text)
    found = re.search("|".join(re.escape(caseless(word).text) for word in words), spelling.text)
    first = spelling.original_span(found.start(), found.start() + 1)[0] if found else 0
    start = max(min(first - _SNIPPET_LENGTH // 3, len(text) - _SNIPPET_LENGTH), 0)
    start = text.find(" ", start, first) + 1 or character_edges(text, start)[0] if start else 0
    end = character_edges(text, start + _SNIPPET_LENGTH)[1]
    return "…" * (start > 0) + text[start:end].replace("\n", " ") + "…" * (end < len(text))
