"""Gets a page's documents: the browser's copy if it has a whole one, else by a fetch of our own."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from urllib.request import DataHandler, Request

from recorder.capture.documents.finding import Lead, is_document
from recorder.capture.http.exchange import Exchange
from recorder.capture.http.fetch import Fetched
from recorder.capture.job import Job, clock
from recorder.capture.log import Cause
from recorder.capture.request import CaptureRequest
from recorder.model.urls import is_allowed, origin, without_userinfo
from recorder.text.served import format_of

Fetch = Callable[[Job, Lead], Awaitable[Fetched]]


@dataclass
class Got:
    lead: Lead
    exchanges: list[Exchange] = field(default_factory=list)
    inline: bytes | None = None
    """The file itself, if the page holds it in a data: URL."""
    fault: str | None = None
    """Why there is no document."""


class Getter:
    """The documents of one page share a time limit as long as the page's, and a limit on their size."""

    def __init__(self, request: CaptureRequest, job: Job, fetch: Fetch) -> None:
        self._request, self._fetch = request, fetch
        self._job = replace(job, deadline=clock() + job.profile.limits.seconds)
        self._bytes_left = job.profile.limits.document_bytes
        self._robots: dict[str, Callable[[str], bool] | str] = {}
        """For each origin, whether it allows a URL, or why that is unknown."""
        if request.robots_allow:
            self._robots[origin(job.url)] = request.robots_allow

    async def get_all(self, leads: Sequence[Lead]) -> list[Got]:
        most = self._job.profile.limits.documents
        if len(leads) > most:
            reason = f"the page has {len(leads):,} documents, and only the first {most} were asked for"
            self._job.log.fell_short(Cause.SIZE_LIMIT, reason)
        return [got for lead in leads[:most] if (got := await self._get(lead))]

    async def _get(self, lead: Lead) -> Got | None:
        """None if it turns out to be no document."""
        if lead.url.startswith("data:"):
            return _inline(lead)
        if lead.received and lead.received[-1].status == 200 and not lead.received[-1].truncated:
            if len(lead.received[-1].body) > self._bytes_left:
                return Got(lead, fault=self._size_limit)
            lead.received[-1].from_browser = True
            return self._judged(lead, list(lead.received))
        url = without_userinfo(lead.received[0].url if lead.received else lead.url)
        if objection := self._objection(lead, url) or await self._robots_objection(lead, url):
            return Got(lead, fault=objection)
        await asyncio.sleep(self._request.pause)
        self._job = self._job.extended_by(self._request.pause)
        fetched = await self._fetch(self._job_for(lead, url, self._bytes_left), lead)
        if fetched.failure:
            is_needed = lead.is_certain or lead.relation == "linked"
            return Got(lead, fetched.exchanges, fault=fetched.failure.reason) if is_needed else None
        return self._judged(lead, fetched.exchanges)

    @property
    def _size_limit(self) -> str:
        return f"the page's documents are larger than {self._job.profile.limits.document_bytes:,} bytes"

    def _objection(self, lead: Lead, url: str) -> str | None:
        job = self._job
        if not url.startswith(("http:", "https:")):
            return "no web server has it"
        if lead.received and lead.received[0].method != "GET":
            return "the page got it by sending a form, which the recorder does not repeat"
        if self._bytes_left <= 0:
            return self._size_limit
        if lead.relation == "linked" and job.allowed_hosts and not is_allowed(url, job.allowed_hosts):
            return "it is off the allowed hosts"
        return None

    async def _robots_objection(self, lead: Lead, url: str) -> str | None:
        """Following a link is crawling. What a page embeds is part of the page."""
        if lead.relation != "linked" or not self._request.robots_allow:
            return None
        if (site := origin(url)) not in self._robots:
            self._robots[site] = await self._read_robots(f"{site}/robots.txt")
        if isinstance(allows := self._robots[site], str):
            return f"robots.txt could not be read: {allows}"
        return None if allows(url) else "robots.txt does not allow it"

    async def _read_robots(self, url: str) -> Callable[[str], bool] | str:
        # Imported here, since most captures follow no links.
        from recorder.capture.http.robots import AGENT, LONGEST, rules_in

        lead = Lead(url, "embedded", is_certain=True)  # so that it may redirect to any host
        fetched = await self._fetch(self._job_for(lead, url, LONGEST), lead)
        if fetched.failure or (response := fetched.final) is None:
            return fetched.failure.reason if fetched.failure else "there was no response"
        rules = rules_in(response.status, response.truncated, response.decoded(LONGEST)[0])
        return f"HTTP {response.status}" if rules is None else partial(rules.can_fetch, user_agent=AGENT)

    def _job_for(self, lead: Lead, url: str, most_bytes: int) -> Job:
        job, limits = self._job, self._job.profile.limits
        limits = limits.model_copy(update={"body_bytes": min(limits.body_bytes, most_bytes)})
        return replace(
            job,
            url=url,
            modes=("http_fetch",),
            validators=(),
            # What a page embeds is part of it, from whichever host, as its pictures are.
            allowed_hosts=job.allowed_hosts if lead.relation == "linked" else (),
            profile=job.profile.model_copy(update={"limits": limits}),
            route=job.route.for_links(),
        )

    def _judged(self, lead: Lead, exchanges: list[Exchange]) -> Got | None:
        response, is_linked = exchanges[-1], lead.relation == "linked"
        body, _ = response.decoded(self._job.profile.limits.decoded_bytes)
        if not 200 <= response.status < 300:
            fault = f"the server answered HTTP {response.status}"
            return Got(lead, exchanges, fault=fault) if lead.is_certain or is_linked else None
        is_html = format_of(body, response.header("content-type")) == "html"
        if body and (is_document(response, body) or (is_linked and not is_html)):
            self._bytes_left -= max(len(body), len(response.body))
            return Got(lead, exchanges)
        if is_linked and body and not lead.is_certain and len(exchanges) == 1:
            self._job.log.did("document", f"passed over the link to {lead.url}, which is a web page")
            return None
        if lead.is_certain or is_linked:
            return Got(lead, exchanges, fault="something else stood in for it" if body else "it is empty")
        return None


def _inline(lead: Lead) -> Got:
    try:
        return Got(lead, inline=DataHandler().data_open(Request(lead.url)).read())
    except ValueError:
        return Got(lead, fault="its data: URL is malformed")
