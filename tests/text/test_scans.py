"""Scans and pictures: their words are machine-read, and say so wherever they go."""

import io
import sys

import pytest
from helpers import FETCH, pixels, run
from loopback import Reply
from pdfs import image, line, pdf
from PIL import Image

from recorder.model.errors import QuoteNotFoundError
from recorder.text.documents import reading
from recorder.text.documents.pdf import extract_pdf, render_page

RATE = "The mooring fee is 240 euros."
WORDS = [line(72, 700, RATE), line(72, 670, "Last updated: 2 January 2020")]
WHOLE_PAGE = "q 595 0 0 842 0 0 cm /I Do Q"


@pytest.fixture(scope="module")
def sheet():
    return Image.open(io.BytesIO(render_page(pdf(WORDS), 1)))


@pytest.fixture
def without_ocr(tmp_path, monkeypatch):
    """Python takes a module that is None for one that is not installed, here and in the reader."""
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['rapidocr'] = None")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        patch.setitem(sys.modules, "rapidocr", None)
        yield patch


def with_layer(sheet, *more):
    return pdf([WHOLE_PAGE, "3 Tr", *WORDS, *more], extras=[image(sheet)])


def test_a_scans_own_layer_is_machine_read_unless_the_paper_is_blank_there(sheet):
    below = pdf([*WORDS, WHOLE_PAGE], extras=[image(sheet)])
    for data in (with_layer(sheet, line(72, 300, "Free")), below):
        extracted = extract_pdf(data)
        read = [extracted.text[block.start : block.end] for block in extracted.blocks if block.machine_read]
        assert RATE in read[0] and "Free" not in " ".join(read)
        assert "machine-read" in extracted.note


def test_typed_words_on_a_background_picture_are_not_machine_read(without_ocr):
    extracted = extract_pdf(pdf([WHOLE_PAGE, *WORDS], extras=[image(Image.new("L", (9, 9), 230))]))
    assert RATE in extracted.text and extracted.note is None
    assert not any(block.machine_read or block.hidden for block in extracted.blocks)


def test_machine_read_words_are_marked_and_wait_for_review(archive, site, sheet, tmp_path):
    url = site.add(Reply(with_layer(sheet), "application/pdf"))
    archive.add_source("port", url, render=False)
    archive.recrawl("port")
    passage = archive.cite(url, RATE)
    assert passage.locator.machine_read and "machine-read" in passage.notes[0]
    assert passage.attachments["http_fetch"].visibility == "shown"
    assert archive.search("mooring")[0].locator.machine_read
    for command in (("search", "mooring"), ("text", url), ("cite", url, RATE)):
        printed = run(*command, "--archive", archive.path)
        assert "machine-read" in printed.stdout + printed.stderr
    archive.export(passage.capture_id, output=tmp_path / "report.html")
    assert "machine-read" in (tmp_path / "report.html").read_text()

    def claim():
        claims = [{"text": RATE, "passage_ids": [passage.id]}]
        return archive.check({"question": "What is the fee?", "claims": claims}).claims[0]

    def asked():
        options = {"policy": "scheduled_value", "last_change": "2020-01-01", "search": lambda *_: []}
        return archive.ask("mooring fee", "money", [passage.capture_id], primary=site.origin, **options)

    assert claim().support_status == "partially_supported" and "machine-read" in claim().reasons[-1]
    assert asked().candidates[0].value is None and "machine-read" in asked().candidates[0].reasons[-1]
    archive.define_fact("fee", "money", consequence="low", rules=[{"source": "port", "pattern": "240 euros"}])
    (waiting,) = archive.fact_versions(pending=True)
    assert "machine-read" in waiting.reasons[0] and archive.fact("fee").status != "fresh"
    archive.review_fact(waiting.id, True, "The proof shows it", "Reviewer")
    assert claim().support_status == "supported"
    assert asked().candidates[0].value.amount == 240


def test_a_scan_is_read_once_the_engine_is_installed(archive, site, sheet, without_ocr):
    scan = pdf(["q 300 0 0 100 50 600 cm /I Do Q"], extras=[image(sheet.crop((100, 220, 700, 420)))])
    url = site.add(Reply(scan, "application/pdf"))
    first = archive.capture(url, FETCH)
    assert first.outcome == "complete" and archive.reextract() == []
    with pytest.raises(QuoteNotFoundError, match=r"evidence-recorder\[ocr\]"):
        archive.cite(first.id, RATE)
    without_ocr.undo()
    second = archive.capture(url, FETCH)
    assert archive.diff(first.id, second.id).content_changed is False
    (extraction,) = archive.reextract()
    assert archive.reextract() == [] and extraction.capture_id == first.id
    passage = archive.cite(first.id, RATE)
    assert passage.locator.machine_read and archive.reattach(passage.id, second.id).holds
    (box,) = passage.attachments["http_fetch"].boxes
    assert abs(box.x - 144) < 12 and box.y < 342 < box.y + box.height + 8
    assert archive.verify().ok


def test_a_picture_that_lies_upside_down_is_quoted_with_a_proof(shared, site, sheet):
    sheet.crop((100, 220, 700, 420)).rotate(180).save(png := io.BytesIO(), "PNG")
    capture = shared.capture(site.add(Reply(png.getvalue(), "image/png")), FETCH)
    passage = shared.cite(capture.id, "240 euros")
    (box,) = passage.attachments["http_fetch"].boxes
    assert (
        passage.locator.machine_read and box.x < 290 < box.x + box.width and box.y < 140 < box.y + box.height
    )
    assert pixels(Image.open(io.BytesIO(shared.content(passage.id))), (255, 236, 130)) > 1000


def test_a_scan_that_changes_outside_its_words_has_changed(shared, site, sheet):
    stamped = sheet.copy()
    stamped.paste("black", (300, 900, 500, 1000))
    files = with_layer(sheet), with_layer(sheet) + b"\n% saved again", with_layer(stamped)
    first, again, other = (shared.capture(site.add(Reply(data, "application/pdf")), FETCH) for data in files)
    assert shared.diff(first.id, again.id).content_changed is False
    assert shared.diff(first.id, other.id).content_changed is True


def test_scans_past_the_limit_are_named(sheet, monkeypatch):
    monkeypatch.setattr(reading, "MAX_SCANS", 0)
    extracted = extract_pdf(pdf([WHOLE_PAGE], [WHOLE_PAGE], WORDS, extras=[image(sheet)]))
    assert extracted.note.startswith("pages 1–2: not read") and RATE in extracted.text
