"""What the context of some words is, and which edits change it."""

import pytest
from helpers import page_of
from hypothesis import given
from hypothesis import strategies as st

from recorder.anchors.alignment import Alignment
from recorder.anchors.attach import attach
from recorder.anchors.context_changes import context_changes
from recorder.anchors.locate import find
from recorder.text.context.parts import context_of

WORDS = "£48"
FEE = f"<p>A plot costs {WORDS} a season.</p>"
TABLE = f"<tr><th>Plot<th>Rent<th>Deposit<tr><th>Half<td>£26<td>£10<tr><th>Full<td>{WORDS}<td>£20</table>"
ELSEWHERE = "<h2>Water</h2><p>The taps are off in winter.</p>"


def page(main, top="", title="Allotments"):
    return page_of(f"<header>{top}<nav><a href=/>Home</a></nav></header><main><h1>{title}</h1>{main}</main>")


def parts(main):
    read = page(main)
    return [(part.kind, part.text) for part in context_of(read, *find(read, WORDS)[0])]


def changes(old, new):
    (span,) = find(old, WORDS)
    match = attach(Alignment(old, new), span)
    assert match.state in ("exact", "moved") and new.text[slice(*match.span)] == WORDS
    return [(change.kind, change.old, change.new) for change in context_changes(old, span, new, match.span)]


def test_a_cell_has_its_notices_headings_caption_headers_and_footnote():
    table = TABLE.replace("Full", "Full†")
    main = f"<p class=notice>Under review.</p><h2>Rents</h2><table><caption>Per season</caption>{table}"
    assert parts(f"{main}<p>Pay in March.</p><p>† Over 200 m².</p>{ELSEWHERE}") == [
        ("notice", "Under review."),
        ("heading", "Allotments"),
        ("heading", "Rents"),
        ("caption", "Per season"),
        ("row_header", "Full†"),
        ("column_header", "Rent"),
        ("table_note", "Pay in March."),
        ("footnote", "† Over 200 m²."),
    ]


def test_an_item_has_the_lead_in_of_each_list_that_it_is_in():
    main = f"<p>We refund these.</p><ul><li>Keys<li>Sheds<ol start=3><li>Up to {WORDS}. Ask first.</ol></ul>"
    assert parts(f"<blockquote>{main}</blockquote>")[1:] == [
        ("lead_in", "We refund these."),
        ("lead_in", "Sheds"),
        ("list_label", "3."),
        ("paragraph", "Ask first."),
        ("setting", "quotation"),
    ]


EDITS_OF_MEANING = [
    ("heading", f"<h2>Tenants</h2>{FEE}", "Tenants", "Visitors"),
    ("heading", f"<h2>Rents</h2>{FEE}", "Rents", "<del>Rents</del>"),
    ("label", f"<h2>Rents</h2><p><b>This year</b></p>{'<p>Read on.</p>' * 6}{FEE}", "This year", "Last year"),
    ("label", f"<h2>Rents</h2><div>Mieszkańcy</div>{FEE}", "Mieszkańcy", "Goście"),
    ("label", f"<details><summary>Who pays?</summary>{FEE}</details>", "pays?", "used to pay?"),
    ("lead_in", f"<p>These are due.</p><ul><li>Water<li>Rent of {WORDS}</ul>", "due", "waived"),
    ("lead_in", f"<ul><li>Due<ul><li>Rent of {WORDS}</ul></ul>", "Due", "Waived"),
    ("list_label", f"<ol><li>Rent is {WORDS}.</ol>", "<ol>", "<ol><li>Keys are free."),
    ("caption", f"<p>Rents are by the season.</p><table>{TABLE}", "season", "week"),
    ("table_note", f"<table>{TABLE}<p>Water is included.</p>", "included", "extra"),
    ("column_header", f"<table>{TABLE}", "Rent<th>Deposit", "Deposit<th>Rent"),
    ("column_header", f"<table>{TABLE.replace('<th>', '<td>')}", "Rent", "Fine"),
    (
        "row_group",
        f"<table>{TABLE.replace('<tr><th>Half', '<tr><th colspan=3>North<tr><th>Half')}",
        "North",
        "South",
    ),
    (
        "row_header",
        f"<table><tr><td rowspan=2>North<td rowspan=2>Adults<td>Half<td>£26<tr><td>Full<td>{WORDS}</table>",
        "Adults",
        "Schools",
    ),
    ("paragraph", FEE, "season.", "season. That is for schools alone."),
    ("footnote", f"<p>Rent is {WORDS}.*</p>{ELSEWHERE}<p>* With water.</p>", "With", "Without"),
    (
        "footnote",
        f"<p>Rent<sup><a href=#n2>2</a></sup> is {WORDS}.</p>{ELSEWHERE}"
        "<ol><li>See above.<li id=n2>With water.</ol>",
        "With",
        "Without",
    ),
    (
        "footnote",
        f"<p>Rent is {WORDS}. [1]</p>{ELSEWHERE}<aside>[1]<p>With water.</aside>",
        "With",
        "Without",
    ),
    (
        "footnote",
        f"<table>{TABLE.replace('Rent', 'Rent<sup><a href=#n>1</a></sup>')}{ELSEWHERE}"
        "<ol><li id=n><p>Due in May.<p>With water.</ol>",
        "With",
        "Without",
    ),
    ("notice", f"<p>Avoinna</p><h2>Rents</h2>{FEE}", "Avoinna", "Suljettu"),
    ("notice", f"<dl><dt>Tila:<dd>Voimassa</dl><h2>Rents</h2>{FEE}", "Voimassa", "Kumottu"),
    ("notice", f"<h2>Rents</h2>{FEE}<h3>Erratum</h3><hr>", "<hr>", "<p>The sum above is a misprint.</p>"),
    ("paragraph", f"{FEE}<hr>", "<hr>", "<p>This is for members.</p>"),
    ("paragraph", f"<h2>Rents</h2><hr>{FEE}", "<hr>", "<p>Gilt nicht für Gäste.</p>"),
    ("paragraph", f"{FEE}<p>Sheds are let to members.</p>", "members", "members only"),
    ("setting", FEE, "<p>", "<div class='comment-body'><p>"),
    ("notice", f"<hr><h2>Rents</h2>{FEE}", "<hr>", "<div role=alert>Tämä sivu ei ole enää voimassa.</div>"),
    ("notice", f"<hr><h2>Rents</h2>{FEE}", "<hr>", "<p><strong>Ez az oldal elavult.</strong></p>"),
    ("notice", f"<hr><h2>Rents</h2>{FEE}", "<hr>", "<p>Diese Seite wird nicht mehr aktualisiert.</p>"),
    ("notice", f"<p>Figures are in thousands.</p><h2>Rents</h2>{FEE}", "thousands", "millions"),
    ("notice", f"{FEE}<p>Ask at the gate.</p><hr>", "<hr>", "<p>The scheme has been suspended.</p>"),
]


