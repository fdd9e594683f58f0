"""Looks at every watched URL that is due.

A URL goes through up to four steps: its site's robots.txt, a fetch without a browser, a whole capture and a
second look. It takes each as soon as its last has ended, so that none waits for a slow site elsewhere.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache, partial
from typing import NamedTuple

from filelock import FileLock, Timeout

from recorder.capture import profiles
from recorder.capture.pool.engine import Engine
from recorder.capture.pool.host_queue import HostQueue
from recorder.capture.pool.workers import Captured
from recorder.capture.request import CaptureRequest, source_request
from recorder.capture.secrets.placeholders import expanded, values_for
from recorder.crawl.robots import Robots, robots_request, site_of
from recorder.history.pages import PageHistory
from recorder.history.shows import Shows, capture_showing
from recorder.model.base import MODES
from recorder.model.errors import InputError, StorageError
from recorder.model.evidence import Capture
from recorder.model.moments import interval_of
from recorder.model.records import Draft, Headers, Record
from recorder.model.url_secrets import without_secrets
from recorder.model.watch import Check, CheckReport, SourceSettings, WatchState
from recorder.quoting.anchoring import Attacher
from recorder.quoting.content import markup
from recorder.store.queries import IndexRow, erasures, sources
from recorder.watch import registry, schedule
from recorder.watch.checking import DueCheck
from recorder.watch.diff import raw_digest
from recorder.watch.picture_changes import has_figures
from recorder.watch.second_look import calls_for_second_look, second_look
from recorder.watch.versions import version_since

Plan = tuple[DueCheck, CaptureRequest]
Finished = tuple[CheckReport, list[Draft]]
"""A check's report, and all that is stored for it."""


class _Step(NamedTuple):
    """What is done with a capture when it arrives."""

    handle: Callable[[Captured], list[Finished]]
    stores_capture_first: bool = False


def _stored(report: CheckReport, *records: Record) -> Draft:
    return Draft(Check(**{name: getattr(report, name) for name in Check.model_fields}), records)


def _failed(due: DueCheck, reason: str) -> Finished:
    report = due.failed(reason)
    return report, [_stored(report)]


def _urgency(report: CheckReport) -> tuple[bool, int, str, str]:
    by_result = {"changed": 0, "could_not_check": 1}.get(report.result, 2)
    return not report.broken_quotes, by_result, report.source, report.url


def _is_as_unread_as(baseline: Capture, capture: Capture) -> bool:
    """A file that gives no text was once `complete`. The same bytes, got in good order, still confirm it."""
    old, new = baseline.evidence["http_fetch"], capture.evidence.get("http_fetch")
    if not (new and new.http) or old.text or new.text or capture.outcome != "partial":
        return False
    return not (new.truncated or capture.bad_certificates or "mismatch" in new.http.digest_checks.values())


