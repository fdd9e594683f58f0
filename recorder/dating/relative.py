"""Reads "2 weeks ago" and "yesterday", in the wordings that CLDR has for a language."""

import re
from datetime import datetime, timedelta
from functools import lru_cache

from recorder.language.dates import WrittenDate, locale_of

_UNITS = {
    "minute": timedelta(minutes=1),
    "hour": timedelta(hours=1),
    "day": timedelta(days=1),
    "week": timedelta(weeks=1),
    "month": timedelta(days=30),
    "year": timedelta(days=365),
}


@lru_cache(64)
def _wordings(language: str | None) -> tuple[re.Pattern[str], dict[str, timedelta]]:
    units = {}
    for locale in filter(None, (locale_of(language), locale_of("en"))):
        fields = locale._data["date_fields"]  # Babel formats with these, but has no name for them
        for unit, length in _UNITS.items():
            for wording in fields.get(unit, {}).get("past", {}).values():
                units[wording.lower()] = length
        if yesterday := fields["day"].get("relative", {}).get(-1):
            units[yesterday.lower()] = _UNITS["day"]
    patterns = (re.escape(wording).replace(r"\{0\}", r"(?:\d{1,2}|an?)") for wording in units)
    return re.compile(rf"(?<!\w)(?:{'|'.join(f'({p})' for p in patterns)})(?!\w)", re.I), units


def relative_date(line: str, language: str | None, retrieved: datetime) -> WrittenDate | None:
    pattern, units = _wordings(language)
    if not (match := pattern.search(line)):
        return None
    count = re.search(r"\d+", match[0])
    moment = retrieved - list(units.values())[(match.lastindex or 1) - 1] * (int(count[0]) if count else 1)
    return WrittenDate(*match.span(), (moment.date().isoformat(),), "day")
