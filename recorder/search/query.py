"""Reads a query as keywords or as a question, and says what a chunk must have to match it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from recorder.language.query_words import QUERY_WORDS, UNSPACED_ASKING, UNSPACED_GENERAL, UNSPACED_GRAMMAR
from recorder.language.search_terms import function_words, is_unspaced, wanted_tokens, words_of
from recorder.store.index import Index
from recorder.store.queries import search as queries
from recorder.store.queries.search import MatchTerms, Term

_MOST_SCORED = 12
_MOST_NEEDED = 4
# A word in this many blocks is as common as any other, so counting can stop there.
_COMMON = 20_000
_GENERAL_WEIGHT = 0.5
_LONGEST_UNSPACED_WORD = 12
_QUESTION_MARK = re.compile(r"^¿|[?？؟]\W*$")
_UNSPACED_ASKING = re.compile("|".join(UNSPACED_ASKING))
_UNSPACED_FUNCTION_WORD = re.compile("|".join([*UNSPACED_ASKING, *UNSPACED_GRAMMAR]))
# Japanese writes its particles and endings in hiragana.
_HIRAGANA = re.compile("[\u3040-\u309f]+")
_HANGUL = re.compile("[\uac00-\ud7af]")
_IN_LETTERS = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")


@dataclass(frozen=True)
class Query:
    terms: list[Term]
    languages: list[str]
    attempts: list[MatchTerms]
    """From the strictest on. The first that finds anything gives the hits."""


def read_query(index: Index, typed: list[str]) -> Query:
    text, languages = " ".join(typed), queries.languages(index)
    words = words_of(text)
    spoken = _likeliest_languages(words, languages)
    asking = {word for language in spoken for word in QUERY_WORDS[language].asking.split()}
    general = {word for language in spoken for word in QUERY_WORDS[language].general.split()}
    general.update(UNSPACED_GENERAL)
    ignored = {word for language in spoken for word in function_words(language)}
    is_question = bool(_QUESTION_MARK.search(text) or _UNSPACED_ASKING.search(text))
    is_question |= len(words) > 2 and bool(asking.intersection(words[:2]))
    # "IT" and "WHO" are names, unless everything is in capitals.
    names = {word.lower() for word in re.findall(r"\b[A-Z]{2,}\b", text)} if not text.isupper() else set()
    kept = [word for word in words if word not in ignored or word in names]
    pieces = [
        piece
        for word in (kept if kept or is_question else words)
        for piece in (_split(index, word, is_question) if is_unspaced(word) else [word])
    ]
    terms = [Term(piece, *wanted_tokens(piece, languages)) for piece in dict.fromkeys(pieces)]
    counts = {term: queries.frequency(index, term, _COMMON) for term in terms}
    topic = [term for term in terms if term.word not in general] or terms
    weights = {
        term: math.log(2 + _COMMON / counts[term]) * (1 if term in topic else _GENERAL_WEIGHT)
        for term in sorted(terms, key=lambda term: (term not in topic, counts[term]))
        if counts[term]
    }
    weights = dict([*weights.items()][:_MOST_SCORED])
    attempts = _for_question(topic, weights) if is_question else _for_keywords(terms, topic, weights, text)
    possible = [
        wanted
        for wanted in attempts
        if weights and len(wanted.counted) >= wanted.fewest and all(map(counts.get, wanted.required))
    ]
    return Query(terms, languages, possible)


def _likeliest_languages(words: list[str], in_archive: list[str]) -> list[str]:
    """Those whose function words the query has most of. An English archive keeps "die" and "van" as words."""
    candidates = [language for language in QUERY_WORDS if language in in_archive or language == "en"]
    found = {
        language: len(function_words(language).intersection(words))
        + len({*QUERY_WORDS[language].general.split()}.intersection(words)) / 2
        for language in candidates
    }
    return [language for language in candidates if found[language] == max(found.values())]


def _for_keywords(
    terms: list[Term], topic: list[Term], weights: dict[Term, float], text: str
) -> list[MatchTerms]:
    strict = MatchTerms(terms, (), 0, weights, phrase=text)
    attempts = [strict, strict._replace(by_labels=True)]
    if 1 < len(topic) < len(terms):  # a page may say "fee" where the query says "cost"
        attempts.append(strict._replace(required=topic, by_labels=True))
    return attempts


def _for_question(topic: list[Term], weights: dict[Term, float]) -> list[MatchTerms]:
    """Half of the topic's words are enough, since an answer seldom repeats all of its question."""
    fewest = min(math.ceil(len(topic) / 2), _MOST_NEEDED)
    # A number alone is no topic: "Who won in 2020?" is not about every page that has that year.
    if fewest == 1 and not all(term.word[0].isdigit() for term in topic):
        topic = [term for term in topic if not term.word[0].isdigit()]
    counted = [term for term in weights if term in topic]
    return [MatchTerms((), counted, fewest, weights, is_question=True, by_labels=True)]


def _split(index: Index, run: str, is_question: bool) -> list[str]:
    """The words of a run of characters that has no spaces."""
    if not is_question and _is_indexed(index, run):
        return [run]
    parts = _HIRAGANA.sub(" ", _UNSPACED_FUNCTION_WORD.sub(" ", run)).split()
    if not parts:  # a word that is written all in hiragana, and the particle after it
        return _UNSPACED_FUNCTION_WORD.sub(" ", re.sub("[はをがの](?=い[くつ]|ど)", " ", run)).split()[:1]
    words = []
    for part in parts:
        found = [*_longest_known(index, part)]
        if _HANGUL.match(part) and len(part) - len(found[0]) <= (len(part) if is_question else 2):
            found = found[:1]  # Korean has spaces, and joins its particles to the word before them
        words += [word for word in found if len(word) > 1 or len(found) == 1 or not is_question]
    return words


def _longest_known(index: Index, run: str) -> Iterator[str]:
    """Cuts a run by the longest stretches that the archive has, which serves as the dictionary."""
    shortest = 4 if _IN_LETTERS.match(run) else 2
    start = unknown_from = 0
    while start < len(run):
        end = start + shortest - 1
        while end < min(len(run), start + _LONGEST_UNSPACED_WORD) and _is_indexed(
            index, run[start : end + 1]
        ):
            end += 1
        if end - start < shortest:
            start += 1
            continue
        yield from _unknown(run[unknown_from:start], shortest)
        yield run[start:end]
        start = unknown_from = end
    yield from _unknown(run[unknown_from:], shortest) if unknown_from else [run]


def _unknown(stretch: str, shortest: int) -> list[str]:
    """What the archive lacks counts against a match by its length, as several words would."""
    return [stretch[start : start + shortest] for start in range(0, len(stretch), shortest)]


def _is_indexed(index: Index, characters: str) -> bool:
    return bool(queries.frequency(index, Term(characters, (characters,)), 1))
