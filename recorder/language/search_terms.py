"""The tokens under which words are indexed, and by which a search finds their other forms."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache

from recorder.language.patterns import lazy_pattern
from recorder.language.query_words import QUERY_WORDS
from recorder.language.snowball import STEMMERS, snowball_stem

# Kana, Han, Hangul, Thai, Lao, Burmese, Khmer and symbols have no spaces, so each character is a token.
_OWN_TOKEN = (
    "\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
    "\u2190-\u2bff©®°\U0001f000-\U0003ffff"
)
_COMBINING = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
WORD = lazy_pattern(rf"[{_OWN_TOKEN}]+|(?:[^\W_{_OWN_TOKEN}]|[{_COMBINING}])+(?:[.,:/-]\d+)*")
_LETTER = lazy_pattern(rf"[^\W\d_]|[{_COMBINING}]")
_CHARACTER = lazy_pattern(f"[{_OWN_TOKEN}]")
_HAS_NO_STEM = lazy_pattern(rf"[\d{_OWN_TOKEN}]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_BROKEN_WORD = lazy_pattern(r"\b\w++(?:-\n\w++)+")

_STEMMED_AS = {"nb": "no", "nn": "no", "hr": "sr", "bs": "sr", "ms": "id"}
_IRREGULAR = {"children": "child", "women": "woman", "men": "man", "people": "person", "paid": "pay"}
_COMPOUNDING = frozenset("da de et fi hu nl no sv".split())
_SHORTEST_COMPOUND, _SHORTEST_FIRST_PART, _SHORTEST_LAST_PART = 7, 5, 4
_LONGEST_WORD = 60
# Private-use characters count as letters in the index, and keep a stem apart from a word like it.
_STEM, _REVERSED_STEM = "\ue000", "\ue001"
_SAMPLE = 20_000


def words_of(text: str) -> list[str]:
    """In lower case. A run of characters in a script without spaces counts as one word."""
    return WORD.findall(lower(text))


def lower(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_LIGATURES).replace("İ", "i").lower()


def is_unspaced(word: str) -> bool:
    return bool(_CHARACTER.match(word))


def spaced(text: str) -> str:
    """With spaces round each character that is searched by itself."""
    return text if text.isascii() else _CHARACTER.sub(r" \g<0> ", text.translate(_LIGATURES))


@cache
def function_words(language: str) -> frozenset[str]:
    listed = QUERY_WORDS.get(language)
    return frozenset(f"{listed.asking} {listed.grammar}".split() if listed else ())


def language_of(text: str, declared: str | None) -> str:
    """The language to stem a text in. Templates declare English for any page, so words are counted too."""
    code = re.split("[-_]", (declared or "").strip().lower())[0]
    code = _STEMMED_AS.get(code, code)
    if code in STEMMERS and code != "en":
        return code
    counts = Counter(word for word in words_of(text[:_SAMPLE]) if len(word) > 1)
    found = {other: sum(counts[word] for word in function_words(other)) for other in QUERY_WORDS}
    likeliest = max(found, key=found.__getitem__)
    return likeliest if found[likeliest] > 2 * found["en"] + 1 else "en"


def _stem(word: str, language: str) -> str | None:
    if len(word) > _LONGEST_WORD or _HAS_NO_STEM.search(word):
        return None
    return snowball_stem(_IRREGULAR.get(word, word) if language == "en" else word, language)


@lru_cache(50_000)
def stem_tokens(word: str, language: str) -> tuple[str, ...]:
    """A compound's stem is also given backwards, since the index can look only for a token's beginning."""
    if word in function_words(language) or not (stem := _stem(word, language)):
        return ()
    if language in _COMPOUNDING and len(stem) >= _SHORTEST_COMPOUND:
        return f"{language}{_STEM}{stem}", f"{language}{_REVERSED_STEM}{stem[::-1]}"
    return (f"{language}{_STEM}{stem}",)


def wanted_tokens(word: str, languages: Iterable[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The whole tokens, and the beginnings of tokens, that stand for a query's word in these languages."""
    whole, beginnings = [word], list[str]()
    for language in languages:
        if stem := _stem(word, language):
            is_first_part = language in _COMPOUNDING and len(stem) >= _SHORTEST_FIRST_PART
            (beginnings if is_first_part else whole).append(f"{language}{_STEM}{stem}")
            if language in _COMPOUNDING and len(stem) >= _SHORTEST_LAST_PART:
                beginnings.append(f"{language}{_REVERSED_STEM}{stem[::-1]}")
    return tuple(whole), tuple(beginnings)


def indexed_text(text: str, language: str) -> str:
    """A block's words as they are written, and then their stems."""
    if "-\n" in text:  # a hyphen that ends a line may or may not belong to the word
        text = " ".join([text, *(word.replace("-\n", "") for word in _BROKEN_WORD.findall(text))])
    if not _LETTER.search(text):  # as in most cells of a workbook
        return spaced(text)
    stems = (token for word in words_of(text) for token in stem_tokens(word, language))
    return " ".join([spaced(text), *stems])


@lru_cache(1024)
def indexed_labels(labels: tuple[str | None, ...], language: str) -> str:
    """Only the stems, since a heading or a title is indexed again with every block under it."""
    tokens: dict[str, str] = {}
    for label in filter(None, labels):
        tokens |= _label_tokens(label, language)
    return " ".join(tokens.values())


@lru_cache(1024)
def _label_tokens(label: str, language: str) -> dict[str, str]:
    """By word. Each cell of a table has another pair of headers, but shares each with many."""
    return {
        word: spaced(word) if _HAS_NO_STEM.search(word) else " ".join(stem_tokens(word, language))
        for word in words_of(label)
    }
