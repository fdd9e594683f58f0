"""A control is pressed only on evidence that it reveals, and what is left behind it is named."""

import re

import pytest
from helpers import text_of

pytestmark = pytest.mark.browser

LIST = "<ul><li>One<li>Two</ul>"
LIMITS = {"seconds": 90}
PLAIN_TABS = """<div id=bar><a data-tab=a>Uno</a> <a data-tab=b>Due</a></div>
<div><p data-tab=a>Fact 1.</p><p data-tab=b hidden>Fact 2.</p></div>
<script>bar.onclick = ({target}) => {
for (const p of bar.nextElementSibling.children) p.hidden =
p.dataset.tab != target.dataset.tab}</script>"""
POINTER = """<div onclick="event.target.nextSibling.hidden = false"><h3 style=cursor:pointer>Perché</h3><p
hidden>Fact 3.</p></div>"""
LABELS = """<style>.t input, .t p {display: none} .t :checked + label + p {display: block}</style>
<div class=t>
<input type=radio name=t id=x checked><label for=x>X</label><p>Fact 4.</p>
<input type=radio name=t id=y><label for=y>Y</label><p>Fact 5.</p></div>"""
TABS_IN_SLIDES = """<div style="width:300px;overflow:hidden">
<div style="display:flex;width:600px;overflow:hidden">
<div style="flex:0 0 300px">Fact 6.</div><div style="flex:0 0 300px"><div role=tablist>
<button role=tab aria-controls=p1>A</button><button role=tab aria-controls=p2
onclick="p1.hidden = true; p2.hidden = false">B</button></div><p id=p1>Fact 7.
<p id=p2 hidden>Fact 8.</div></div></div>"""
LAZY_SLIDES = """<div class=carousel><div id=lazy><div>Fact 9.</div><div hidden></div>
<div hidden></div></div>
<button onclick="const all = lazy.children; all[k].hidden = true; all[k = ++k % 3].hidden = false;
all[k].textContent = `Fact ${9 + k}.`">›</button></div><script>let k = 0</script>"""
WHEEL = """<section><div id=w style="height:120px;overflow:hidden"></div></section>
<script>let first = 0;
const draw = () => w.innerHTML = [0, 1, 2, 3].map(i =>
`<div style=height:30px>Fact ${12 + first + i}.</div>`).join('');
w.addEventListener('wheel', (event) => {
first = Math.max(0, Math.min(6, first + 3 * Math.sign(event.deltaY)));
draw() }); draw()</script>"""
SLOW_TAB = """<div role=tablist><button role=tab aria-controls=q>Now</button><button role=tab aria-controls=q
onclick="this.ariaSelected = true; q.innerHTML = '<progress></progress>'; %s">Later</button></div>
<p id=q>Here.</p>"""


def facts(archive, capture):
    return [int(number) for number in re.findall(r"Fact (\d+)", text_of(archive, capture))]


def after_a_list(button, rows=LIST):
    return f"<section>{rows}{button}</section>"


def harmful(label, attributes=""):
    return f"""<button {attributes} onclick="fetch('/by-press')">{label}</button>"""


def test_buttons_that_promise_nothing_are_left_alone(shared, site):
    labels = ("Seite drucken", "Tilaa uutiskirje", "Je donne mon avis", "♥", "Add more")
    parts = [after_a_list(harmful(label, "class=icon-plus")) for label in labels]
    parts += [
        after_a_list(f"<div><button disabled>Poista</button>{harmful('Uusi')}</div>"),
        after_a_list(f"<p>2 von 9 <a href=/list/2>Weiter</a></p>{harmful('Merken')}"),
        f"<div><div><p>Shown.<p hidden>Draft.<p hidden>Old.</div>{harmful('Tulosta')}</div>",
        f"<p>{harmful('Merken')}<span role=status hidden>Danke.</span>",
    ]
    capture = shared.capture(site.add("<hr>".join(parts)), limits=LIMITS)
    assert (capture.outcome, capture.actions, site.requests("/by-press")) == ("complete", (), [])


