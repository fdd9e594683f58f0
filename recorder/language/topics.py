"""Whether the words of a heading or label are plain topics, or are said in the text under it."""

import re
from functools import cache, lru_cache

from recorder.language.characters import UNSPACED
from recorder.language.folding import fold
from recorder.language.locales import declared_code
from recorder.language.snowball import snowball_stem
from recorder.language.stems import stem
from recorder.language.topic_words import OF_THINGS, OF_WORDS_THEMSELVES, TOPICS, UNSPACED_TOPICS

_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_SAME_PERIOD = {
    **dict.fromkeys(("annual", "annually", "yearly", "annum"), "year"),
    **{"monthly": "month", "weekly": "week", "daily": "day", "hourly": "hour", "children": "child"},
}
_SHORTEST_PART = 4
_WORDS_SAMPLED = 200
_FEW = 0.1


def words_of(text: str) -> list[str]:
    return _WORD.findall(fold(text).casefold())


def unexplained(label: str, said: str, language: str | None) -> list[str]:
    """The words of `label` that are neither a plain topic nor found in `said`.

    With no language, the one that explains most is taken.
    """
    codes = [_topic_language(language)] if language else [*TOPICS]
    words, known = words_of(UNSPACED_TOPICS.sub(" ", label)), words_of(said)
    return min((_unexplained(words, known, code) for code in codes), key=len)


def shared_words(one: str, other: str, language: str | None) -> set[str]:
    """The words of `one` that `other` has too, plain topics aside."""
    return {*unexplained(one, "", language)} - {*unexplained(one, other, language)}


def names_a_topic(sentence: str, language: str | None) -> bool:
    """Whether it speaks of something such as a fee or a form. Short words do not show that."""
    strange = unexplained(sentence, "", language)
    terms = (term for term in UNSPACED_TOPICS.findall(sentence) if len(term) > 1)
    words = {word for word in words_of(sentence) if len(word) >= _SHORTEST_PART}
    return bool(
        any(terms) or OF_THINGS.intersection(words_of(sentence)) or words - {*strange} - OF_WORDS_THEMSELVES
    )


def likely_language(text: str) -> str | None:
    """The language whose topic words it has most of. None if it has too few of any."""
    words = words_of(text)[:_WORDS_SAMPLED]
    counts = {code: sum(word in _listed(code) for word in words) for code in TOPICS}
    best = max(counts, key=counts.__getitem__)
    is_plain_latin = sum(not word.isascii() for word in words) <= len(words) * _FEW
    if counts[best] <= len(words) * _FEW:
        return "en" if is_plain_latin else None
    return best


def _topic_language(language: str) -> str:
    code = declared_code(language)
    return "no" if code == "nb" else code if code in TOPICS else "en"


def _unexplained(words: list[str], said: list[str], language: str) -> list[str]:
    spoken = {_stem(word, language) for word in said}
    known = _topics(language) | spoken

    def is_known(word: str) -> bool:
        # "What we charged" and "Rules that applied" are no plain topics.
        is_past = language == "en" and word.endswith("ed") and word not in _listed(language)
        return _stem(word, language) in (spoken if is_past else known)

    def is_compound(word: str) -> bool:
        """As "Parkgebühren" is of "Park" and "Gebühren", and as "Steuer" is a part of "Hundesteuer"."""
        cuts = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
        is_part = len(word) >= _SHORTEST_PART and any(_stem(word, language) in whole for whole in said)
        return is_part or any(is_known(word[:cut]) and is_known(word[cut:]) for cut in cuts)

    compounds = language in ("de", "nl", "sv")
    return [word for word in words if not is_known(word) and not (compounds and is_compound(word))]


@cache
def _listed(language: str) -> frozenset[str]:
    return frozenset(TOPICS[language].casefold().split())


@cache
def _topics(language: str) -> frozenset[str]:
    return frozenset(_stem(word, language) for word in _listed(language))


@lru_cache(50_000)
def _stem(word: str, language: str) -> str:
    if language == "en":
        return stem(_SAME_PERIOD.get(word, word))
    return snowball_stem(word, language)
