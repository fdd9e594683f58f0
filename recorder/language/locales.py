"""What a language tag, such as "de" or "en-GB", names."""

import re
from functools import lru_cache

from babel import Locale, UnknownLocaleError
from babel.core import get_global


@lru_cache(64)
def locale_of(language: str | None) -> Locale | None:
    """The locale of a language tag; None if there is no such language."""
    tag = re.match(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2}))?\b", (language or "").strip().lower())
    if tag is None or tag[1] == "und":
        return None
    for region in (tag[2] and tag[2].upper(), None):
        try:
            return Locale(tag[1], region)
        except UnknownLocaleError:
            continue
    return None


def language_code(language: str | None) -> str | None:
    locale = locale_of(language)
    return locale.language if locale else None


def declared_code(language: str | None) -> str:
    """Like `language_code`, but also of a language that has no locale. "deu" is "de", and no tag is ""."""
    code = re.split("[^a-z]", (language or "").strip().lower())[0]
    return str(get_global("language_aliases").get(code, code))
