"""Large texts: stored as they always were, in modest memory, and never lost in silence."""

import subprocess
import sys
import tracemalloc

import pytest
from helpers import FETCH, make_pdf, page_of
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import Reply

from recorder.model.errors import LimitError
from recorder.model.text import Block, Link, Outline
from recorder.text import limits, stored
from recorder.text.documents import pdf, reading
from recorder.text.documents.plain import extract_csv, extract_plain
from recorder.text.html import markup, size
from recorder.text.outline import read_outline, write_outline
from recorder.text.page import PageText

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
NUMBERS = st.none() | st.integers(0, 3)
LABELS = st.text(max_size=4) | st.just('"},{"start":')
BLOCKS = st.builds(
    Block,
    start=st.integers(0, 9),
    end=st.integers(0, 9),
    kind=st.sampled_from(["paragraph", "cell"]),
    ordered=st.booleans(),
    region=st.sampled_from([None, "main"]),
    headings=st.lists(LABELS, max_size=2).map(tuple),
    row_header=st.none() | LABELS,
    column_header=st.none() | LABELS,
    links=st.lists(st.builds(Link, st.just(0), st.just(1), LABELS), max_size=2).map(tuple),
    struck=st.sampled_from([(), ((0, 1),)]),
    **dict.fromkeys(["level", "page", "table", "column", "row", "item"], NUMBERS),
)


def spreadsheet(rows):
    return "day,berth,tons,dues\n" + "".join(f"day {n},B{n % 250},{n % 89},{n % 997}\n" for n in range(rows))


def test_an_outline_has_the_bytes_that_identify_texts_stored_earlier():
    page = page_of(
        '<main><h1>Fées "A"</h1><ol style=list-style:none start=0>'
        '<li>Zero<li><a href="/a\\b\x01">One</a> <s>old</s></ol></main>'
        "<table><tr><th>Boat<th>Fee<tr><td>Sloop<td>5</table>"
    )
    heading = '"locator":{"headings":["Fées \\"A\\""]'
    assert write_outline(page.blocks).decode() == (
        f'{{"blocks":[{{"start":0,"end":8,"kind":"heading","level":1,"region":"main",{heading}}}}},'
        f'{{"start":9,"end":13,"kind":"item","level":1,"region":"main",{heading},"item":0}}}},'
        f'{{"start":14,"end":21,"kind":"item","level":1,"ordered":true,"region":"main",{heading},"item":1}},'
        '"links":[[14,17,"/a\\\\b\\u0001"]],"struck":[[18,21]]},'
        f'{{"start":22,"end":26,"kind":"cell",{heading},"table":1,"row":1,"column":1,"column_header":"Boat"}}}},'
        f'{{"start":27,"end":30,"kind":"cell",{heading},"table":1,"row":1,"column":2,"column_header":"Fee"}}}},'
        f'{{"start":31,"end":36,"kind":"cell",{heading},"table":1,"row":2,"column":1,"row_header":"Sloop",'
        '"column_header":"Boat"}},'
        f'{{"start":37,"end":38,"kind":"cell",{heading},"table":1,"row":2,"column":2,"row_header":"Sloop",'
        '"column_header":"Fee"}}]}'
    )


@settings(max_examples=30)
@given(st.lists(BLOCKS, max_size=4))
def test_blocks_come_back_as_they_were(some):
    blocks = some * 300  # enough to be read in several pieces
    outline = Outline(read_outline(write_outline(blocks)))
    assert list(outline) == blocks
    assert list(outline[1:9][::2]) == blocks[1:9][::2]


@pytest.mark.parametrize(
    "outline", [b"", b"[]", b'{"blocks":[{"start":0}]}', b'{"blocks":[{"start":"a","end":1,"locator":{}}]}']
)
def test_a_malformed_outline_is_refused(outline):
    with pytest.raises(ValueError):
        list(read_outline(outline))


def test_long_stretches_are_spaced_like_short_ones():
    assert extract_plain("ab  cd \t" * 30_000).text == " ".join(["ab cd"] * 30_000)
    assert extract_plain(" ab  cd\r\n" * 30_000).text == "\n".join(["ab cd"] * 30_000)


def test_a_cell_takes_little_memory():
    source = spreadsheet(5000)
    tracemalloc.start()
    try:
        extracted = extract_csv(source)
        units = PageText(extracted.text, extracted.blocks).units
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(units) == 5001
    assert held < 200 * len(extracted.blocks)


def assert_recorded_without_text(archive, capture, body, reason):
    evidence = capture.evidence["http_fetch"]
    assert (capture.outcome, evidence.text) == ("partial", None)
    assert any("no text was extracted" in said and reason in said for said in capture.reasons)
    assert archive.content(evidence.evidence_id) == body
    assert archive.verify().ok


