"""Checks the words that a person puts on the record."""

import re

from recorder.model.errors import InputError, LimitError
from recorder.model.url_secrets import text_without_secrets

MAX_CHARACTERS = 20_000
_SURROGATE = re.compile("[\ud800-\udfff]")


def storable(words: str, what: str) -> str:
    """The words without any secret that a URL in them holds. `what` names them in errors."""
    return text_without_secrets(_checked(words, what).strip())


def case_name(case: str) -> str:
    """As it was typed, since `capture` stores a case that way too."""
    return _checked(case, "case's name")


def _checked(words: str, what: str) -> str:
    if not isinstance(words, str) or not words.strip():
        raise InputError(f"The {what} cannot be empty.")
    if len(words) > MAX_CHARACTERS:
        raise LimitError(f"The {what} is longer than {MAX_CHARACTERS:,} characters.")
    if _SURROGATE.search(words):
        raise InputError(f"The {what} is not valid text.")
    return words
