"""What a reader takes from a page besides its prose: labels, pictures, controls, notes and formulas."""

import re

import pytest
from helpers import everything_in, page_of, text_of
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import html

from recorder import QuoteNotFoundError
from recorder.anchors.alignment import Alignment
from recorder.anchors.attach import attach
from recorder.anchors.locate import find
from recorder.text.markdown import to_markdown
from recorder.text.outline import read_outline, write_outline
from recorder.text.rewriting import Replacement, Rewriting, closed_up


def picture(alt):
    source = 'data:image/svg+xml,<svg xmlns="http://www.w3.org/2000/svg"/>'
    return f"""<img width=20 height=20 alt="{alt}" src='{source}'>"""


def math(inner):
    return f"<math>{inner}</math>"


def tokens(words):
    return "".join(
        f"<mn>{w}</mn>" if w[0].isdigit() else f"<mi>{w}</mi>" if w.isalpha() else f"<mo>{w}</mo>"
        for w in words.split()
    )


def drawn(number):
    return (
        "<mjx-mn>" + "".join(f'<mjx-c class="mjx-c{ord(digit):X}"></mjx-c>' for digit in number) + "</mjx-mn>"
    )


# Markup that reads the same as served and as rendered.
READINGS = {
    "<ol type=a><li>pay<li>sweep</ol>": "a. pay\nb. sweep",
    "<ol type=I start=3><li><p>Charges</p><li value=9>Terms</ol>": "III. Charges\nIX. Terms",
    "<ol reversed><li>Gold<li>Silver<li>Bronze</ol>": "3. Gold\n2. Silver\n1. Bronze",
    '<ol style="list-style:lower-greek" start=2><li>Beta</ol><ul><li>Bullet</ul>': "β. Beta\nBullet",
    '<ol style="list-style:none"><li>Crumb</ol><ol start=27 type=A><li></li><li>Late</ol>': "Crumb\nAB. Late",
    f"<p>Zone {picture('Mill Bridge')} only {picture('')}</p>": "Zone [image: Mill Bridge] only",
    "<p>Water: <svg width=9 height=9><title>Unsafe</title></svg></p>": "Water: [image: Unsafe]",
    '<p>Dogs <i class=dot title=No></i> <span title="A tip">here</span></p>': "Dogs [image: No] here",
    "<p><i class=dot></i><span class=sr-only>Yes</span></p>": "[image: Yes]",
    '<ul><li><i class="dot set-xmark"></i> Pets</ul>': "[icon: xmark] Pets",
    "<p><label><input type=checkbox checked> Hot food</label></p>": "[x] Hot food",
    "<p><input type=radio id=a hidden><label for=a>Granted</label></p>": "( ) Granted",
    "<p><label>Alerts <input type=checkbox role=switch checked></label></p>": "[on] Alerts",
    "<div role=checkbox aria-checked=mixed><p>Some</p></div>": "[-] Some",
    "<div role=listbox><p role=option aria-selected=true>East</p></div>": "[x] East",
    "<p>10<sup>6</sup>, 10<sup>-3</sup>, 2<sup>n</sup>, 2<sup>n+1</sup></p>": "10⁶, 10⁻³, 2^n, 2^(n+1)",
    "<p>1<sup>st</sup> H<sub>2</sub>O 101<sub>2</sub></p>": "1st H2O 101₂",
    f"<p>It is {math('<mfrac>' + tokens('3 4') + '</mfrac>')} now</p>": "It is 3/4 now",
    math(f"{tokens('2')}<mfrac>{tokens('1 2')}</mfrac>"): "2 1/2",
    math(f"<mfrac><mrow>{tokens('a + b')}</mrow><mrow>{tokens('2 c')}</mrow></mfrac>"): "(a+b)/(2c)",
    math(f"<mfrac>{tokens('1 2')}</mfrac>{tokens('x')}"): "(1/2)x",
    math(f"<msqrt>{tokens('x + 1')}</msqrt>{tokens('=')}<mroot>{tokens('8 3')}</mroot>"): "√(x+1) = ∛8",
    math(f"<msup>{tokens('x n')}</msup>{tokens('y')}<msubsup>{tokens('z i 2')}</msubsup>"): "x^n yz_i²",
    f"<mjx-container class=dot><mjx-msup>{drawn('10')}<mjx-script>{drawn('6')}</mjx-container>": "10⁶",
}
STYLE = """<style>.dot{display:inline-block;width:9px;height:9px}
    .sr-only{position:absolute;clip:rect(0,0,0,0)}
    @counter-style stars{system:symbolic;symbols:"★"} .stars{list-style:stars}
    .article li::marker{content:"Art. " counter(list-item) " "}
    .counted{list-style:none} .counted li::before{content:"(" counter(list-item,lower-roman) ") "}</style>"""
