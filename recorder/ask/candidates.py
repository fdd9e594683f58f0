"""Reads one capture for a question: what it states, how it is dated, and who says so."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from recorder.ask.freshness import assess
from recorder.ask.judging import Entails, is_settled_by
from recorder.ask.readings import PageReader, Reading, rivals_of
from recorder.ask.reviews import Reviews
from recorder.ask.trust import site_of
from recorder.dating.captures import page_dates
from recorder.facts.accounting import ValueDoubt
from recorder.facts.conditions import conditions_of, contradictions
from recorder.facts.found_values import FoundValue, found_values
from recorder.facts.serving import serve
from recorder.history.pages import PageHistory
from recorder.history.shows import Shows
from recorder.language.tokens import Token
from recorder.language.values import distinct, is_same
from recorder.model.base import now
from recorder.model.dates import Dates, PageDate
from recorder.model.evidence import Capture
from recorder.model.facts import Value
from recorder.model.freshness import Candidate, Choice, Policy, Question
from recorder.model.passage import Passage
from recorder.model.text import Text
from recorder.model.urls import page_address
from recorder.model.watch import Tier
from recorder.quoting.content import markup
from recorder.quoting.pinning import Pins
from recorder.quoting.tracking import QuoteTracker
from recorder.quoting.views import document_texts, text_of
from recorder.watch.registry import source_of

MOST_OFFERED = 20
_MACHINE_READ = "Its value is machine-read from a picture, and no reviewer has accepted it as a fact."
_NONE_READ = "No value for it could be read. The page may still state one in other words."


@dataclass(frozen=True)
class CandidateReader:
    tracker: QuoteTracker
    pins: Pins
    question: Question
    policy: Policy
    tier_of: Callable[[str], tuple[Tier, str | None]]
    """A URL's tier and organisation."""
    at: datetime | None
    """None for the present."""
    entails: Entails | None = None
    choices: Mapping[str, tuple[Choice, Passage]] = field(default_factory=dict)
    """By capture."""

    @cached_property
    def reviews(self) -> Reviews:
        return Reviews(self.tracker.catalogue, self.question, self.at)

    def unread(self, url: str, capture_id: str | None, reason: str) -> Candidate:
        tier, agency = self.tier_of(url)
        return Candidate(
            url=url,
            capture_id=capture_id,
            agency=agency,
            site=site_of(url),
            tier=tier,
            status="unknown",
            reasons=(reason,),
        )

    def read(self, capture_id: str) -> list[Candidate]:
        """One candidate for each value that the page may give, or one without a value."""
        catalogue = self.tracker.catalogue
        seen, capture = catalogue.observation(capture_id), catalogue.readable_capture(capture_id)
        if seen.shows is not Shows.PAGE or not (capture.document and capture.document.text):
            why = seen.showing.reason or f"it has no text, or is gone (HTTP {capture.status})"
            return [
                self.unread(capture.final_url or capture.url, capture.id, f"It could not be read: {why}.")
            ]
        return _CapturedPage(self, capture).candidates()


