"""The blocks of text that match a full-text query, and the captures that they stand in."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from recorder.language.search_terms import spaced
from recorder.model.audit import Selection
from recorder.store.index import Index
from recorder.store.queries import IndexRow, first_column
from recorder.store.queries.captures import conditions

# What a word counts for in a block's own text, its heading or headers, and the title or a higher heading.
_WORTH = (("text", 1.0), ("labels", 0.8), ("page", 0.6))
_PHRASE_BONUS = 1.5
_CHOSEN = """
FROM captures CROSS JOIN evidence USING (capture_id) CROSS JOIN texts USING (evidence_id)
WHERE NOT untouched AND {where}
"""
# Of equal scores, the text that was stored last comes first.
# The inner LIMIT keeps SQLite from working out each word's worth again wherever it is used.
_RANKED = """
SELECT best.*, blocks.text FROM (
    SELECT id, body, sequence, start + place AS number, {names},
        round(({score}) * bonus * {length_factor}, 4) AS score
    FROM (
        SELECT blocks.id, run, place, length(blocks.text) AS length, {worths}, {bonus} AS bonus,
            {is_bare_label} AS is_bare_label
        FROM blocks_fts CROSS JOIN run_blocks AS blocks ON blocks.id = blocks_fts.rowid
        WHERE blocks_fts MATCH :candidates ORDER BY blocks_fts.rowid DESC LIMIT -1
    ) CROSS JOIN body_runs USING (run)
    WHERE {is_enough} {narrowed} ORDER BY score DESC, sequence DESC, number LIMIT :most
) AS best CROSS JOIN run_blocks AS blocks USING (id) ORDER BY score DESC, sequence DESC, number
"""
_LENGTH_FACTOR = "iif(is_bare_label, 0.75, 1) / (1 + min(length, 2000) / 4000.0)"
_IS_BARE_LABEL = "length(blocks.text) < 40 AND blocks.text NOT GLOB '*[0-9.。]*'"
_HOLDS = "blocks.id IN (SELECT rowid FROM blocks_fts WHERE blocks_fts MATCH :{})"
# SQLite takes the other columns from the row that has the maximum. Imports have an order of their own.
_PLACES = """
SELECT body, text_id, url, page, title, captured_at, outcome, mode, imported_from,
    captures.rowid AS position, max(iif(imported_from IS NULL, captures.rowid, captured_at))
FROM json_each(:bodies) CROSS JOIN texts ON body = value CROSS JOIN evidence USING (evidence_id)
CROSS JOIN captures USING (capture_id)
WHERE NOT untouched AND {where} GROUP BY body, page, mode, imported_from IS NULL
"""


class Term(NamedTuple):
    """A word of a query."""

    word: str
    tokens: tuple[str, ...]
    beginnings: tuple[str, ...] = ()
    """A token that begins with one of these is the word too."""


class MatchTerms(NamedTuple):
    """What a block must have to match, and how it is scored."""

    required: Sequence[Term]
    counted: Sequence[Term]
    """It must have `fewest` of these, which come rarest first."""
    fewest: int
    weights: dict[Term, float]
    """The terms that are scored. They include the counted ones."""
    phrase: str | None = None
    """A block with these very words in a row scores more."""
    is_question: bool = False
    """A heading or a label then scores less, since it answers nothing."""
    by_labels: bool = False
    """A block need not have any of the words itself, if its heading or table headers have one."""


def languages(index: Index) -> list[str]:
    """Those that the archive's texts were stemmed in."""
    return first_column(index, "SELECT language FROM search_languages")


def frequency(index: Index, term: Term, most: int) -> int:
    """How many blocks have the term, counted up to `most`."""
    sql = "SELECT count(*) FROM (SELECT 1 FROM blocks_fts WHERE blocks_fts MATCH ? LIMIT ?)"
    return int(index.value(sql, _any([term]), most))


def ranked(index: Index, wanted: MatchTerms, selection: Selection, most: int) -> list[IndexRow]:
    """The best of all matching blocks. `worth_N` is 0 where a block lacks the Nth of the scored terms."""
    where, values = conditions(selection)
    candidates = _candidates(wanted)
    values |= {"candidates": candidates, "most": most}
    names = {term: f"worth_{number}" for number, term in enumerate(wanted.weights)}

    def holds(name: str, expression: str) -> str:
        values[name] = f"({expression}) AND {candidates}"
        return _HOLDS.format(name)

    def worth(term: Term) -> str:
        cases = (
            f"WHEN {holds(f'{names[term]}_{column}', f'{column}: {_any([term])}')} THEN {share}"
            for column, share in _WORTH
        )
        return f"CASE {' '.join(cases)} ELSE 0 END AS {names[term]}"

    has_phrase = holds("phrase", f"text: {_phrase(wanted.phrase)}") if wanted.phrase else "0"
    present = " + ".join(f"({names[term]} > 0)" for term in wanted.counted) or "0"
    chosen = f"AND +body IN (SELECT body {_CHOSEN.format(where=where)})"
    sql = _RANKED.format(
        names=", ".join(names.values()),
        worths=", ".join(map(worth, names)),
        score=" + ".join(f"{weight} * {names[term]}" for term, weight in wanted.weights.items()),
        bonus=f"iif({has_phrase}, {_PHRASE_BONUS}, 1)",
        is_bare_label=_IS_BARE_LABEL if wanted.is_question else "0",
        length_factor=_LENGTH_FACTOR,
        narrowed="" if selection == Selection() else chosen,
        is_enough=f"{present} >= {wanted.fewest}",
    )
    return index.query(sql, values)


def places(index: Index, bodies: Iterable[int], selection: Selection) -> list[IndexRow]:
    """For each page and mode, the newest text that consists of a body's blocks, with its capture."""
    where, values = conditions(selection)
    parameters: dict[str, Any] = values | {"bodies": json.dumps([*bodies])}
    return index.query(_PLACES.format(where=where), parameters)


def _candidates(wanted: MatchTerms) -> str:
    parts = [_any([term]) for term in wanted.required]
    if wanted.fewest:  # a block with enough of them has one of these rarest
        parts.append(_any(wanted.counted[: len(wanted.counted) - wanted.fewest + 1]))
    # Or a word of the title would find every block of its page.
    columns = "{text labels}" if wanted.by_labels else "text"
    parts.append(f"{columns}: {_any(dict.fromkeys([*wanted.required, *wanted.weights]))}")
    return " AND ".join(parts)


def _any(terms: Iterable[Term]) -> str:
    phrases = []
    for term in terms:
        phrases += [*map(_phrase, term.tokens), *(f"{_phrase(start)}*" for start in term.beginnings)]
    return f"({' OR '.join(phrases)})"


def _phrase(words: str) -> str:
    """Quoted, words are a phrase to the search engine and never an operator."""
    return '"{}"'.format(spaced(words).replace('"', '""'))
