"""The text of a PDF as a reader sees it."""

import io
import random
import time

import pytest
from helpers import FETCH
from loopback import Reply
from pdfs import image, line, lines, pdf, stream, table
from PIL import Image

from recorder.anchors.boxes import place
from recorder.model.errors import InputError, LimitError
from recorder.text.documents import reading
from recorder.text.documents.pdf import extract_pdf, render_page

LEFT = [
    "Boats must be tied up at the pier",
    "before the lamps are lit, and no",
    "engine may run in the harbour",
    "between dusk and the first ferry.",
]
RIGHT = [
    "Swimming is allowed from the",
    "eastern beach only, and never",
    "while the red flag is flying over",
    "the hut of the lifeguard on duty.",
]


def said(extracted, page=None):
    blocks = (block for block in extracted.blocks if page in (None, block.page))
    return [" ".join(extracted.text[block.start : block.end].split()) for block in blocks]


def marked(extracted, field, page=None):
    blocks = (block for block in extracted.blocks if page in (None, block.page))
    return [extracted.text[start:end] for block in blocks for start, end in getattr(block, field)]


def cells(extracted):
    return {
        (block.row_header, block.column_header): " ".join(extracted.text[block.start : block.end].split())
        for block in extracted.blocks
        if block.row_header and block.column > 1
    }


def captured(archive, site, data):
    return archive.capture(site.add(Reply(data, "application/pdf")), FETCH)


SECRET = line(72, 500, "Secret words")
HIDING = {
    "under a white box": [SECRET, "1 g 70 495 200 18 re f"],
    "under a black box": [SECRET, "0 g 70 495 200 18 re f"],
    "with only its feet uncovered": [SECRET, "1 g 70 502 200 18 re f"],
    "black on black": ["70 495 200 18 re f", SECRET],
    "in white": ["1 g", SECRET],
    "nearly white": ["0.97 g", SECRET],
    "in the band's colour": ["0.2 0.4 0.8 rg 70 495 200 18 re f", SECRET],
    "with no ink": ["3 Tr", SECRET],
    "transparent": ["/Clear gs", SECRET],
    "clipped": ["0 0 50 50 re W n", SECRET],
    "off the page": [line(700, 500, "Secret words")],
    "tiny": [line(72, 500, "Secret words", 0.5)],
    "in a hidden layer": ["/OC /L BDC", SECRET, "EMC"],
    "painted out and written over": [SECRET, "1 g 70 495 200 18 re f 0 g", line(73, 501, "Public notice")],
    "with no ink over other words": [line(72, 500, "Public notice"), "3 Tr", SECRET],
}
SHOWING = {
    "white on a dark band": ["70 495 200 18 re f 1 g", SECRET],
    "on a highlight": ["1 1 0 rg 70 495 200 18 re f 0 g", SECRET],
    "pale": ["0.8 g", SECRET],
    "red on a green of the same brightness": ["0 0.5 0 rg 70 495 200 18 re f 1 0 0 rg", SECRET],
    "in outline": ["1 Tr", SECRET],
    "small": [line(72, 500, "Secret words", 4)],
    "in a frame": [SECRET, "70 495 200 18 re S"],
    "under a watermark": [SECRET, "0.8 g BT /F 60 Tf .7 .7 -.7 .7 60 440 Tm (DRAFT) Tj ET"],
}


@pytest.fixture(scope="module")
def inks():
    layer = "/OCProperties<</OCGs[5 0 R]/D<</OFF[5 0 R]>>>>"
    pages = ([line(72, 600, "Plain words"), *operators] for operators in (HIDING | SHOWING).values())
    return extract_pdf(pdf(*pages, extras=["<</Type/OCG/Name(Old)>>"], catalog=layer))


@pytest.mark.parametrize(("page", "way"), [*enumerate(HIDING | SHOWING, 1)])
def test_only_words_that_leave_no_ink_are_hidden(inks, page, way):
    assert "Secret words" in said(inks, page)
    assert marked(inks, "hidden", page) == (["Secret words"] if way in HIDING else [])


def test_a_picture_hides_words_and_a_box_hides_a_digit():
    noise = Image.frombytes("L", (40, 10), random.Random(1).randbytes(400))
    page = [
        SECRET,
        "q 200 0 0 30 60 490 cm /I Do Q",
        line(72, 400, "Rent 9000 euros"),
        "1 g 120.7 395 7 18 re f",
    ]
    extracted = extract_pdf(pdf(page, extras=[image(noise)]))
    assert marked(extracted, "hidden") == ["0", "Secret words"]
    assert not any(block.machine_read for block in extracted.blocks)


