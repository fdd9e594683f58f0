"""Every capture of a page, each labelled as `recrawl` and `diff` label it."""

from collections.abc import Iterator
from heapq import merge
from typing import NamedTuple

from recorder.catalogue import UNREADABLE, Catalogue
from recorder.history.observations import Observation
from recorder.history.pages import PageHistory
from recorder.model.evidence import Capture
from recorder.model.watch import Check, CheckResult, DiffVerdict
from recorder.store.queries import sources
from recorder.watch.diff import diff_from_previous, verdict_if_unchanged
from recorder.watch.picture_changes import may_differ_in_pictures
from recorder.watch.registry import source_of


class TimelineEntry(NamedTuple):
    seen: Observation
    result: CheckResult
    verdict: DiffVerdict | None = None
    """Of the comparison with `previous_id`."""
    previous_id: str | None = None
    reason: str | None = None


def all_captures(history: PageHistory) -> Iterator[Observation]:
    """Newest first, with the imports that are no part of the history too."""
    own = (seen for seen in history.observations() if seen.imported_from is None)
    return merge(own, history.imports(), key=lambda seen: seen.rank, reverse=True)


def timeline_entry(catalogue: Catalogue, history: PageHistory, seen: Observation) -> TimelineEntry:
    try:
        return _labelled(catalogue, history, seen)
    except UNREADABLE:
        return TimelineEntry(seen, "could_not_check", reason="it or the version before it is damaged")


def _labelled(catalogue: Catalogue, history: PageHistory, seen: Observation) -> TimelineEntry:
    if not seen.is_version:
        return TimelineEntry(seen, "could_not_check", reason=seen.showing.reason)
    previous = next(history.versions_before(seen), None)
    if previous and previous.imported_from and not seen.imported_from:
        # Another tool may have read the page otherwise, so a difference is no change that we saw.
        return TimelineEntry(seen, "first", previous_id=previous.capture_id)
    if recorded := _as_recrawled(catalogue, history, seen):
        return recorded
    source = source_of(catalogue, history.page)
    if (diff := diff_from_previous(catalogue, history, seen, source.settings if source else None)) is None:
        return TimelineEntry(seen, "first")
    results: dict[bool | None, CheckResult] = {True: "changed", False: "unchanged", None: "could_not_check"}
    return TimelineEntry(seen, results[diff.content_changed], diff.verdict, diff.old_id, diff.reason)


def _as_recrawled(catalogue: Catalogue, history: PageHistory, seen: Observation) -> TimelineEntry | None:
    """What `diff` said when a recrawl compared the same two versions. Comparing again would take long."""
    if (check_id := sources.check_that_made(catalogue.index, seen.capture_id)) is None:
        return None
    check, previous = catalogue.one(check_id, Check), next(history.versions_before(seen), None)
    if previous is None or previous.holder_id != (seen.same_as or check.previous_id):
        return None
    if check.result == "unchanged":
        old, new = (catalogue.one(version.holder_id, Capture) for version in (previous, seen))
        verdict = verdict_if_unchanged(old, new)
        if verdict == "identical" and may_differ_in_pictures(old, new):
            return None
        return TimelineEntry(seen, "unchanged", verdict, previous.holder_id)
    if check.broken_passages:  # a broken quote makes it `changed` whatever the difference was
        return None
    return TimelineEntry(seen, "changed", "content_changed", previous.holder_id, check.reason)