class Recrawl:
    def __init__(self, attacher: Attacher, engine: Engine, now: datetime, notify: tuple[str, ...]) -> None:
        self._attacher, self._engine, self._now, self._notify = attacher, engine, now, notify
        self._catalogue, self._store = attacher.catalogue, attacher.catalogue.store
        self._reports: list[CheckReport] = []
        self._robots, self._queue = Robots(engine), HostQueue()
        self._steps: dict[int, _Step] = {}
        """By the position in the queue."""

    def run(self, names: Sequence[str], force: bool) -> list[CheckReport]:
        """Returns the reports: those with quotes that stopped holding first, then changes, then failures."""
        if not sources.any_registered(self._store.index) and not names:
            return []
        self._store.check_writable()
        try:
            with FileLock(self._store.folder.path / "recrawl.lock", timeout=0):
                self._check(list(self._due(names, force)))
                if not names and self._store.damage():
                    reason = "the source's registration is damaged; register it again"
                    self._finish([_failed(due, reason) for due in self._unreadable_sources()])
        except Timeout:
            raise StorageError(f"Another recrawl of {self._store.folder.path} is running.") from None
        return sorted(self._reports, key=_urgency)

    def _due(self, names: Sequence[str], force: bool) -> Iterator[DueCheck]:
        catalogue = self._catalogue
        named = [registry.named(catalogue, name) for name in dict.fromkeys(names)]
        for source in named or registry.sources(catalogue):
            for url in source.settings.urls:
                row = sources.last_check_of_url(catalogue.index, url) or self._last_check_as_typed(url)
                last = next(catalogue.sound([row["check_id"]], Check), None) if row else None
                if state := self._state_after_erasure(url, row):
                    yield DueCheck(source.settings, url, state, self._now, self._notify)
                elif force or last is None or self._is_due(last, interval_of(source.settings.update_pattern)):
                    # If the last check is damaged, the index still knows its baseline.
                    state = last.state if last else WatchState(version_id=row["version_id"] if row else None)
                    yield DueCheck(source.settings, url, state, self._now, self._notify)

    def _state_after_erasure(self, url: str, last: IndexRow | None) -> WatchState | None:
        """What to start from, at once, if an erasure took the last check or its baseline."""
        index = self._store.index
        if baseline := erasures.baseline_of(
            index, without_secrets(url), last["commit_number"] if last else 0
        ):
            return WatchState(version_id=baseline)
        if last and last["version_id"] and erasures.first_among(index, [last["version_id"]]):
            return WatchState()
        return None

    def _last_check_as_typed(self, url: str) -> IndexRow | None:
        """A source keeps its baseline when a token moves from its URL into the environment."""
        try:
            return sources.last_check_of_url(self._store.index, expanded(url, values_for(url)))
        except InputError:  # the check itself reports an unset variable
            return None

    def _unreadable_sources(self) -> Iterator[DueCheck]:
        """Without their settings they cannot be checked, which must not go unreported."""
        readable = {source.id for source in registry.sources(self._catalogue)}
        for row in sources.latest_registrations(self._catalogue.index):
            if not row["retired"] and row["source_id"] not in readable:
                settings = SourceSettings(name=row["name"], urls=json.loads(row["urls"]), authority_rank=None)
                for url in settings.urls:
                    last = sources.last_check_of_url(self._catalogue.index, url)
                    state = WatchState(version_id=last["version_id"] if last else None)
                    yield DueCheck(settings, url, state, self._now, self._notify)

    def _is_due(self, last: Check, usual: timedelta) -> bool:
        # A job run once a day starts a little early as often as a little late.
        due_at = min(last.next_due, last.checked_at + usual) - usual / 50
        was_clock_fast = self._now < last.checked_at
        return self._now >= due_at or was_clock_fast

    def _finish(self, finished: list[Finished]) -> None:
        self._store.commit([draft for _, drafts in finished for draft in drafts])
        self._reports += [report for report, _ in finished]

    def _check(self, checks: list[DueCheck]) -> None:
        planned, failed, load_profile = list[Plan](), list[Finished](), cache(profiles.load)
        for due in checks:
            try:
                modes = MODES if due.source.render else MODES[:1]
                profile = load_profile(due.source.profile)
                request = source_request(due.url, profile, modes, due.source.allowed_hosts)
                request = replace(request, linked_documents=due.source.linked_documents, case=due.source.case)
                self._engine.admit(request)
            except InputError as error:  # one source's broken profile must not stop the others
                failed.append(_failed(due, str(error)))
            else:
                planned.append((due, request))
        self._finish(failed)
        if planned:
            self._run_steps(planned)

    def _run_steps(self, planned: list[Plan]) -> None:
        self._engine.warm_up(
            any(request.wants_browser and not due.state.is_static for due, request in planned)
        )
        sites = defaultdict(list)
        for due, request in planned:
            sites[site_of(request)].append((due, request))
        for plans in sites.values():
            _, page = plans[-1]
            self._steps[self._queue.add(robots_request(page))] = _Step(partial(self._after_robots, plans))
        with closing(self._engine.drain(self._queue)) as running:
            for batch in running:
                steps = [
                    (self._steps.pop(position), self._store.with_banded_pictures(draft))
                    for position, draft in batch
                ]
                # A crash between these commits leaves the baseline as it was, so the change is found again.
                self._store.commit([draft for step, draft in steps if step.stores_capture_first])
                self._finish([finished for step, draft in steps for finished in step.handle(draft)])

    def _after_robots(self, plans: list[Plan], draft: Captured) -> list[Finished]:
        """`plans` are those of one site."""
        robots, refused = self._robots, []
        robots.learn(plans[-1][1], draft)
        for due, request in plans:
            if objection := robots.objection(request):
                refused.append(_failed(due, objection))
            # A 304 or the same HTML says nothing of text that scripts load, so only static pages are asked.
            elif self._may_revalidate(due):
                self._revalidate(due, robots.paced(request))
            else:
                self._capture(due, robots.paced(request))
        return refused

    def _may_revalidate(self, due: DueCheck) -> bool:
        """The same bytes confirm a static page's baseline only while that can be read."""
        if not (due.state.is_static and due.state.version_id):
            return False
        baseline = next(self._catalogue.sound([due.state.version_id], Capture), None)
        if baseline is None or self._store.damage().touches(baseline.id):
            return False
        if PageHistory(self._store, due.url).erased_since(self._catalogue.observation(baseline.id)):
            return False
        # Documents change while the page does not, and a file that only the browser got needs it again.
        served = baseline.evidence.get("http_fetch")
        if (
            due.source.linked_documents
            or baseline.documents
            or (served and served.http and served.http.from_browser)
        ):
            return False
        # A baseline of format 1 does not say where its pictures are, so they could never be compared.
        if served and "screenshot" in baseline.evidence and not has_figures(baseline):
            return not schedule.may_show_pictures(markup(self._store, served))
        is_unsearched = baseline.document_search is None and not due.source.render
        return not (is_unsearched and served and not schedule.is_static(markup(self._store, served)))

    def _validators(self, due: DueCheck) -> Headers:
        """None are sent if someone has seen the page since: a 304 could not settle which is right."""
        history = PageHistory(self._store, due.url)
        last = next((seen for seen in history.observations() if seen.shows is not Shows.NOTHING), None)
        is_baseline = (
            last is not None and last.holder_id == due.state.version_id and not history.damage_since(last)
        )
        return schedule.validators(due.state, self._now) if is_baseline else ()

    def _revalidate(self, due: DueCheck, request: CaptureRequest) -> None:
        """Fetches the page without a browser, and captures it whole unless that settles the check."""
        fetch = replace(request, modes=MODES[:1], validators=self._validators(due))

        def after_fetch(draft: Captured) -> list[Finished]:
            if finished := self._settled_by_fetch(due, draft, draft.entry, bool(fetch.validators)):
                return [finished]
            self._capture(due, request)
            return []

        self._steps[self._queue.add(fetch)] = _Step(after_fetch)

    def _settled_by_fetch(
        self, due: DueCheck, draft: Draft, capture: Capture, is_conditional: bool
    ) -> Finished | None:
        baseline = self._catalogue.one(due.state.version_id or "", Capture)
        old, new = baseline.evidence["http_fetch"], capture.evidence.get("http_fetch")
        if new and new.http and new.status == 304 and is_conditional and new.url == old.url:
            if (revisit := self._store.not_modified(old.parts[0], new.captured_at)) is None:
                return None
            report = due.not_modified(new.http)
            return report, [_stored(report, revisit)]
        is_same = (capture.status, raw_digest(capture)) == (baseline.status, raw_digest(baseline))
        if is_same and (capture.outcome == "complete" or _is_as_unread_as(baseline, capture)):
            if not is_conditional and self._differed_meanwhile(due, baseline):
                return None
            report = due.same_file(capture)
        elif capture.outcome == "blocked" and due.source.render and "rendered_dom" not in baseline.evidence:
            return None  # a file, which the server may still give to a browser
        elif (
            capture.outcome in ("failed", "blocked") or (capture.status or 0) >= 500
        ):  # a browser would fare no better
            report = due.failed(capture_showing(capture).reason or "", capture.id)
        else:
            return None
        return report, [draft, _stored(report)]

    def _differed_meanwhile(self, due: DueCheck, baseline: Capture) -> bool:
        other = version_since(self._catalogue, due.source, self._catalogue.observation(baseline.id))
        return other is not None and raw_digest(self._catalogue.capture(other.capture_id)) != raw_digest(
            baseline
        )

    def _capture(self, due: DueCheck, request: CaptureRequest) -> None:
        def after_capture(draft: Captured) -> list[Finished]:
            report, reattachments = due.new_version(self._attacher, draft.entry)
            if not calls_for_second_look(report):
                return [(report, [*map(Draft, reattachments), _stored(report)])]
            self._look_again(due, request, draft.entry, report)
            return []

        self._steps[self._queue.add(request)] = _Step(after_capture, stores_capture_first=True)

    def _look_again(
        self, due: DueCheck, request: CaptureRequest, first: Capture, first_report: CheckReport
    ) -> None:
        """The second capture is not stored. The check keeps what differed in it."""

        def after_second_look(draft: Captured) -> list[Finished]:
            look = second_look(self._catalogue, due.source, first_report, draft)
            report, reattachments = due.new_version(self._attacher, first, look)
            return [(report, [*map(Draft, reattachments), _stored(report)])]

        self._steps[self._queue.add(request, shares_cache=False)] = _Step(after_second_look)
