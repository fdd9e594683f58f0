"""What a reader can open, choose, turn or scroll to is in the text, and nothing else is touched."""

import io
import json
import re

import pytest
from helpers import BIN, serving, text_of
from loopback import Reply, html
from PIL import Image

from recorder import verify

pytestmark = pytest.mark.browser

TABS = """<div role=tablist><button role=tab aria-controls=p>Erste</button>
<button role=tab aria-controls=p>Zweite</button><button role=tab aria-controls=p>Dritte</button></div>
<div id=p role=tabpanel></div><script>const tabs = [...document.querySelectorAll('[role=tab]')];
async function choose(n) { tabs.forEach((tab, i) => tab.ariaSelected = i === n);
  p.innerHTML = await (await fetch('/panel-' + n)).text() }
tabs.forEach((tab, i) => tab.onclick = () => choose(i)); choose(1)</script>"""
PANELS = (
    "<p>Fact 3.</p><p>No fee.</p>",
    "<h2>Inner</h2><p>Fact 4.</p><p>No fee.</p>",
    "<details><summary>Tief</summary>Fact 5.</details>",
)
SECTIONS = """<details name=one><summary>Eins</summary>Fact 1.<p hidden>Draft.</p></details>
<details name=one><summary>Zwei</summary>Fact 2.</details>"""
SLIDES = """<div style="width:300px;overflow:hidden"><div id=track style="display:flex">
<p data-index=0 style="flex:0 0 300px">Fact 6.<p data-index=1 style="flex:0 0 300px">Fact 7.</div></div>
<script>track.append(track.firstElementChild)</script>"""
PAGER = """<table><thead><tr><th>Name<th>State<tbody id=rows></table><p id=count></p>
<div><button id=back>‹</button><button id=on>›</button></div><script>let at = 0;
function go(n) { at = n; back.disabled = !n; on.disabled = n == 1; count.textContent = `Seite ${n + 1}`;
  rows.innerHTML = [8, 9].map(i => `<tr><td>Fact ${i + 2 * n}.<td>let`).join('') }
on.onclick = () => go(at + 1); go(0)</script>"""
MORE = """<ul id=list><li>Fact 12.<li>Fact 13.</ul><button onclick="list.innerHTML += '<li>Fact 14.';
this.remove()">Näytä lisää</button>"""
SHADOW = """<div id=host></div><script>host.attachShadow({mode: 'closed'}).innerHTML =
'<details><summary>Schatten</summary>Fact 15.</details>'</script>
<iframe srcdoc="<details><summary>Rahmen</summary>Fact 16.</details>"></iframe>"""
MENU = "<nav><details><summary>Menu</summary><a href=/elsewhere>Draft menu</a></details></nav>"
GRID = """<div id=grid role=grid style="height:150px;width:320px;overflow:auto;position:relative">
<div id=cells style="height:600px;width:600px"></div></div><script>(grid.onscroll = () => {
  const near = (from, size, count, most) => [...Array(count).keys()].map(i => i + (from / size | 0))
    .filter(i => i < most);
  cells.innerHTML = near(grid.scrollTop, 50, 4, 12).reverse().map(row => `<div role=row
    style="position:absolute;top:${row * 50}px">${near(grid.scrollLeft, 150, 3, 4).map(column =>
    `<div role=gridcell style="position:absolute;width:140px;left:${column * 150}px">
    Fact ${row * 4 + column + 1}.</div>`).join('')}</div>`).join('') })()</script>"""


def facts(archive, capture):
    return [int(number) for number in re.findall(r"Fact (\d+)", text_of(archive, capture))]


def proof(archive, passage):
    return Image.open(io.BytesIO(archive.content(passage.passage_id))).convert("RGB")


def colours(image):
    return {colour for _, colour in image.getcolors(1 << 24)}


@pytest.fixture(scope="module")
def everything(shared, site):
    for number, panel in enumerate(PANELS):
        site.add(Reply(panel), f"/panel-{number}")
    body = f"{MENU}<h1>Notice</h1>{SECTIONS}{TABS}<p>After the tabs.</p>{SLIDES}{PAGER}{MORE}{SHADOW}"
    return shared.capture(site.add(body), limits={"seconds": 90})


