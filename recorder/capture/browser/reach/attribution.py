"""Tells which of the words that a press brought up belong to which section, and which to none."""

from bisect import bisect_right
from collections.abc import Container, Mapping, Sequence
from itertools import pairwise

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.moments import MomentReading
from recorder.capture.browser.reach.pieces import (
    PlacedBlock,
    added,
    within,
)
from recorder.capture.browser.reach.sections import Fold, is_unfolded
from recorder.capture.browser.reach.trials import Trials


def by_place(
    trials: Trials,
    closed: Mapping[Fold, PageElement],
    known: Container[tuple[int, str]],
    before: MomentReading,
    after: MomentReading,
) -> dict[Fold, list[PlacedBlock]]:
    """What appears after one control, and before the next, is its own. `known` are the keys of pieces read.

    Empty if their places do not tell whose the new words are.
    """
    passed = [control.id in trials.passed_over for control in closed.values()]
    if any(first and second for first, second in pairwise(passed)):
        return {}  # one of them was "Show all"
    # A control that was built anew has the place of what held it.
    pressed = [
        (fold, now)
        for (fold, control), is_passed in zip(closed.items(), passed, strict=True)
        if not is_passed and (now := next(filter(None, map(after.tree.again, control.ancestry())), None))
    ]
    pressed.sort(key=lambda pair: pair[1].address)
    places = [control.address for _, control in pressed]
    found: dict[Fold, list[PlacedBlock]] = {fold: [] for fold, _ in pressed}
    all_opened = all(is_unfolded(control) for _, control in pressed)
    wordings = {piece.wording for piece in added(after.pieces, before.pieces)}
    for piece in added(before.pieces, after.pieces):
        is_apart = any(map(piece.is_in, trials.carousels)) or is_in_control(piece, after, before)
        if is_apart or piece.key in known:
            continue
        element = after.tree.by_id.get(piece.lineage[-1], after.tree.root)
        number = bisect_right(places, element.address)
        if number < len(pressed) and element.holds(pressed[number][1]):  # it shares the control's line
            number += 1
        if number:
            found[pressed[number - 1][0]].append(piece)
        elif not (all_opened and piece.wording in wordings):  # a clock changes only its numbers
            return {}
    for (first, control), (second, other) in pairwise(pressed):
        if found.get(first) == [] and _share_a_header(control, other, found[second]):
            found[first] = found.pop(second)
    empty = sum(is_unfolded(control) and found.get(fold) == [] for fold, control in pressed)
    return {} if 2 * empty >= len(found) else found


def _share_a_header(first: PageElement, second: PageElement, content: Sequence[PlacedBlock]) -> bool:
    """As a section's name and its arrow do."""
    return first.parent is second.parent and bool(content) and not within(content, first.parent)


def opened_along(
    fold: Fold, folds: Sequence[Fold], before: MomentReading, after: MomentReading
) -> list[Fold]:
    def is_open(other: Fold, reading: MomentReading) -> bool:
        control = reading.tree.again(other.control)
        return control is not None and is_unfolded(control)

    others = (other for other in folds if other is not fold)
    return [other for other in others if is_open(other, after) and not is_open(other, before)]


def is_in_control(piece: PlacedBlock, after: MomentReading, before: MomentReading) -> bool:
    element = after.tree.by_id.get(piece.lineage[-1])
    outer = element.ancestry() if element else ()
    earlier = (before.tree.by_id.get(control.id) for control in outer if controls.is_control(control))
    return any(control and control.is_drawn for control in earlier)


def is_popup(pieces: Sequence[PlacedBlock], before: MomentReading, after: MomentReading) -> bool:
    """A dialog, or a floating list of links and buttons, is not the page's content."""
    elements = [after.tree.by_id.get(piece.lineage[-1], after.tree.root) for piece in pieces]
    if not elements:
        return False
    if all(controls.in_menu(element) or controls.in_navigation(element) for element in elements):
        return True
    positions = {
        outer.style.position
        for outer in elements[0].ancestry()
        if outer.style and not ((earlier := before.tree.by_id.get(outer.id)) and earlier.is_drawn)
    }
    in_controls = sum(any(map(controls.is_control, element.ancestry())) for element in elements)
    return "fixed" in positions or ("absolute" in positions and in_controls > len(elements) / 2)
