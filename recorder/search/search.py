"""Ranked chunks for keywords or a question."""

from collections import defaultdict
from itertools import groupby

from recorder.catalogue import Catalogue
from recorder.history.observations import rank
from recorder.language.normalise import normalise
from recorder.language.search_terms import is_unspaced, words_of
from recorder.model.audit import Selection
from recorder.model.errors import InputError
from recorder.model.text import Hit, SearchPage
from recorder.search.hits import hit_of
from recorder.search.query import read_query
from recorder.store.index import Index
from recorder.store.queries import IndexRow
from recorder.store.queries import search as queries

MAX_WORDS = 100
# All matches are ranked. Telling a hit from its repeats in other captures costs more, so counting stops here.
MOST_COUNTED = 2000


def query_words(query: str) -> list[str]:
    typed = normalise(query).split()
    length = sum(len(word) / 2 if is_unspaced(word) else 1 for word in words_of(query))
    if max(len(typed), length) > MAX_WORDS:
        raise InputError(f"A search takes at most {MAX_WORDS} words.")
    if not typed:
        raise InputError("Give at least one word to search for.")
    return typed


def search(catalogue: Catalogue, words: list[str], selection: Selection, limit: int) -> list[Hit]:
    return [*search_page(catalogue, words, selection, limit, 0).hits]


def search_page(
    catalogue: Catalogue, words: list[str], selection: Selection, limit: int, offset: int
) -> SearchPage:
    """A chunk that many captures of a page share is given once, from the newest."""
    if limit < 1 or offset < 0:
        raise InputError("A search's limit must be at least 1, and its offset at least 0.")
    query = read_query(catalogue.index, words)
    for wanted in query.attempts:
        rows, is_all = _best(catalogue.index, wanted, selection, offset + limit + 1)
        if rows:
            break
    else:
        return SearchPage()
    hits, position = list[Hit](), offset
    while position < len(rows) and len(hits) < limit:
        row = rows[position]
        held = {*wanted.required, *(term for n, term in enumerate(wanted.weights) if row[f"worth_{n}"])}
        missing = tuple(term.word for term in query.terms if term not in held)
        # A damaged text gives way to an earlier one with the same words.
        readable = (hit_of(catalogue, row | place, query, missing) for place in row["places"])
        if hit := next(filter(None, readable), None):
            hits.append(hit)
        position += 1
    has_more = position < len(rows) or not is_all
    return SearchPage(
        hits=tuple(hits), total=len(rows), is_total_exact=is_all, next_offset=position if has_more else None
    )


def _best(
    index: Index, wanted: queries.MatchTerms, selection: Selection, fewest: int
) -> tuple[list[IndexRow], bool]:
    """At least the `fewest` best hits, if there are so many, and whether those are all."""
    most = MOST_COUNTED
    while True:
        blocks = queries.ranked(index, wanted, selection, most)
        rows = _placed(blocks, queries.places(index, {block["body"] for block in blocks}, selection))
        if len(blocks) < most or len(rows) >= fewest:
            return rows, len(blocks) < most
        most *= 4


def _placed(blocks: list[IndexRow], places: list[IndexRow]) -> list[IndexRow]:
    """Each block on each page that has it, with its `places` there, the newest first."""
    by_body: dict[int, list[IndexRow]] = defaultdict(list)
    for place in sorted(places, key=rank, reverse=True):
        by_body[place["body"]].append(place)
    rows: list[IndexRow] = []
    taken: dict[tuple[str, str], IndexRow] = {}
    for _, equals in groupby(blocks, lambda block: block["score"]):
        found = [(block, place) for block in equals for place in by_body[block["body"]]]
        # Hits keep the order in which they first come, so that ranking more blocks only adds later ones.
        order: dict[tuple[str, str], int] = {}
        for block, place in found:
            order.setdefault((place["page"], block["text"]), len(order))
        found.sort(key=_newness, reverse=True)
        found.sort(key=lambda pair: order[pair[1]["page"], pair[0]["text"]])
        for block, place in found:
            own = place | {"number": block["number"]}
            first = taken.get(key := (place["page"], block["text"]))
            if first is None or first["places"][0]["text_id"] == place["text_id"]:
                rows.append(block | {"places": [own]})
                taken.setdefault(key, rows[-1])
            else:
                first["places"].append(own)
    return rows


def _newness(pair: tuple[IndexRow, IndexRow]) -> tuple[object, ...]:
    """The raw and the rendered text often hold the same words. The rendered one is given."""
    block, place = pair
    return rank(place), place["mode"], place["text_id"], -block["number"]
