"""Gives evidence captured earlier the current extractor's text, beside the text it has."""

from collections.abc import Iterator

import recorder.text as extractor
from recorder.catalogue import Catalogue
from recorder.model.base import new_id, now
from recorder.model.errors import InputError
from recorder.model.evidence import Evidence, Extraction
from recorder.model.records import Draft
from recorder.model.text import Extracted
from recorder.quoting.content import content
from recorder.store.queries import captures
from recorder.store.store import Store
from recorder.text.documents.scans import is_ocr_installed
from recorder.text.outline import write_outline
from recorder.text.served import extract_served
from recorder.text.stored import text_records


def read_again(store: Store, fetch: Evidence) -> Extracted | None:
    """What today's extractor makes of a served file."""
    headers = fetch.http.response_headers if fetch.http else ()
    try:
        return extract_served(content(store, fetch), headers, fetch.url)
    except InputError:  # as unreadable now as it was then
        return None


def reads_alike(store: Store, old: Evidence | None, new: Evidence | None) -> bool:
    """Whether a file that was stored without a text, as Word files once were, has the text of a later one."""
    if not (old and new and old.text is None and new.text and new.text.length) or old.truncated:
        return False
    earlier, later = read_again(store, old), read_again(store, new)
    if not (earlier and later) or earlier.scans_sha256 != later.scans_sha256:
        return False
    return earlier.text == later.text and write_outline(earlier.blocks) == write_outline(later.blocks)


def new_texts(catalogue: Catalogue) -> Iterator[tuple[Extraction, Draft]]:
    """Only for raw fetches. Rendered text came from a live layout, which stored bytes cannot give again."""
    version = extractor.EXTRACTOR_VERSION
    for evidence_id in captures.fetches_to_extract(catalogue.index, version, is_ocr_installed()):
        evidence = catalogue.evidence(evidence_id)
        if extracted := read_again(catalogue.store, evidence):
            last = max((text.number for text in catalogue.texts(evidence)), default=0)
            text, records = text_records(
                extracted, evidence_id, evidence.mode, evidence.url, now(), after=last
            )
            extraction = Extraction(extraction_id=new_id("ext"), capture_id=evidence.capture_id, text=text)
            yield extraction, Draft(extraction, tuple(records))
