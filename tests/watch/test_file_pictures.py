"""A picture or chart that changes inside a file is a change. Encoding it again, or moving it, is none."""

import io
import zipfile

import pdfs
import pytest
from helpers import FETCH
from loopback import Reply
from office_files import docx, odt, packed, paragraph, relationships, run, xlsx
from PIL import Image, ImageDraw, ImageFont

WORDS = "The zones are shown on the map, and the fee for each of them is given there."


def sign(words):
    picture = Image.new("RGB", (400, 120), "white")
    ImageDraw.Draw(picture).text((20, 40), words, "black", ImageFont.load_default(28))
    return picture


def encoded(words, form="PNG", **options):
    sign(words).save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def with_parts(file, parts):
    package = zipfile.ZipFile(io.BytesIO(file))
    return packed({name: package.read(name) for name in package.namelist()} | parts)


def word_file(*pictures, crop="", author="Clerk", name="image"):
    placed = "".join(
        f'<w:drawing><blip r:embed="p{n}"/><srcRect {crop}/></w:drawing>' for n in range(len(pictures))
    )
    links = [(f"p{n}", "image", f"media/{name}{n}") for n in range(len(pictures))]
    return with_parts(
        docx(paragraph(run(WORDS) + f"<w:r>{placed}</w:r>"), author),
        {"word/_rels/document.xml.rels": relationships(*links)}
        | {f"word/media/{name}{n}": picture for n, picture in enumerate(pictures)},
    )


def workbook(value=40, form="barChart", colour="red"):
    namespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    chart = f'<chartSpace><{form}><fill val="{colour}"/><pt idx="0"><v>{value}</v></pt></{form}></chartSpace>'
    return with_parts(
        xlsx({"Fees": [["Zone", "Fee"], ["North", 40]]}),
        {
            "xl/worksheets/_rels/0.xml.rels": relationships(("d", "drawing", "../drawings/1.xml")),
            "xl/drawings/1.xml": f'<wsDr xmlns:r="{namespace}"><chart r:id="c"/></wsDr>',
            "xl/drawings/_rels/1.xml.rels": relationships(("c", "chart", "../charts/1.xml")),
            "xl/charts/1.xml": chart,
        },
    )


def open_text(picture, value=1):
    link = 'xmlns:xlink="http://www.w3.org/1999/xlink" xlink:href'
    frames = f'<draw:frame><draw:image {link}="Pictures/a"/><draw:object {link}="./Object 1"/></draw:frame>'
    parts = {"Pictures/a": picture, "Object 1/content.xml": f'<a><chart><cell value="{value}"/></chart></a>'}
    return odt(f"<text:p>{WORDS}{frames}</text:p>", more=parts)


def leaflet(words="Zone A: 40", bar=60, down=0.0, producer="One"):
    page = [
        f"0.9 g 60 {690 - down} {480 - down} 30 re f 0 g",
        *(pdfs.line(72, 700 - down - 15 * n, WORDS) for n in range(4)),
        f"0.9 g 545 {690 - down} {40 - down} 30 re f 0 g",
        f"q 200 0 0 {60 + down / 50} 72 {500 - down} cm /I Do Q",
        f"72 {300 - down} 30 80 re f 120 {300 - down} 30 {bar} re f",
    ]
    return pdfs.pdf(page, extras=[pdfs.image(sign(words)), f"<</Producer({producer})>>"])


A, B = encoded("Zone A: 40"), encoded("Zone A: 48")
CASES = {
    "word: another digit": (word_file(A), word_file(B), "edited"),
    "word: swapped": (word_file(A, B), word_file(B, A), "edited"),
    "word: cropped": (word_file(A), word_file(A, crop='r="50000"'), "edited"),
    "word: added": (word_file(A), word_file(A, B), "added"),
    "word: a format that is not decoded": (word_file(b"EMF 1"), word_file(b"EMF 2"), "edited"),
    "word: metadata": (word_file(A), word_file(A, author="Another", name="renamed"), None),
    "word: encoded again": (word_file(A), word_file(encoded("Zone A: 40", "JPEG", quality=80)), None),
    "workbook: a figure": (workbook(), workbook(48), "edited"),
    "workbook: the type": (workbook(), workbook(form="pieChart"), "edited"),
    "workbook: a colour": (workbook(), workbook(colour="blue"), None),
    "odt: picture": (open_text(A), open_text(B), "edited"),
    "odt: chart": (open_text(A), open_text(A, 2), "edited"),
    "pdf: another digit": (leaflet(), leaflet("Zone A: 48"), "edited"),
    "pdf: a bar": (leaflet(), leaflet(bar=63), "edited"),
    "pdf: moved, with another digit": (leaflet(), leaflet("Zone A: 48", down=20.3), "edited"),
    "pdf: moved, with another bar": (leaflet(), leaflet(bar=63, down=20.3), "edited"),
    "pdf: moved": (leaflet(), leaflet(down=20.3), None),
    "pdf: metadata": (leaflet(), leaflet(producer="Two"), None),
}


@pytest.mark.parametrize("name", CASES)
def test_pictures_in_files_are_compared(shared, site, name):
    *files, kind = CASES[name]
    url = site.add(lambda _: Reply(files.pop(0), "application/octet-stream"))
    old, new = (shared.capture(url, FETCH) for _ in range(2))
    found = shared.diff(old.capture_id, new.capture_id)
    assert found.verdict == ("content_changed" if kind else "formatting_only")
    assert [(change.kind, change.impact) for change in found.changes] == [(kind, ("picture",))] * bool(kind)


def test_a_picture_in_a_linked_file_raises_an_alert_and_an_unreadable_one_is_no_confirmation(archive, site):
    def look(file):
        site.add(Reply(file, "application/octet-stream"), "/zones.xlsx")
        return archive.recrawl(force=True)[0]

    archive.add_source(
        "zones", site.add(f"{WORDS} <a href=/zones.xlsx>Map</a>"), render=False, linked_documents="a"
    )
    look(workbook())
    assert "chart 1 of the file" in look(workbook(48)).alert
    assert look(with_parts(workbook(48), {"xl/charts/1.xml": "<chartSpace>"})).result == "could_not_check"
