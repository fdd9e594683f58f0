"""Weighs one look at a watched URL against the last, and makes the check that records it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from recorder.history.usable import WITHDRAWN, why_unusable
from recorder.model.base import new_id
from recorder.model.evidence import Capture, Http
from recorder.model.moments import interval_of
from recorder.model.passage import Passage, Reattachment
from recorder.model.watch import CheckReport, Diff, SourceSettings, WatchState
from recorder.quoting.anchoring import Attacher
from recorder.quoting.content import content, markup
from recorder.text.served import format_of
from recorder.watch import schedule
from recorder.watch.diff import diff, raw_digest

_CHANGES_IN_ALERT = 5


def _http(capture: Capture) -> Http | None:
    return capture.evidence["http_fetch"].http if "http_fetch" in capture.evidence else None


@dataclass
class DueCheck:
    source: SourceSettings
    url: str
    state: WatchState
    now: datetime
    notify: tuple[str, ...]

    def _check(self, result: str, state: dict[str, Any], is_eventful: bool, **details: Any) -> CheckReport:
        interval = schedule.next_interval(interval_of(self.source.update_pattern), self.state, is_eventful)
        if result != "could_not_check":
            state |= {"failing_since": None, "is_failure_reported": False}
        about = {
            "check_id": new_id("chk"),
            "source": self.source.name,
            "url": self.url,
            "checked_at": self.now,
        }
        about |= {
            "result": result,
            "next_due": self.now + interval,
            "notify": self.notify if details.get("alert") else (),
        }
        updated = self.state.model_copy(update=state | {"interval_seconds": interval.total_seconds()})
        return CheckReport.model_validate(about | details | {"state": updated})

    def failed(self, reason: str, capture_id: str | None = None) -> CheckReport:
        since = self.state.failing_since or self.now
        is_overdue = self.now - since >= schedule.INTERVALS_BEFORE_ALARM * interval_of(
            self.source.update_pattern
        )
        alert = f"It has not been possible to check this page since {since:%Y-%m-%d %H:%M} UTC: {reason}."
        return self._check(
            "could_not_check",
            {"failing_since": since, "is_failure_reported": is_overdue},
            is_eventful=True,
            reason=reason,
            new_capture_id=capture_id,
            alert=alert if is_overdue and not self.state.is_failure_reported else None,
        )

    def not_modified(self, answer: Http) -> CheckReport:
        state = {"conditional_looks": self.state.conditional_looks + 1}
        return self._check(
            "not_modified", state, bool(answer.redirects), not_modified_headers=answer.response_headers
        )

    def _fetched(self, capture: Capture) -> dict[str, Any]:
        http = _http(capture) if capture.status not in WITHDRAWN else None
        validators = {"etag": http and http.etag, "last_modified": http and http.last_modified}
        return validators | {"conditional_looks": 0, "fetched_at": self.now}

    def same_file(self, capture: Capture) -> CheckReport:
        """A static page's bytes are the baseline's, so that baseline, with its picture, still stands."""
        return self._check(
            "unchanged", self._fetched(capture), capture.final_url != capture.url, new_capture_id=capture.id
        )

    def new_version(self, attacher: Attacher, capture: Capture) -> tuple[CheckReport, list[Reattachment]]:
        """Takes a capture that is already stored."""
        catalogue = attacher.catalogue
        if reason := why_unusable(capture) or self._wrong_format(attacher, capture):
            return self.failed(reason, capture.id), []
        old = catalogue.one(self.state.version_id, Capture) if self.state.version_id else None
        found = diff(catalogue, old, capture, self.source) if old else None
        if found and found.content_changed is None:
            return self.failed(found.reason or "", capture.id), []
        anchorings, broken = self._reattach(attacher, old, capture)
        is_changed = bool(found and found.content_changed)
        lied = bool(old and is_changed and self._validators_stayed(old, capture))
        fetch = capture.evidence.get("http_fetch")
        state = self._fetched(capture) | {
            "version_id": capture.id,
            "is_static": not self.source.render
            or bool(fetch and schedule.is_static(markup(catalogue.store, fetch))),
            "distrusts_validators": self.state.distrusts_validators or lied,
        }
        moved = capture.final_url and capture.final_url.partition("#")[0] != capture.url.partition("#")[0]
        report = self._check(
            "changed" if is_changed or broken else "unchanged" if old else "first",
            state,
            is_eventful=bool(is_changed or broken or moved),
            reason=found.reason if found else None,
            new_capture_id=capture.id,
            previous_id=self.state.version_id,
            validators_lied=lied,
            broken_passages=[each.passage_id for each in broken],
            broken_quotes=broken,
            diff=found,
            alert=_alert(broken, found, lied) if is_changed or broken else None,
        )
        return report, anchorings

    def _wrong_format(self, attacher: Attacher, capture: Capture) -> str | None:
        wanted, fetch = self.source.preferred_format, capture.evidence.get("http_fetch")
        if not (wanted and fetch and fetch.http) or capture.status in WITHDRAWN:
            return None
        got = format_of(content(attacher.catalogue.store, fetch), fetch.http.content_type, fetch.url)
        return f"a web page stood in for the expected {wanted} file" if got == "html" != wanted else None

    def _validators_stayed(self, old: Capture, new: Capture) -> bool:
        now = _http(new)
        if not now or raw_digest(old) == raw_digest(new) or not self.state.is_static:
            return False
        if self.state.etag:
            return now.etag == self.state.etag
        return bool(now.last_modified) and now.last_modified == self.state.last_modified

    def _reattach(
        self, attacher: Attacher, before: Capture | None, capture: Capture
    ) -> tuple[list[Reattachment], list[Reattachment]]:
        """All the page's passages in the new version, and those that have just stopped holding."""
        catalogue, anchorings, broken = attacher.catalogue, [], []
        for passage_id in catalogue.ids(
            "SELECT passage_id FROM passages WHERE url = ? ORDER BY rowid", self.url
        ):
            anchorings.append(anchoring := attacher.reattachment(passage_id, capture.id))
            if anchoring.state and not anchoring.holds:
                passage = catalogue.one(passage_id, Passage)
                is_newer = (
                    not before or catalogue.one(passage.capture_id, Capture).started_at >= before.started_at
                )
                if is_newer or (before and attacher.anchoring(passage, before)["holds"]):
                    broken.append(anchoring)
        return anchorings, broken


def _alert(broken: list[Reattachment], found: Diff | None, lied: bool) -> str:
    lines = [
        f'Quote no longer holds ({each.state}): "{" ".join(each.exact.split())[:300]}"' for each in broken
    ]
    if found and found.reason:
        lines.append(f"{found.reason[0].upper()}{found.reason[1:]}.")
    ranked = sorted(found.changes if found else (), key=lambda change: not change.high_impact)
    for change in ranked[:_CHANGES_IN_ALERT]:
        sides = dict.fromkeys(f'"{words[:300]}"' for words in (change.old, change.new) if words)
        lines.append(
            f"{change.kind.capitalize()}{' (high impact)' * change.high_impact}: {' is now '.join(sides)}"
        )
    if (more := len(ranked) - _CHANGES_IN_ALERT) > 0:
        lines.append(f"And {more} more changes.")
    return "\n".join([*lines, *["The server's ETag or Last-Modified did not show this change."] * lied])
