"""The words that carry a text's meaning, reduced so that "fee" and "fees" compare equal."""

import re
from functools import lru_cache

from rapidfuzz.distance import Prefix

from recorder.language.characters import KANA_AND_HAN
from recorder.language.folding import fold
from recorder.language.snowball import snowball_stem

_WORD = re.compile(rf"[{KANA_AND_HAN}]|\w+(?:[.,]\d+)*")
# Fewer than a search leaves out: in a claim, "must", "you" and "after" carry meaning.
_FUNCTION_WORDS_BY_LANGUAGE = {
    "en": "a an the is are was were be been being am do does did has have had of for to in on at by as "
    "and or that this these those it its s t with from",
    "de": "der die das den dem des ein eine ist sind und für",
    "fr": "le la les un une est sont de du et pour",
    "es": "el los las es y para",
}
_FUNCTION_WORDS = frozenset(" ".join(_FUNCTION_WORDS_BY_LANGUAGE.values()).split())
_IRREGULAR_PLURALS = {"children": "child"}
# The first letter may be a doubled consonant, as in "permit-ted".
_INFLECTION = re.compile(r"(?:(?:^.)?(?:ed|ings?)|i?e[sd]|[ey]|(?<!s)s|^d)\Z")


@lru_cache(20_000)
def stem(word: str) -> str:
    """Snowball's English stem of a lower-case word, with any suffix that makes it a different word.

    Snowball is made for search, and alone gives "application" and "applicable" one stem. A page's
    "applicable fee" would then answer a question about the application fee.
    """
    root = snowball_stem(word, "en")
    suffix = word[Prefix.similarity(word, root) :]
    return _IRREGULAR_PLURALS.get(word) or root + _INFLECTION.sub("", suffix)


def content_words(text: str) -> list[str]:
    """The stems of a text's words, in order, without articles, prepositions and the like."""
    words = _WORD.findall(fold(text).casefold().replace("_", " "))
    return [stem(word) for word in words if word not in _FUNCTION_WORDS]
