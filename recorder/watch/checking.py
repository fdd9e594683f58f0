"""Weighs one look at a watched URL against the last, and makes the check that records it."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from recorder.catalogue import UNREADABLE, Catalogue
from recorder.history.observations import Observation, observe
from recorder.history.pages import PageHistory
from recorder.history.shows import Shows, capture_showing
from recorder.model.base import new_id
from recorder.model.evidence import Capture, Http
from recorder.model.moments import interval_of
from recorder.model.passage import Passage, Reattachment
from recorder.model.url_secrets import text_without_secrets
from recorder.model.urls import page_address
from recorder.model.watch import CheckReport, CheckResult, Diff, SecondLook, SourceSettings, WatchState
from recorder.quoting.anchoring import Attacher
from recorder.quoting.content import content, markup
from recorder.store.queries import passages
from recorder.text.served import format_of
from recorder.text.stand_ins import message_in_place_of
from recorder.watch import schedule
from recorder.watch.diff import changes_between, diff, raw_digest
from recorder.watch.picture_changes import shows_content_pictures
from recorder.watch.registry import source_of
from recorder.watch.versions import version_since

_CHANGES_IN_ALERT = 5


def _http(capture: Capture) -> Http | None:
    return capture.evidence["http_fetch"].http if "http_fetch" in capture.evidence else None


def _has_moved(capture: Capture) -> bool:
    return page_address(capture.final_url or capture.requested_url) != page_address(capture.requested_url)


@dataclass
class DueCheck:
    """A URL that is due, with the state that its last check left."""

    source: SourceSettings
    url: str
    state: WatchState
    now: datetime
    notify: tuple[str, ...]

    def _report(
        self, result: CheckResult, state: WatchState, is_eventful: bool, **details: Any
    ) -> CheckReport:
        """An eventful check brings the next one forward."""
        interval = schedule.next_interval(interval_of(self.source.update_pattern), self.state, is_eventful)
        if result != "could_not_check":
            state = state.model_copy(
                update={"failing_since": None, "is_failure_reported": False, "stand_in_id": None}
            )
        return CheckReport(
            check_id=new_id("chk"),
            source=self.source.name,
            url=self.url,
            checked_at=self.now,
            result=result,
            next_due=self.now + interval,
            notify=self.notify if details.get("alert") else (),
            state=state.model_copy(update={"interval_seconds": interval.total_seconds()}),
            **details,
        )

    def failed(self, reason: str, capture_id: str | None = None) -> CheckReport:
        since = self.state.failing_since or self.now
        patience = schedule.INTERVALS_BEFORE_ALARM * interval_of(self.source.update_pattern)
        is_overdue = self.now - since >= patience
        alert = f"It has not been possible to check this page since {since:%Y-%m-%d %H:%M} UTC: {reason}."
        return self._report(
            "could_not_check",
            self.state.model_copy(update={"failing_since": since, "is_failure_reported": is_overdue}),
            is_eventful=True,
            reason=reason,
            new_capture_id=capture_id,
            alert=alert if is_overdue and not self.state.is_failure_reported else None,
        )

    def not_modified(self, answer: Http) -> CheckReport:
        state = self.state.model_copy(update={"conditional_looks": self.state.conditional_looks + 1})
        return self._report(
            "not_modified", state, bool(answer.redirects), not_modified_headers=answer.response_headers
        )

    def _after_fetch(self, capture: Capture) -> WatchState:
        http = _http(capture) if capture_showing(capture).shows is Shows.PAGE else None
        return self.state.model_copy(
            update={
                "etag": http and http.etag,
                "last_modified": http and http.last_modified,
                "conditional_looks": 0,
                "fetched_at": self.now,
            }
        )

    def same_file(self, capture: Capture) -> CheckReport:
        """A static page's bytes are the baseline's, so that baseline, with its picture, still stands."""
        return self._report(
            "unchanged", self._after_fetch(capture), _has_moved(capture), new_capture_id=capture.id
        )

    def new_version(
        self, attacher: Attacher, capture: Capture, second_look: SecondLook | None = None
    ) -> tuple[CheckReport, list[Reattachment]]:
        """Compares a capture that is already stored with the baseline, and re-attaches the page's quotes."""
        catalogue = attacher.catalogue
        new = observe(catalogue.store, capture.id)
        if reason := new.showing.reason or self._wrong_format(attacher, capture, new):
            return self.failed(reason, capture.id), []
        if reason := self._links_match_nothing(catalogue, capture):
            return self.failed(reason, capture.id), []
        if (compared := self._compared_with_baseline(catalogue, new, second_look)) is None:
            return self._new_baseline(catalogue, capture), _reattach(attacher, None, new)[0]
        old, found = compared
        if found and found.content_changed is None:
            return self.failed(found.reason or "", capture.id), []
        if found and found.mode and found.changes and (report := self._stood_in(catalogue, found)):
            return report, []
        # Someone's own capture may have seen a version that came and went between two checks.
        between = (
            version_since(catalogue, self.source, old, new)
            if old and found and not found.content_changed
            else None
        )
        if between and (undone := diff(catalogue, between, new, self.source, second_look)).content_changed:
            old, found = between, undone
        reattachments, broken = _reattach(attacher, old, new)
        content_changed = bool(found and found.content_changed)
        baseline = catalogue.capture(self.state.version_id) if self.state.version_id else None
        lied = bool(
            baseline and content_changed and not between and self._validators_stayed(baseline, capture)
        )
        state = self._with_baseline(catalogue, capture)
        if lied:
            state = state.model_copy(update={"distrusts_validators": True})
        is_changed = content_changed or bool(broken)
        report = self._report(
            "changed" if is_changed else "unchanged" if old else "first",
            state,
            is_eventful=is_changed or _has_moved(capture),
            reason=found.reason if found else None,
            new_capture_id=capture.id,
            previous_id=old.capture_id if old else None,
            validators_lied=lied,
            second_look=second_look,
            broken_passages=[quote.passage_id for quote in broken],
            broken_quotes=broken,
            diff=found,
            alert=_alert(broken, found, lied) if is_changed else None,
        )
        return report, reattachments

    def _compared_with_baseline(
        self, catalogue: Catalogue, new: Observation, second_look: SecondLook | None
    ) -> tuple[Observation | None, Diff | None] | None:
        """None if there was a baseline, and it is damaged or lost."""
        if self.state.version_id is None:
            return None, None
        try:
            old = observe(catalogue.store, self.state.version_id)
            return (old, diff(catalogue, old, new, self.source, second_look)) if old.is_version else None
        except UNREADABLE:
            return None

    def _stood_in(self, catalogue: Catalogue, found: Diff) -> CheckReport | None:
        """A few words in the place of the article may be an error in any language. They are told at once."""
        captures = [catalogue.readable_capture(found.old_id), catalogue.capture(found.new_id)]
        old, new = (
            own for capture in captures for mode, own in capture.evidence.items() if mode == found.mode
        )
        before, after = (catalogue.page(catalogue.text(evidence)) for evidence in (old, new))
        message = message_in_place_of(
            before.text, before.blocks, after.text, after.blocks, catalogue.text(new).language
        )
        if message is None or markup(catalogue.store, new) is None or self._accepts_stand_in(catalogue):
            return None
        reason = text_without_secrets(
            f'a short message stands in the place of the page\'s content: "{message}"'
        )
        report = self.failed(reason, found.new_id)
        earlier = catalogue.if_sound(self.state.stand_in_id, Capture)
        if earlier and not changes_between(catalogue, earlier, captures[1], self.source):
            return report
        alert = (
            f"{reason[0].upper()}{reason[1:]}\nThe baseline is still {found.old_id}. "
            "If that is the page now, retire the source and add it again."
        )
        state = report.state.model_copy(update={"stand_in_id": found.new_id})
        return report.model_copy(update={"state": state, "alert": alert, "notify": self.notify})

    def _accepts_stand_in(self, catalogue: Catalogue) -> bool:
        """Whether the source was registered again after the user was told of the message."""
        told = catalogue.if_sound(self.state.stand_in_id, Capture)
        source = source_of(catalogue, self.url)
        return bool(told and source and source.created_at > told.created_at)

    def _with_baseline(self, catalogue: Catalogue, capture: Capture) -> WatchState:
        fetch = capture.evidence.get("http_fetch")
        is_static = not self.source.render or bool(
            fetch
            and schedule.is_static(markup(catalogue.store, fetch))
            # A picture can be replaced at its address while the page's bytes stay the same.
            and not shows_content_pictures(catalogue, capture, self.source)
        )
        return self._after_fetch(capture).model_copy(
            update={"version_id": capture.id, "is_static": is_static}
        )

    def _new_baseline(self, catalogue: Catalogue, capture: Capture) -> CheckReport:
        reason = f"the version to compare with, {self.state.version_id}, is damaged or lost"
        return self._report(
            "could_not_check",
            self._with_baseline(catalogue, capture),
            is_eventful=True,
            reason=reason,
            new_capture_id=capture.id,
            alert=f"A change may have been missed: {reason}. Checks go on from {capture.id}.",
        )

    def _wrong_format(self, attacher: Attacher, capture: Capture, seen: Observation) -> str | None:
        wanted, fetch = self.source.preferred_format, capture.evidence.get("http_fetch")
        if wanted in (None, "html") or not (fetch and fetch.http) or seen.shows is Shows.GONE:
            return None
        got = format_of(content(attacher.catalogue.store, fetch), fetch.http.content_type, fetch.url)
        return f"a web page stood in for the expected {wanted} file" if got == "html" else None

    def _links_match_nothing(self, catalogue: Catalogue, capture: Capture) -> str | None:
        """A selector that finds no file watches none. The last file's going is first told as a change."""
        selector = self.source.linked_documents
        if not selector or capture.document_search is None or capture.document_search.matched_links:
            return None
        baseline = catalogue.if_sound(self.state.version_id, Capture)
        had_links = baseline and baseline.document_search and baseline.document_search.matched_links
        return None if had_links else f"no link to a file matches {selector!r}"

    def _validators_stayed(self, old: Capture, new: Capture) -> bool:
        http = _http(new)
        if not http or raw_digest(old) == raw_digest(new) or not self.state.is_static:
            return False
        if self.state.etag:
            return http.etag == self.state.etag
        return bool(http.last_modified) and http.last_modified == self.state.last_modified


