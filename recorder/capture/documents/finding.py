"""Which documents a page has, by its markup and by what the browser was sent."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from urllib.parse import urldefrag

from recorder.capture.documents import pdf_js
from recorder.capture.http.exchange import Exchange
from recorder.capture.http.fetch import MAX_REDIRECTS, resolve_location
from recorder.capture.job import Job
from recorder.capture.log import Cause
from recorder.model.errors import LimitError
from recorder.model.evidence import Relation
from recorder.model.records import header
from recorder.text.html.documents import (
    Markup,
    is_document_name,
    is_document_type,
    is_document_url,
    may_embed,
)
from recorder.text.served import format_of

_FILE_NAME = re.compile(r"filename\*?=\"?([^\";]+)", re.I)


class FrameHtml(NamedTuple):
    html: str
    url: str


@dataclass(frozen=True)
class Lead:
    """An address at which there is, or may be, a document of the page."""

    url: str
    relation: Relation
    is_certain: bool
    received: tuple[Exchange, ...] = ()
    """The browser's own request for it, with its redirects."""
    is_linked_too: bool = False


def is_document(response: Exchange, body: bytes) -> bool:
    """Whether it is a PDF, Word or Excel file. Servers often call these plain bytes."""
    content_type = response.header("content-type")
    form = format_of(body, content_type)
    names = _FILE_NAME.findall(response.header("content-disposition") or "")
    is_named_so = is_document_url(response.url) or any(map(is_document_name, names))
    is_declared = is_document_type(content_type) or is_named_so
    return form == "pdf" or (form not in ("html", "json") and is_declared and not _is_media(content_type))


def _is_media(content_type: str | None) -> bool:
    """A thumbnail's address often ends in the name of the document that it pictures."""
    return (content_type or "").lower().startswith(("image/", "text/css", "text/javascript"))


def find_leads(job: Job, frames: Sequence[FrameHtml], traffic: Sequence[Exchange]) -> list[Lead]:
    """Embedded documents come first, each kind in the order of the page."""
    embeds, links, shows_pdf_js = _read_markup(job, frames)
    by_address = {urldefrag(chain[0].url).url: chain for chain in _received(traffic)}
    leads = {
        url: Lead(url, "embedded", is_certain, by_address.get(url, ())) for url, is_certain in embeds.items()
    }
    loaded = [
        (address, chain)
        for address, chain in by_address.items()
        if address not in leads and (is_document(chain[-1], chain[-1].body) or _is_refused_document(chain))
    ]
    if loaded:  # a viewer, or a script that makes a blob of it, stands between the page and this file
        leads = {address: lead for address, lead in leads.items() if not _is_wrapper(lead)}
    leads |= {address: Lead(chain[0].url, "embedded", True, chain) for address, chain in loaded}
    if not leads and (shows_pdf_js or any(pdf_js.has_started(frame.html, traffic) for frame in frames)):
        bodies = [*(frame.html.encode() for frame in frames), *(exchange.body for exchange in traffic)]
        leads = {url: Lead(url, "embedded", True) for url in pdf_js.files_in_base64(bodies)}
        if not leads:
            job.log.fell_short(Cause.LOAD_FAILED, "the page opens a PDF with pdf.js, but no file was found")
    for url in links:
        if known := leads.get(url):
            leads[url] = replace(known, is_linked_too=True)
        else:
            leads[url] = Lead(url, "linked", is_document_url(url))
    return list(leads.values())


def _read_markup(job: Job, frames: Sequence[FrameHtml]) -> tuple[dict[str, bool], list[str], bool]:
    """The embedded addresses, each with whether it is surely a document's; the links; and if pdf.js shows."""
    embeds, links, shows_pdf_js = dict[str, bool](), list[str](), False
    for html, url in frames:
        if not (job.linked_documents or may_embed(html)):
            continue
        try:
            markup = Markup(html, url)
        except LimitError as error:
            job.log.fell_short(Cause.SIZE_LIMIT, f"the page could not be searched for documents: {error}")
            continue
        for embed in markup.embeds():
            embeds[embed.url] = embed.is_certain or embeds.get(embed.url, False)
        links += markup.links(job.linked_documents) if job.linked_documents else ()
        shows_pdf_js |= markup.shows_pdf_js
    return embeds, links, shows_pdf_js


def _received(traffic: Sequence[Exchange]) -> list[tuple[Exchange, ...]]:
    """For each address that the browser asked for, its best response, after the redirects that led to it."""
    best: dict[str, Exchange] = {}
    for exchange in traffic:
        url = urldefrag(exchange.url).url
        is_for_showing = exchange.method in ("GET", "POST") and not header(
            exchange.request_headers, "sec-purpose"
        )
        # A viewer asks for the whole file and then for ranges of it.
        if is_for_showing and (url not in best or (exchange.status == 200 and not exchange.truncated)):
            best[url] = exchange
    chains, followed = [], set[str]()
    for url, first in best.items():
        if url in followed:
            continue
        chain = [first]
        while chain[-1].location and len(chain) <= MAX_REDIRECTS:
            target = urldefrag(resolve_location(chain[-1]) or "").url
            if target not in best:
                break
            followed.add(target)
            chain.append(best[target])
        chains.append(tuple(chain))
    return chains


def _is_refused_document(chain: tuple[Exchange, ...]) -> bool:
    is_for_a_picture = (header(chain[0].request_headers, "accept") or "").startswith("image/")
    return chain[-1].status >= 400 and is_document_url(chain[0].url) and not is_for_a_picture


def _is_wrapper(lead: Lead) -> bool:
    if not lead.received:
        return lead.url.startswith("blob:")
    response = lead.received[-1]
    is_html = format_of(response.body, response.header("content-type")) == "html"
    return is_html and len(lead.received) == 1 and response.status == 200
