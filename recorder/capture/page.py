"""Captures one page in all its modes, with retries, and says how far it got."""

import asyncio
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from recorder.capture.evidence.served import Served, check_digests, served_evidence
from recorder.capture.http.exchange import Exchange
from recorder.capture.http.fetch import Fetched, fetch
from recorder.capture.http.responses import PASSING_STATUSES, declares_challenge, retry_after
from recorder.capture.job import Job, clock
from recorder.capture.pool.hosts import Host
from recorder.capture.pool.workers import Captured
from recorder.capture.request import CaptureRequest
from recorder.capture.secrets.redaction import POLICY_VERSION
from recorder.model.errors import RecorderError
from recorder.model.evidence import Action, Capture, Evidence, EvidenceMode, Outcome
from recorder.model.records import Record
from recorder.model.urls import with_scheme

if TYPE_CHECKING:
    from recorder.capture.browser.tabs import Tabs
    from recorder.capture.browser.visit import Visit

FIRST_BACK_OFF = 0.25
_HEAD_START = 3
# Faults of the browser or the connection, not of the page.
_MAY_PASS = re.compile(
    (
        "browser (failed|closed)|screenshot could not be taken \\(|reset "
        "by|_RESET|EMPTY_RESPONSE|NETWORK_CHANGED"
    ),
    re.I,
)
# A body this large is worked on in a thread, so that other pages go on meanwhile.
_LARGE_BODY = 50_000
_SCRIPT = re.compile(r"""<script\b[^<>]{0,500}?\bsrc=["']?([^"'\s<>]+)""", re.I)