def _reattach(
    attacher: Attacher, old: Observation | None, new: Observation
) -> tuple[list[Reattachment], list[Reattachment]]:
    """All the page's passages in the new version, and those of them that have just stopped holding."""
    catalogue, reattachments, broken = attacher.catalogue, [], []
    pages = [new.page, *filter(None, [new.redirected_to])]
    for passage in catalogue.sound(passages.of_pages(catalogue.index, pages), Passage):
        own = observe(catalogue.store, passage.capture_id)
        if own.page not in pages:  # it was quoted through a redirect, which may since lead elsewhere
            later = PageHistory(catalogue.store, passage.url).newer_than(own)
            if all(seen.capture_id != new.capture_id for seen in later):
                continue
        with suppress(*UNREADABLE):  # the store tells the user of the damage
            reattachment = attacher.reattach(passage, new)
            reattachments.append(reattachment)
            if reattachment.state and not reattachment.holds:
                is_quoted_since = old is None or own.rank >= old.rank
                if is_quoted_since or (old and attacher.reattach(passage, old).holds):
                    broken.append(reattachment)
    return reattachments, broken


def _lost_quote(quote: Reattachment) -> str:
    heading = f'Quote no longer holds ({quote.state}): "{" ".join(quote.exact.split())[:300]}"'
    changes = quote.attachments[quote.mode].context_changes[:_CHANGES_IN_ALERT]
    return "\n".join([heading, *(f"{change}"[:600] for change in changes)])


def _alert(broken: list[Reattachment], found: Diff | None, lied: bool) -> str:
    lines = list(dict.fromkeys(map(_lost_quote, broken)))  # a fact and a person may quote the same words
    if found and found.reason:
        lines.append(f"{found.reason[0].upper()}{found.reason[1:]}.")
    ranked = sorted(found.changes if found else (), key=lambda change: not change.high_impact)
    for change in ranked[:_CHANGES_IN_ALERT]:
        sides = dict.fromkeys(f'"{words[:300]}"' for words in (change.old, change.new) if words)
        impact = " (high impact)" if change.high_impact else ""
        lines.append(f"{change.kind.capitalize()}{impact}: {' is now '.join(sides)}")
    if (more := len(ranked) - _CHANGES_IN_ALERT) > 0:
        lines.append(f"And {more} more changes.")
    if lied:
        lines.append("The server's ETag or Last-Modified did not show this change.")
    return text_without_secrets("\n".join(lines))
