"""Holds a page's two clocks to a policy: when it is dated, and when it was checked. Pure."""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import NamedTuple

from recorder.model.dates import PageDate
from recorder.model.facts import Freshness
from recorder.model.freshness import Policy
from recorder.model.moments import interval_of


class Assessment(NamedTuple):
    status: Freshness
    reasons: tuple[str, ...]
    dated: PageDate | None
    lacks_only_a_date: bool
    """It was checked in time, and no change is known that its old or missing date could be from before."""


def assess(
    dates: Mapping[str, PageDate | None],
    checked_at: datetime,
    policy: Policy,
    last_change: datetime | date | None,
    now: datetime,
) -> Assessment:
    dated = next(filter(None, map(dates.get, policy.dates)), None)
    status: Freshness = "unknown"
    reasons = ["The page has no date. When it was retrieved says nothing of its age."]
    if dated:
        status, reason = _by_date(dated, policy, last_change, now)
        reasons = [f"It is dated {dated.value} ({dated.signal}), {reason}."]
        reasons += [f"Note: {note}." for note in dated.notes]
    if now - checked_at > interval_of(policy.checked_within):
        late = f"longer ago than {policy.checked_within}"
    else:
        late = "before the last change point" if last_change and _is_before(checked_at, last_change) else ""
    if late:
        reasons.append(f"It was last checked {checked_at:%Y-%m-%d %H:%M} UTC, {late}.")
    lacks_only_a_date = status != "fresh" and not late and not last_change
    return Assessment(
        "stale" if late and status == "fresh" else status, tuple(reasons), dated, lacks_only_a_date
    )


def _by_date(
    dated: PageDate, policy: Policy, last_change: datetime | date | None, now: datetime
) -> tuple[Freshness, str]:
    when = datetime.fromisoformat(dated.value) if dated.precision == "minute" else dated.day
    if isinstance(when, datetime) and when.tzinfo is None:
        when = when.replace(tzinfo=UTC)
    # A date one day ahead is allowed, since the page's time zone may be ahead of ours.
    if not dated.reliable or (dated.day - now.date()).days > 1:
        return "unknown", "which is unreliable"
    if last_change and _is_before(when, last_change):
        return "stale", f"before the last change point, {last_change.isoformat()}"
    if policy.dated_within and _is_before(when, now - interval_of(policy.dated_within)):
        return "stale", f"longer ago than {policy.dated_within}"
    if not policy.dated_within and not last_change:
        return "unknown", "but this policy needs the last change point to hold it to"
    if dated.approximate:
        return "unknown", "which is only approximate"
    return (
        "fresh",
        f"within {policy.dated_within}" if policy.dated_within else "not before the last change point",
    )


def _is_before(one: datetime | date, other: datetime | date) -> bool:
    """Compares by day, unless both have a time."""
    if isinstance(one, datetime) and isinstance(other, datetime):
        return one < other
    return one.timetuple()[:3] < other.timetuple()[:3]