class PageCapture:
    def __init__(self, order: CaptureRequest, job: Job, host: Host, tabs: "Tabs | None") -> None:
        self._order, self._job, self._host, self._tabs = order, job, host, tabs
        self._fetched: Fetched | None = None
        self._served: Served | None = None
        self._visit: Visit | None = None
        self._records: list[Record] = []
        self._answered = asyncio.Event()
        self._describe_served: Callable[[], Served]

    async def run(self) -> Captured:
        try:
            return await self._run()
        except RecorderError:
            raise
        except Exception as error:  # whatever a page does to us, it costs that page only
            return self.failed(f"the recorder itself failed on this page: {error!a}"[:500])

    def failed(self, reason: str) -> Captured:
        self._job.shortfalls[:] = [reason]
        return PageCapture(self._order, self._job, self._host, None)._draft()

    async def _run(self) -> Captured:
        job = self._job
        if (wait := self._host.closed_for()) > job.profile.limits.seconds:
            return self._draft(f"a rate limit: the site asked for no requests for {wait:.0f} s")
        await asyncio.sleep(wait)
        job.deadline += wait
        fetching = asyncio.create_task(self._fetch()) if "http_fetch" in job.modes else None
        try:
            if fetching and self._tabs:
                await self._let_fetch_go_first(fetching)
            if self._tabs and self._browser_applies():
                await self._browse(self._tabs)
            if fetching or (self._visit and self._visit.is_file):
                await (fetching or self._fetch())
        finally:
            if fetching:
                fetching.cancel()
        return self._draft()

    async def _let_fetch_go_first(self, fetching: asyncio.Task[None]) -> None:
        """Its answer tells whether this is a page. But some servers answer slowly, or only to browsers."""
        await asyncio.wait([fetching], timeout=min(_HEAD_START, self._job.profile.limits.seconds / 4))
        if self._answered.is_set() or fetching.done():
            await fetching
        self._answered.set()

    def _browser_applies(self) -> bool:
        if self._served and self._served.evidence.http:
            return self._served.is_page and self._served.evidence.http.status != 429
        return not (self._fetched and self._fetched.is_hopeless)

    async def _try_again(self, attempt: int, response: Exchange | None, fault: str | None) -> bool:
        """Waits, if the fault may pass and there is time. `fault` is one that left no response."""
        job, wait = self._job, FIRST_BACK_OFF * 2**attempt
        if response and response.status in PASSING_STATUSES and not declares_challenge(response):
            fault = f"HTTP {response.status}"
            if (asked := retry_after(response)) is not None:
                wait = asked
                self._host.close_for(asked)
        if not fault or attempt >= job.profile.limits.retries or wait > (job.deadline - clock()) / 2:
            return False
        job.did("retry", f"tried again {wait:.3g} s after: {fault}")
        await asyncio.sleep(wait)
        return True

    async def _fetch(self) -> None:
        job, attempt = self._job, 0
        while True:
            fetched = await fetch(job, self._answered)
            was_cut = fetched.final and fetched.final.truncated == "disconnect"
            fault = "a broken connection" if was_cut else fetched.error if fetched.may_pass else None
            if not await self._try_again(attempt, fetched.final, fault):
                break
            attempt += 1
        self._fetched = fetched
        if fetched.final is None:
            return
        arguments = job.capture_id, job.redactor, job.profile.limits, check_digests(fetched.final)
        self._describe_served = lambda: served_evidence(fetched.exchanges, *arguments)
        is_large = len(fetched.final.body) > _LARGE_BODY
        self._served = await asyncio.to_thread(self._describe_served) if is_large else self._describe_served()

    async def _browse(self, tabs: "Tabs") -> None:
        from recorder.capture.browser.visit import visit

        job, attempt, bridged = self._job, 0, False
        final = self._fetched and self._fetched.final
        streams = bool(final and final.truncated == "time")
        if final:
            job.scripts = frozenset(_SCRIPT.findall(final.decoded(_LARGE_BODY)[0].decode("latin-1")))
        while True:
            launching = clock()
            await tabs.chromium.running()
            job.deadline += clock() - launching
            actions, shortfalls = len(job.actions), len(job.shortfalls)
            result = await visit(tabs, job, bridged, streams)
            notes = job.actions[actions:], job.shortfalls[shortfalls:]
            del job.actions[actions:], job.shortfalls[shortfalls:]
            # Our own fetch may already have used up the retries on this very status.
            response = result.documents[-1] if result.documents else None
            is_news = response and not (final and final.status == response.status)
            fault = next((note for note in (result.error or "", *notes[1]) if _MAY_PASS.search(note)), None)
            if result.error:
                await tabs.chromium.check()
            if result.untrusted_certificate and not bridged and self._may_trust_more():
                bridged = True
                job.did(
                    "tls", "the recorder checked certificates for the browser, which does not know their CA"
                )
            elif await self._try_again(attempt, response if is_news else None, fault):
                attempt += 1
            else:
                break
        job.actions += notes[0]
        job.shortfalls += notes[1]
        self._visit = result
        if result.error:
            job.fell_short(f"browser: {result.error}")

    def _may_trust_more(self) -> bool:
        return not (self._fetched and "not trusted" in (self._fetched.error or ""))

    def _raw_evidence(self) -> dict[EvidenceMode, Evidence]:
        job = self._job
        if self._served is None:
            job.shortfalls[:0] = [f"http_fetch: {self._fetched.error}"] if self._fetched else []
            self._add_exchanges(self._fetched.exchanges if self._fetched else [], "http_fetch")
            return {}
        if job.credentials.logged_in and self._visit:  # the visit may have brought new secrets to light
            self._served = self._describe_served()
        self._records += self._served.records
        job.shortfalls[:0] = [f"http_fetch: {reason}" for reason in self._served.shortfalls]
        return {"http_fetch": self._served.evidence}

    def _add_exchanges(self, exchanges: list[Exchange], mode: str) -> dict[int, str]:
        """Returns each exchange's response record."""
        job, responses = self._job, {}
        for exchange in exchanges:
            exchange.mask(job.redactor, job.profile.limits.decoded_bytes)
            response, request = exchange.records(job.redactor, mode)
            self._records += [response, request]
            responses[id(exchange)] = response.id
            if exchange.masked:
                job.did("mask", f"masked a secret in {exchange.url}, which is no longer as served")
        return responses

    def _browser_evidence(self) -> list[dict[EvidenceMode, Evidence]]:
        """Of the final view and of the untouched one."""
        if (result := self._visit) is None or result.is_file:
            return [{}, {}]
        from recorder.capture.evidence.rendered import shown_evidence

        responses = self._add_exchanges(result.exchanges, "browser")
        found: list[dict[EvidenceMode, Evidence]] = []
        for seen in (result.view, result.untouched):
            if seen is None:
                found.append({})
                continue
            response = result.documents[len(seen[1].redirects)] if result.documents else None
            links = (("WARC-Concurrent-To", responses[id(response)]),) if response else ()
            evidence, records = shown_evidence(*seen, self._job, response, result.user_agent, links)
            self._records += records
            found.append(evidence)
        return found

    def _draft(self, blocked: str | None = None) -> Captured:
        job, redactor = self._job, self._job.redactor
        evidence = self._raw_evidence()
        shown, untouched = self._browser_evidence()
        evidence |= shown
        # What a reader saw decides, where there is such evidence.
        chief = next(iter(shown.values()), None) or evidence.get("http_fetch")
        if raw_block := shown and "http_fetch" in evidence and evidence["http_fetch"].blocked:
            job.fell_short(f"http_fetch: {raw_block}")
        blocked = blocked or (chief.blocked if chief else None)
        outcome: Outcome = (
            "blocked" if blocked else "failed" if not chief else "partial" if job.shortfalls else "complete"
        )
        reasons = (
            [blocked, *(r for r in job.shortfalls if not r.endswith(blocked))] if blocked else job.shortfalls
        )
        view = self._visit and self._visit.view
        source = chief and (chief.http or chief.browser)
        capture = Capture(
            capture_id=job.capture_id,
            requested_url=redactor.url(with_scheme(self._order.typed_url)),
            url=redactor.url(job.url),
            final_url=chief.url if chief else None,
            outcome=outcome,
            reasons=tuple(redactor.prose(reason) for reason in reasons[:20]),
            started_at=job.started_at,
            status=source.status if source else None,
            title=view[0].extracted.title if view else self._served.title if self._served else None,
            case=self._order.case,
            modes=job.modes,
            evidence=evidence,
            untouched=untouched,
            actions=tuple(
                Action(action=each.action, detail=redactor.prose(each.detail)) for each in job.actions
            ),
            refusals=tuple(map(redactor.prose, job.route.guard.refusals)),
            logged_in=job.credentials.logged_in,
            # Paths and typed values stay out; the log of actions says what each step did.
            profile=job.profile.model_dump(mode="json", exclude={"login", "steps", "ca_file", "description"}),
            redaction_policy=POLICY_VERSION,
        )
        return Captured(capture, tuple(self._records), reach=job.route.guard.reach_handed_on())