def test_what_is_left_behind_is_named(shared, site):
    parts = [
        after_a_list(f"<p>2 / 40</p>{harmful('Jatka')}"),
        after_a_list("<form method=post action=/by-press><button>Daha fazla</button></form>"),
        after_a_list("""<button onclick="fetch('/by-press', {method: 'POST'})">Zobrazit více</button>"""),
        SLOW_TAB % "",
    ]
    capture = shared.capture(site.add("<hr>".join(parts)), limits=LIMITS)
    named = set(re.findall(r'"(.+?)"', " ".join(capture.reasons)))
    assert (capture.outcome, named) == ("partial", {"Jatka", "Daha fazla", "Zobrazit více", "Later"})
    assert site.requests("/by-press") == []


def test_widgets_that_declare_little_are_read(shared, site):
    slow = SLOW_TAB % "setTimeout(() => q.textContent = 'Fact 22.', 2800)"
    parts = (PLAIN_TABS, POINTER, LABELS, TABS_IN_SLIDES, LAZY_SLIDES, WHEEL, slow)
    capture = shared.capture(site.add("<hr>".join(parts)), limits=LIMITS)
    assert (capture.reasons, facts(shared, capture)) == ((), [*range(1, 23)])
    passages = shared.cite_many(capture.id, [f"Fact {number}." for number in range(1, 23)])
    assert {passage.attachments["screenshot"].visibility for passage in passages} == {"shown"}


def test_a_playing_carousel_is_read_from_its_first_slide(shared, site):
    page = """<section aria-roledescription=carousel><p id=s>Fact 1.</p><button onclick="turn()">Next</button>
    </section><script>let n = 0; const turn = () => s.textContent = `Fact ${++n % 7 + 1}.`;
    setInterval(turn, 250)</script>"""
    capture = shared.capture(site.add(page), limits=LIMITS)
    assert (capture.outcome, facts(shared, capture)) == ("complete", [*range(1, 8)])


def test_many_sections_with_tabs_cost_a_few_states(shared, site):
    script = """<script>const show = (n) => `<div role=tablist><button role=tab aria-controls=p${n}>A</button>
    <button role=tab aria-controls=p${n} onclick="this.ariaSelected = true;
    p${n}.innerHTML = '<details><summary>Deep</summary>Fact ${2 * n}.</details>'">B</button></div>
    <div id=p${n}>Fact ${2 * n - 1}.</div>`;
    function unfold(box, n) { box.lastChild.innerHTML = show(n);
      for (const button of box.querySelectorAll(':scope > button')) button.ariaExpanded = true }</script>"""
    button = "<button aria-expanded=false onclick='unfold(this.parentNode, {0})'>{1}</button>"
    parts = (
        f"<div>{button.format(n, f'Part {n}')}{button.format(n, '+')}<div></div></div>" for n in range(1, 9)
    )
    capture = shared.capture(site.add(script + "".join(parts)), limits=LIMITS)
    assert (capture.reasons, facts(shared, capture), len(capture.states)) == ((), [*range(1, 17)], 3)
    assert shared.cite(capture.id, "Fact 10.").locator.headings == ("Part 5", "B", "Deep")


def test_links_inside_declared_tabs_are_not_a_second_list_of_tabs(shared, site):
    page = """<ul role=tablist><li role=tab aria-controls=x aria-selected=true><a href=#x>One</a>
    <li role=tab aria-controls=y onclick="x.hidden = true; y.hidden = false"><a href=#y>Two</a></ul>
    <p id=x>Fact 1.</p><p id=y hidden>Fact 2.</p>"""
    capture = shared.capture(site.add(page), limits=LIMITS)
    assert (capture.reasons, facts(shared, capture)) == ((), [1, 2])
    assert shared.cite(capture.id, "Fact 1.").locator.headings == ("One",)
