"""The monitoring log of a report: on which days each page was checked, and what was found."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

from recorder.export.case_records import CaseRecords
from recorder.model.watch import Check, CheckResult
from recorder.store.index import Index
from recorder.store.queries.erasures import gaps_after
from recorder.store.queries.exports import checks_between

_LONGEST_RECRAWL = timedelta(hours=12)


@dataclass
class CheckStreak:
    """Checks in a row that found the same."""

    result: CheckResult | None
    """None for checks that are not in the export."""
    first: Check | None
    times: list[datetime]
    follows_break: bool = False
    """Checks before it were erased or never handed over."""

    @property
    def days(self) -> str:
        return days_in_words(_day(moment) for moment in self.times)


@dataclass
class PageLog:
    source: str
    url: str
    bundle_signer: str | None
    """If another archive made the checks, who signed the bundle that they came in."""
    runs: list[CheckStreak] = field(default_factory=list)
    recorded_at_other_times: list[datetime] = field(default_factory=list)
    """When the checks were stored whose own time is far from that, as `recrawl` allows with `now`."""

    def times(self, *results: CheckResult) -> list[datetime]:
        """Of the checks with these results, or of all that are in the export."""
        runs = (run for run in self.runs if run.result and (not results or run.result in results))
        return sorted(moment for run in runs for moment in run.times)

    def days(self, *results: CheckResult) -> str:
        return days_in_words(map(_day, self.times(*results)))

    @property
    def other_days(self) -> str:
        return days_in_words(map(_day, self.recorded_at_other_times))

    @property
    def has_break(self) -> bool:
        return any(run.follows_break for run in self.runs)

    @property
    def left_out(self) -> int:
        return sum(len(run.times) for run in self.runs if run.result is None)

    @property
    def longest_gap(self) -> tuple[datetime, datetime] | None:
        """Between two checks that saw the page."""
        seen = self.times("first", "unchanged", "changed")
        return max(pairwise(seen), key=lambda pair: pair[1] - pair[0], default=None)


def monitoring_log(index: Index, records: CaseRecords) -> Iterator[PageLog]:
    for key in records.entries.subjects_of("check"):
        log, checks = PageLog(*json.loads(key)), [*records.all(Check, key)]
        log.recorded_at_other_times = [
            check.created_at
            for check in checks
            if abs(check.created_at - check.checked_at) > _LONGEST_RECRAWL
        ]
        items = checks if log.bundle_signer else [*_with_gaps(index, checks)]
        for before, item in zip([None, *items], items, strict=False):
            run = _run_of(item, before)
            if log.runs and _can_join(log.runs[-1], run, records):
                log.runs[-1].times += run.times
            else:
                log.runs.append(run)
        yield log


def _with_gaps(index: Index, checks: list[Check]) -> Iterator[Check | datetime]:
    """With the time of each check between them that is erased or not exported. It may have found a change."""
    exported = {check.id: check for check in checks}
    rows, erased = checks_between(index, checks[0].url, [*exported]), defaultdict(list)
    for gap in gaps_after(index, (row["check_id"] for row in rows[:-1])):
        erased[gap["after_id"]].append(datetime.fromisoformat(gap["seen_at"]))
    for row in rows:
        yield exported.get(row["check_id"]) or datetime.fromisoformat(row["checked_at"])
        yield from sorted(erased[row["check_id"]])


def _run_of(item: Check | datetime, before: Check | datetime | None) -> CheckStreak:
    if isinstance(item, datetime):
        return CheckStreak(None, None, [item])
    if item.result not in ("unchanged", "not_modified"):
        return CheckStreak(item.result, item, [item.checked_at])
    compared_with = item.previous_id or item.state.version_id
    is_break = isinstance(before, Check) and before.state.version_id != compared_with
    return CheckStreak("unchanged", item, [item.checked_at], is_break)


def _can_join(earlier: CheckStreak, later: CheckStreak, records: CaseRecords) -> bool:
    """A check with notes gets a line of its own."""
    if earlier.result != later.result or earlier.result in ("first", "changed") or later.follows_break:
        return False
    if earlier.first is None or later.first is None:
        return True
    has_remarks = records.remarks_on(earlier.first.id) or records.remarks_on(later.first.id)
    return earlier.first.reason == later.first.reason and not has_remarks


def _day(moment: datetime) -> date:
    return moment.astimezone(UTC).date()


def days_in_words(days: Iterable[date]) -> str:
    """As in "2027-01-02 to 2027-01-05, 2027-01-09". A span has no day missing."""
    spans: list[list[date]] = []
    for day in sorted(set(days)):
        if spans and day - spans[-1][-1] == timedelta(days=1):
            spans[-1].append(day)
        else:
            spans.append([day])
    return ", ".join(f"{span[0]} to {span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)
