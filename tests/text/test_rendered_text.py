"""What counts as seen, and where its words are on the picture."""

import io
import re

import pytest
from helpers import BLOCK, CYAN, FEE, picture_of, pixels, spacer, text_of
from loopback import html
from PIL import Image, ImageChops, ImageDraw

from recorder import QuoteNotFoundError

pytestmark = pytest.mark.browser

HIDING = [
    "display:none",
    "visibility:hidden",
    "opacity:0",
    "font-size:0",
    "position:absolute;left:-9999px",
    "position:absolute;width:1px;height:1px;overflow:hidden",
    "position:absolute;clip:rect(0,0,0,0)",
    "height:0;overflow:hidden",
    "text-indent:-9999px",
    "color:transparent",
    "color:#fff",
    "content-visibility:hidden",
    "transform:scale(0)",
]
RED = "color:#f00"
TARGET = f'<span style="{RED}">renewal fee is 240 euros</span>'
SENTENCE = f"Will I, a holder of many WWW permits, find that the {TARGET} in all illicit cases, or not?"
PLACES = {
    "mid-line": f"<p>{SENTENCE}</p>",
    "wrapped": f'<p style="width:330px">{SENTENCE}</p>',
    "scaled": f'<p style="transform:scale(1.4);transform-origin:0 0;width:700px">{SENTENCE}</p>',
    "wide right-to-left page": f'<body dir=rtl><p dir=ltr style="width:2500px">{SENTENCE}</p>',
    "tall page": f"{spacer(16370)}<p>{SENTENCE}</p>",
    "frame": (
        f"<iframe style='margin:90px;border:9px solid;padding:14px' srcdoc='<p>{SENTENCE}</p>'></iframe>"
    ),
    "cross-site frame far down": (
        f"{spacer(2000)}<iframe id=f></iframe><script>f.src=`//localhost:${{location.port}}/inner`</script>"
    ),
    "app shell": f'<main style="position:fixed;inset:0;overflow:auto">{spacer(2000)}<p>{SENTENCE}</p></main>',
    "shadow root": (
        f"<div id=h></div><script>h.attachShadow({{mode:'closed'}}).innerHTML='<p>{SENTENCE}</p>'</script>"
    ),
}


def outside(image, boxes):
    rest = image.copy()
    for box in boxes:
        ImageDraw.Draw(rest).rectangle((box.x, box.y, box.x + box.width, box.y + box.height), fill="white")
    return rest


def red_area(image):
    red, green, _ = image.split()
    return ImageChops.subtract(red, green).point(lambda level: 255 * (level > 150)).getbbox()


def test_hidden_text_stays_in_the_dom_and_out_of_the_text(shared, site):
    hidden = "".join(f'<div style="{style}">secret {n} words</div>' for n, style in enumerate(HIDING))
    shown = (
        '<p style="background:#000;color:#fff">Light on dark.</p><div style="overflow:hidden;height:0">'
        '<p style="position:fixed;top:500px">Escapes.</p></div>'
    )
    over_picture = (
        '<div style="position:relative"><div style="height:40px;background:#036"></div>'
        '<p style="position:absolute;top:0;margin:0;color:#fff">Over a picture.</p></div>'
    )
    capture = shared.capture(
        site.add(
            f"<p>{FEE}</p>{shown}{over_picture}{hidden}<details><summary>More</summary>"
            "secret folded</details>"
        )
    )
    assert text_of(shared, capture).split("\n") == [
        FEE,
        "Light on dark.",
        "Escapes.",
        "Over a picture.",
        "More",
        "secret folded",
    ]
    assert shared.content(capture.evidence["rendered_dom"].evidence_id).count(b"secret") == len(HIDING) + 1
    passage = shared.cite(capture.capture_id, "secret 0 words")
    assert (passage.mode, passage.attachments["rendered_dom"].state) == ("http_fetch", "missing")
    assert (
        passage.attachments["rendered_dom"].visibility
        == passage.attachments["screenshot"].visibility
        == "hidden"
    )


def test_quote_that_scripts_added_and_hid_is_refused_as_hidden(shared, site):
    capture = shared.capture(
        site.add("<p>Shown.</p><p id=o hidden></p><script>o.textContent='never '+'seen'</script>")
    )
    with pytest.raises(QuoteNotFoundError, match="hidden"):
        shared.cite(capture.capture_id, "never seen")


