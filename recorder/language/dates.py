"""Reads dates as people write them. A date that can be read in two ways gets both readings."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from babel import Locale

from recorder.language.locales import language_code, locale_of
from recorder.model.dates import Precision


class WrittenDate(NamedTuple):
    start: int
    end: int
    readings: tuple[str, ...]
    """In ISO 8601; more than one if it is ambiguous. A time has an offset only if its zone is stated."""
    precision: Precision
    until: str | None = None
    """The last day of a range such as "15-16 September 2026", whose first day is the reading."""


_YEARS = range(1500, 2200)
_CENTURY_PIVOT = 69  # as in POSIX
_LOOK_BACK = 56

# Pages often declare no language, or their template's. Only those of a word's script are loaded.
_LANGUAGES_BY_SCRIPT = (
    ("\u024f", "de fr es it pt nl pl cs hr sv da fi tr ro hu id"),
    ("\u03ff", "el"),
    ("\u052f", "ru uk bg"),
    ("\u05ff", "he"),
    ("\u06ff", "ar ar-JO ar-TN ar-MA"),
    ("\u097f", "hi"),
)
# In common use, but CLDR has them only for a region or not at all.
_MORE_NAMES = {"en": {"sept": 9}, "de": {"jänner": 1, "jän": 1, "feber": 2, "mrz": 3, "maerz": 3}}

# Abbreviations that name several zones (CST, IST, BST) are left unread.
_HOURS_EAST = {
    **{"Z": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8},
    **{"PDT": -7, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9},
    **{"AEST": 10, "AEDT": 11},
}
_PLACES = {"ET": "America/New_York", "CT": "America/Chicago", "PT": "America/Los_Angeles"}

_GAP = "[ \xa0\u2009\u202f]"
_LETTER = r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0963])"
_ORDINAL = r"(?:st|nd|rd|th|er|\.?[º°ª]|-?го|\.)?"
_DASH = rf"{_GAP}?[-–—]{_GAP}?"
_THROUGH = rf"(?:{_DASH}|{_GAP}(?:to|through|bis|au|al){_GAP})"
_NUMBER_START = r"(?:(?<![\dA-Za-z])|(?<=[a-z]{3}))(?<!\d[.,:/])"  # inline markup can join a name to a date
_NUMBER_END = r"(?!\d|[./]\d)"
_OF = rf"(?:(?:of|del?){_GAP}|d['’])?"
_LEVANTINE_NAME = rf"(?:[\u0621-\u064a ]{{2,13}}/{_GAP}?)?"  # Arabic papers give a month both its names
_THE_YEAR = rf"(?:,\s?|{_GAP}|(?<=\.)){_OF}(?P<year>\d{{4}})\Z"


def _day(group: str) -> str:
    return rf"(?P<{group}>\d{{1,2}}){_ORDINAL}"


def _month(group: str) -> str:
    return rf"(?<!{_LETTER})(?P<{group}>{_LETTER}{{3,20}}+\.?)"


_ANCHOR = re.compile(r"\d(?<!\d\d)(?:\d{3}(?=\d\d:\d\d)|(?:\d{3}|\d?[./]\d\d?[./]\d\d)(?!\d))")
_YEAR_FIRST = (
    rf"(?P<year>\d{{4}})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?){_NUMBER_END}",
    rf"(?P<year>\d{{4}})\.{_GAP}(?P<month>\d\d?)\.{_GAP}(?P<day>\d\d?)\.(?!\d)",
    rf"(?P<year>\d{{4}}){_GAP}?[年년]{_GAP}?(?P<month>\d\d?){_GAP}?[月월](?:{_GAP}?(?P<day>\d\d?){_GAP}?[日일号])?",
)
_YEAR_THEN_NAME = rf"(?P<year>\d{{4}})\.?(?:{_GAP}m\.)?{_GAP}{_month('name')}{_GAP}(?P<day>\d\d?)(?![\d:])"
_YEAR_LAST = (
    rf"(?:{_month('first_name')}{_GAP})?(?:{_NUMBER_START}{_day('first')}{_THROUGH})?"
    rf"{_month('name')}{_GAP}?(?:the{_GAP})?(?:{_day('start')}{_THROUGH})?{_day('day')}{_THE_YEAR}",
    rf"{_NUMBER_START}(?:{_day('start')}(?:{_GAP}{_month('first_name')})?{_THROUGH})?"
    rf"{_day('day')}{_GAP}?{_OF}{_LEVANTINE_NAME}{_month('name')}{_THE_YEAR}",
    rf"{_month('name')}{_GAP}{{1,2}}(?P<day>\d\d?){_GAP}\d\d:\d\d:\d\d{_GAP}"
    rf"(?:[A-Z]{{3,4}}{_GAP})?(?P<year>\d{{4}})\Z",
    rf"{_NUMBER_START}(?P<day>\d\d?){_GAP}?[-/]{_GAP}?{_month('name')}{_GAP}?[-/]{_GAP}?(?P<year>\d{{4}})\Z",
    rf"{_NUMBER_START}(?P<day>\d\d?){_GAP}th(?:án)?g{_GAP}(?P<month>\d\d?),?{_GAP}"
    rf"(?:năm{_GAP})?(?P<year>\d{{4}})\Z",
    rf"{_month('name')}{_THE_YEAR}",
)
_NO_YEAR = (
    rf"{_NUMBER_START}(?P<month>\d\d?){_GAP}?[月월]{_GAP}?(?P<day>\d\d?){_GAP}?[日일号]",
    rf"{_NUMBER_START}{_day('day')}{_GAP}{_OF}(?P<name>{_LETTER}{{3,20}}+)",
    rf"{_month('name')}{_GAP}(?P<day>\d\d?)(?:st|nd|rd|th)?(?![\w%]|[.,]\d)",
)
_NUMERIC = (
    rf"{_NUMBER_START}(?P<a>\d\d?)(?P<mark>[-/.]){_GAP}?(?P<b>\d\d?)(?P=mark){_GAP}?(?P<year>\d{{4}}|\d\d)\Z"
)
_TIME = (
    rf"(?:(?P<iso>T)|(?:{_GAP}?(?:г\.|[,|·•@–—-]))?"
    rf"{_GAP}(?:(?:at|um|à|a{_GAP}las|alle|às|om|kl\.?|klo|o|в){_GAP})?)"
    rf"(?P<hour>\d\d?)(?:[:h](?P<minute>\d\d)(?P<seconds>:\d\d(?:\.\d{{1,9}})?)?(?!\d)|(?={_GAP}?[ap]\.?m\b))"
    rf"(?:{_GAP}?(?P<half>[ap])(?:\.m\.|\.?m\b))?(?:{_GAP}Uhr\b)?"
    rf"(?:{_GAP}?(?P<zone>(?-i:{'|'.join([*_HOURS_EAST, *_PLACES])}))\b)?"
    rf"(?P<offset>{_GAP}?(?P<sign>[-+−])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?(?![\d:]))?"
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.I)


def _key(name: str) -> str:
    return name.rstrip(".").casefold().replace("ı", "i").replace("i\u0307", "i")


def month_names(language: str) -> dict[int, str]:
    """The full name of each month in a language, by its number."""
    return dict(Locale(language).months["format"]["wide"])


def weekday_names(language: str | None, width: Literal["wide", "abbreviated"] = "wide") -> list[str]:
    """The names of the days of the week. There are none for an unknown language."""
    locale = locale_of(language)
    return list(locale.days["format"][width].values()) if locale else []


@lru_cache(128)
def _month_numbers(language: str | None, abbreviated: bool) -> dict[str, int]:
    if (locale := locale_of(language)) is None:
        return {}
    names = {
        _key(re.sub("^(de |d’)", "", name)): number  # Catalan names come with their "de"
        for width in (("wide", "abbreviated") if abbreviated else ("wide",))
        for context in ("format", "stand-alone")
        for number, name in locale.months[context][width].items()
    }
    return names | _MORE_NAMES.get(locale.language, {}) if abbreviated else names


def _months_named(name: str, language: str | None, has_day: bool, dotted: bool) -> set[int]:
    key = _key(name)
    if number := _month_numbers(language, True).get(key) or _month_numbers("en", True).get(key):
        return {number}
    if not has_day and (locale_of(language) or len(key) < len("mars")):
        return set()
    others = next((codes for last, codes in _LANGUAGES_BY_SCRIPT if key[0] <= last), "")
    # Without a full stop, another language's abbreviation is more likely a word: "3 out of 2000".
    return {
        number for code in others.split() if (number := _month_numbers(code, has_day and dotted).get(key))
    }


@lru_cache(64)
def _leading_field(language: str | None) -> str | None:
    """What a date in digits begins with: d, M or y. English does not say without a region."""
    locale = locale_of(language)
    if locale is None or (locale.language == "en" and not locale.territory):
        return None
    return next(letter for letter in str(locale.date_formats["short"]) if letter in "dMy")


def _days(candidates: Iterable[tuple[int, int, int]]) -> tuple[str, ...]:
    possible = set()
    for year, month, day in candidates:
        try:
            possible.add(date(year, month, day).isoformat())
        except ValueError:
            continue
    return tuple(sorted(possible))


def _in_digits(match: re.Match[str], language: str | None) -> WrittenDate:
    a, b, year, leading = int(match["a"]), int(match["b"]), int(match["year"]), _leading_field(language)
    is_dotted, readings = match["mark"] == ".", tuple[str, ...]()
    if year < 100:
        is_version = is_dotted and (leading != "d" or len(match[0]) < len("01.01.26"))
        if is_version or leading == "y":
            return WrittenDate(*match.span(), (), "day")
        year += 2000 if year < _CENTURY_PIVOT else 1900
    if leading == "d":
        readings = _days([(year, b, a)])
    elif leading == "M" and not is_dotted:  # dots are not the American way, so its order is not implied
        readings = _days([(year, a, b)])
    return WrittenDate(*match.span(), readings or _days([(year, a, b), (year, b, a)]), "day")


def _in_words(match: re.Match[str], language: str | None) -> WrittenDate | None:
    """The date that a pattern matched, or None if its word is no month. An impossible one has no readings."""
    parts, year, start = match.groupdict(), int(match["year"]), match.start()
    day = parts.get("day")

    def months_in(group: str) -> set[int]:
        name = parts.get(group)
        return _months_named(name, language, bool(day), "." in match[0]) if name else set()

    months = months_in("name") if parts.get("name") else {int(match["month"])}
    if not months:
        return None
    if day is None:
        readings = tuple(first[:7] for first in _days((year, month, 1) for month in months))
        return WrittenDate(start, match.end(), readings, "month")
    readings = _days((year, month, int(day)) for month in months)
    first_day = parts.get("first") or parts.get("start")
    # A month before "October 28" opens a range only together with its own day.
    opens_elsewhere = parts.get("first") or ("first" not in parts and parts.get("first_name"))
    first_months = months_in("first_name") if opens_elsewhere else months
    if "first" in parts and not (opens_elsewhere and first_months):
        start = match.start("name")
    if first_day and len(readings) == 1:
        # "28 December - 3 January 2027" begins in the year before.
        firsts = _days(
            (year - 1 if month > min(months) else year, month, int(first_day)) for month in first_months
        )
        if len(firsts) == 1 and firsts < readings:
            return WrittenDate(start, match.end(), firsts, "day", until=readings[0])
    if first_day and "first" not in parts:
        start = match.start("day")
    return WrittenDate(start, match.end(), readings, "day")


def _around(
    text: str, anchor: re.Match[str], floor: int, language: str | None
) -> Iterator[WrittenDate | None]:
    """What the year at `anchor` could be part of, best first."""
    start, end = anchor.span()
    is_year, reach = anchor[0].isdecimal(), max(floor, start - _LOOK_BACK)
    if is_year and int(anchor[0]) not in _YEARS:
        return
    if is_year and not _compiled(r"\d\.").fullmatch(text, max(start - 2, 0), start):
        for pattern in _YEAR_FIRST:
            if match := _compiled(pattern).match(text, start):
                yield _in_words(match, language)
    if _compiled(r"\.\d|,\d{3}|:\d\d(?![\d:])" if is_year else r"[./]\d").match(text, end):
        return
    if match := _compiled(_NUMERIC).search(text, max(floor, start - len("28. 10. ")), end):
        yield _in_digits(match, language)
    if not is_year:
        return
    if _leading_field(language) == "y" and (match := _compiled(_YEAR_THEN_NAME).match(text, start)):
        yield _in_words(match, language)
    has_day = _compiled(r"\d").search(text, reach, start)
    for pattern in _YEAR_LAST if has_day else _YEAR_LAST[-1:]:
        if match := _compiled(pattern).search(text, reach, end):
            yield _in_words(match, language)


def _zone(clock: re.Match[str]) -> tuple[tzinfo | None, int]:
    """The zone, and where the time ends. In "14:00-16:00" what follows the dash is no offset."""
    name = clock["zone"]
    is_offset = clock["iso"] or clock["seconds"] or name in ("UTC", "GMT") or clock["sign"] == "+"
    if clock["offset"] and is_offset and int(clock["hours"]) <= 14 and not _HOURS_EAST.get(name):
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return timezone(offset if clock["sign"] == "+" else -offset), clock.end()
    end = clock.start("offset") if clock["offset"] else clock.end()
    if name in _PLACES:
        try:
            return ZoneInfo(_PLACES[name]), end
        except ZoneInfoNotFoundError:
            return None, end
    return (timezone(timedelta(hours=_HOURS_EAST[name])) if name else None), end


def _with_time(text: str, written: WrittenDate, language: str | None) -> WrittenDate:
    clock = _compiled(_TIME).match(text, written.end)
    if clock is None or written.precision != "day" or written.until:
        return written
    if clock["half"] == "a" and language_code(language) == "de":
        return written  # "10 am Bahnhof" is a place
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    if hour > 23 or minute > 59:
        return written
    zone, end = _zone(clock)
    moments = (
        datetime.combine(date.fromisoformat(day), time(hour, minute), zone) for day in written.readings
    )
    return WrittenDate(written.start, end, tuple(m.isoformat(timespec="minutes") for m in moments), "minute")


def dates_in(text: str, language: str | None) -> list[WrittenDate]:
    """Every date that has a year and a month, in order. `language` is a tag such as "de" or "en-GB"."""
    found: list[WrittenDate] = []
    # Every date has a year, so only the few characters around each year are looked at.
    for anchor in _ANCHOR.finditer(text):
        floor = found[-1].end if found else 0
        if anchor.start() < floor:
            continue
        written = next(filter(None, _around(text, anchor, floor, language)), None)
        if written and written.readings:
            found.append(_with_time(text, written, language))
    return found


def dates_and_days_in(text: str, language: str | None) -> list[WrittenDate]:
    """Like `dates_in`, and also the days that have no year. The reading of "31 May" is "--05-31"."""
    found = dates_in(text, language)
    for pattern in _NO_YEAR:
        for match in _compiled(pattern).finditer(text):
            name = match.groupdict().get("name")
            if name in ("may", "march", "mar"):  # without a capital, a verb: "the 2 may apply"
                continue
            months = _months_named(name, language, True, False) if name else {int(match["month"])}
            readings = tuple(
                f"-{day[4:]}" for day in _days((2000, month, int(match["day"])) for month in months)
            )
            if readings and not any(
                match.start() < other.end and other.start < match.end() for other in found
            ):
                found.append(WrittenDate(*match.span(), readings, "day"))
    return sorted(found)