RENDERED_ONLY = {
    "<ol class=stars><li>Fair is fair.<li>Good is good.</ol>": "★. Fair is fair.\n★★. Good is good.",
    "<ol class=article><li>Scope is wide.</ol>": "Art. 1 Scope is wide.",
    "<ol class=counted><li>Open at nine.<li>Close at five.</ol>": "(i) Open at nine.\n(ii) Close at five.",
    "<select size=2><option>North<option selected>Corn</select>": "[ ] North [x] Corn",
    "<label><input type=checkbox id=m> All</label><script>m.indeterminate=true</script>": "[-] All",
    """<own-radio class=dot></own-radio> Own<script>
        customElements.define("own-radio", class extends HTMLElement { constructor() {
        super(); Object.assign(this.attachInternals(), {role: "radio", ariaChecked: "true"}) }})
        </script>""": "(x) Own",
}
NOTES = """<p>The fine is EUR 250<sup><a href="#n1">1</a></sup> for a first offence.</p>
    <p>The levy is EUR 90<sup>2</sup> a year, or 10<sup>2</sup> stamps.</p>
    <p>The hall has 40 m<sup>3</sup> of air.</p>
    <p id=n1>Halved if paid early.</p><p><sup>2</sup> Waived for charities.</p>"""


@pytest.mark.parametrize(("markup", "text"), READINGS.items(), ids=READINGS.values())
def test_served_markup_is_read_as_a_reader_reads_it(markup, text):
    page = page_of(markup)
    assert page.text == text
    assert [*read_outline(write_outline(page.blocks))] == [*page.blocks]


@pytest.mark.browser
def test_a_rendered_page_is_read_as_drawn_and_its_quotes_attach_in_both_modes(shared, site):
    cases = READINGS | RENDERED_ONLY
    capture = shared.capture(site.add(html("<p>§</p>".join(f"<div>{case}</div>" for case in cases), STYLE)))
    read = text_of(shared, capture).split("\n§\n")
    assert read == [*cases.values()]
    for quote in (
        "b. sweep",
        "Zone only",
        "Hot food",
        "Good is good.",
        "(ii) Close at five.",
        "It is 3/4 now",
    ):
        passage = shared.cite(capture.capture_id, quote)
        assert {place.state for place in passage.attachments.values()} == {"exact"}, quote
        assert passage.attachments["screenshot"].visibility == "shown"
    assert shared.link(shared.cite(capture.capture_id, "III. Charges").passage_id).endswith("text=Charges")


def test_the_outline_says_what_each_mark_is():
    page = page_of(f"<ol><li><input type=checkbox> Swim {picture('Yes')}</ol>{NOTES}")
    assert [(mark.kind, page.text[mark.start : mark.end], mark.target) for mark in page.marks] == [
        ("label", "1.", None), ("control", "[ ]", None), ("picture", "[image: Yes]", None),
        ("footnote", "¹", "#n1"), ("footnote", "²", None), ("formula", "²", None), ("formula", "³", None),
        ("footnote", "²", None),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("The fine is EUR 250", "The fine is EUR 250"),
        ("EUR 250 for a first", "EUR 250¹ for a first"),
        ("The levy is EUR 90", "The levy is EUR 90"),
        ("40 m3 of air", "40 m³ of air"),
        ("pay sweep", "pay\nb. sweep"),
        ("Mill Bridge", "Mill Bridge"),
        *(
            (wrong, None)
            for wrong in ("EUR 2501", "or 10", "or 102 stamps", "or 10 stamps", "It is 3", "4 now")
        ),
        *((wrong, None) for wrong in ("Only 10", "Only 10⁻³, 2", "in 1012")),
    ],
)
def test_a_quote_is_found_as_it_is_copied_but_never_as_another_number(quote, found):
    page = page_of(
        f"{NOTES}<ol type=a><li>pay<li>sweep</ol><p>{picture('Mill Bridge')} Mill Bridge</p>"
        f"<p>It is {math('<mfrac>' + tokens('3 4') + '</mfrac>')} now</p>"
        "<p>Only 10<sup>-3</sup>, 2<sup>n</sup> in 101<sub>2</sub></p>"
    )
    assert [page.text[slice(*span)] for span in find(page, quote)] == ([found] if found else [])


@pytest.mark.parametrize(
    ("quote", "edit", "state"),
    [
        ("Swimming", ('alt="Yes"', 'alt="No"'), "changed"),
        ("Fishing", ('alt="Yes"', 'alt="No"'), "exact"),
        ("Hot food", (" checked", ""), "changed"),
        ("Sweep daily.", ("start=3", "start=7"), "exact"),
        ("3. Sweep daily.", ("start=3", "start=7"), "changed"),
        ("3. Sweep daily.", ("Fishing", "Angling"), "exact"),
    ],
)
def test_a_quote_falls_with_the_marks_of_its_row_and_with_a_label_that_it_quotes(quote, edit, state):
    markup = f"""<table><tr><td>Swimming<td>{picture("Yes")}<tr><td>Fishing<td>{picture("Maybe")}</table>
        <p><label><input type=checkbox checked> Hot food</label></p><ol start=3><li>Sweep daily.</ol>"""
    old = page_of(markup)
    assert attach(Alignment(old, page_of(markup.replace(*edit))), find(old, quote)[0]).state == state