def test_hidden_words_have_no_proof_and_support_no_claim(shared, site):
    old = [line(72, 700, "The rent is 900 euros."), "1 g 70 695 200 18 re f 0 g"]
    capture = captured(shared, site, pdf([*old, line(72, 700, "The rent is 950 euros.")]))
    shown, hidden = (shared.cite(capture.id, f"The rent is {rent} euros.") for rent in (950, 900))
    assert shown.attachments["http_fetch"].visibility == "shown"
    assert (hidden.attachments["http_fetch"].visibility, hidden.attachments["http_fetch"].boxes) == (
        "hidden",
        (),
    )
    assert "no reader saw them" in hidden.notes[0]
    claims = [{"text": passage.exact, "passage_ids": [passage.id]} for passage in (shown, hidden)]
    checked = shared.check({"question": "What is the rent?", "claims": claims})
    assert [claim.support_status for claim in checked.claims] == ["supported", "unsupported"]


def test_covering_words_is_a_change(shared, site):
    words = [line(72, 700, "Pets are not allowed in the flats.")]
    old, new = (captured(shared, site, pdf(page)) for page in (words, [*words, "1 g 119 695 20 18 re f"]))
    assert shared.diff(old.id, new.id).verdict == "content_changed"


def test_lines_through_words_strike_them_and_other_lines_do_not():
    quads = "/QuadPoints[72 411 140 411 72 397 140 397]/Rect[72 397 140 411]"
    notes = [
        f"<</Subtype/StrikeOut/C[1 0 0]{quads}>>",
        f"<</Subtype/Underline/C[1 0 0]{quads.replace('4', '3')}>>",
    ]
    page = [
        *(line(72, 700, "Stroked line"), "72 703.5 m 140 703.5 l S"),
        *(line(72, 650, "Thin box stays"), "72 653 47 0.8 re f"),
        *(line(72, 600, "Underlined"), "72 598 m 140 598 l S"),
        *(line(72, 550, "Overlined"), "72 561 m 140 561 l S"),
        *("1 G 72 503.5 m 140 503.5 l S 0 G", line(72, 500, "White line")),
        *(line(72, 450, "Slanted"), "72 449 m 113 459 l S"),
        line(72, 400, "Annotated"),
        line(72, 300, "Noted"),
    ]
    extracted = extract_pdf(pdf(page, extras=notes, page="/Annots[5 0 R 6 0 R]"))
    assert marked(extracted, "struck") == ["Stroked line", "Thin box", "Slanted", "Annotated"]
    assert not marked(extracted, "hidden")


def test_footnote_marks_stay_raised_and_their_notes_follow_the_text():
    def raised(y, before, mark):
        return f"BT /F 12 Tf 72 {y} Td ({before}) Tj /F 7 Tf 5 Ts ({mark}) Tj 0 Ts ET"

    first = [raised(300, "A pitch has 12 m", 2), raised(200, "The deposit for it, which is EUR 400", 1)]
    extracted = extract_pdf(pdf([*first, line(72, 120, "1 Kept apart.", 8)], [line(72, 700, "is returned.")]))
    assert said(extracted) == [
        "A pitch has 12 m²",
        "The deposit for it, which is EUR 400¹",
        "is returned.",
        "1 Kept apart.",
    ]
    marks = [mark for block in extracted.blocks for mark in block.marks]
    assert [(extracted.text[mark.start : mark.end], mark.kind) for mark in marks] == [("¹", "footnote")]


def test_columns_are_read_down_in_whatever_order_they_are_drawn():
    drawn = [
        line(72, 640, "Rules of the harbour and of the beaches that lie on either side", 16, "B"),
        *table((72, 310), 600, *zip(LEFT, RIGHT, strict=True)).split("\n"),
        line(72, 520, "Ask at the office."),
    ]
    pages = [random.Random(seed).sample(drawn, len(drawn)) for seed in range(12)]
    extracted = extract_pdf(pdf(*pages))
    for page in range(1, len(pages) + 1):
        assert said(extracted, page)[1:] == [" ".join(LEFT), " ".join(RIGHT), "Ask at the office."]