def test_everything_is_read_once_and_in_order(shared, everything):
    assert (everything.outcome, facts(shared, everything)) == ("complete", [*range(1, 17)])
    text = text_of(shared, everything)
    assert [text.count(words) for words in ("No fee.", "State", "Seite", "Draft")] == [2, 1, 1, 0]


def test_each_fact_has_its_context_and_a_picture(shared, everything):
    quotes = [*(f"Fact {number}." for number in range(1, 17)), "After the tabs."]
    passages = dict(zip(quotes, shared.cite_many(everything.id, quotes), strict=True))
    assert {passage.attachments["screenshot"].visibility for passage in passages.values()} == {"shown"}
    paths = [passages[quote].locator.headings[1:] for quote in ("Fact 4.", "Fact 5.", "After the tabs.")]
    assert paths == [("Zweite", "Inner"), ("Dritte", "Tief"), ()]
    assert (passages["Fact 11."].locator.row, passages["Fact 11."].locator.column_header) == (5, "Name")
    for quote in quotes:
        box = passages[quote].attachments["screenshot"].boxes[0]
        picture = Image.open(io.BytesIO(shared.content(everything.screenshot(box.state).evidence_id)))
        words = picture.convert("L").crop((box.x, box.y, box.x + box.width, box.y + box.height))
        assert words.getextrema()[0] < 100, quote
    assert (255, 236, 130) in colours(proof(shared, passages["Fact 5."]))


def test_states_are_searched_verified_and_exported(shared, everything, tmp_path):
    assert everything.id in {hit.capture_id for hit in shared.search("Fact 15")}
    shared.export(everything.id, output=tmp_path / "whole.wacz")
    assert verify(tmp_path / "whole.wacz").ok and shared.verify().ok


def test_only_the_view_as_loaded_on_request(shared, site):
    capture = shared.capture(site.add(SECTIONS), open_sections=False)
    assert (capture.outcome, capture.states, facts(shared, capture)) == ("complete", (), [])


def test_virtual_grid_is_read_down_and_across(shared, site):
    capture = shared.capture(site.add(GRID), limits={"seconds": 90})
    assert (capture.outcome, facts(shared, capture)) == ("complete", [*range(1, 49)])
    place = shared.cite(capture.id, "Fact 32.").locator
    assert (place.row, place.column, place.row_header) == (8, 4, "Fact 29.")


def test_a_limit_keeps_the_view_as_loaded_and_names_the_rest(shared, site):
    capture = shared.capture(site.add(GRID), limits={"states": 1})
    assert (capture.outcome, "screenshot" in capture.evidence) == ("partial", True)
    assert "the rest of the list" in capture.reasons[0] and "limit of 1 states" in capture.reasons[0]


def test_no_trial_writes_or_leaves(shared, site):
    acts = {
        "Post": "fetch('/harm', {method: 'POST'})",
        "Beacon": "navigator.sendBeacon('/harm')",
        "Leave": "location = '/harm'",
        "Form": "document.forms[0].submit()",
        "Window": "window.open('/harm')",
        "File": "Object.assign(document.createElement('a'), {href: '/harm', download: ''}).click()",
    }
    buttons = "".join(
        f'<p><button aria-expanded=false onclick="{act}">{name}</button>' for name, act in acts.items()
    )
    url = site.add(f"{buttons}<form action=/harm></form>{SECTIONS}")
    capture = shared.capture(url, limits={"seconds": 90})
    assert (site.requests("/harm"), capture.final_url, facts(shared, capture)) == ([], url, [1, 2]), (
        capture.reasons
    )
    assert capture.outcome == "partial" and '"Post"' in capture.reasons[0]


