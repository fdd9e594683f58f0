"""Makes one pattern of a word list that is kept by language."""

import re
from collections.abc import Mapping

from recorder.language.patterns import lazy_pattern


def any_of(by_language: Mapping[str, str], *inside_words: str) -> re.Pattern[str]:
    """Matches the listed words whole, in any case. `inside_words` match wherever they stand.

    All languages are searched at once, because pages often declare none or the wrong one.
    """
    whole = rf"\b(?:{'|'.join(by_language.values())})(?!\w)"
    return lazy_pattern("|".join([whole, *inside_words]), re.I)