def test_a_table_of_sentences_is_still_read_across():
    rows = [*zip(LEFT[:2], RIGHT[:2], strict=True), ("", "")]
    extracted = extract_pdf(pdf([table((72, 310), 700, *rows * 3)]))
    assert said(extracted) == [" ".join(LEFT[:2]), " ".join(RIGHT[:2])] * 3


def test_numbered_paragraphs_are_no_table():
    rows = [("1.1", LEFT[0]), ("", LEFT[1]), ("1.2", RIGHT[0]), ("", RIGHT[1])]
    assert not any(block.table for block in extract_pdf(pdf([table((72, 110), 700, *rows)])).blocks)


def test_a_table_keeps_its_headers_and_headings_over_a_page_break():
    xs = 72, 250, 400
    rows = [
        ("Permit", "Fee", "Deposit"),
        ("Crane over a", "365", "90"),
        ("public road", "", ""),
        ("Skip", "", "15"),
    ]
    first = [line(72, 400, "Charges", 20, "B"), line(72, 360, "Works", 12, "B"), lines(72, 330, *LEFT)]
    second = [table(xs, 780, ("Scaffold", "140", "30"), ("Hoarding", "95", "20")), line(290, 40, "2")]
    extracted = extract_pdf(pdf([*first, table(xs, 150, *rows), line(290, 40, "1")], second))
    assert cells(extracted) == {
        ("Crane over a public road", "Fee"): "365",
        ("Crane over a public road", "Deposit"): "90",
        ("Skip", "Deposit"): "15",
        ("Scaffold", "Fee"): "140",
        ("Scaffold", "Deposit"): "30",
        ("Hoarding", "Fee"): "95",
        ("Hoarding", "Deposit"): "20",
    }
    last = [block for block in extracted.blocks if block.table][-1]
    assert (last.table, str(last.locator)) == (1, "page 2 > Charges > Works > row Hoarding, column Deposit")


@pytest.mark.parametrize(
    ("turn", "matrix"), [(90, "0 1 -1 0 595 0"), (180, "-1 0 0 -1 595 842"), (0, "0 1 -1 0 595 0")]
)
def test_a_turned_page_is_read_upright_with_boxes_on_its_words(turn, matrix):
    data = pdf(
        [f"{matrix} cm", table((72, 310), 500, *zip(LEFT, RIGHT, strict=True))], page=f"/Rotate {turn}"
    )
    extracted = extract_pdf(data)
    assert said(extracted) == [" ".join(LEFT), " ".join(RIGHT)]
    boxes, _ = place(extracted.text, extracted.layout, 0, len(extracted.text))
    picture = Image.open(io.BytesIO(render_page(data, 1))).convert("L")
    assert picture.getextrema()[0] < 50
    for box in boxes:
        picture.paste(255, (box.x - 1, box.y, box.x + box.width + 1, box.y + box.height))
    assert picture.getextrema()[0] > 200


def test_a_quote_across_pages_leaves_out_heads_and_page_numbers(shared, site):
    def page(number, *body):
        return [line(72, 800, "Harbour rules", 9), *body, line(280, 40, f"Page {number} of 2", 9)]

    first = page(1, lines(72, 130, "Mooring at the pier needs the written authori-", "sation of the har-"))
    capture = captured(shared, site, pdf(first, page(2, line(72, 750, "bour master on duty."))))
    passage = shared.cite(capture.id, "written authorisation of the harbour master")
    assert passage.exact == "written authori-\nsation of the har-\nbour\nmaster"
    assert {box.page for box in passage.attachments["http_fetch"].boxes} == {1, 2}
    assert shared.cite(capture.id, "Page 2 of 2").locator.page == 2
    assert capture.id in [hit.capture_id for hit in shared.search("authorisation")]
    assert capture.id in [hit.capture_id for hit in shared.search("mooring harbour")]


