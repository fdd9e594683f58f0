"""Words that reverse a statement, and words that make it a duty or limit it, by language."""

import re

from recorder.language.word_lists import any_of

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


NEGATION = any_of(_NEGATIONS, *_NEGATIONS_INSIDE_WORDS.values())
OBLIGATION = any_of(_OBLIGATIONS)
RESTRICTION = any_of(_RESTRICTIONS)


def is_negated(text: str, position: int) -> bool:
    """Whether a negation stands just before `position`, in the same clause."""
    clause = re.split(r"[,;:.!?\n] ?", text[max(position - 80, 0) : position])[-1]
    return bool(NEGATION.search(" ".join(clause.split()[-_REACH_IN_WORDS:])))
