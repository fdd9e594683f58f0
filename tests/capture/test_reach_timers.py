"""A timer that showed something once is waited for the next time too."""

import re

import pytest
from helpers import text_of

pytestmark = pytest.mark.browser

SCRIPT = """<style>.pane:not(.active) {display: none} .pane {overflow: hidden}
.fading:not(.in) {opacity: 0} .sliding:not(.in) {height: 0}</style>
<script>function choose(tab, wait) {
  for (const other of tab.parentNode.children) {
    other.ariaSelected = other == tab;
    document.getElementById(other.getAttribute('aria-controls')).classList.remove('active', 'in');
  }
  const pane = document.getElementById(tab.getAttribute('aria-controls'));
  pane.classList.add('active');
  setTimeout(() => pane.classList.add('in'), wait);
}</script>"""


def tabs(effect, first, wait):
    numbers = range(first, first + 3)
    buttons = "".join(
        f"<button role=tab aria-controls=p{n} onclick='choose(this, {wait})'>Zone {n}</button>"
        for n in numbers
    )
    panes = "".join(
        f"<div id=p{n} class='pane {effect} {'active in' * (n == first)}'>Fact {n}.</div>" for n in numbers
    )
    return f"<div role=tablist>{buttons}</div><div>{panes}</div>"


def test_tabs_that_a_timer_fades_or_slides_in_are_all_read(shared, site):
    page = SCRIPT + tabs("fading", 1, 250) + tabs("sliding", 4, 300)
    capture = shared.capture(site.add(page), limits={"seconds": 90})
    assert (capture.reasons, re.findall(r"Fact (\d)", text_of(shared, capture))) == ((), [*"123456"])