def test_logged_in_a_guess_sends_nothing_new_and_states_are_masked(shared, site, tmp_path):
    secret = "k7Qz91LmX0pR44vTy8Wn2Bc5"
    cookie = {"name": "sid", "value": secret, "domain": "127.0.0.1", "path": "/", "expires": -1}
    cookie |= {"httpOnly": True, "secure": False, "sameSite": "Lax"}
    (tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie], "origins": []}))
    body = f"""<details><summary>Key</summary>It is {secret}.</details>
    <ul><li>One<li>Two</ul><button onclick="fetch('/by-get')">Näytä lisää</button>"""
    capture = shared.capture(site.add(html(body)), login={"storage_state": str(tmp_path / "state.json")})
    assert site.requests("/by-get") == [] and "It is ████" in text_of(shared, capture)
    state = capture.states[0].evidence
    assert secret.encode() not in shared.content(state["rendered_dom"].evidence_id)
    assert state["screenshot"].masked


def test_a_scroller_is_not_expanded_over_what_follows(shared, site):
    rows = "".join(f"<p style='height:100px'>Fact {number}.</p>" for number in range(1, 9))
    box = f"<div style='position:absolute;top:0;height:400px;width:900px;overflow:auto'>{rows}</div>"
    capture = shared.capture(site.add(f"{box}<p style='margin-top:450px'>Below.</p>"))
    assert capture.outcome == "complete" and "resize" not in {action.action for action in capture.actions}
    assert shared.cite(capture.id, "Fact 8.").attachments["screenshot"].boxes[0].state


def test_proof_of_a_covered_quote_highlights_nothing_and_warns(shared, site):
    banner = "<div style='position:fixed;inset:0;background:#fff'>We use cookies.</div>"
    capture = shared.capture(site.add(f"<p>Under the banner.</p>{banner}"))
    picture = proof(shared, shared.cite(capture.id, "Under the banner."))
    assert (255, 236, 130) not in colours(picture) and picture.getpixel((2, 2)) == (163, 22, 15)
    assert capture.states == () and capture.actions == ()


def test_a_carousel_that_draws_one_slide_and_a_section_deep_in_a_box(shared, site):
    carousel = """<section aria-roledescription=Karussell><p id=s>Fact 1.</p>
    <button onclick="s.textContent = `Fact ${++n % 3 + 1}.`" aria-label="Next slide">›</button></section>
    <script>let n = 0</script>"""
    box = """<div style="height:100px;overflow:auto"><details><summary>Deep</summary>
    <p style="margin-top:300px">Fact 4.</p></details></div>"""
    capture = shared.capture(site.add(carousel + box))
    assert (capture.outcome, facts(shared, capture)) == ("complete", [1, 2, 3, 4])
    assert shared.cite(capture.id, "Fact 4.").attachments["screenshot"].visibility == "shown"


def test_browse_shows_each_state(shared, everything):
    with serving(BIN / "recorder", "browse", "--archive", shared.path) as client:
        page = client.get(f"/index/-/capture/{everything.id}").text
    for state in everything.states:
        assert f"/tile/{state.evidence['screenshot'].evidence_id}/1" in page


def test_opening_outlasts_the_time_limit_while_it_gets_on(shared, site):
    page = """<ul id=list><li>Fact 1.<li>Fact 2.</ul><button onclick="setTimeout(() => {
    list.innerHTML += `<li>Fact ${++n}.`; this.hidden = n == 8 }, 1000)">Load more</button>
    <script>let n = 2</script>"""
    capture = shared.capture(site.add(page), limits={"seconds": 6})
    assert (capture.reasons, facts(shared, capture)) == ((), [*range(1, 9)])


def test_what_a_press_put_off_is_not_sent_when_the_tab_serves_the_next_page(shared, site):
    page = """<p id=p></p><button aria-expanded=false onclick="localStorage.left = 'Left behind.';
    const harm = () => { navigator.sendBeacon('/later'); fetch('/later', {method: 'POST', keepalive: true}) };
    onpagehide = harm; setInterval(harm, 20); q.hidden = false">Open</button><p id=q hidden>Fact 1.</p>
    <script>p.textContent = localStorage.left ?? 'First visit.'</script>"""
    captures = shared.capture_many([site.add(page) for _ in range(6)], limits={"pages_per_host": 1})
    assert all("First visit." in text_of(shared, capture) for capture in captures)
    assert site.requests("/later") == []