def test_form_fields_say_what_they_show():
    def field(y, entries, width=150):
        return f"<</Subtype/Widget/T(f{y})/F 4/Rect[160 {y - 4} {160 + width} {y + 12}]{entries}>>"

    def look(content):
        return stream(content, "/Subtype/Form/BBox[0 0 150 16]/Resources<</Font<</F 3 0 R>>>>")

    tick = "/FT/Btn/AP<</N<</Yes 6 0 R>>>>"
    fields = [
        field(700, "/FT/Tx/V(900 euros)/AP<</N 5 0 R>>"),
        field(660, "/FT/Tx/V(Lamps and rope)/DA(/F 12 Tf 0 g)"),
        field(620, f"{tick}/V/Yes/AS/Yes", 14),
        field(580, f"{tick}/V/Off/AS/Off", 14),
        field(540, "/FT/Tx/V(Unseen)/DA(/F 12 Tf 0 g)").replace("/F 4", "/F 2"),
    ]
    references = " ".join(f"{7 + n} 0 R" for n in range(len(fields)))
    labels = lines(
        72, 700, "The fee paid was", "The goods were", "Holds a licence:", "Has a vehicle is", step=40
    )
    data = pdf(
        [labels],
        extras=[look(line(2, 4, "400 euros")), look(line(2, 4, "4")), *fields],
        page=f"/Annots[{references}]",
        catalog=f"/AcroForm<</Fields[{references}]/DR<</Font<</F 3 0 R>>>>>>",
    )
    extracted = extract_pdf(data)
    assert " ".join(said(extracted)) == (
        "The fee paid was 400 euros The goods were Lamps and rope Holds a licence: ☒ Has a vehicle is ☐"
    )
    assert not marked(extracted, "hidden")


PRINTED = """<meta charset=utf-8>
<style>td,th{border:1px solid;padding:4px}table{border-collapse:collapse}</style>
<h1>Fares</h1><h2>Ferry</h2>
<table><tr><th rowspan=2>Zone<th colspan=2>Adults<tr><th>Day<th>Month
<tr><td rowspan=2>North<td>4<td>40<tr><td>5<td>50<tr><td>South<td>6<td>60</table>
<h2>Notices</h2>
<p dir=rtl>لا يجوز دفع (رسوم الطلب) قبل 15 مايو، وهي 1,250.50 دينارا.</p><h2>More</h2>
<p dir=rtl>יש להגיש את הבקשה עד 31.12.2026, בקובץ Open Data בלבד.</p><h2>Last</h2>
<table dir=rtl><tr><th>שירות<th>אגרה<tr><td>רישיון<td>150<tr><td>העתק<td>40</table>"""


@pytest.mark.browser
@pytest.mark.parametrize("tagged", [False, True])
def test_what_chromium_prints_is_read_as_it_was_written(page, tagged):
    page.set_content(PRINTED)
    extracted = extract_pdf(page.pdf(tagged=tagged))
    assert "لا يجوز دفع (رسوم الطلب) قبل 15 مايو، وهي 1,250.50 دينارا." in said(extracted)
    assert "יש להגיש את הבקשה עד 31.12.2026, בקובץ Open Data בלבד." in said(extracted)
    found = cells(extracted)
    assert (found["North", "Adults / Month"], found["South", "Adults / Day"]) == ("50", "6")
    assert found["רישיון", "אגרה"] == "150"
    assert next(block for block in extracted.blocks if block.table).headings == ("Fares", "Ferry")


def test_a_locked_or_broken_file_keeps_its_bytes_and_says_why(shared, site):
    lock = f"<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"
    locked = pdf([SECRET], extras=[lock], trailer="/Encrypt 5 0 R/ID[<33><33>]")
    for data, why in ((locked, "protected by a password"), (b"%PDF-1.4 and no more", "cannot be read")):
        capture = captured(shared, site, data)
        assert capture.outcome == "partial" and why in capture.reasons[0]
        assert shared.content(capture.id) == data


def test_a_damaged_file_gives_text_or_a_reason():
    whole, chance = (
        pdf([table((72, 310), 700, *zip(LEFT, RIGHT, strict=True)), "72 703 99 1 re f"]),
        random.Random(3),
    )
    for _ in range(8):
        damaged = bytearray(whole)
        for _ in range(6):
            damaged[chance.randrange(len(whole))] = chance.choice(b"0-9/ (")
        try:
            assert len(extract_pdf(bytes(damaged)).text) < len(whole)
        except InputError as error:
            assert "PDFium" in str(error) or "Failed to load" in str(error)


def test_a_page_that_takes_too_long_is_given_up(monkeypatch):
    monkeypatch.setattr(reading, "MAX_PAGE_SECONDS", 0.5)
    slow, started = pdf([SECRET, "1 g", "0 0 m 595 842 l 0 842 l f\n" * 300_000]), time.monotonic()
    with pytest.raises(LimitError, match=r"0\.5 s for a page"):
        extract_pdf(slow)
    with pytest.raises(LimitError, match=r"0\.5 s for a page"):
        render_page(slow, 1)
    assert time.monotonic() - started < 10