def test_text_is_what_the_reader_reads(shared, site):
    style = (
        '<style>.n::before{content:"not '
        '"}.n::after{content:"."}.f::first-letter{float:left}.u{text-transform:uppercase}</style>'
    )
    body = (
        "<p>You are <b class=n>eligible</b></p><p class=f>Dropped capital</p><p class=u>große 😀 Gebühr</p>"
        '<span style="display:block">One</span><span>Two<br>lines</span><pre>a\n  b</pre>'
        "<p>Pay <input value=12> by <select><option>post<option selected>card</select>"
        " <input type=password value=hunter22></p>"
        "<p><ruby>年<rt>ねん</rt></ruby>会費</p>"
    )
    assert text_of(shared, shared.capture(site.add(html(body, style)))).split("\n") == [
        "You are not eligible.", "Dropped capital", "GROSSE 😀 GEBÜHR", "One", "Two", "lines",
        "a", "b", "Pay 12 by card", "年会費",
    ]  # fmt: skip


def test_capitals_made_by_css_are_found_either_way(shared, site):
    capture = shared.capture(site.add('<p style="text-transform:uppercase">Annual fee due.</p>'))
    for quote in ("Annual fee", "ANNUAL FEE"):
        passage = shared.cite(capture.capture_id, quote)
        assert (passage.exact, passage.script_only, passage.attachments["http_fetch"].state) == (
            "ANNUAL FEE",
            False,
            "exact",
        )