@pytest.mark.parametrize(
    ("media_type", "make"),
    [
        ("text/csv", lambda count: ",".join("a" * count).encode()),
        ("text/plain", lambda count: b"a\n\n" * count),
        ("application/json", lambda count: b"{}" * count),
        ("text/html", lambda count: b"<p>a" * count),
        ("application/pdf", lambda count: make_pdf(*[[(700, "a")]] * count)),
    ],
    ids=["csv", "plain", "json", "html", "pdf"],
)
def test_past_the_limit_on_blocks_the_bytes_are_kept(archive, site, monkeypatch, media_type, make):
    monkeypatch.setattr(limits, "MAX_BLOCKS", 10)
    within = archive.capture(site.add(Reply(make(10), media_type)), FETCH)
    assert (within.outcome, len(archive.chunks(within.id))) == ("complete", 10)
    past = archive.capture(site.add(Reply(make(11), media_type)), FETCH)
    assert_recorded_without_text(archive, past, make(11), "more than 10 paragraphs")


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ("<br>" * (size.MAX_ELEMENTS + 1), "elements"),
        (f'<a href="{"x" * 1_000_000}">' + "<p>a" * 300, "links of its blocks"),
        ("<table><tr>" + "<td colspan=200 rowspan=9999>a" * 500 + "<tr><td>a" * 200, "tables span"),
        ("<p>" + "".join(f"<b id={n}>" for n in range(2400)) + "<p>a" * 2400, "unclosed formatting"),
    ],
    ids=["elements", "links", "spans", "formatting"],
)
def test_a_page_cannot_ask_for_unbounded_work(html, reason):
    with pytest.raises(LimitError, match=reason):
        markup.extract_html(html)


@pytest.mark.parametrize(
    ("opening", "piece"),
    [("", "<p><font id={}>a</font>"), ("", "<p><font size=2>a"), ("<table>", "<tr><td><font id={}>a")],
)
def test_ordinary_sloppy_formatting_is_read(opening, piece):
    html = opening + "".join(piece.format(number) for number in range(3000))
    assert len(markup.extract_html(html).blocks) == 3000


def test_a_pdf_has_a_limit_on_words(monkeypatch):
    monkeypatch.setattr(pdf, "MAX_WORDS", 2)
    assert pdf.extract_pdf(make_pdf([(700, "one two")])).text == "one two"
    with pytest.raises(LimitError, match="more than 2 words"):
        pdf.extract_pdf(make_pdf([(700, "one two three")]))


@on_linux
def test_a_pdf_that_exhausts_its_reader_is_still_recorded(archive, site, monkeypatch):
    monkeypatch.setattr(reading, "MAX_READER_BYTES", 200_000_000)
    small, huge = make_pdf([(700, "a")]), make_pdf([(700, "a")] * 500_000)
    assert archive.capture(site.add(Reply(small, "application/pdf")), FETCH).outcome == "complete"
    capture = archive.capture(site.add(Reply(huge, "application/pdf")), FETCH)
    assert_recorded_without_text(archive, capture, huge, "memory")


def test_running_out_of_memory_while_writing_the_outline_leaves_a_record(archive, site, monkeypatch):
    def exhausted(blocks):
        raise MemoryError

    monkeypatch.setattr(stored, "write_outline", exhausted)
    capture = archive.capture(site.add(Reply("a,b", "text/csv")), FETCH)
    assert_recorded_without_text(archive, capture, b"a,b", "not enough memory")


UNDER_A_CAP = """
import resource, sys
from recorder import LimitError
from recorder.text.served import extract_served

body = sys.argv[2].encode() * 1_500_000
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 70_000_000,) * 2)
try:
    extract_served(body, (("content-type", sys.argv[1]),), "")
except LimitError as error:
    print(error)
"""


@on_linux
@pytest.mark.parametrize(("media_type", "piece"), [("text/csv", "12,34\n"), ("text/html", "<p>a")])
def test_running_out_of_memory_while_extracting_is_a_clear_error(media_type, piece):
    command = [sys.executable, "-c", UNDER_A_CAP, media_type, piece]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.stdout, result.stderr) == ("there was not enough memory\n", "")


def test_a_text_with_a_huge_outline_verifies(archive, site):
    """Its outline is longer than the 64 MB that are kept of other records."""
    capture = archive.capture(site.add(f'<a href="/{"x" * 100_000}">' + "<p>a" * 700), FETCH)
    assert capture.evidence["http_fetch"].text.outline.size > 70_000_000
    assert archive.verify().ok
