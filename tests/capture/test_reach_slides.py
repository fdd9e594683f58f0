"""Slides within slides are read or else named, and radio buttons name the panels that they choose."""

import re

import pytest
from helpers import text_of

pytestmark = pytest.mark.browser

DECK = """<div><div class=slides><section><p>Fact 0.<p id=later hidden>Fact 1.</section>
<section><section><p>Fact 2.</section><section><hr></section><section><p>Fact 3.</section></section>
<section><section><p>Fact 4.</section><section><p>Fact 5.</section></section></div>
<div><button id=on onclick="later.hidden ? later.hidden = false : go(x + 1, 0)" aria-label=Next>›</button>
<button id=under class=goDown onclick="go(x, y + STEP)" aria-label=Alas>v</button></div></div>
<script>let x, y; const columns = [...document.querySelector('.slides').children];
const mark = (all, at) => all.forEach((slide, i) => {
  slide.hidden = i != at; slide.className = i < at ? 'seen' : i > at ? 'ahead' : 'now' });
function go(across, down) { [x, y] = [across, down]; mark(columns, x);
  const rows = [...columns[x].querySelectorAll('section')]; mark(rows, y);
  on.disabled = x == 2; under.disabled = y >= rows.length - 1 }
go(0, 0)</script>"""


def facts(archive, capture):
    return "".join(re.findall(r"Fact (\d)", text_of(archive, capture)))


def test_slides_below_a_slide_are_read_and_pictured(shared, site):
    capture = shared.capture(site.add(DECK.replace("STEP", "1")))
    assert (capture.outcome, facts(shared, capture)) == ("complete", "012345")
    assert shared.cite(capture.id, "Fact 5.").attachments["screenshot"].visibility == "shown"


def test_slides_that_the_arrow_does_not_show_are_named(shared, site):
    capture = shared.capture(site.add(DECK.replace("STEP", "0")))
    assert (capture.outcome, facts(shared, capture)) == ("partial", "0124")
    assert 'the slide "Fact 3."; the slide "Fact 5."' in capture.model_dump_json().replace("\\", "")


def test_tabs_of_radio_buttons_head_their_panels(shared, site):
    page = """<style>.pane { display: none }
    #a:checked ~ div .pane:first-child, #b:checked ~ div .pane:last-child { display: block }</style>
    <h1>Fees</h1><div><input type=radio name=t id=a checked hidden><input type=radio name=t id=b hidden>
    <p><label for=a><a onclick="a.click()">Summer</a></label> <label for=b><a onclick="b.click()">Winter</a>
    </label><div><div class=pane>Fact 1.</div><div class=pane>Fact 2.</div></div></div>"""
    capture = shared.capture(site.add(page))
    passage = shared.cite(capture.id, "Fact 2.").model_dump_json()
    assert '["Fees","Winter"]' in passage
