"""Dates, times and spans of time as users give them."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated

from pydantic import AfterValidator

from recorder.model.base import now
from recorder.model.errors import InputError
from recorder.model.validation import AnyCase

Moment = datetime | date | str
_NAMED_INTERVALS = {
    "hourly": "1h",
    "daily": "1d",
    "weekly": "7d",
    "monthly": "30d",
    "quarterly": "91d",
    "yearly": "365d",
    "annually": "365d",
}
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def moment(given: Moment | None, end_of_day: bool = False) -> datetime | None:
    """Parses a date or time. A bare date means that day's start, or with `end_of_day` its end.

    A time without a zone is in UTC.
    """
    if isinstance(given, str):
        typed = given.strip().replace("/", "-")
        is_bare_date = len(typed) <= len("2000-01-01")
        try:
            given = date.fromisoformat(typed) if is_bare_date else datetime.fromisoformat(typed)
        except ValueError:
            raise InputError(
                f"{given!r} is not a date. Write it as 2027-01-31 or 2027-01-31T14:30Z."
            ) from None
    if isinstance(given, datetime):
        return given if given.tzinfo else given.replace(tzinfo=UTC)
    return datetime.combine(given, time.max if end_of_day else time.min, UTC) if given else None


def up_to(given: Moment | None) -> datetime:
    """The time that "as of" means. A bare date means that day's end; today's date, or None, means now."""
    at, present = moment(given, end_of_day=True), now()
    if at is None:
        return present
    is_bare_date = at != moment(given)
    return present if is_bare_date and at.date() == present.date() else at


def interval_of(pattern: str) -> timedelta:
    found = re.fullmatch(
        r"(?:every )?([1-9]\d{0,3}) ?(m|min|minutes?|h|hours?|d|days?|w|weeks?)",
        _NAMED_INTERVALS.get(pattern, pattern),
    )
    if not found:
        raise ValueError(f"{pattern!r} is not one of {', '.join(_NAMED_INTERVALS)}, or a span like 6h or 3d")
    return timedelta(**{_UNITS[found[2][0]]: int(found[1])})


def _checked(pattern: str) -> str:
    interval_of(pattern)
    return pattern


Interval = Annotated[str, AnyCase, AfterValidator(_checked)]
