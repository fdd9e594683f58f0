"""Reads "2 weeks ago" and "yesterday", in the wordings that CLDR has for a language."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from math import inf
from typing import Literal

from babel.dates import format_timedelta, get_relative_name

from recorder.language.dates import WrittenDate
from recorder.language.locales import locale_of

_UNITS: dict[Literal["minute", "hour", "day", "week", "month", "year"], timedelta] = {
    "minute": timedelta(minutes=1),
    "hour": timedelta(hours=1),
    "day": timedelta(days=1),
    "week": timedelta(weeks=1),
    "month": timedelta(days=30),
    "year": timedelta(days=365),
}
# Between them, these counts take every plural form of a language.
_COUNTS = (*range(1, 23), 100)


@lru_cache(64)
def _wordings(language: str | None) -> tuple[re.Pattern[str], list[timedelta]]:
    """A pattern with a group for each wording, and the length of time that each group counts in."""
    lengths: dict[str, timedelta] = {}
    for locale in filter(None, (locale_of(language), locale_of("en"))):
        for unit, length in _UNITS.items():
            for count in _COUNTS:
                ago = format_timedelta(-count * length, unit, inf, add_direction=True, locale=locale).lower()
                if str(count) in ago:
                    lengths[ago.replace(str(count), "{0}")] = length
                elif ago:  # Arabic and Hebrew say "two days ago" without a numeral
                    lengths.setdefault(ago, count * length)
        if yesterday := get_relative_name("day", -1, locale=locale):
            lengths[yesterday.lower()] = _UNITS["day"]
    groups = "|".join(f"({re.escape(wording)})" for wording in lengths).replace(r"\{0\}", r"(?:\d{1,2}|an?)")
    return re.compile(rf"(?<!\w)(?:{groups})(?!\w)", re.I), list(lengths.values())


def relative_date(line: str, language: str | None, retrieved: datetime) -> WrittenDate | None:
    """The first such wording in a line, as the day that it meant when the page was `retrieved`."""
    pattern, lengths = _wordings(language)
    if not (match := pattern.search(line)):
        return None
    count = re.search(r"\d+", match[0])
    moment = retrieved - lengths[(match.lastindex or 1) - 1] * (int(count[0]) if count else 1)
    return WrittenDate(*match.span(), (moment.date().isoformat(),), "day")
