"""Reads one capture for a question: what it states, how it is dated, and who says so."""

from datetime import date, datetime
from typing import Any

from recorder.ask.freshness import assess
from recorder.ask.trust import Trust, site_of
from recorder.ask.values import event_date, in_body, in_metadata
from recorder.catalogue import Catalogue
from recorder.dating.captures import page_dates
from recorder.facts.found_values import FoundValue
from recorder.history.usable import why_unusable
from recorder.language.values import distinct
from recorder.model.dates import Dates, PageDate
from recorder.model.evidence import Capture
from recorder.model.freshness import Candidate, Policy, Question
from recorder.quoting.content import markup
from recorder.quoting.pinning import Pins
from recorder.quoting.views import text_of


def candidate(
    catalogue: Catalogue,
    pins: Pins,
    capture: Capture,
    question: Question,
    policy: Policy,
    trust: Trust,
    last_change: datetime | date | None,
    now: datetime,
) -> Candidate:
    url = capture.final_url or capture.url  # the site that answered, wherever the link pointed
    tier, agency = trust.of(url)
    about: dict[str, Any] = {
        "url": url,
        "capture_id": capture.id,
        "agency": agency,
        "site": site_of(url),
        "tier": tier,
    }
    chief = capture.evidence.get("rendered_dom") or capture.evidence.get("http_fetch")
    if (why := why_unusable(capture)) or (capture.status or 0) >= 400 or not (chief and chief.text):
        reason = f"It could not be read: {why or f'it has no text, or is gone (HTTP {capture.status})'}."
        return Candidate(**about, status="unknown", reasons=(reason,))
    text = text_of(catalogue, capture.id)
    found = in_body(question, catalogue.page(text), text.language, now.date())
    htmls = (markup(catalogue.store, evidence) for evidence in capture.evidence.values())
    described = [
        value for html in htmls if html for value in in_metadata(question, html, text.language, now.date())
    ]
    in_text = distinct(each.value for each in found if not each.doubt)
    values = distinct([*in_text, *described])
    dated = [(when, each) for each in found if (when := _event(each))]
    event, chosen = max(dated, key=lambda pair: pair[0].value) if dated else (None, next(iter(found), None))
    dates = _by_kind(page_dates(catalogue, capture)) | {"event": event}
    status, reasons, used = assess(dates, capture.started_at, policy, last_change, now)
    fault: str | None
    if doubt := next(filter(None, (each.doubt or each.unclear_period for each in found)), None):
        fault = f"Its value cannot be relied on: {doubt}."
    elif len(in_text) > 1:
        fault = f"It states several values: {', '.join(map(str, in_text[:10]))}."
    elif in_text and len(values) > 1:
        fault = f"Its body says {in_text[0]} and its metadata {values[1]}, so it is unreliable for this."
    else:
        fault = None if in_text else "Its body does not state the value."
    if chosen and not fault:
        about |= {
            "value": chosen.value,
            "statement": str(chosen.statement),
            "passage_id": pins.at(text, chosen.start, chosen.end).id,
        }
    if used and used.reliable and not used.approximate:
        about |= {"dated": used.value, "date_signal": used.signal}
    return Candidate(
        **about,
        status=status,
        reasons=(*reasons, *filter(None, [fault])),
        values=tuple(values[:20]),
        checked_at=capture.started_at,
    )


def _event(finding: FoundValue) -> PageDate | None:
    if (written := event_date(finding)) is None:
        return None
    value, precision = (written.until, "day") if written.until else (written.readings[0], written.precision)
    return PageDate.model_validate(
        {"value": value, "precision": precision, "role": "event", "signal": "the date beside the value"}
    )


def _by_kind(dates: Dates) -> dict[str, PageDate | None]:
    """A header is the weakest sign of an update, so a policy ranks it on its own."""
    is_header = bool(dates.updated and dates.updated.signal.startswith("HTTP"))
    return {"published": dates.published, "last_modified" if is_header else "updated": dates.updated}
