"""Which differences matter most, and which matter wherever they stand."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from functools import cache

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from recorder.language.dates import dates_in, month_names, weekday_names
from recorder.language.figures import figures
from recorder.language.negation import NEGATION, OBLIGATION, RESTRICTION
from recorder.language.notices import NOT_IN_FORCE
from recorder.language.numerals import HAN_NUMERAL, NUMBER_WORDS
from recorder.language.quantities import quantities
from recorder.language.units import vocabulary
from recorder.language.volatile import volatile_line
from recorder.model.passage import Edit

_SHORTEST_STATEMENT = 4
_ALIKE = 75


def _calendar_names() -> list[str]:
    months = [name for language in ("en", "fr", "de", "es") for name in month_names(language).values()]
    return [*months, *weekday_names("en")]


@cache
def _date_pattern() -> re.Pattern[str]:
    """Looser than `dates_in`, since "March" turned into "April" is a change of date too."""
    day_before = r"\b\d\d?(?:st|nd|rd|th|er|\.)? (?:de |of )?"
    day_after = r" \d\d?(?:st|nd|rd|th)?\b"
    year = r",? (?:de )?(?:19|20)\d\d\b"
    in_words = rf"(?:{day_before})?\b(?:{'|'.join(_calendar_names())})\b(?:{day_after})?(?:{year})?"
    return re.compile(rf"{in_words}|\d{{4}}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{{2,4}}", re.I)


@cache
def _amount_pattern() -> re.Pattern[str]:
    """A digit, a number in words, a magnitude or a unit."""
    known = vocabulary("en")
    in_words = "|".join([*NUMBER_WORDS, "hundred", "half", "free"])
    named = rf"(?:(?<![^\W\d_])|(?!\w))(?:{known.any_unit.pattern}|{known.magnitude.pattern})"
    return re.compile(rf"\d|{HAN_NUMERAL}|\b(?i:{in_words})\b|{named}")


def _dates(sentence: str) -> list[str]:
    return [date for date in _date_pattern().findall(sentence) if date != "may"]


def _amounts(sentence: str) -> list[str]:
    return _amount_pattern().findall(_date_pattern().sub("", sentence))


def impact(difference: Sequence[Edit], old: str, new: str, is_row: bool) -> tuple[str, ...]:
    """The kinds of high-impact change that the edit from `old` to `new` is."""
    edited = " ".join(edit.text for edit in difference if edit.op != "same")
    kinds = {
        "amount": _amount_pattern().search(edited) and _amounts(old) != _amounts(new),
        "date": _dates(old) != _dates(new),
        "negation": any(words.search(edited) for words in (NEGATION, OBLIGATION, RESTRICTION)),
        "notice": bool(NOT_IN_FORCE.search(old)) != bool(NOT_IN_FORCE.search(new)),
        "table cell": is_row,
    }
    return tuple(kind for kind, found in kinds.items() if found)


def is_sentence(words: str) -> bool:
    """Whether these words state something, unlike a label or a menu's entry."""
    count = len(words.split())
    return words.endswith(("。", "！")) or (
        count > 2 and words.endswith((".", "!")) and not words.endswith("..")
    )


def is_amendment(old: str, new: str) -> bool:
    """Whether the new words are the old ones edited, and not others in their place."""
    old, new = (re.sub(r"\d+", "0", words).casefold().rstrip(".") for words in (old, new))
    before, after = re.findall(r"\w+", old), re.findall(r"\w+", new)
    is_only_longer = Indel.distance(before, after) == abs(len(before) - len(after))
    return is_only_longer or old in new or new in old or fuzz.ratio(old, new) >= _ALIKE


def _stated(words: str, language: str | None) -> list[object]:
    """The dates and amounts. A number with no unit counts only in a statement: a menu has "Basket (3)"."""
    dates, found = figures(words, language)
    is_statement = len(words.split()) >= _SHORTEST_STATEMENT or is_sentence(words)
    amounts = [
        words[amount.start : amount.end]
        for amount in found
        if amount.unit
        or (is_statement and not re.fullmatch(r"(?:19|20)\d\d", words[amount.start : amount.end]))
    ]
    return [*(written.readings for written in dates if written.precision != "month"), *amounts]


def matters_anywhere(old: str, new: str, language: str | None) -> bool:
    """Whether an amount, a deadline or a notice came, went or was edited, or a negation was edited."""
    if _stated(old, language) != _stated(new, language):
        return True
    return _turns_around(old, new)


def _turns_around(old: str, new: str) -> bool:
    notices = [bool(NOT_IN_FORCE.search(words)) for words in (old, new)]
    negations = [len(NEGATION.findall(words)) for words in (old, new)]
    is_edit = bool(old and new) and is_amendment(NEGATION.sub("", old), NEGATION.sub("", new))
    return notices[0] != notices[1] or (is_edit and negations[0] != negations[1])


def matters_even_if_live(old: str, new: str, language: str | None) -> bool:
    """Whether a price, a rate, a negation or a notice was edited."""

    def prices(words: str) -> list[str]:
        found = quantities(words, language)
        return [words[q.start : q.end] for q in found if q.unit and q.unit.kind in ("money", "percentage")]

    return (
        bool(old and new)
        and is_amendment(old, new)
        and (prices(old) != prices(new) or _turns_around(old, new))
    )


def is_todays_date(words: str, captured_at: datetime, language: str | None) -> bool:
    """Whether a line only gives the date of its own capture, in some time zone."""
    dates = dates_in(words, language)
    if len(dates) != 1 or dates[0].precision == "month" or dates[0].until:
        return False
    rest = (words[: dates[0].start] + words[dates[0].end :]).casefold()
    weekdays = {name.casefold() for code in ("en", language) for name in weekday_names(code)}
    says_no_more = weekdays.issuperset(re.findall(r"\w+", rest)) or volatile_line(words, language)
    days = (date.fromisoformat(reading[:10]) for reading in dates[0].readings)
    noons = (datetime(day.year, day.month, day.day, 12, tzinfo=UTC) for day in days)
    return bool(says_no_more) and any(abs(noon - captured_at) <= timedelta(hours=22) for noon in noons)
