"""The part of `everything.py` that times pages with sections to open, and documents."""

import io
import sys
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from operations import Afresh, Operation, unique
from pages import Site, paragraphs
from pdf import page as pdf_page
from PIL import Image, ImageDraw
from workbook import calls_xlsx

from recorder import Archive

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from office_files import docx, paragraph
from pdfs import pdf

SECTIONS = {"small": 2, "large": 12}
"""Folded sections, and as many tabs."""
PDF_PAGES = {"small": 2, "large": 50}
DOCUMENT_LINES = {"small": 20, "large": 3000}
"""A Word file's paragraphs, or a workbook's rows."""
_OFFICE = "application/vnd.openxmlformats-officedocument"
_CHOOSE_TAB = """<script>
const tabs = document.querySelectorAll("[role=tab]");
for (const tab of tabs) tab.onclick = () => tabs.forEach((other) => {
  other.ariaSelected = other === tab;
  document.getElementById(other.getAttribute("aria-controls")).hidden = other !== tab;
});
</script>"""


def sections_page(count: int) -> str:
    texts, numbers = paragraphs(5, 2 * count), range(count)
    folded = (f"<details><summary>Section {n}</summary><p>{texts[n]}</details>" for n in numbers)
    tabs = (
        f"<button role=tab aria-controls=p{n} aria-selected={'false' if n else 'true'}>Quay {n}</button>"
        for n in numbers
    )
    panels = (f"<p role=tabpanel id=p{n} {'hidden' if n else ''}>{texts[count + n]}</p>" for n in numbers)
    parts = ["<h1>Rules</h1>", *folded, "<div role=tablist>", *tabs, "</div>", *panels, _CHOOSE_TAB]
    return f'<!doctype html><html lang="en"><title>Rules</title><main>{"".join(parts)}</main>'


def scan() -> bytes:
    picture = Image.new("L", (1200, 400), "white")
    ImageDraw.Draw(picture).text((60, 60), "Notice to vessels\nThe berth fee is 240 euros.", font_size=48)
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _captured(name: str, url: str) -> Operation:
    tool, action = ("capture", {"urls": [url]}), ("capture", {"url": url})
    return Operation(name, ["capture", url], lambda a: a.capture(url), tool, action)


def with_sections(site: Site, size: str) -> list[Operation | Afresh]:
    path = f"/sections-{unique()}"
    site.documents[path], url = sections_page(SECTIONS[size]), site.origin + path
    return [
        _captured("capture, opening sections and tabs", url),
        Operation(
            "capture --no-open-sections",
            ["capture", url, "--no-open-sections"],
            lambda a: a.capture(url, open_sections=False),
            ("capture", {"urls": [url], "open_sections": False}),
        ),
    ]


def with_documents(archive: Archive, site: Site, size: str) -> list[Operation | Afresh]:
    def served(media_type: str, content: bytes) -> str:
        site.files[path := f"/file-{unique()}"] = media_type, content
        return site.origin + path

    def on_the_pdf(name: str, operation: Callable[[str, str], Operation]) -> Afresh:
        return Afresh(name, lambda title: operation(title, pdf_capture().id))

    def read(title: str, capture: str) -> Operation:
        command, tool = ["text", capture, "--markdown"], ("read", {"page": capture})
        return Operation(
            title, command, lambda a: a.text(capture, markdown=True), tool, f"-/capture/{capture}"
        )

    def cited(title: str, capture: str) -> Operation:
        form = {"id": capture, "quote": (words := f"Article {PDF_PAGES[size]}")}
        return Operation(
            title, ["cite", capture, words], lambda a: a.cite(capture, words), ("cite", form), ("cite", form)
        )

    def pictured(title: str, _: str) -> Operation:
        return Operation(
            title, None, None, web=f"-/page/{pdf_capture().evidence['http_fetch'].evidence_id}/1"
        )

    pdf_url = served("application/pdf", pdf(*map(pdf_page, range(1, PDF_PAGES[size] + 1))))
    pdf_capture = cache(lambda: archive.capture(pdf_url))
    word = docx("".join(map(paragraph, paragraphs(9, DOCUMENT_LINES[size]))))
    embedding = f'<h1>Regulations</h1><p>They follow.</p><embed src="{pdf_url}" width=800 height=600>'
    files = {
        "a PDF": pdf_url,
        "a page that embeds it": served("text/html", embedding.encode()),
        "a Word file": served(f"{_OFFICE}.wordprocessingml.document", word),
        "a workbook": served(f"{_OFFICE}.spreadsheetml.sheet", calls_xlsx(DOCUMENT_LINES[size])),
    }
    if size == "small" and find_spec("rapidocr"):
        files["a scan"] = served("image/png", scan())
    return [
        *(_captured(f"capture {name}", url) for name, url in files.items()),
        on_the_pdf("read a PDF", read),
        on_the_pdf("cite a PDF", cited),
        on_the_pdf("a PDF's page as a picture", pictured),
    ]
