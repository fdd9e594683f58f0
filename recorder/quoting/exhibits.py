"""The documents and pictures of a capture as they are shown to a reader, with its quotes on them."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from recorder.catalogue import Catalogue
from recorder.model.base import Mode
from recorder.model.errors import InputError
from recorder.model.evidence import Evidence, PageDocument
from recorder.model.passage import Anchoring
from recorder.model.text import Box, Text
from recorder.quoting.content import content
from recorder.text.documents.office.formats import OFFICE_FORMATS
from recorder.text.documents.previews import page_sizes, svg_size
from recorder.text.panes import Highlight, Pane, pane
from recorder.text.served import format_of

MAX_EXHIBITS = 10
ExhibitKind = Literal["pdf", "picture", "svg", "text"]


class ExhibitPage(NamedTuple):
    number: int
    width: int
    height: int
    quotes: dict[str, list[Box]]
    """By passage ID."""


class Exhibit(NamedTuple):
    evidence: Evidence
    kind: ExhibitKind
    document: PageDocument | None
    """None if the file is itself what was captured."""
    text: Text | None
    pages: list[ExhibitPage]
    page_count: int
    fault: str | None
    """Why its pages cannot be drawn."""


def exhibit_kind(evidence: Evidence, data: bytes) -> ExhibitKind | None:
    """None for a web page, and for a file that is best read as its plain text."""
    if evidence.http is None:
        return None
    form = format_of(data, evidence.http.content_type, evidence.url)
    if form == "pdf" or form == "picture":
        return form
    if form in OFFICE_FORMATS:
        return "text"
    return "svg" if evidence.media_type == "image/svg+xml" else None


def exhibits(
    catalogue: Catalogue,
    fetch: Evidence | None,
    documents: Sequence[PageDocument],
    quotes: Sequence[Anchoring],
) -> tuple[list[Exhibit], int]:
    """The captured file if it is a document, and the page's documents. Also how many are left out."""
    found = []
    if fetch and (kind := exhibit_kind(fetch, data := content(catalogue.store, fetch))):
        found.append(_exhibit(catalogue, fetch, data, kind, None, quotes))
    quoted = {place.evidence_id for quote in quotes for place in quote.attachments.values()}
    held = [(document, document.evidence) for document in documents if document.evidence]
    held.sort(key=lambda pair: pair[1].evidence_id not in quoted)
    for document, evidence in held[:MAX_EXHIBITS]:
        data = content(catalogue.store, evidence)
        found.append(
            _exhibit(catalogue, evidence, data, exhibit_kind(evidence, data) or "text", document, quotes)
        )
    return found, len(held[MAX_EXHIBITS:])


def _exhibit(
    catalogue: Catalogue,
    evidence: Evidence,
    data: bytes,
    kind: ExhibitKind,
    document: PageDocument | None,
    quotes: Sequence[Anchoring],
) -> Exhibit:
    count, sizes, fault = 0, list[tuple[int, int]](), None
    try:
        if kind != "text":
            count, sizes = (1, [svg_size(data)]) if kind == "svg" else page_sizes(data)
    except InputError as error:
        fault = str(error)
    pages = {number: ExhibitPage(number, *size, {}) for number, size in enumerate(sizes, 1)}
    for quote in quotes:
        place = quote.attachments.get("http_fetch")
        if not (place and place.boxes):
            continue
        if catalogue.evidence(place.evidence_id).parts[0].sha256 == evidence.parts[0].sha256:
            for box in place.boxes:
                if page := pages.get(box.page or 1):
                    page.quotes.setdefault(quote.passage_id, []).append(box)
    text = next(reversed(catalogue.texts(evidence)), None)
    return Exhibit(evidence, kind, document, text, [*pages.values()], count, fault)


def quote_highlights(
    catalogue: Catalogue, quotes: Sequence[Anchoring], mode: Mode, text: Text
) -> Iterator[Highlight]:
    for quote in quotes:
        place = quote.attachments.get(mode)
        if not (place and place.text_id) or place.start is None or place.end is None:
            continue
        if catalogue.text_named(place.text_id).identity == text.identity:
            yield Highlight(place.start, place.end, quote.passage_id)


def exhibit_pane(
    catalogue: Catalogue,
    exhibit: Exhibit,
    quotes: Sequence[Anchoring],
    wanted: int | None = None,
    found: Sequence[Highlight] = (),
) -> Pane | None:
    if not (exhibit.text and exhibit.text.length):
        return None
    highlights = [*quote_highlights(catalogue, quotes, "http_fetch", exhibit.text), *found]
    return pane(catalogue.page(exhibit.text), highlights, wanted)