class _CapturedPage:
    def __init__(self, reader: CandidateReader, capture: Capture) -> None:
        self._reader, self._capture, self._question = reader, capture, reader.question
        self._catalogue = catalogue = reader.tracker.catalogue
        self._now, self._seen = reader.at or now(), catalogue.observation(capture.id)
        self._values: list[Value] = []
        self._text = text_of(catalogue, capture.id)
        source = source_of(catalogue, capture.url, reader.at)
        self._registered = conditions_of(source.settings) if source else {}
        self._page_reader = PageReader(self._question, self._registered, self._now.date())
        self._dates = _by_kind(page_dates(catalogue, capture))
        self._checked_at = PageHistory(catalogue.store, capture.url).last_seen(self._seen, reader.at)

    def candidates(self) -> list[Candidate]:
        for name in contradictions(self._question.conditions, self._registered):
            return [self._without_value(f"Its source is for the {name} {self._registered[name]!r}.")]
        if field := self._reader.reviews.field_on(self._capture.url):
            return [self._from_fact(field)]
        if choice := self._reader.choices.get(self._capture.id):
            return [self._chosen(*choice)]
        texts = [self._text, *document_texts(self._catalogue, self._capture)]
        found = [candidate for text in texts for candidate in self._in(text)]
        return found or [self._without_value(_NONE_READ)]

    def _in(self, text: Text) -> list[Candidate]:
        self._text = text
        readings = self._page_reader.in_body(self._catalogue.page(text), text.language)
        if not readings:
            return []
        self._values = distinct(reading.found.value for reading in readings)[:MOST_OFFERED]
        uncontested = [reading for reading in readings if next(rivals_of(reading, readings), None) is None]
        # Of several statements of one value, the one with the latest date says most.
        clear = sorted(
            (one for one in uncontested if not one.doubts),
            key=lambda one: _value_of(_dated(one.account.event)),
        )
        if clear:
            return [self._candidate(clear[-1], "statement")]
        entails = self._reader.entails
        if entails and uncontested and is_settled_by(entails, uncontested[0], self._question.names[0]):
            uncontested[0].doubts.clear()
            return [self._candidate(uncontested[0], "judge")]
        for reading, others in [(one, [*rivals_of(one, readings)]) for one in readings if not one.doubts]:
            also = ", ".join(map(str, distinct(others)[:10]))
            reading.doubts.append(ValueDoubt("name", f"The page also gives {also}."))
            reading.is_rival = True
        offered = [self._candidate(reading, None) for reading in readings[:MOST_OFFERED]]
        if len(readings) > MOST_OFFERED:
            more = f"It has {len(readings) - MOST_OFFERED} more values. Any of its passages can be confirmed."
            offered.append(self._without_value(more))
        return offered

    def _from_fact(self, field: str) -> Candidate:
        """Where the value is a registered fact, only its accepted version counts."""
        tracker, at = self._reader.tracker, self._reader.at
        served = serve(tracker, field, self._question.conditions, at)
        if served.status != "fresh" or not served.passage_id:
            why = (
                f"It is registered as the fact {field}, which is {served.status}. {' '.join(served.reasons)}"
            )
            return self._without_value(why, is_rival=True, is_withheld=True)
        if page_address(served.url or "") != page_address(self._capture.url):
            return self._without_value(f"The fact {field} is served from {served.url}.")
        passage, fields = self._catalogue.passage(served.passage_id), dict[str, Any]()
        if self._question.last_change:  # a review does not make an old statement a recent one
            found = self._found_at(passage, served.value)
            fields = self._freshness(self._page_reader.reading(found) if found else None)
        else:
            assert served.verified_at
            fields = {"status": "fresh", "reasons": (), "dated": served.verified_at.date().isoformat()}
            fields |= {"date_signal": "the fact's last verification", "checked_at": served.verified_at}
        fields["reasons"] = (f"It is the accepted fact {field} ({served.fact_id}).", *fields["reasons"])
        return self._base().model_copy(
            update=fields
            | {
                "value": served.value,
                "values": (served.value,),
                "statement": served.statement,
                "context": passage.context,
                "conditions": served.conditions,
                "passage_id": passage.id,
                "fact_id": served.fact_id,
                "settled_by": "fact",
            }
        )

    def _found_at(self, passage: Passage, value: Value | None) -> FoundValue | None:
        text = self._catalogue.text_named(passage.text_id)
        found = found_values(
            self._catalogue.page(text), text.language, self._question, passage.start, passage.end
        )
        return next((one for one in found if is_same(one.value, value)), None)

    def _chosen(self, choice: Choice, passage: Passage) -> Candidate:
        found = self._found_at(passage, choice.value)
        self._text = self._catalogue.text_named(passage.text_id)
        if found is None or not found.is_in_force(self._now.date()):
            return self._without_value("The value that was chosen is no longer in force.")
        reading = self._page_reader.reading(found)
        reading.doubts.clear()
        return self._candidate(reading, "choice").model_copy(update={"conditions": choice.conditions})

    def _candidate(self, reading: Reading, settled_by: str | None) -> Candidate:
        found, reader, url = reading.found, self._reader, self._capture.url
        if objection := reader.reviews.objection(url, found):
            return self._without_value(
                objection, is_rival=reading.is_rival or bool(settled_by), is_withheld=True
            )
        if found.is_machine_read and not reader.reviews.is_accepted(url, found):
            return self._without_value(_MACHINE_READ, reading, is_withheld=True)
        if found.doubt:
            return self._without_value(
                f"Its value cannot be read: {found.doubt}.", reading, is_rival=reading.is_rival
            )
        doubts = [doubt.reason for doubt in reading.doubts]
        for described, is_plain in self._described if settled_by or reading.is_rival else ():
            if any(is_same(found.value, other) for other in described):
                continue
            conflict = f"Its body says {found.value} and its metadata {described[0]}"
            if is_plain and (settled_by or reading.account.form):
                self._values = distinct([found.value, *described])
                return self._without_value(
                    f"{conflict}, so it is unreliable for this.", reading, is_withheld=True
                )
            doubts += [] if settled_by == "choice" else [f"{conflict}."]
        passage = reader.pins.at(self._text, found.start, found.end)
        fields = self._freshness(reading)
        if loss := reader.tracker.status(passage, reader.at).loss:
            fields |= {"status": "stale", "reasons": (*fields["reasons"], loss), "lacks_only_a_date": False}
        stated = {
            name: value
            for name, value in self._question.conditions.items()
            if reading.account.mentions(value)
        }
        return self._base().model_copy(
            update=fields
            | {
                "value": found.value,
                "values": tuple(self._values or [found.value]),
                "interval": min(reading.account.intervals) if len(reading.account.intervals) == 1 else None,
                "statement": str(found.statement),
                "context": tuple(part.as_model() for part in found.statement.context),
                "conditions": self._registered | stated,
                "passage_id": passage.id,
                "doubts": tuple(dict.fromkeys(doubts)),
                "settled_by": None if doubts else settled_by,
                "is_rival": reading.is_rival,
            }
        )

    @cached_property
    def _described(self) -> list[tuple[list[Value], bool]]:
        pages = filter(None, (markup(self._catalogue.store, one) for one in self._capture.evidence.values()))
        return [found for html in pages for found in self._page_reader.in_metadata(html, self._text.language)]

    def _base(self) -> Candidate:
        # The site that answered counts, wherever the link pointed.
        return self._reader.unread(self._capture.final_url or self._capture.url, self._capture.id, "")

    def _without_value(self, reason: str, reading: Reading | None = None, **flags: bool) -> Candidate:
        fields = self._freshness(reading)
        values = tuple(self._values) if reading else ()
        return self._base().model_copy(
            update=fields | flags | {"reasons": (*fields["reasons"], reason), "values": values}
        )

    def _freshness(self, reading: Reading | None) -> dict[str, Any]:
        policy, last_change = self._reader.policy, self._question.last_change_point
        dates = self._dates | {"event": self._event(reading) if reading else None}
        status, reasons, used, lacks_only_a_date = assess(
            dates, self._checked_at, policy, last_change, self._now
        )
        if self._seen.imported_from:
            status, lacks_only_a_date = "unknown" if status == "fresh" else status, False
            reasons = (*reasons, "It was imported, so when it was seen is not known.")
        dated = used if used and used.reliable and not used.approximate else None
        return {
            "status": status,
            "reasons": reasons,
            "dated": dated.value if dated else None,
            "date_signal": dated.signal if dated else None,
            "checked_at": self._checked_at,
            "lacks_only_a_date": lacks_only_a_date,
        }

    def _event(self, reading: Reading) -> PageDate | None:
        """When the value was set. A date that may be another event's can make it older, but never newer."""
        if event := _dated(reading.account.event):
            return event
        earlier = [*self._possible_events(reading)]
        page = next(filter(None, map(self._dates.get, self._reader.policy.dates)), None)
        oldest = min(earlier, key=_value_of, default=None)
        return oldest if oldest and page and oldest.day < page.day else None

    def _possible_events(self, reading: Reading) -> Iterator[PageDate]:
        if mentioned := [*filter(None, map(_dated, reading.account.dates_mentioned))]:
            yield max(mentioned, key=_value_of)
        if reading.account.is_news and (published := self._dates.get("published")):
            yield published


def _value_of(dated: PageDate | None) -> str:
    return dated.value if dated else ""


def _dated(token: Token | None) -> PageDate | None:
    if token is None or (written := token.date) is None:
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
