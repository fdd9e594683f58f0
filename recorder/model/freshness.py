"""A question about a current value, the policies it is held to, and the decision."""

from collections.abc import Callable, Iterable
from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import Field

from recorder.model.base import Entry, Frozen
from recorder.model.facts import Freshness, Listed, Name, Shape, Value
from recorder.model.moments import Interval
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


class Retry(Frozen):
    """What to search for next."""

    query: str
    after: date | None
    domains: tuple[str, ...]
    advice: str


class Candidate(Frozen):
    """What one page says, and how fresh that is."""

    url: StoredUrl
    capture_id: str | None
    agency: str | None
    site: str
    tier: Tier
    status: Freshness
    reasons: tuple[str, ...]
    value: Value | None = None
    """None unless the page states exactly one."""
    statement: str | None = None
    """The sentence or row that states it."""
    values: tuple[Value, ...] = ()
    passage_id: str | None = None
    dated: str | None = None
    date_signal: str | None = None
    checked_at: datetime | None = None


class Decision(Entry):
    kind: Literal["decision"] = "decision"
    decision_id: str
    question: Question
    policy: Policy
    at: datetime
    action: Literal["answer", "search_again", "unknown"]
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
