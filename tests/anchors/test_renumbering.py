"""A footnote may get another number, but not other words."""

import pytest

from recorder.anchors.alignment import Alignment
from recorder.anchors.attach import attach
from recorder.anchors.context_changes import context_changes
from recorder.anchors.locate import find
from recorder.text.html.markup import extract_html
from recorder.text.page import PageText

PARAGRAPH, ITEM = "<p id=n{0}><sup>{0}</sup> {1}</p>", "<ol start={0}><li id=n{0}>{1}</ol>"
APART = "<p id=n{0}>[{0}]</p><p>{1}</p>"


def page(body):
    extracted = extract_html(f"<main><h1>Allotments</h1>{body}</main>")
    return PageText(extracted.text, extracted.blocks)


def noted(note, number, words="12 taps are included."):
    mark, following = (f"<sup><a href=#n{n}>{n}</a></sup>" for n in (number, number + 1))
    notes = note.format(number, words) + note.format(number + 1, "By post.")
    return page(f"<p>A plot{mark} costs £48 a season. Pay{following} in May.</p><h2>Notes</h2>{notes}")


def holds(old, new):
    (span,) = find(old, "£48")
    match = attach(Alignment(old, new), span)
    if match.state != "exact":
        return False
    assert new.text[slice(*match.span)] == "£48"
    return not context_changes(old, span, new, match.span)


@pytest.mark.parametrize("note", [PARAGRAPH, ITEM, APART])
def test_only_the_number_may_differ(note):
    old = noted(note, 9)
    assert holds(old, noted(note, 10)) and holds(noted(note, 10), old)
    assert not holds(old, noted(note, 10, "14 taps are included."))
    assert not holds(old, noted(note, 9, "14 taps are included."))


def test_a_raised_number_without_a_note_must_stay():
    assert not holds(*(page(f"<p>A plot<sup><a href=#n>{n}</a></sup> costs £48.</p>") for n in (2, 3)))
    assert not holds(*(page(f"<p>It costs £48 for 10<sup>{n}</sup> days.</p>") for n in (2, 3)))
