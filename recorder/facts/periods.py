"""When a statement is in force, by its own words and by its context. Pure."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from typing import Literal, NamedTuple

from recorder.language.tokens import Token, tokens


class LabelledDate(NamedTuple):
    """A date with the words that say what it is."""

    role: Literal["from", "until", "on"]
    when: Token
    first: int
    last: int
    """The numbers of its first and last token."""


class Period(NamedTuple):
    first: date | None = None
    until: date | None = None
    """The first day no longer in force."""
    years: frozenset[int] = frozenset()
    """Years that are named with no "from" or "until", as in "Fees 2027"."""
    doubt: str | None = None


def labelled_dates(words: Sequence[Token]) -> Iterator[LabelledDate]:
    def has(number: int, *roles: str) -> bool:
        return 0 <= number < len(words) and words[number].has(*roles)

    def is_span(number: int) -> bool:
        """Whether a date is the first of two, as in "1 May 2026 to 30 April 2027"."""
        is_linked = has(number + 1, "through", "dash", "tilde", "until")
        return has(number, "date") and is_linked and has(number + 2, "date")

    for number, token in enumerate(words):
        if not token.has("date", "year"):
            continue
        before = number - 1
        while has(before, "colon", "article") and not has(before, "from", "until", "on"):
            before -= 1
        if is_span(number - 2):
            yield LabelledDate("until", token, number - 1, number + has(number + 1, "until_after"))
        elif has(before, "until") or has(number + 1, "until_after"):
            yield LabelledDate(
                "until",
                token,
                before if has(before, "until") else number,
                number + has(number + 1, "until_after"),
            )
        elif has(before, "from") or has(number + 1, "from_after") or is_span(number):
            yield LabelledDate(
                "from",
                token,
                before if has(before, "from") else number,
                number + has(number + 1, "from_after"),
            )
        else:
            yield LabelledDate("on", token, before if has(before, "on") else number, number)


def days_of(token: Token) -> tuple[date, date] | None:
    """The first day of a date, month or year, and the day after its last. None if that is not certain."""
    if (written := token.date) is None:
        year = int(token.text[:4])
        return date(year, 1, 1), date(year + 1, 1, 1)
    if len(written.readings) > 1 or written.readings[0].startswith("--"):
        return None
    first = date.fromisoformat(f"{written.readings[0]}-01"[:10])
    if written.precision == "month":
        return first, (first + timedelta(days=31)).replace(day=1)
    return first, (date.fromisoformat(written.until) if written.until else first) + timedelta(days=1)


def period_of(texts: Iterable[str], language: str | None) -> Period:
    firsts, untils, years = set[date](), set[date](), set[int]()
    for text in texts:
        for role, when, _, _ in labelled_dates(tokens(text, language)):
            days, is_span = days_of(when), bool(when.date and when.date.until)
            if role == "on":
                years |= {days[0].year} if days and when.has("year") else set()
            # "From 2028" means its first day, but "until 2028" may mean the first or the last.
            elif days is None or (role == "until" and when.has("year")):
                written = text[when.start : when.end]
                return Period(doubt=f"it starts or ends on {written!r}, which may be several days")
            else:
                firsts |= {days[0]} if role == "from" else set()
                untils |= {days[1]} if role == "until" or is_span else set()
    if len(firsts) > 1 or len(untils) > 1 or (firsts and untils and min(untils) <= min(firsts)):
        return Period(doubt="it names several dates on which it starts or ends")
    return Period(min(firsts, default=None), min(untils, default=None), frozenset(years))
