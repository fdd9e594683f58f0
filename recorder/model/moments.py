"""Dates and times as users give them."""

from datetime import UTC, date, datetime, time

from recorder.model.errors import InputError

Moment = datetime | date | str


def moment(given: Moment | None, end_of_day: bool = False) -> datetime | None:
    """A day means its start, or with `end_of_day` its end. Without a zone, times are UTC."""
    if isinstance(given, str):
        typed = given.strip().replace("/", "-")
        try:
            given = (
                date.fromisoformat(typed)
                if len(typed) <= len("2000-01-01")
                else datetime.fromisoformat(typed)
            )
        except ValueError:
            raise InputError(
                f"{given!r} is not a date. Write it as 2027-01-31 or 2027-01-31T14:30Z."
            ) from None
    if isinstance(given, datetime):
        return given if given.tzinfo else given.replace(tzinfo=UTC)
    return datetime.combine(given, time.max if end_of_day else time.min, UTC) if given else None
