"""Makes a capture, marked as imported, of a response that another tool recorded."""

from datetime import UTC, datetime

from recorder.capture.evidence.served import served_evidence
from recorder.capture.http.exchange import Exchange
from recorder.capture.secrets.redaction import POLICY_VERSION, Redactor
from recorder.model.base import new_id
from recorder.model.errors import InputError
from recorder.model.evidence import Capture
from recorder.model.profile import Limits
from recorder.model.records import Draft, ForeignResponse, header
from recorder.model.urls import normalise
from recorder.text.documents.office.formats import office_format
from recorder.text.served import format_of, media_type


def is_document(response: ForeignResponse) -> bool:
    """Whether the response is a page or a document, and not a script, style or picture around one."""
    content_type = header(response.headers, "content-type")
    is_readable = (
        format_of(response.body[:2000], content_type) in ("html", "pdf", "csv")
        or office_format(response.body) is not None
        or media_type(content_type) == "text/plain"
    )
    return is_readable and bool(response.body) and (200 <= response.status < 300 or response.status >= 400)


def imported_draft(response: ForeignResponse, source: str, case: str | None) -> tuple[Capture, Draft]:
    try:
        date = datetime.fromisoformat(response.date)
    except ValueError:
        raise InputError(f"{response.date!r} is not a date") from None
    date = date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    exchange = Exchange(normalise(response.url), date=date, status=response.status, headers=response.headers)
    exchange.body, exchange.peer = response.body, response.peer
    exchange.truncated = "unspecified" if response.is_truncated else None
    # Browser-based tools store the decoded body, and some leave the header that says otherwise.
    exchange.is_decoded = bool(exchange.header("content-encoding")) and response.body.lstrip()[:1] in (
        b"<",
        b"%",
    )
    capture_id, redactor = new_id("cap"), Redactor()
    redactor.learn_address(exchange.url)
    served = served_evidence([exchange], capture_id, redactor, Limits.model_validate({}), digests={})
    evidence = served.evidence
    reasons = [evidence.blocked, *served.shortfalls] if evidence.blocked else served.shortfalls
    capture = Capture(
        capture_id=capture_id,
        requested_url=evidence.url,
        url=evidence.url,
        final_url=evidence.url,
        outcome="blocked" if evidence.blocked else "partial" if reasons else "complete",
        reasons=tuple(reasons),
        started_at=date,
        status=response.status,
        title=served.title,
        case=case,
        modes=("http_fetch",),
        evidence={"http_fetch": evidence},
        profile=None,
        redaction_policy=POLICY_VERSION,
        imported_from=source,
    )
    # The request was not observed, so no record of one is made up.
    return capture, Draft(capture, tuple(record for record in served.records if record.type != "request"))
