"""Builds a page's `Capture` and its records from what the raw fetch and the browser brought back."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from recorder.capture.evidence.served import Served, served_evidence
from recorder.capture.http.exchange import Exchange, learn_secrets
from recorder.capture.http.fetch import Fetched
from recorder.capture.job import Job
from recorder.capture.pool.workers import Captured
from recorder.capture.request import CaptureRequest
from recorder.capture.secrets.redaction import POLICY_VERSION
from recorder.model.evidence import Action, Capture, Evidence, EvidenceMode, Outcome, PageState
from recorder.model.records import Record
from recorder.model.text import Extracted
from recorder.model.urls import with_scheme

if TYPE_CHECKING:
    from recorder.capture.browser.visit import RecordedView, Visit

_MOST_REASONS = 20


@dataclass
class _Collected:
    """The evidence of one page, from every mode."""

    raw: Evidence | None = None
    shown: dict[EvidenceMode, Evidence] = field(default_factory=dict)
    untouched: dict[EvidenceMode, Evidence] = field(default_factory=dict)
    states: list[PageState] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    fetch_reasons: list[str] = field(default_factory=list)
    title: str | None = None

    @property
    def primary(self) -> Evidence | None:
        """The evidence that decides the outcome: what a reader saw, or else the raw response."""
        return next(iter(self.shown.values()), self.raw)


def assemble(
    request: CaptureRequest, job: Job, fetched: Fetched | None, served: Served | None, visit: Visit | None
) -> Captured:
    collected = _Collected()
    exchanges = [*(fetched.exchanges if fetched else ()), *(visit.exchanges if visit else ())]
    learn_secrets(exchanges, job.redactor, job.profile.limits.decoded_bytes)
    if fetched and served:
        if visit and job.redactor.knows_secrets:
            served = _masked_again(job, fetched, served)
        collected.raw, collected.title = served.evidence, served.title
        collected.records += served.records
        collected.fetch_reasons += served.shortfalls
    elif fetched and fetched.failure:
        _add_exchanges(collected, job, fetched.exchanges, "http_fetch")
        collected.fetch_reasons.append(fetched.failure.reason)
    if visit and not visit.is_file:
        _add_visit(collected, job, visit)
    outcome, reasons = _outcome(collected, job)
    return _captured(request, job, collected, outcome, reasons)


def without_evidence(request: CaptureRequest, job: Job, outcome: Outcome, reason: str) -> Captured:
    """The record of an attempt that brought nothing back."""
    return _captured(request, job, _Collected(), outcome, [reason])


def _masked_again(job: Job, fetched: Fetched, served: Served) -> Served:
    """The browser's visit may have revealed secrets that the raw response holds too."""
    assert served.evidence.http
    digests = served.evidence.http.digest_checks  # these were checked before any masking
    return served_evidence(fetched.exchanges, job.capture_id, job.redactor, job.profile.limits, digests)


def _add_exchanges(collected: _Collected, job: Job, exchanges: list[Exchange], mode: str) -> dict[int, str]:
    """Returns the ID of each response record, by the `id()` of its exchange."""
    record_ids = {}
    for exchange in exchanges:
        exchange.mask(job.redactor, job.profile.limits.decoded_bytes)
        response, request = exchange.records(job.redactor, mode)
        collected.records += [response, request]
        record_ids[id(exchange)] = response.id
        if exchange.masked:
            job.log.did("mask", f"masked a secret in {exchange.url}, which is no longer as served")
    return record_ids


def _add_visit(collected: _Collected, job: Job, visit: Visit) -> None:
    from recorder.capture.evidence.rendered import shown_evidence

    record_ids = _add_exchanges(collected, job, visit.exchanges, "browser")

    def add_view(
        recorded: RecordedView, whole: Extracted | None = None, state: int | None = None
    ) -> dict[EvidenceMode, Evidence]:
        view, browser = recorded
        response = visit.documents[len(browser.redirects)] if visit.documents else None
        links = (("WARC-Concurrent-To", record_ids[id(response)]),) if response else ()
        evidence, records = shown_evidence(
            view, browser, job, None if state else response, visit.user_agent, links, whole=whole, state=state
        )
        collected.records += records
        return evidence

    if visit.final:
        collected.shown = add_view(visit.final, visit.whole.extracted if visit.whole else None)
        collected.title = visit.final.view.extracted.title
        for number, state in enumerate(visit.whole.states if visit.whole else (), 1):
            evidence = add_view(visit.final._replace(view=state.view), state=number)
            label = job.redactor.prose(state.label)
            collected.states.append(PageState(number=number, label=label, evidence=evidence))
    if visit.untouched:
        collected.untouched = add_view(visit.untouched)


def _outcome(collected: _Collected, job: Job) -> tuple[Outcome, list[str]]:
    primary, raw = collected.primary, collected.raw
    reasons = [f"http_fetch: {reason}" for reason in collected.fetch_reasons]
    reasons += [shortfall.reason for shortfall in job.log.shortfalls]
    if primary is None:
        return "failed", reasons
    if raw and raw.blocked and raw.blocked != primary.blocked:
        reasons.append(f"http_fetch: {raw.blocked}")
    if primary.blocked:
        return "blocked", [primary.blocked, *reasons]
    return ("partial" if reasons else "complete"), reasons


def _captured(
    request: CaptureRequest, job: Job, collected: _Collected, outcome: Outcome, reasons: list[str]
) -> Captured:
    redactor, primary = job.redactor, collected.primary
    evidence: dict[EvidenceMode, Evidence] = {"http_fetch": collected.raw} if collected.raw else {}
    evidence.update(collected.shown)
    response = (primary.http or primary.browser) if primary else None
    capture = Capture(
        capture_id=job.capture_id,
        requested_url=redactor.url(with_scheme(request.typed_url)),
        url=redactor.url(request.source_url or job.url),
        final_url=primary.url if primary else None,
        outcome=outcome,
        reasons=tuple(map(redactor.prose, reasons[:_MOST_REASONS])),
        started_at=job.started_at,
        status=response.status if response else None,
        title=collected.title and redactor.text(collected.title),
        case=request.case,
        modes=job.modes,
        evidence=evidence,
        untouched=collected.untouched,
        states=tuple(collected.states),
        actions=tuple(
            Action(action=logged.action, detail=redactor.prose(logged.detail)) for logged in job.log.actions
        ),
        refusals=tuple(map(redactor.prose, job.route.guard.refusals)),
        logged_in=job.credentials.logged_in,
        # Paths and typed values stay out; the log of actions says what each step did.
        profile=job.profile.model_dump(mode="json", exclude={"login", "steps", "ca_file", "description"}),
        redaction_policy=POLICY_VERSION,
    )
    return Captured(capture, tuple(collected.records), reach=job.route.guard.reach_for_links())
