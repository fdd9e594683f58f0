"""The report for a lawyer or an auditor: one HTML file that loads nothing and runs nothing."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from recorder.catalogue import Catalogue
from recorder.export.bundle import Bundle
from recorder.export.case_records import CaseRecords
from recorder.export.monitoring import monitoring_log
from recorder.export.report_exhibits import ReportedExhibit, ReportExhibits
from recorder.files.templates import data_url, jpeg, template
from recorder.model.audit import FileHash
from recorder.model.base import current_actor, now
from recorder.model.errors import NotFoundError
from recorder.model.evidence import Capture, Evidence
from recorder.model.facts import Fact, Review
from recorder.model.passage import Anchoring, Passage, Reattachment
from recorder.model.team import Label
from recorder.model.version import SOFTWARE
from recorder.quoting.content import picture
from recorder.quoting.hashes import proof_hash, saved_file_hash, text_hash
from recorder.quoting.proof import proof_picture
from recorder.store.keys import fingerprint
from recorder.store.queries.exports import reattachments_to

MAX_CAPTURES_PICTURED = 200
MAX_STRIPS = 6
_STRIP_WIDTH = 1280
_NAMES = {
    "http_fetch": "Served text",
    "rendered_dom": "Rendered page",
    "screenshot": "Screenshot",
    "print_pdf": "Print PDF",
}


class _ReportedEvidence(NamedTuple):
    evidence: Evidence
    file: FileHash
    texts: dict[str, FileHash]
    """By text ID."""


class _ReportedQuote(NamedTuple):
    anchoring: Anchoring
    passage: Passage
    picture_url: str | None
    picture_hash: FileHash | None


class _ReportedCapture(NamedTuple):
    capture: Capture
    evidence: list[_ReportedEvidence]
    quotes: list[_ReportedQuote]
    strips: list[str]
    rows_shown: int
    exhibits: list[ReportedExhibit]
    exhibits_left_out: int


def _strips(catalogue: Catalogue, screenshot: Evidence) -> tuple[list[str], int]:
    """The screenshot in pieces that fit a sheet of paper, and how many of its rows they show."""
    assert screenshot.picture
    width = screenshot.picture.width
    rows = max(int(1.25 * width), 1600)
    height = min(screenshot.picture.height, MAX_STRIPS * rows)
    whole, strips = picture(catalogue.store, screenshot, (0, 0, width, height)), []
    for top in range(0, height, rows):
        strip = whole.crop((0, top, width, min(top + rows, height)))
        strip.thumbnail((_STRIP_WIDTH, rows))
        strips.append(data_url(jpeg(strip)))
    return strips, height


def _evidence(catalogue: Catalogue, evidence: Evidence) -> _ReportedEvidence:
    texts = {text.text_id: text_hash(text) for text in catalogue.texts(evidence)}
    return _ReportedEvidence(evidence, saved_file_hash(catalogue.store, evidence), texts)


def _quote(catalogue: Catalogue, anchoring: Anchoring) -> _ReportedQuote:
    passage = catalogue.passage(anchoring.passage_id)
    try:
        png = proof_picture(catalogue, anchoring)
    except NotFoundError:
        return _ReportedQuote(anchoring, passage, None, None)
    return _ReportedQuote(anchoring, passage, data_url(png, "image/png"), proof_hash(png))


def _reattachments(catalogue: Catalogue, capture_id: str, chosen: CaseRecords) -> Iterator[Reattachment]:
    """The latest re-attachment to this capture of each passage from another chosen capture."""
    latest = {}
    for entry_id in reattachments_to(catalogue.store.index, capture_id):
        reattachment = catalogue.one(entry_id, Reattachment)
        latest[reattachment.passage_id] = reattachment
    for passage_id, reattachment in latest.items():
        quoted_from = catalogue.passage(passage_id).capture_id
        if quoted_from != capture_id and quoted_from in chosen:
            yield reattachment


def _captures(catalogue: Catalogue, bundle: Bundle) -> Iterator[_ReportedCapture]:
    capture_ids = bundle.capture_ids
    chosen, documents = bundle.records, ReportExhibits(catalogue, len(capture_ids) <= MAX_CAPTURES_PICTURED)
    for capture_id in capture_ids:
        capture = bundle.records.capture(capture_id)
        anchorings = (*catalogue.passages(capture_id), *_reattachments(catalogue, capture_id, chosen))
        screenshot = capture.evidence.get("screenshot") if len(capture_ids) <= MAX_CAPTURES_PICTURED else None
        strips, rows_shown = _strips(catalogue, screenshot) if screenshot else ([], 0)
        exhibits, left_out = documents.of(capture, anchorings)
        yield _ReportedCapture(
            capture,
            evidence=[_evidence(catalogue, evidence) for evidence in capture.all_evidence()],
            quotes=[_quote(catalogue, anchoring) for anchoring in anchorings],
            strips=strips,
            rows_shown=rows_shown,
            exhibits=exhibits,
            exhibits_left_out=left_out,
        )


def _about_the_captures(catalogue: Catalogue, bundle: Bundle) -> dict[str, object]:
    """Each is read only as the report reaches it."""
    records, entries = bundle.records, bundle.records.entries
    acknowledged = entries.subjects_of("acknowledgement")
    return {
        "numbers": {capture_id: number for number, capture_id in enumerate(bundle.capture_ids, 1)},
        "cases_of": lambda capture_id: [label.case for label in records.all(Label, capture_id)],
        "remarks_of": records.remarks_on,
        "reviews_of": partial(records.all, Review),
        "source_ids": [subject_id for subject_id in acknowledged if subject_id.startswith("src_")],
        "logs": _unless_empty(monitoring_log(catalogue.index, records)),
        "facts": _unless_empty(records.all(Fact)),
        "answers": _unless_empty(map(records.entry, entries.answer_ids())),
        "answers_left_out": records.answers_left_out,
        "abridged": _unless_empty(entries.all_abridged()),
    }


def _unless_empty(items: Iterator[object]) -> Iterator[object] | None:
    """A template cannot tell that an iterator is empty."""
    first = next(items, None)
    return None if first is None else chain([first], items)


def report(catalogue: Catalogue, bundle: Bundle, token_file: Path | None = None) -> Iterator[bytes]:
    """The report for the inside of a WACZ if the bundle has been written, and a stand-alone one if not.

    `token_file` is where a timestamp for a stand-alone report will be put.
    """
    is_in_bundle = bundle.seal is not None
    pieces = template(Path(__file__).with_name("report.html")).generate(
        bundle=bundle,
        is_in_bundle=is_in_bundle,
        key=fingerprint(catalogue.store.key.public) if is_in_bundle else None,
        token_file=token_file.name if token_file else None,
        count=len(bundle.capture_ids),
        contents=(catalogue.one(capture_id, Capture) for capture_id in bundle.capture_ids),
        pages=_captures(catalogue, bundle),
        **_about_the_captures(catalogue, bundle),
        names=_NAMES,
        exported_at=now(),
        exported_by=current_actor(),
        software=SOFTWARE,
    )
    return (piece.encode() for piece in pieces)