def test_covered_and_clipped_words_say_so(shared, site):
    banner = (
        '<div style="position:fixed;top:100px;left:0;right:0;height:80px;background:#eee">'
        "We use cookies.</div>"
    )
    box = f'<div style="height:60px;width:300px;overflow:auto">{spacer(200)}Deep in a box.</div>'
    capture = shared.capture(
        site.add(
            f'<p>In the open.</p><p style="margin-top:110px">Under the banner.</p>{spacer(60)}{box}{banner}'
        ),
        open_sections=False,
    )
    quotes = ("In the open", "Under the banner", "We use cookies", "Deep in a box")
    pictured = [shared.cite(capture.capture_id, quote).attachments["screenshot"] for quote in quotes]
    assert [(attachment.state, attachment.visibility) for attachment in pictured] == [
        ("exact", "shown"), ("exact", "covered"), ("exact", "shown"), ("missing", "clipped"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("place", "profile"),
    [
        *((place, "desktop") for place in PLACES),
        ("wrapped", "mobile"),
        ("cross-site frame far down", "mobile"),
    ],
)
def test_boxes_cover_the_quoted_pixels(shared, site, place, profile):
    site.add(f"<p>{SENTENCE}</p>", "/inner")
    capture = shared.capture(site.add(PLACES[place]), profile=profile)
    boxes = shared.cite(capture.capture_id, "renewal fee is 240 euros").attachments["screenshot"].boxes
    image = picture_of(shared, capture)
    assert red_area(image)
    assert red_area(outside(image, boxes)) is None
    assert sum(box.width for box in boxes) < 260 * (2 if profile == "mobile" else 1) * (
        2 if place != "mid-line" else 1
    )


@pytest.mark.parametrize(
    ("style", "before", "quote", "after"),
    [
        ("", "Will I, with many WWW permits, see ", "240 euros", " in all illicit cases?"),
        ("font:italic 22px sans-serif", "Illicit little lilies 😀 cost ", "WWW money", " now."),
        (
            "text-align:justify;width:500px",
            "A justified line in which the ",
            "fee",
            " stands among words that go on and on until they wrap over.",
        ),
        ("letter-spacing:3px", "Spaced letters put ", "these words", " further along."),
        ("direction:rtl", "דמי החבר השנתיים ", "הם מאתיים", " שקלים לכל אדם"),
        ("direction:rtl", "الرسوم السنوية ", "هي مئتان", " يورو لكل شخص"),
        ("", "年会費は", "三千円", "です。"),
    ],
)
def test_boxes_cover_words_inside_one_text_node(shared, site, style, before, quote, after):
    # A highlight colours the words without splitting the node, so the browser itself marks the right pixels.
    start, end = (len(text.encode("utf-16-le")) // 2 for text in (before, before + quote))
    script = (
        f"r=new Range;r.setStart(p.firstChild,{start});r.setEnd(p.firstChild,{end});"
        "CSS.highlights.set('h',new Highlight(r))"
    )
    page = html(
        f'<p id=p style="{style}">{before}{quote}{after}</p><script>{script}</script>',
        f"<style>::highlight(h){{{RED}}}</style>",
    )
    capture = shared.capture(site.add(page))
    (box,) = shared.cite(capture.capture_id, quote).attachments["screenshot"].boxes
    image = picture_of(shared, capture)
    left, _, right, _ = red_area(image)
    assert red_area(outside(image, [box])) is None
    if not style:
        assert box.width <= right - left + 12


def test_full_height_section_keeps_its_height(shared, site):
    capture = shared.capture(
        site.add(f'<body style="margin:0"><div style="height:100vh;background:#0ff"></div>{spacer(3000)}')
    )
    assert pixels(picture_of(shared, capture)) == 1280 * 720


def test_dom_text_and_picture_show_one_state(shared, site):
    script = "let n=0;setInterval(()=>{o.textContent='tick '+ ++n;b.style.width=n+'px'},10)"
    capture = shared.capture(
        site.add(f'<p id=o></p><div id=b style="height:1px;background:#0ff"></div><script>{script}</script>')
    )
    tick = int(text_of(shared, capture).split()[1])
    assert (
        re.search(rb'id="o">tick (\d+)', shared.content(capture.evidence["rendered_dom"].evidence_id))[1]
        == b"%d" % tick
    )
    assert pixels(picture_of(shared, capture), CYAN) == tick


def test_taking_the_picture_does_not_disturb_the_page(shared, site):
    script = "matchMedia('(max-width:600px)').onchange=onresize=()=>document.querySelector('div').remove()"
    capture = shared.capture(site.add(f"{BLOCK}{spacer(3000)}<script>{script}</script>"))
    assert pixels(picture_of(shared, capture)) == 200 * 100


def test_proof_picture_highlights_the_quote_and_leaves_the_screenshot_alone(shared, site):
    capture = shared.capture(site.add(f"{spacer(3000)}<p>{FEE}.</p>{spacer(3000)}"))
    before = shared.content(capture.evidence["screenshot"].evidence_id)
    proof = Image.open(io.BytesIO(shared.content(shared.cite(capture.capture_id, "85 pounds").passage_id)))
    assert proof.height < 300
    assert pixels(proof, (255, 236, 130)) > 500
    assert shared.content(capture.evidence["screenshot"].evidence_id) == before


def test_selector_cites_what_an_element_shows(shared, site):
    body = (
        "<p>Same words.</p><div id=d><p>Same words.</p><p id=o></p><p hidden>Unseen.</p></div><script>"
        'o.textContent="Added later."</script>'
    )
    capture = shared.capture(site.add(body))
    passage = shared.cite(capture.capture_id, selector="#d")
    assert (passage.mode, passage.exact, passage.start) == ("rendered_dom", "Same words.\nAdded later.", 12)
    assert shared.cite(capture.capture_id, "Same words", selector="#d").start == 12


@pytest.mark.parametrize(
    ("quote", "options"),
    [("well-known fee, 5 & more", {}), ("Pay now", {"occurrence": 2}), ("ends here. And goes", {})],
)
def test_text_fragment_link_scrolls_chromium_to_the_passage(shared, site, page, quote, options):
    last = "<p id=t>Children: Pay now the well-known fee, 5 &amp; more. It ends here.</p><p>And goes on.</p>"
    capture = shared.capture(site.add(f"<p>Adults: Pay now.</p>{spacer(4000)}{last}{spacer(2000)}"))
    page.goto(shared.link(shared.cite(capture.capture_id, quote, **options).passage_id))
    page.wait_for_function("Math.abs(t.getBoundingClientRect().top - 360) < 360")
    assert page.evaluate("scrollY") > 3000


def test_a_footnote_never_becomes_a_digit_of_the_number_before_it(shared, site):
    capture = shared.capture(
        site.add(
            "<p>It is €240<sup><a href=#n>2</a></sup> or €5.<sup>1</sup> on 1<sup>st</sup> m<sup>2</sup>"
        )
    )
    for mode in ("http_fetch", "rendered_dom"):
        assert text_of(shared, capture, mode) == "It is €240² or €5.¹ on 1st m²"
