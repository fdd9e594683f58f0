"""Finds and gets the documents of a page that has just been fetched or visited."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from recorder.capture.documents.cookies import cookies_for
from recorder.capture.documents.finding import FrameHtml, Lead, find_leads
from recorder.capture.documents.getting import Getter
from recorder.capture.evidence.documents import document_evidence
from recorder.capture.http.exchange import Exchange, learn_secrets
from recorder.capture.http.fetch import Fetched, Referrer
from recorder.capture.http.responses import is_page
from recorder.capture.job import Job
from recorder.capture.request import CaptureRequest
from recorder.model.evidence import DocumentSearch, PageDocument
from recorder.model.records import Record
from recorder.text.served import decode

if TYPE_CHECKING:
    from recorder.capture.browser.visit import Visit

_NO_VIEWER = (
    "The page embeds it, and the browser has no viewer of its own, "
    'so the screenshot may show a blank or "Couldn\'t load plugin" in its place'
)


@dataclass
class Documents:
    search: DocumentSearch | None = None
    found: list[PageDocument] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)


async def collect_documents(
    request: CaptureRequest,
    job: Job,
    fetched: Fetched | None,
    visit: "Visit | None",
    fetch: Callable[[Job, Referrer], Awaitable[Fetched]],
) -> Documents:
    """Takes the responses that become documents out of the visit's, so that each is stored once."""
    if visit and visit.is_file:
        return Documents()
    served, traffic = fetched.final if fetched else None, list[Exchange]()
    if visit and visit.final and _succeeded(visit.final.browser.status):
        frames, is_rendered = _rendered_frames(visit), True
        own = set(map(id, visit.documents))
        traffic = [exchange for exchange in visit.exchanges if id(exchange) not in own]
    elif served and _succeeded(served.status) and request.source_url and not job.wants_browser:
        # A raw fetch asks for one URL and no more, unless it is all that watches a source.
        frames, is_rendered = _served_frames(served, job), False
    else:
        return Documents()
    result = Documents(DocumentSearch(in_browser=is_rendered, links=job.linked_documents))
    if not (leads := find_leads(job, frames, traffic)):
        return result

    def fetch_lead(its_job: Job, lead: Lead) -> Awaitable[Fetched]:
        cookies = visit.cookies if visit else fetched.cookies.saved() if fetched else []
        return fetch(its_job, Referrer(frames[0].url, cookies_for(cookies, frames[0].url, lead.relation)))

    all_got = await Getter(request, job, fetch_lead).get_all(leads)
    exchanges = [*(fetched.exchanges if fetched else ()), *(visit.exchanges if visit else ())]
    exchanges += [exchange for got in all_got for exchange in got.exchanges]
    learn_secrets(exchanges, job.redactor, job.profile.limits.decoded_bytes)
    matched = sum(got.lead.relation == "linked" or got.lead.is_linked_too for got in all_got)
    result.search = DocumentSearch(in_browser=is_rendered, links=job.linked_documents, matched_links=matched)
    for number, got in enumerate(all_got, 1):
        document, records = await asyncio.to_thread(document_evidence, job, got, number)
        result.found.append(document)
        result.records += records
        if (
            is_rendered
            and "screenshot" in job.modes
            and document.evidence
            and document.relation == "embedded"
        ):
            job.log.did("document", f"stored {document.url} as {document.evidence.evidence_id}. {_NO_VIEWER}")
    if visit:
        taken = {id(exchange) for got in all_got if not got.fault for exchange in got.exchanges}
        visit.exchanges = [exchange for exchange in visit.exchanges if id(exchange) not in taken]
    return result


def _succeeded(status: int | None) -> bool:
    return status is None or 200 <= status < 300


def _rendered_frames(visit: "Visit") -> list[FrameHtml]:
    views = [recorded.view for recorded in (visit.final, visit.untouched) if recorded]
    seen = [(html, url, view.url) for view in views for html, url in view.unmasked]
    seen += [(html, url, views[0].url) for html, url in (visit.whole.frames if visit.whole else ())]
    # A frame that a script wrote has no address, and resolves links as the page does.
    frames = (FrameHtml(html, url if url.startswith("http") else page) for html, url, page in seen)
    return list(dict.fromkeys(frames))


def _served_frames(response: Exchange, job: Job) -> list[FrameHtml]:
    body = response.unmasked or response.decoded(job.profile.limits.decoded_bytes)[0]
    if not is_page(response, body):
        return []
    return [FrameHtml(decode(body, response.header("content-type")), response.url)]
