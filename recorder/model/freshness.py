"""A question about a current value, the policies it is held to, and the decision."""

from collections.abc import Callable, Iterable
from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import Field

from recorder.model.base import Entry, Frozen
from recorder.model.context import ContextPart
from recorder.model.facts import Conditions, Freshness, Listed, Name, Shape, Value
from recorder.model.moments import Interval, moment
from recorder.model.profile import Setting
from recorder.model.url_secrets import StoredUrl
from recorder.model.validation import AnyCase
from recorder.model.watch import Tier

DateKind = Annotated[Literal["event", "updated", "published", "last_modified"], AnyCase]


Search = Callable[[str, date | None, tuple[str, ...]], Iterable[str]]
"""Takes the words to search for, the earliest date and the domains to keep to, if any. Gives URLs."""


class Policy(Setting):
    dates: Annotated[tuple[DateKind, ...], Listed] = Field(min_length=1)
    """The first of these that a page has is the one that counts."""
    dated_within: Interval | None = None
    """Without it, the page must be dated on or after the last change point."""
    checked_within: Interval


class Policies(Setting):
    primary: Annotated[tuple[str, ...], Listed] = ()
    secondary: Annotated[tuple[str, ...], Listed] = ()
    policy: dict[Name, Policy]


class Question(Shape):
    names: Annotated[tuple[Annotated[str, Field(pattern=r"\w", max_length=300)], ...], Listed] = Field(
        min_length=1, max_length=20
    )
    """What pages call the value."""
    pattern: str | None = None
    policy: Name
    last_change: str | None = None
    conditions: Conditions = Field(default_factory=dict)
    """The audience and the jurisdiction that it is asked for."""

    @property
    def last_change_point(self) -> datetime | date | None:
        """A day, unless a time was given."""
        changed = moment(self.last_change)
        return changed if changed is None or ":" in (self.last_change or "") else changed.date()


class Retry(Frozen):
    """What to search for next."""

    query: str
    after: date | None
    domains: tuple[str, ...]
    advice: str


class Candidate(Frozen):
    """A value that a page gives, and how fresh that is. A page that gives none has one without a value."""

    url: StoredUrl
    capture_id: str | None
    agency: str | None
    site: str
    tier: Tier
    status: Freshness
    reasons: tuple[str, ...]
    value: Value | None = None
    interval: str | None = None
    """How often it is due: `yearly`, `monthly`, `weekly`, `daily` or `hourly`."""
    conditions: dict[str, str] = Field(default_factory=dict)
    settled_by: Literal["fact", "statement", "judge", "choice"] | None = None
    """How it is known to be the value asked for. None while it has `doubts`, and needs to be confirmed."""
    doubts: tuple[str, ...] = ()
    statement: str | None = None
    """The sentence or row that states it."""
    context: tuple[ContextPart, ...] = ()
    values: tuple[Value, ...] = ()
    """All that were read from its page."""
    passage_id: str | None = None
    fact_id: str | None = None
    is_rival: bool = False
    """Whether it may well be the value, so that it stands in the way of any other."""
    is_withheld: bool = False
    """Whether it cannot be confirmed: it is a reviewer's to decide, or its page contradicts itself."""
    lacks_only_a_date: bool = False
    """Whether its page was checked in time, but is undated or dated too long ago."""
    dated: str | None = None
    date_signal: str | None = None
    checked_at: datetime | None = None


class Choice(Frozen):
    """The value that someone has confirmed on one page."""

    capture_id: str
    passage_id: str
    other_passage_ids: tuple[str, ...] = ()
    """Those cited for its conditions."""
    value: Value
    conditions: dict[str, str]
    chosen_by: str
    reason: str | None = None


class Decision(Entry):
    kind: Literal["decision"] = "decision"
    decision_id: str
    question: Question
    policy: Policy
    at: datetime
    action: Literal["answer", "confirm", "as_stated", "search_again", "unknown"]
    value: Value | None
    answer: str | None
    """As in "4%, as of 2027-01-02, according to ..."."""
    fallback: str | None
    """The best dated value that could not be confirmed."""
    reasons: tuple[str, ...]
    next: Retry | None
    passage_ids: tuple[str, ...]
    searches: tuple[Retry, ...]
    candidates: tuple[Candidate, ...]
    conditions: dict[str, str] = Field(default_factory=dict)
    """Those under which the answer or the fallback holds."""
    fallback_value: Value | None = None
    fact_id: str | None = None
    confirms: str | None = None
    """The decision whose candidates were chosen from."""
    choices: tuple[Choice, ...] = ()
