"""Ranked chunks for a query of plain words."""

import re
import unicodedata

from recorder.anchors.locate import character_edges
from recorder.catalogue import Catalogue
from recorder.history.observations import rank
from recorder.language.folding import caseless
from recorder.language.normalise import normalise
from recorder.model.audit import Selection
from recorder.model.errors import DamageError, InputError
from recorder.model.text import Chunk, Hit
from recorder.store.queries import IndexRow
from recorder.store.queries.search import BlockSearch
from recorder.store.rows import searchable
from recorder.text.page import PageText

MAX_WORDS = 100
# Only the newest matches are ranked, so that a common word costs no more in a large archive.
MOST_RANKED = 1000
_SNIPPET_LENGTH = 240
_USUAL_WORDS = 20
_WIDEST_ROW = 20


def search(catalogue: Catalogue, words: list[str], selection: Selection, limit: int) -> list[Hit]:
    """A chunk that many captures of a page share is given once, from the newest."""
    blocks = BlockSearch(catalogue.index, selection)
    hits: list[Hit] = []
    for score, equals in _ranked(blocks.matches(words, max(MOST_RANKED, 2 * limit)), words):
        places = [
            row | place for row in equals[: 4 * limit] for place in blocks.places(row["body"], 4 * limit)
        ]
        # The raw and the rendered text often hold the same words. The rendered one is given.
        places.sort(key=lambda row: (rank(row), row["mode"], row["text_id"]), reverse=True)
        taken: dict[str, str] = {}
        for row in places:
            if taken.setdefault(row["page"], row["text_id"]) == row["text_id"]:
                if hit := _hit(catalogue, row, score, words):
                    hits.append(hit)
                else:
                    del taken[row["page"]]
                if len(hits) == limit:
                    return hits
    return hits


def query_words(query: str) -> list[str]:
    words = normalise(query).split()
    if len(words) > MAX_WORDS:
        raise InputError(f"A search takes at most {MAX_WORDS} words.")
    if not words:
        raise InputError("Give at least one word to search for.")
    return words


def _tokens(text: str) -> list[str]:
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", searchable(text)))
    return re.findall(r"\w+", text.casefold())


def _ranked(matches: list[IndexRow], words: list[str]) -> list[tuple[float, list[IndexRow]]]:
    """The matches in groups of equal text, best first.

    This is BM25 without its weight for rare words, for which every match in the archive would be counted.
    """
    wanted, by_text = _tokens(" ".join(words)), dict[str, list[IndexRow]]()

    def score(text: str) -> float:
        tokens = _tokens(text[:10_000])
        damping = 0.3 + 0.9 * len(tokens) / _USUAL_WORDS
        total = sum(count / (count + damping) for count in map(tokens.count, {*wanted}))
        is_phrase = len(wanted) > 1 and f" {' '.join(wanted)} " in f" {' '.join(tokens)} "
        return round(total * (1.5 if is_phrase else 1), 4)

    for row in matches:
        by_text.setdefault(row["text"], []).append(row)
    return sorted(((score(text), rows) for text, rows in by_text.items()), key=lambda pair: -pair[0])


def _hit(catalogue: Catalogue, row: IndexRow, score: float, words: list[str]) -> Hit | None:
    """None if its text is damaged, of which the store tells the user."""
    try:
        chunk = catalogue.get(f"{row['text_id']}.{row['number']}")
    except DamageError:
        return None
    if not isinstance(chunk, Chunk) or chunk.text != row["text"]:
        raise DamageError("The index disagrees with the records. Run `recorder verify`.")
    shown = _whole_row(catalogue.page(catalogue.text_named(row["text_id"])), row["number"] - 1)
    return Hit(
        **dict(chunk),
        url=row["url"],
        title=row["title"],
        captured_at=row["captured_at"],
        mode=row["mode"],
        snippet=_snippet(shown, words),
        score=score,
    )


def _whole_row(page: PageText, index: int) -> str:
    """A cell says little without the others of its row."""
    own = page.blocks[index]
    if not own.locator.table:
        return page.marked(own.start, own.end)
    row = own.locator.table, own.locator.row
    near = page.blocks[max(index - _WIDEST_ROW, 0) : index + _WIDEST_ROW]
    cells = [cell for cell in near if (cell.locator.table, cell.locator.row) == row]
    return " | ".join(page.marked(cell.start, cell.end) for cell in cells)


def _snippet(text: str, words: list[str]) -> str:
    spelling = caseless(text)
    found = re.search("|".join(re.escape(caseless(word).text) for word in words), spelling.text)
    first = spelling.original_span(found.start(), found.start() + 1)[0] if found else 0
    start = max(min(first - _SNIPPET_LENGTH // 3, len(text) - _SNIPPET_LENGTH), 0)
    start = text.find(" ", start, first) + 1 or character_edges(text, start)[0] if start else 0
    end = character_edges(text, start + _SNIPPET_LENGTH)[1]
    opening, closing = "…" if start > 0 else "", "…" if end < len(text) else ""
    return opening + text[start:end].replace("\n", " ") + closing
