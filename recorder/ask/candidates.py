"""Reads one capture for a question: what it states, how it is dated, and who says so."""

from dataclasses import dataclass
from datetime import date, datetime

from recorder.ask.freshness import assess
from recorder.ask.trust import Trust, site_of
from recorder.ask.values import event_date, in_body, in_metadata
from recorder.dating.captures import page_dates
from recorder.facts.found_values import FoundValue
from recorder.history.pages import PageHistory
from recorder.history.shows import Shows
from recorder.language.values import distinct, is_same
from recorder.model.base import now
from recorder.model.dates import Dates, PageDate
from recorder.model.facts import Fact, Value
from recorder.model.freshness import Candidate, Policy, Question
from recorder.model.text import Text
from recorder.quoting.content import markup
from recorder.quoting.pinning import Pins
from recorder.quoting.tracking import QuoteTracker
from recorder.quoting.views import text_of
from recorder.store.queries.facts import accepted_within


@dataclass(frozen=True)
class CandidateReader:
    tracker: QuoteTracker
    pins: Pins
    question: Question
    policy: Policy
    trust: Trust
    last_change: datetime | date | None
    at: datetime | None
    """None for the present."""

    def unread(self, url: str, capture_id: str | None, reason: str) -> Candidate:
        tier, agency = self.trust.of(url)
        return Candidate(
            url=url,
            capture_id=capture_id,
            agency=agency,
            site=site_of(url),
            tier=tier,
            status="unknown",
            reasons=(reason,),
        )

    def read(self, capture_id: str) -> Candidate:
        catalogue, present = self.tracker.catalogue, self.at or now()
        seen, capture = catalogue.observation(capture_id), catalogue.readable_capture(capture_id)
        url = capture.final_url or capture.url  # the site that answered, wherever the link pointed
        if seen.shows is not Shows.PAGE or not (capture.document and capture.document.text):
            why = seen.showing.reason or f"it has no text, or is gone (HTTP {capture.status})"
            return self.unread(url, capture.id, f"It could not be read: {why}.")
        text = text_of(catalogue, capture.id)
        in_text = in_body(self.question, catalogue.page(text), text.language, present.date())
        described = [
            value
            for evidence in capture.evidence.values()
            if (html := markup(catalogue.store, evidence))
            for value in in_metadata(self.question, html, text.language, present.date())
        ]
        event, chosen = _latest_dated(in_text)
        checked_at = PageHistory(catalogue.store, capture.url).last_seen(seen, self.at)
        dates = _by_kind(page_dates(catalogue, capture)) | {"event": event}
        status, reasons, used = assess(dates, checked_at, self.policy, self.last_change, present)
        fault = _fault(in_text, described)
        if chosen and chosen.is_machine_read and not fault and not self._is_reviewed(text, chosen):
            fault = "Its value is machine-read from a picture, and no reviewer has accepted it as a fact."
        passage = self.pins.at(text, chosen.start, chosen.end) if chosen and not fault else None
        if passage and (loss := self.tracker.status(passage, self.at).loss):
            status, fault = "stale", loss
        elif seen.imported_from and status == "fresh":
            status, reasons = (
                "unknown",
                (*reasons, "Another tool captured it, so when it was seen is not known."),
            )
        dated = used if used and used.reliable and not used.approximate else None
        tier, agency = self.trust.of(url)
        return Candidate(
            url=url,
            capture_id=capture.id,
            agency=agency,
            site=site_of(url),
            tier=tier,
            status=status,
            reasons=(*reasons, fault) if fault else reasons,
            value=chosen.value if chosen and passage else None,
            statement=str(chosen.statement) if chosen and passage else None,
            values=tuple(distinct([*_undoubted(in_text), *described])[:20]),
            passage_id=passage.id if passage else None,
            dated=dated.value if dated else None,
            date_signal=dated.signal if dated else None,
            checked_at=checked_at,
        )

    def _is_reviewed(self, text: Text, found: FoundValue) -> bool:
        catalogue = self.tracker.catalogue
        accepted = accepted_within(catalogue.index, text.text_id, found.statement.start, found.statement.end)
        return any(is_same(fact.value, found.value) for fact in catalogue.sound(accepted, Fact))


def _undoubted(in_text: list[FoundValue]) -> list[Value]:
    return distinct(found.value for found in in_text if not found.doubt)


def _fault(in_text: list[FoundValue], described: list[Value]) -> str | None:
    """Why the page does not state exactly one value."""
    for found in in_text:
        if doubt := found.doubt or found.unclear_period:
            return f"Its value cannot be relied on: {doubt}."
    if not (values := _undoubted(in_text)):
        return "Its body does not state the value."
    if len(values) > 1:
        return f"It states several values: {', '.join(map(str, values[:10]))}."
    if others := distinct([*values, *described])[1:]:
        return f"Its body says {values[0]} and its metadata {others[0]}, so it is unreliable for this."
    return None


def _latest_dated(in_text: list[FoundValue]) -> tuple[PageDate | None, FoundValue | None]:
    """The value with the latest date beside it, and that date. If none has a date, the first value."""
    dated = [(event, found) for found in in_text if (event := _event(found))]
    return max(dated, key=lambda pair: pair[0].value) if dated else (None, next(iter(in_text), None))


def _event(found: FoundValue) -> PageDate | None:
    if (written := event_date(found)) is None:
        return None
    return PageDate(
        value=written.until or written.readings[0],
        precision="day" if written.until else written.precision,
        role="event",
        signal="the date beside the value",
    )


def _by_kind(dates: Dates) -> dict[str, PageDate | None]:
    """A header is the weakest sign of an update, so a policy ranks it on its own."""
    is_header = bool(dates.updated and dates.updated.signal.startswith("HTTP"))
    return {"published": dates.published, "last_modified" if is_header else "updated": dates.updated}
