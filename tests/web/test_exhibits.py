"""Documents and pictures on a capture's page and in the report."""

import io
import re
from types import SimpleNamespace

import pytest
from helpers import BIN, FETCH, make_pdf, serving
from loopback import Reply, Site
from office_files import docx, paragraph, run, xlsx
from PIL import Image
from playwright.sync_api import expect

from recorder.export import report_exhibits

pytestmark = pytest.mark.browser

TRAP = "<img src=x onerror=alert(1)>"


def sideways_photo():
    exif = Image.Exif()
    exif[274] = 6
    Image.new("RGB", (300, 200), "teal").save(file := io.BytesIO(), "JPEG", exif=exif)
    return file.getvalue()


@pytest.fixture(scope="module")
def world(shared, site):
    def capture(body, label="application/octet-stream"):
        return shared.capture(site.add(Reply(body, label)), FETCH)

    with Site() as outside:
        pdf = make_pdf(*([(700, f"Clause {n} sets the fee.")] for n in range(1, 26)))
        site.add(Reply(pdf, "application/pdf"), "/terms.pdf")
        rows = [["Permit", "Zone", "Fee"], [TRAP, None, 365], *([f"Van {n}", "B", n] for n in range(2000))]
        made = SimpleNamespace(
            pdf=capture(pdf),
            embedding=shared.capture(site.add("<h1>Terms</h1><embed src=/terms.pdf type=application/pdf>")),
            broken=capture(b"%PDF-1.4 and no more"),
            photo=capture(sideways_photo(), "image/jpeg"),
            sheet=capture(xlsx({"Fees": rows})),
            word=capture(docx(paragraph(run("Bids close at noon.") + run("Or later.", "<w:vanish/>")))),
            svg=capture(
                "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 40 20'><rect width='40' height='20' "
                f"fill='teal'/><image href='{outside.origin}/p'/><script>console.log('ran')</script></svg>",
                "image/svg+xml",
            ),
        )
        shared.cite(made.pdf.id, "Clause 24 sets")
        shared.cite(made.embedding.id, "Clause 2 sets")
        shared.cite(made.sheet.id, "Van 1999")
        shared.cite(made.word.id, "close at noon")
        yield made
        assert not outside.log


@pytest.fixture(scope="module")
def client(shared, world):
    with serving(BIN / "recorder", "browse", "--archive", shared.path) as opened:
        yield opened


def open_capture(page, client, capture):
    page.set_extra_http_headers({"Authorization": client.headers["Authorization"]})
    page.goto(f"{client.base_url}/index/-/capture/{capture.id}")


def has_ink_under(page, highlight):
    highlight.scroll_into_view_if_needed()
    picture = highlight.locator("xpath=ancestor::div[1]/img")
    expect(picture).not_to_have_js_property("naturalWidth", 0)
    picture.evaluate("picture => picture.decode()")
    shown = Image.open(io.BytesIO(page.screenshot(clip=highlight.bounding_box())))
    return shown.convert("L").getextrema()[0] < 110


def test_a_quote_is_highlighted_on_its_page(page, client, world):
    for capture, number in ((world.pdf, 24), (world.embedding, 2)):
        open_capture(page, client, capture)
        expect(page.locator(".pages figure")).to_have_count(25)
        quoted = page.locator(".pages figure", has=page.locator("rect"))
        expect(quoted).to_contain_text(f"Page {number} of 25")
        assert has_ink_under(page, quoted.locator("rect").first)
        expect(page.locator(".text mark")).to_have_text(f"Clause {number} sets")


def test_a_picture_is_shown_upright_and_a_broken_file_says_why(client, world):
    shown = client.get(f"/index/-/capture/{world.photo.id}").text
    address = re.search(r'<img src="([^"]+)" width="200" height="300"', shown)[1]
    assert Image.open(io.BytesIO(client.get(address).content)).size == (200, 300)
    assert client.get(address[:-1] + "7").status_code == 400
    assert "It cannot be shown" in client.get(f"/index/-/capture/{world.broken.id}").text


def test_a_drawing_is_shown_and_never_runs(page, client, world):
    messages = []
    page.on("console", lambda message: messages.append(message.text))
    open_capture(page, client, world.svg)
    picture = page.locator(".pages img")
    picture.evaluate("picture => picture.decode()")
    assert Image.open(io.BytesIO(picture.screenshot())).getpixel((50, 50))[:3] == (0, 128, 128)
    page.goto(f"{client.base_url}{picture.get_attribute('src')}")
    assert page.locator("script").count() == 0 and "ran" not in messages


def test_a_workbook_is_a_table_that_keeps_its_quoted_row(page, client, world):
    open_capture(page, client, world.sheet)
    expect(page.locator(".grid th")).to_have_text(["Permit", "Zone", "Fee"])
    expect(page.locator(".grid tr").nth(1).locator("td")).to_have_text([TRAP, "", "365"])
    expect(page.locator(".grid tr").last.locator("td")).to_have_text(["Van 1999", "B", "1999"])
    expect(page.locator(".grid .gap")).to_have_count(1)


def test_the_report_shows_them_within_its_limits(page, shared, world, tmp_path, monkeypatch):
    ids = [capture.id for capture in vars(world).values()]
    shared.export(ids, output=tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    pdf, word = page.locator(f"#{world.pdf.id}"), page.locator(f"#{world.word.id}")
    expect(pdf.locator(".drawn")).to_have_count(report_exhibits.MAX_PAGES_OF_A_FILE)
    expect(pdf.locator("figure", has=page.locator("rect"))).to_contain_text("Page 24 of 25")
    assert has_ink_under(page, pdf.locator("rect").first)
    expect(word.locator(".text mark")).to_have_text("close at noon")
    expect(word.locator(".text .unseen")).to_have_text("Or later.")
    expect(page.locator(f"#{world.svg.id} .drawn img")).to_have_count(1)
    monkeypatch.setattr(report_exhibits, "MAX_EXHIBIT_BYTES", 1)
    shared.export([world.word.id, world.photo.id], output=tmp_path / "small.html")
    assert "1 of its files is not shown" in (tmp_path / "small.html").read_text()


def test_the_screenshot_says_which_file_stood_in_the_place_of_a_plugin(client, world):
    note = (
        client.get(f"/index/-/capture/{world.embedding.id}")
        .text.partition("What a reader saw.")[2]
        .partition("</p>")[0]
    )
    assert "load plugin" in note and f"/download/{world.embedding.documents[0].evidence.evidence_id}" in note