def in_font(name, *operators):
    return extract_pdf(pdf(operators).replace(b"/BaseFont/Helvetica/", f"/BaseFont/{name}/".encode()))


@pytest.mark.parametrize(
    ("font", "rows", "is_table"),
    [
        ("Courier", [("fee = 40;", "// a day"), ("tax = of(fee);", "// due"), ("put(tax);", "//")], False),
        ("Courier", [("Berth", "Fee"), ("North (old)", "40.50"), ("South", "1 200")], True),
        ("Helvetica", [("A", "=", "B + C"), ("B", "=", "2 C"), ("C", "=", "D - 1")], False),
        ("Helvetica", [("Aim . . . . . . .", "1"), ("Fees . . . . . . .", "4"), ("Appeals", "12")], False),
        ("Helvetica", [("Day . . . . . . . .", "9"), ("Night . . . . . . . .", "4"), ("Week", "40")], True),
        ("Helvetica", [("Stay", "Fee"), ("Day . . . . . . . .", "4"), ("Week . . . . . . . .", "20")], True),
    ],
)  # fmt: skip
def test_code_formulas_and_contents_are_no_tables(font, rows, is_table):
    extracted = in_font(font, table((72, 250, 330)[: len(rows[0])], 600, *rows))
    assert any(block.table for block in extracted.blocks) == is_table
    assert extracted.text.split() == " ".join(cell for row in rows for cell in row).split()


def test_a_note_in_the_margin_does_not_interrupt_the_text():
    text = [
        f"{left} and {right}".lower().replace(".", "") for left, right in zip(LEFT, RIGHT, strict=True)
    ] * 3
    note = [line(40, 655 - 9 * n, words, 8) for n, words in enumerate(("Harbour", "Office,", "Quay 4"))]
    assert " ".join(text) in said(extract_pdf(pdf([lines(150, 700, *text, step=14), *note])))


def ruled(*boxes):
    """Each is a column, a row, how many of each it spans, and its words."""
    drawn = []
    for column, row, columns, rows, words in boxes:
        x, y = 72 + 120 * column, 600 - 20 * row
        drawn += [f"{x} {y - 20 * rows} {120 * columns} {20 * rows} re S", line(x + 4, y - 14, words)]
    return drawn


def test_headers_that_span_columns_of_words():
    head = [(0, 0, 1, 2, "Office"), (1, 0, 2, 1, "Opening"), (1, 1, 1, 1, "Weekdays"), (2, 1, 1, 1, "Sunday")]
    rows = [("Harbour", "open", "closed"), ("Town hall", "mornings", "on call")]
    body = [(x, y, 1, 1, words) for y, row in enumerate(rows, 2) for x, words in enumerate(row)]
    assert cells(extract_pdf(pdf(ruled(*head, *body))))["Town hall", "Opening / Sunday"] == "on call"


def test_rows_without_upright_lines_keep_the_columns_of_the_others():
    rows = [("North", "4", "20"), ("South", "5", "25")]
    body = [(x, y, 1, 1, words) for y, row in enumerate(rows, 1) for x, words in enumerate(row)]
    bare = table(
        (76, 196, 316), 586, ("Berth", "Day", "Week"), ("",) * 3, ("",) * 3, ("East", "6", "30"), step=20
    )
    found = cells(extract_pdf(pdf([*ruled(*body), "72 600 m 432 600 l S 72 520 360 20 re S", bare])))
    assert (found["South", "Day"], found["East", "Week"]) == ("5", "30")


def test_a_short_header_still_spans_its_columns_with_no_line_below_it():
    rules = [f"{x} 520 m {x} {600 if x in (72, 192, 552) else 580} l S" for x in range(72, 553, 120)]
    rules += [f"72 {y} m 552 {y} l S" for y in (600, 560, 540, 520)]
    rows = [
        ("", "", "Fee", ""),
        ("Berth", "Day", "Week", "Year"),
        ("North", "4", "20", "90"),
        ("East", "6", "30", "99"),
    ]
    found = cells(
        extract_pdf(pdf([*rules, line(76, 586, "Place"), table(range(76, 500, 120), 586, *rows, step=20)]))
    )
    assert found["East", "Fee / Day"] == "6"
