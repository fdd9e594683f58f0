"""One thing that a page, its address or its server says about a date."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from functools import lru_cache
from typing import Self

from recorder.model.dates import Precision, Role

# A day written without a zone began somewhere between these offsets.
_FURTHEST_EAST, _FURTHEST_WEST = timedelta(hours=14), timedelta(hours=12)
_DAY = len("2026-10-28")


class SignalSource(Enum):
    LABELLED_LINE = auto()
    METADATA = auto()
    BYLINE = auto()
    """A date with no label, beside the headline."""
    LIBRARY = auto()
    """What htmldate finds in the address, the markup or the text."""
    RELATIVE = auto()
    HEADER = auto()
    PROSE = auto()


UNLABELLED = (SignalSource.BYLINE, SignalSource.LIBRARY)
"""These give a date without saying that it is the publication's."""


@dataclass(frozen=True)
class Signal:
    role: Role
    source: SignalSource
    name: str
    readings: tuple[str, ...]
    precision: Precision
    span: tuple[int, int] | None = None
    by_headline: bool = False
    is_dateline: bool = False
    """It stands apart from any sentence, with no label that gives it to something else."""
    is_unconfirmed: bool = False
    """It may be reported for want of a better one, but not as reliable."""
    doubt: str | None = None
    """Why it cannot stand as the page's date."""
    notes: tuple[str, ...] = ()

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def allows(self, reading: str) -> bool:
        return any(agree(own, reading) for own in self.readings)


def day_of(reading: str) -> str:
    return reading[:_DAY]


@lru_cache(1024)
def instant(reading: str) -> datetime | None:
    """None unless the reading has a time and a zone."""
    moment = datetime.fromisoformat(reading) if len(reading) > _DAY else None
    return moment if moment and moment.tzinfo else None


@lru_cache(1024)
def _start(reading: str) -> datetime:
    return datetime.fromisoformat(day_of(f"{reading}-01")).replace(tzinfo=UTC)


def earliest(reading: str) -> datetime:
    return instant(reading) or _start(reading) - _FURTHEST_EAST


def latest(reading: str) -> datetime:
    days = 31 if len(reading) < _DAY else 1
    return instant(reading) or _start(reading) + timedelta(days) + _FURTHEST_WEST


def agree(one: str, other: str) -> bool:
    """The same day, or a time that falls on the other's day in some zone."""
    if one.startswith(day_of(other)) or other.startswith(day_of(one)):
        return True
    first, second = instant(one), instant(other)
    if first and second:  # an offset apart, one of them is local time that calls itself UTC
        return abs(first - second) <= _FURTHEST_EAST and not (first - second) % timedelta(minutes=30)
    return bool(first or second) and earliest(one) <= latest(other) and earliest(other) <= latest(one)
