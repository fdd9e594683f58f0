"""A tree of like sections is opened in one trial, and a branch that is unlike the rest loses nothing."""

import re

import pytest
from helpers import text_of

pytestmark = pytest.mark.browser

# A node is [label, words, children, what else its press does].
TREE = """<p id=clock>0</p><div id=root></div><script>
function grow(holder, nodes) { for (const [label, words, children = [], act] of nodes) {
  const node = holder.appendChild(document.createElement('div'));
  node.innerHTML = `<button aria-expanded=false>${label}</button><div></div>`;
  const [button, box] = node.children;
  button.onclick = () => {
    if (holder == root) clock.textContent++;
    const opens = button.ariaExpanded == 'false';
    button.ariaExpanded = opens; button.textContent = label; box.innerHTML = opens ? `<p>${words}</p>` : '';
    if (opens) { grow(box, children); act?.(button, box) } } } }
const endless = []; endless.push(['On', 'Again.', endless]);
grow(root, [['A', 'Fact 1.', [['B', 'Fact 2.', [['C', 'Fact 3.', [['D', 'Fact 4.']]], %s]]]],
  ['E', 'Fact 6.', [['F', 'Fact 7.']]]])</script>"""
ODD_ONES = {
    "plain": "['X', 'Fact 5.']",
    "summary": "['Two rules', 'Fact 5.', [], (button) => button.textContent = '-']",
    "menu": "['X', 'Fact 5.', [['Y', '', [], (_, box) => box.innerHTML = '<nav>Draft</nav>']]]",
    "post": "['X', 'Fact 5.', [], () => fetch('/harm', {method: 'POST'})]",
    "waiting": "['X', '<progress></progress>']",
    "replacing": "['X', '', [], (button) => button.parentNode.parentNode.innerHTML = 'Gone.']",
    "endless": "['X', 'Fact 5.', endless]",
}


@pytest.fixture(scope="module")
def trees(shared, site):
    urls = [site.add(TREE % node) for node in ODD_ONES.values()]
    return dict(zip(ODD_ONES, shared.capture_many(urls, limits={"seconds": 90}), strict=True))


@pytest.mark.parametrize("name", ["plain", "summary", "menu"])
def test_all_is_read_in_order_and_pictured(shared, trees, name):
    capture, facts = trees[name], [f"Fact {number}." for number in range(1, 8)]
    text = text_of(shared, capture)
    assert (capture.reasons, re.findall(r"Fact \d\.", text), "Draft" in text) == ((), facts, False)
    passages = shared.cite_many(capture.id, facts)
    assert {passage.attachments["screenshot"].visibility for passage in passages} == {"shown"}
    assert passages[3].locator.headings == ("A", "B", "C", "D")


def test_four_levels_cost_one_state(trees):
    assert len(trees["plain"].states) == 1


def test_words_that_opening_removes_are_kept(shared, trees):
    assert shared.cite(trees["summary"].id, "Two rules").attachments["screenshot"].visibility == "shown"
    assert shared.cite(trees["summary"].id, "Fact 5.").locator.headings == ("A", "B", "Two rules")


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("post", "needs POST"),
        ("waiting", "still waiting"),
        ("replacing", "took the place of"),
        ("endless", "8 deep"),
    ],
)
def test_what_was_not_reached_is_named(shared, site, trees, name, why):
    capture = trees[name]
    assert capture.outcome == "partial" and why in " ".join(capture.reasons)
    assert "Fact 7." in text_of(shared, capture) and site.requests("/harm") == []