def test_labels_are_written_once_in_markdown_and_name_no_row_or_section():
    page = page_of(
        f"<h1>{picture('Logo')}</h1><ol start=7><li>Seven</ol><ol type=a><li>First</ol>"
        f"<table><tr><td>{picture('Pool')} Swimming<td>5</table>"
    )
    assert "7. Seven\n- a. First" in to_markdown(page.text, page.blocks, "")
    assert (page.blocks[-1].row_header, page.blocks[-1].headings) == ("Swimming", ())
    assert "7" not in page.asserted


@pytest.mark.browser
def test_the_stored_dom_has_the_pictured_state_and_no_secret(shared, site):
    body = """<input id=fee title='a "b"'><textarea id=note>old</textarea><input id=off type=checkbox checked>
        <template><input type=radio name=d></template><input type=radio name=d checked>
        <input type=radio name=d>
        <select id=zone><option selected>Inner<option>Outer</select><!-- <input id=fee> -->
        <input id=a type=password><input id=b style="-webkit-text-security:disc"><input id=c hidden>
        <script>fee.value = '1<84 "€"'; note.value = '</textarea>new'
        off.checked = false; zone.selectedIndex = 1
        document.querySelectorAll('[type=radio]')[1].checked = true
        for (const field of [a, b, c]) field.value = 'hun' + 'ter2'</script>"""
    capture = shared.capture(site.add(body))
    dom = shared.content(capture.evidence["rendered_dom"].evidence_id).decode().partition("<script")[0]
    assert 'value="1&lt;84 &quot;€&quot;"' in dom
    assert "&lt;/textarea&gt;new</textarea>" in dom
    assert re.findall(r"\[.\]|\(.\)", page_of(dom).text) == ["[ ]", "( )", "(x)", "[x]"]
    assert "[x] Outer" in page_of(dom).text
    assert b"hunter2" not in everything_in(shared.path)


@pytest.mark.browser
def test_words_under_a_dark_or_blurred_backdrop_are_covered(shared, site):
    layers = {
        "background:#0008": "covered",
        "backdrop-filter:blur(3px)": "covered",
        "background:linear-gradient(#000a,#0008)": "covered",
        "background:#000;opacity:.5": "covered",
        "background:#0001": "shown",
        "background:#000;opacity:0": "shown",
        "background:#0008;z-index:-1": "shown",
        "background:#ff06;height:20px": "shown",
    }
    body = "".join(
        f'<div style="position:relative;height:70px">Case {n}.'
        f'<p style="position:absolute;inset:0;margin:0;{layer}"></p></div>'
        for n, layer in enumerate(layers)
    )
    dialog = """<style>::backdrop{background:#0008}</style>Case 0.<dialog id=d>Case 1.</dialog>
        <script>d.showModal()</script>"""
    for page, expected in (
        (f'{body}<p style="filter:blur(4px)">Case 8.</p>', [*layers.values(), "covered"]),
        (dialog, ["covered", "shown"]),
    ):
        capture_id = shared.capture(site.add(page)).capture_id
        passages = shared.cite_many(capture_id, [f"Case {n}." for n in range(len(expected))])
        assert [passage.attachments["rendered_dom"].visibility for passage in passages] == expected
    with pytest.raises(QuoteNotFoundError):
        shared.cite(capture_id, "Case 2.")


@settings(max_examples=150)
@given(st.lists(st.tuples(st.sampled_from(["", " ", "<br>", "<p>"]), st.sampled_from("wpcl")), max_size=12))
def test_taking_the_additions_out_leaves_the_text_that_the_page_has_without_them(pieces):
    marked = {
        "w": "word",
        "p": picture("x"),
        "c": "<label><input type=radio>tick</label>",
        "l": "<ol><li>item</ol>",
    }
    plain = {"w": "word", "p": "", "c": "tick", "l": "<ul><li>item</ul>"}
    page, expected = (
        page_of("".join(gap + kinds[kind] for gap, kind in pieces)) for kinds in (marked, plain)
    )
    rewriting = Rewriting(
        page.text, closed_up(page.text, [Replacement(*mark[:2], "") for mark in page.marks])
    )
    assert rewriting.text == expected.text
    assert [block[:2] for block in rewriting.blocks(page.blocks)] == [block[:2] for block in expected.blocks]
    for word in re.finditer("word|tick|item", rewriting.text):
        assert page.text[slice(*rewriting.back(word.span()))] == word[0]
