"""Looks at every watched URL that is due."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache

from filelock import FileLock, Timeout

from recorder.capture import profiles
from recorder.capture.pool.engine import Engine
from recorder.capture.request import CaptureRequest
from recorder.crawl.robots import Robots
from recorder.history.usable import why_unusable
from recorder.model.base import MODES, iso
from recorder.model.errors import InputError, StorageError
from recorder.model.evidence import Capture
from recorder.model.moments import interval_of
from recorder.model.records import Draft, Headers, Record
from recorder.model.watch import Check, CheckReport, WatchState
from recorder.quoting.anchoring import Attacher
from recorder.watch import registry, schedule
from recorder.watch.checking import DueCheck
from recorder.watch.diff import raw_digest

_OTHER_CAPTURE = """
SELECT 1 FROM captures WHERE url = ?1 AND captured_at > ?2
    AND NOT EXISTS (SELECT 1 FROM checks WHERE url = ?1 AND checked_at >= ?2 AND new_capture_id = capture_id)
"""
_LAST_CHECK = "SELECT check_id FROM checks WHERE url = ? ORDER BY rowid DESC LIMIT 1"


def _stored(report: CheckReport, *records: Record) -> Draft:
    return Draft(Check(**{name: getattr(report, name) for name in Check.model_fields}), records)


class Recrawl:
    def __init__(self, attacher: Attacher, engine: Engine, now: datetime, notify: tuple[str, ...]) -> None:
        self._attacher, self._engine, self._now, self._notify = attacher, engine, now, notify
        self._catalogue, self._store = attacher.catalogue, attacher.catalogue.store
        self._reports: list[CheckReport] = []

    def run(self, names: Sequence[str], force: bool) -> list[CheckReport]:
        """Those with quotes that stopped holding come first, then changes, then failures."""
        if not self._store.index.value("SELECT 1 FROM sources LIMIT 1") and not names:
            return []
        self._store.check_writable()
        try:
            with FileLock(self._store.folder.path / "recrawl.lock", timeout=0):
                self._look(list(self._due(names, force)))
        except Timeout:
            raise StorageError(f"Another recrawl of {self._store.folder.path} is running.") from None
        rank = {"changed": 0, "could_not_check": 1}
        return sorted(
            self._reports,
            key=lambda each: (not each.broken_quotes, rank.get(each.result, 2), each.source, each.url),
        )

    def _due(self, names: Sequence[str], force: bool) -> Iterator[DueCheck]:
        catalogue = self._catalogue
        for source in [registry.named(catalogue, name) for name in dict.fromkeys(names)] or registry.sources(
            catalogue
        ):
            usual = interval_of(source.settings.update_pattern)
            for url in source.settings.urls:
                last = next((catalogue.one(each, Check) for each in catalogue.ids(_LAST_CHECK, url)), None)
                # A job run once a day starts a little early as often as a little late.
                due = last and min(last.next_due, last.checked_at + usual) - usual / 50
                if force or not (last and due) or self._now >= due or self._now < last.checked_at:
                    yield DueCheck(
                        source.settings, url, last.state if last else WatchState(), self._now, self._notify
                    )

    def _finish(self, reports: list[tuple[CheckReport, list[Draft]]]) -> None:
        self._store.commit([draft for _, drafts in reports for draft in drafts])
        self._reports += [report for report, _ in reports]

    def _fail(self, failures: list[tuple[DueCheck, str]]) -> None:
        self._finish([(report := look.failed(reason), [_stored(report)]) for look, reason in failures])

    def _look(self, looks: list[DueCheck]) -> None:
        planned, failures, load = list[tuple[DueCheck, CaptureRequest]](), [], cache(profiles.load)
        for look in looks:
            try:
                modes = MODES if look.source.render else MODES[:1]
                order = CaptureRequest(
                    look.url, look.url, load(look.source.profile), modes, None, look.source.allowed_hosts
                )
                self._engine.admit(order)
            except InputError as error:  # one source's broken profile must not stop the others
                failures.append((look, str(error)))
            else:
                planned.append((look, order))
        robots = Robots(self._engine)
        robots.read_for(order for _, order in planned)
        failures += [(look, why) for look, order in planned if (why := robots.objection(order))]
        self._fail(failures)
        allowed = [(look, robots.paced(order)) for look, order in planned if not robots.objection(order)]
        # A 304 or identical HTML says nothing about text that scripts load, so only static pages are asked.
        unsettled = self._ask([each for each in allowed if each[0].state.is_static])
        self._capture([each for each in allowed if not each[0].state.is_static] + unsettled)

    def _validators(self, look: DueCheck) -> Headers:
        """If someone has captured the page since, a 304 could not settle whose capture is right."""
        fetched_at = look.state.fetched_at
        if fetched_at and self._store.index.value(_OTHER_CAPTURE, look.url, iso(fetched_at)):
            return ()
        return schedule.validators(look.state, self._now)

    def _ask(self, planned: list[tuple[DueCheck, CaptureRequest]]) -> list[tuple[DueCheck, CaptureRequest]]:
        """Returns those that need a whole capture."""
        asks = [replace(order, modes=MODES[:1], validators=self._validators(look)) for look, order in planned]
        unsettled = []
        for batch in self._engine.run(asks):
            done: list[tuple[CheckReport, list[Draft]]] = []
            for position, draft in batch:
                look, capture = planned[position][0], draft.entry
                baseline = self._catalogue.one(look.state.version_id or "", Capture)
                old, new = baseline.evidence["http_fetch"], capture.evidence.get("http_fetch")
                is_same_place = new and new.url == old.url
                if (
                    new
                    and new.http
                    and new.http.status == 304
                    and asks[position].validators
                    and is_same_place
                ):
                    if revisit := self._store.not_modified(old.parts[0], new.captured_at):
                        done.append((report := look.not_modified(new.http), [_stored(report, revisit)]))
                        continue
                elif capture.outcome == "complete" and (capture.status, raw_digest(capture)) == (
                    baseline.status,
                    raw_digest(baseline),
                ):
                    done.append((report := look.same_file(capture), [draft, _stored(report)]))
                    continue
                elif capture.outcome in ("failed", "blocked") or (capture.status or 0) >= 500:
                    report = look.failed(why_unusable(capture) or "", capture.id)
                    done.append((report, [draft, _stored(report)]))
                    continue
                unsettled.append(planned[position])
            self._finish(done)
        return unsettled

    def _capture(self, planned: list[tuple[DueCheck, CaptureRequest]]) -> None:
        for batch in self._engine.run([order for _, order in planned]):
            # After a crash between these commits the baseline has not moved, so the change is found again.
            self._store.commit([draft for _, draft in batch])
            done = []
            for position, draft in batch:
                report, anchorings = planned[position][0].new_version(self._attacher, draft.entry)
                done.append((report, [*map(Draft, anchorings), _stored(report)]))
            self._finish(done)