@pytest.mark.parametrize(("kind", "main", "old", "new"), EDITS_OF_MEANING)
def test_an_edit_of_the_context_is_named(kind, main, old, new):
    before, after = page(main), page(main.replace(old, new, 1))
    assert [change[0] for change in changes(before, after)] == [kind]
    assert [change[0] for change in changes(after, before)] == [kind]


def test_the_label_of_a_radio_button_under_the_title_is_no_notice():
    main = f"<p><label><input type=radio checked> Summer</label></p><p>Draft</p>{FEE}"
    assert [text for kind, text in parts(main) if kind == "notice"] == ["Draft"]


def test_a_sentence_above_the_title_is_a_notice_in_any_language():
    added = "Þessi síða er ekki lengur í gildi."
    assert changes(page(FEE), page(FEE, top=f"<div>{added}</div>")) == [("notice", None, added)]
    assert changes(page(FEE), page(FEE, top="<div>This site uses cookies to count visits.</div>")) == []


HARMLESS_EDITS = [
    (f"{FEE}<hr>", "<hr>", "<p>Follow us for garden news.</p>"),
    (f"{FEE}<p>Dogs are not allowed.</p>", "<p>Dogs", "<p>Mind the gate.</p><p>Dogs"),
    (f"<p><b>How much is it?</b></p>{FEE}<p><b>Who has a key?</b></p><p>All do.</p>", "has a", "gets a"),
    (f"<hr>{FEE}", "<hr>", "<div>Advertisement</div>"),
    (f"<p>Last updated 3 May 2026</p>{FEE}", "3 May", "9 June"),
    (f"<p>Updated: 3 May 2026</p><table>{TABLE}", "3 May", "9 June"),
    (f"<h2>Rents</h2>{FEE}", "Rents", "RENTS:"),
    (f"{ELSEWHERE}<h2>Rents</h2>{FEE}", "<h2>Rents</h2>", "<h3>Rents</h3>"),
    (f"<h2>Rents</h2>{FEE}", "<h2>Rents</h2>", "<p><b>Rents</b></p>"),
    (f"<p>Plots are let yearly. A plot costs {WORDS} a season.</p>", "yearly. ", "yearly.</p><p>"),
    (f"<h2>Rents</h2>{FEE}{ELSEWHERE}", "<p>The taps", "<p role=alert>The pump is withdrawn.<p>The taps"),
    (f"<p>Welcome to the site.</p><h2>Rents</h2>{FEE}", "the site", "our gardens"),
    (f"<p>Mind the gate.</p><h2>Rents</h2>{FEE}", "<p>Mind", "<p class=notice>Mind"),
    (f"<table>{TABLE}", "Deposit", "Key money"),
    (f"<table>{TABLE}", "£26", "£27"),
    (f"<ul><li>Rent is {WORDS}.</ul>", "<ul>", "<ul><li>Keys are free."),
    (f"<p>Rent is {WORDS}.*</p>{ELSEWHERE}<p>* With water.</p><p>** By post.</p>", "post", "hand"),
]


@pytest.mark.parametrize(("main", "old", "new"), HARMLESS_EDITS)
def test_a_harmless_edit_changes_nothing(main, old, new):
    before, after = page(main), page(main.replace(old, new, 1))
    assert before.text != after.text or [*before.blocks] != [*after.blocks]
    assert changes(before, after) == changes(after, before) == []


@given(st.permutations(range(4)), st.permutations(range(3)))
def test_rows_and_columns_may_stand_in_any_order(columns, rows):
    header, body = (
        ["Plot", "Rent", "Deposit", "Key"],
        [["Half", "£26", "£10", "£1"], ["Full", WORDS, "£20", "£2"]],
    )
    body.append(["Double", "£90", "£30", "£3"])

    def table(columns, rows):
        lines = ["".join(f"<th>{header[column]}" for column in columns)]
        lines += ("".join(f"<td>{body[row][column]}" for column in columns) for row in rows)
        return page(f"<table><tr>{'<tr>'.join(lines)}</table>")

    assert changes(table(range(4), range(3)), table(columns, rows)) == []


@given(
    st.sampled_from(EDITS_OF_MEANING), st.lists(st.sampled_from([ELSEWHERE, "<h2>Keys</h2><ul><li>£5</ul>"]))
)
def test_other_sections_neither_hide_an_edit_nor_make_one(edit, others):
    kind, main, old, new = edit
    before, rest = page(main), "".join(others)
    assert changes(before, page(main + rest)) == []
    assert [change[0] for change in changes(before, page(main.replace(old, new, 1) + rest))] == [kind]
