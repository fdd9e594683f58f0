"""Small tests on words: whether they name something, and whether they negate it."""

import re
from collections.abc import Iterator

from recorder.language.folding import fold

NEGATION = re.compile(
    r"\b(?:no(?!\. ?\d)|not(?! only)"
    r"|never|none|nor|neither|nobody|nothing|cannot|without|non|pas|jamais|aucune?"
    r"|sans|nicht|kein\w*|nie|niemals|ohne|nunca|ningun[oa]|ningún|sin|não|niet|geen|не|нет)\b"
    r"|(?<=\w)n['’]t\b|[不未無无]|ない|ません",
    re.I,
)
_WORD = re.compile(r"[\u3040-\u9fff]|\w+(?:[.,]\d+)*")
_FUNCTION_WORDS = frozenset(
    "a an the is are was were be been being am do does did has have had of for to in on at by as and or "
    "that this "
    "these those it its s t with from der die das den dem des ein eine ist sind und für le la les un "
    "une est sont "
    "de du et pour el los las es y para".split()
)
_NEGATION_REACH = 3


def mentions(text: str, phrase: str) -> Iterator[tuple[int, int]]:
    """Whole words, in any case, singular or plural. "Self-employed" does not mention "employed"."""
    words = r"[\s_‐‑-]+".join(
        re.escape(word).replace("'", "['’]") for word in re.split(r"[\s_-]+", fold(phrase).strip())
    )
    edge = r"[^\W\u3040-\u9fff]"
    pattern = rf"(?<!{edge})(?<!\w[‐‑-]){words}(?:e?s|ren)?(?!{edge})"
    return (found.span() for found in re.finditer(pattern, text, re.I))


def affirms(text: str, phrase: str) -> bool:
    return any(not is_negated(text, start) for start, _ in mentions(text, phrase))


def is_negated(text: str, position: int) -> bool:
    """Whether a negation stands just before, in the same clause."""
    clause = re.split(r"[,;:.!?\n] ?", text[max(position - 80, 0) : position])[-1]
    return bool(NEGATION.search(" ".join(clause.split()[-_NEGATION_REACH:])))


def stem(word: str) -> str:
    """Crude, but the same on both sides of a comparison."""
    return re.sub(r"(?<=\w{3})(?:ies|ied|ing|ed|es|s|e|y)$|(?<=child)ren$", "", word)


def content_words(text: str) -> list[str]:
    words = _WORD.findall(fold(text).casefold().replace("_", " "))
    return [stem(word) for word in words if word not in _FUNCTION_WORDS]
