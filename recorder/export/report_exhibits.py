"""A capture's documents and pictures for the report, as far as its size allows."""

from collections.abc import Sequence
from typing import NamedTuple

from recorder.catalogue import Catalogue
from recorder.files.templates import data_url
from recorder.model.errors import InputError
from recorder.model.evidence import Capture
from recorder.model.passage import Anchoring
from recorder.quoting.content import content
from recorder.quoting.exhibits import Exhibit, ExhibitPage, exhibit_kind, exhibit_pane, exhibits
from recorder.text.documents.previews import inert_svg, page_previews
from recorder.text.panes import Pane

MAX_PAGES_OF_A_FILE = 20
MAX_EXHIBIT_BYTES = 40_000_000
# About what a block's tags add to its words.
_BLOCK_BYTES = 100


class ReportedExhibit(NamedTuple):
    exhibit: Exhibit
    pictures: list[tuple[ExhibitPage, str]]
    pane: Pane | None
    """Only for a file that has no pages to show."""


class ReportExhibits:
    """Shows documents until the report has its fill of them."""

    def __init__(self, catalogue: Catalogue, has_room: bool) -> None:
        self._catalogue, self._room = catalogue, MAX_EXHIBIT_BYTES if has_room else 0

    def of(self, capture: Capture, quotes: Sequence[Anchoring]) -> tuple[list[ReportedExhibit], int]:
        """Also says how many are left out."""
        fetch = capture.evidence.get("http_fetch")
        if self._room <= 0:
            is_file = fetch and exhibit_kind(fetch, content(self._catalogue.store, fetch))
            return [], bool(is_file) + sum(bool(document.evidence) for document in capture.documents)
        found, left_out = exhibits(self._catalogue, fetch, capture.documents, quotes)
        shown = [self._reported(exhibit, quotes) for exhibit in found if self._room > 0]
        return shown, left_out + len(found) - len(shown)

    def _reported(self, exhibit: Exhibit, quotes: Sequence[Anchoring]) -> ReportedExhibit:
        if exhibit.kind == "text":
            pane = exhibit_pane(self._catalogue, exhibit, quotes)
            blocks = (block for line in (pane.lines if pane else ()) for block in line.blocks)
            self._room -= sum(block.end - block.start + _BLOCK_BYTES for block in blocks)
            return ReportedExhibit(exhibit, [], pane)
        quoted_first = sorted(exhibit.pages, key=lambda page: not page.quotes)[:MAX_PAGES_OF_A_FILE]
        data, addresses = content(self._catalogue.store, exhibit.evidence), {}
        try:
            if exhibit.kind == "svg" and quoted_first:
                addresses[1] = data_url(inert_svg(data), "image/svg+xml")
            elif numbers := [page.number for page in quoted_first]:
                for number, preview in zip(numbers, page_previews(data, numbers), strict=True):
                    addresses[number] = data_url(preview)
        except InputError as error:
            exhibit = exhibit._replace(fault=str(error))
        self._room -= sum(map(len, addresses.values()))
        pictures = [(page, addresses[page.number]) for page in exhibit.pages if page.number in addresses]
        return ReportedExhibit(exhibit, pictures, None)
