"""A page's dates, kept apart: published, updated, retrieved, and those of the events it tells of."""

from datetime import date, datetime
from typing import Literal

from recorder.model.base import Frozen

Precision = Literal["month", "day", "minute"]
Role = Literal["published", "updated", "event"]


class PageDate(Frozen):
    value: str
    """ISO 8601, no finer than the page gives it: a month, a day, or a time with its offset."""
    role: Role
    signal: str
    precision: Precision
    approximate: bool = False
    """Counted back from the retrieval time, as "2 weeks ago" is."""
    reliable: bool = True
    """False if it is in the future, is one reading of several, or only echoes the retrieval time."""
    notes: tuple[str, ...] = ()
    text_id: str | None = None
    start: int | None = None
    end: int | None = None
    exact: str | None = None
    """The words that show it on the page, if any do."""
    passage_id: str | None = None

    @property
    def day(self) -> date:
        """The day in the page's own zone; for a month, its first."""
        return date.fromisoformat(f"{self.value}-01"[:10])


class Dates(Frozen):
    capture_id: str
    url: str
    published: PageDate | None = None
    updated: PageDate | None = None
    retrieved: datetime
    """When the recorder looked. It says nothing about how current the page is."""
    events: tuple[PageDate, ...] = ()
    signals: tuple[PageDate, ...] = ()
    """Every candidate for `published` and `updated`, so that conflicts can be seen."""
    notes: tuple[str, ...] = ()
