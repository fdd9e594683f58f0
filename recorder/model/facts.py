"""Fact families, the versions of each fact, their reviews, and what is served."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from recorder.model.base import Entry, Frozen
from recorder.model.errors import InputError
from recorder.model.moments import Interval, moment
from recorder.model.profile import Setting
from recorder.model.url_secrets import StoredUrl
from recorder.model.validation import AnyCase

ValueType = Annotated[
    Literal["money", "number", "range", "percentage", "date", "duration", "text", "vocabulary", "list"],
    AnyCase,
]
Consequence = Annotated[Literal["low", "medium", "high"], AnyCase]
Freshness = Literal["fresh", "stale", "unknown"]
ReviewState = Literal["pending", "accepted", "rejected"]
FactChange = Literal[
    "unchanged",
    "formatting_only",
    "new",
    "removed",
    "value_changed",
    "applicability_changed",
    "source_conflict",
]


def identifier(typed: Any) -> Any:
    """So that "Annual fee" and annual_fee name the same thing."""
    return re.sub(r"[^\w.]+", "_", typed.strip().casefold()) if isinstance(typed, str) else typed


def _plain(typed: Any) -> Any:
    return " ".join(str(typed).casefold().split()) if isinstance(typed, str | int) else typed


def _day_or_time(given: Any) -> str:
    try:
        moment(str(given))
    except InputError as error:
        raise ValueError(str(error)) from None
    return str(given).strip()


Announcement = Annotated[str, BeforeValidator(_day_or_time), Field(min_length=1)]
Name = Annotated[str, BeforeValidator(identifier), Field(min_length=1, max_length=200)]
Conditions = dict[Name, Annotated[str, BeforeValidator(_plain), Field(min_length=1, max_length=200)]]
Listed = BeforeValidator(lambda given: [given] if isinstance(given, str | date) else given)


class Value(Frozen):
    type: ValueType
    text: str
    """The normalised spelling, as in "240 EUR", "3.75% to 4%" or "2027-01-31"."""
    amount: Decimal | None = None
    upper: Decimal | None = None
    """A range's upper end."""
    unit: str | None = None
    items: tuple[str, ...] = ()
    """A list's items, in the page's order."""

    def __str__(self) -> str:
        return self.text


class Shape(Setting):
    """What kind of value is looked for."""

    type: ValueType
    unit: str | None = None
    vocabulary: Annotated[tuple[Annotated[str, Field(min_length=1)], ...], Listed] = ()

    @model_validator(mode="after")
    def _has_terms_where_needed(self) -> Self:
        if bool(self.vocabulary) != (self.type == "vocabulary"):
            raise ValueError("the type vocabulary, and no other, needs a list of terms in `vocabulary`")
        return self


class Rule(Setting):
    """Where a source's pages state a value. Each part given narrows the place."""

    source: str
    url: StoredUrl | None = None
    heading: str | None = None
    row: str | None = None
    column: str | None = None
    selector: str | None = None
    pattern: str | None = None
    conditions: Conditions = Field(default_factory=dict)

    @model_validator(mode="after")
    def _names_a_place(self) -> Self:
        if not (self.heading or self.row or self.column or self.selector or self.pattern):
            raise ValueError("a rule needs a heading, a row, a column, a selector or a pattern")
        return self


class FamilySettings(Shape):
    field: Name
    description: str | None = None
    deadline: bool = False
    applicability: Annotated[tuple[Name, ...], Listed] = ()
    """The conditions that each version must state and each question must give."""
    hierarchy: Annotated[tuple[str, ...], Listed] = ()
    """The sources that may state it, highest authority first. Empty means any, by their own ranks."""
    consequence: Consequence = "high"
    freshness_window: Interval = "2d"
    announcements: Annotated[tuple[Announcement, ...], Listed] = ()
    """The days or times at which the value is due to be announced."""
    announcement_window: Interval = "1h"
    """The freshness window from a day before each announcement until a day after it."""
    rules: tuple[Rule, ...] = ()

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.deadline and self.type != "date":
            raise ValueError("a deadline must have the type date")
        allowed = {name.casefold() for name in self.hierarchy}
        for rule in self.rules:
            if allowed and rule.source.casefold() not in allowed:
                raise ValueError(f"a rule reads the source {rule.source!r}, which is not in the hierarchy")
        return self


class Family(Entry):
    """One version of a field's schema. The latest of each field is in force."""

    kind: Literal["family"] = "family"
    family_id: str
    replaces: str | None
    settings: FamilySettings


class Fact(Entry):
    """One version of what one page says of a field, under one set of conditions."""

    kind: Literal["fact"] = "fact"
    fact_id: str
    family_id: str
    field: str
    value: Value | None
    """None if it was removed or could not be read."""
    written: str | None
    conditions: dict[str, str]
    effective_from: date | None = None
    effective_until: date | None = None
    passage_id: str | None = None
    other_passage_ids: tuple[str, ...] = ()
    """Those cited for its conditions."""
    statement: str | None = None
    """The sentence or row, with its headings and labels."""
    wording_sha256: str | None = None
    """Of the statement without the value, which differs when what the value applies to may differ."""
    section: str | None = None
    source_id: str | None = None
    url: StoredUrl | None = None
    capture_id: str | None = None
    text_id: str | None = None
    page_date: str | None = None
    origin: Literal["rule", "followed", "proposal"]
    extraction_version: str
    predecessor_id: str | None = None
    change: FactChange | None
    """None if it could not be read or failed validation."""
    review_state: ReviewState
    """When it was recorded. Reviews are later records."""
    reasons: tuple[str, ...] = ()


class Review(Entry):
    kind: Literal["review"] = "review"
    review_id: str
    fact_id: str
    decision: Literal["accepted", "rejected"]
    reviewer: str
    reason: str


class FactVersion(Fact):
    """A fact with its reviews so far."""

    state: Literal["pending", "accepted", "rejected", "superseded"]
    reviews: tuple[Review, ...]
    previous_value: Value | None


class FactComparison(Frozen):
    """How a field came out of one look at a page."""

    field: str
    conditions: dict[str, str]
    change: FactChange | None
    fact_id: str
    review_state: ReviewState
    value: Value | None
    previous_value: Value | None
    reasons: tuple[str, ...]


class ServedFact(Frozen):
    field: str
    at: datetime
    status: Freshness
    reasons: tuple[str, ...]
    value: Value | None = None
    statement: str | None = None
    conditions: dict[str, str] = Field(default_factory=dict)
    effective_from: date | None = None
    official_links: tuple[str, ...] = ()
    agency: str | None = None
    url: str | None = None
    section: str | None = None
    fact_id: str | None = None
    passage_id: str | None = None
    capture_id: str | None = None
    verified_at: datetime | None = None
    """When the page was last seen to say so."""
    page_date: str | None = None
    """The date that the page gave itself."""
    fresh_until: datetime | None = None
