"""Words that reverse a statement, and words that make it a duty or limit it, by language.

All languages are searched at once, because pages often declare none or the wrong one.
"""

import re

_NEGATIONS = {
    "en": r"no(?!\. ?\d)|not(?! only)|never|none|nor|neither|nobody|nothing|cannot|without",
    "fr": "non|pas|jamais|aucune?|sans",
    "de": r"nicht|kein\w*|nie|niemals|ohne",
    "es": "nunca|ningun[oa]|ningún|sin",
    "pt": "não",
    "nl": "niet|geen",
    "ru": "не|нет",
}
_NEGATIONS_INSIDE_WORDS = {"en": r"(?<=\w)n['’]t\b", "zh": "[不未無无]", "ja": "ない|ません"}
_OBLIGATIONS = {"en": "must|may|shall|optional|required|ineligible"}
# Without "pas", the French "ne" often means "only", as in "ne coûte que".
_RESTRICTIONS = {"en": "unless|except|only", "fr": "ne"}
_REACH_IN_WORDS = 3


def _whole_words(by_language: dict[str, str]) -> str:
    return rf"\b(?:{'|'.join(by_language.values())})\b"


NEGATION = re.compile("|".join([_whole_words(_NEGATIONS), *_NEGATIONS_INSIDE_WORDS.values()]), re.I)
OBLIGATION = re.compile(_whole_words(_OBLIGATIONS), re.I)
RESTRICTION = re.compile(_whole_words(_RESTRICTIONS), re.I)


def is_negated(text: str, position: int) -> bool:
    """Whether a negation stands just before `position`, in the same clause."""
    clause = re.split(r"[,;:.!?\n] ?", text[max(position - 80, 0) : position])[-1]
    return bool(NEGATION.search(" ".join(clause.split()[-_REACH_IN_WORDS:])))
