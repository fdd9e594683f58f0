"""A matching block as a hit: its chunk, where the words stand in it, and a snippet."""

import re
import unicodedata

from recorder.anchors.locate import character_edges
from recorder.catalogue import Catalogue
from recorder.history.shows import what_stood_in
from recorder.language.search_terms import WORD, is_unspaced, lower, stem_tokens
from recorder.model.errors import DamageError
from recorder.model.text import Chunk, Hit
from recorder.search.query import Query
from recorder.store.queries import IndexRow
from recorder.text.page import PageText

_SNIPPET_LENGTH = 240
_WIDEST_ROW = 20
_MOST_SPANS = 20
_MOST_READ = 100_000


def hit_of(catalogue: Catalogue, row: IndexRow, query: Query, missing: tuple[str, ...]) -> Hit | None:
    """None if its text is damaged, of which the store tells the user."""
    try:
        chunk = catalogue.get(f"{row['text_id']}.{row['number']}")
    except DamageError:
        return None
    if not isinstance(chunk, Chunk) or chunk.text != row["text"]:
        raise DamageError("The index disagrees with the records. Run `recorder verify`.")
    shown = _whole_row(catalogue.page(catalogue.text_named(row["text_id"])), row["number"] - 1)
    in_snippet = word_spans(shown, query)
    stand_in = what_stood_in(catalogue.evidence(chunk.evidence_id))
    if not stand_in and row["outcome"] == "blocked":
        stand_in = "from a capture that was blocked"
    return Hit(
        **dict(chunk),
        url=row["url"],
        title=row["title"],
        captured_at=row["captured_at"],
        mode=row["mode"],
        snippet=_snippet(shown, in_snippet[0][0] if in_snippet else 0),
        score=row["score"],
        outcome=row["outcome"],
        warning=stand_in and f"This is {stand_in}.",
        matches=tuple(
            (chunk.start + start, chunk.start + end) for start, end in word_spans(chunk.text, query)
        ),
        missing_words=missing,
    )


def word_spans(text: str, query: Query) -> list[tuple[int, int]]:
    """Where the query's words stand in a text, in any of their forms."""
    whole = {_unaccented(token) for term in query.terms for token in term.tokens}
    beginnings = tuple(_unaccented(start) for term in query.terms for start in term.beginnings)
    unspaced = "|".join(re.escape(term.word) for term in query.terms if is_unspaced(term.word))
    spans: list[tuple[int, int]] = []
    for found in WORD.finditer(text, 0, _MOST_READ):
        word = lower(found[0])
        if is_unspaced(word):
            inner = re.compile(unspaced).finditer(text, *found.span()) if unspaced else ()
            spans += (match.span() for match in inner)
        else:
            stems = (token for language in query.languages for token in stem_tokens(word, language))
            tokens = [*map(_unaccented, (word, *re.split("[.,:/-]", word), *stems))]
            if any(token in whole or token.startswith(beginnings) for token in tokens):
                spans.append(found.span())
        if len(spans) >= _MOST_SPANS:
            break
    return spans[:_MOST_SPANS]


def _unaccented(token: str) -> str:
    return token if token.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", token))


def _whole_row(page: PageText, index: int) -> str:
    """A cell says little without the others of its row."""
    own = page.blocks[index]
    if not own.locator.table:
        return page.marked(own.start, own.end)
    row = own.locator.table, own.locator.row
    near = page.blocks[max(index - _WIDEST_ROW, 0) : index + _WIDEST_ROW]
    cells = [cell for cell in near if (cell.locator.table, cell.locator.row) == row]
    return " | ".join(page.marked(cell.start, cell.end) for cell in cells)


def _snippet(text: str, first: int) -> str:
    start = max(min(first - _SNIPPET_LENGTH // 3, len(text) - _SNIPPET_LENGTH), 0)
    start = text.find(" ", start, first) + 1 or character_edges(text, start)[0] if start else 0
    end = character_edges(text, start + _SNIPPET_LENGTH)[1]
    opening, closing = "…" if start > 0 else "", "…" if end < len(text) else ""
    return opening + text[start:end].replace("\n", " ") + closing
