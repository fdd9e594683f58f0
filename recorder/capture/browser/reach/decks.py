"""Finds decks: slides that may hold a stack of further slides, or show their words a step at a time."""

import re

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.elements import PageElement

_SLIDE = re.compile(r"slide$", re.I)
_SLIDES = re.compile(r"slide|carousel|(?<!-)deck", re.I)
_DOWN = re.compile(r"(?<![a-z])(down|below)(?![a-z])|[↓⬇▼▾]")
_OTHER_USE = re.compile(r"vote|thumb|drop|volume|scroll")


def _is_slide(element: PageElement) -> bool:
    """It is called one, or it is a section in what is named for slides, or in another such section."""
    if element.tag == "section" and (parent := element.parent):
        return bool(_SLIDES.search(parent.get("class"))) or (parent.tag == "section" and _is_slide(parent))
    names = (*element.get("class").split(), element.get("aria-roledescription"))
    return any(map(_SLIDE.search, names))


def slides_in(stack: PageElement) -> list[PageElement]:
    """Empty if it is no stack."""
    if not _is_slide(stack) or "carousel" in stack.get("class").split():
        return []
    for holder in (stack, *(child for child in stack.children if not _is_slide(child))):
        group = [child for child in holder.children if child.tag == stack.tag and _is_slide(child)]
        if len(group) > 1:
            return group
    return []


def slides_of(track: PageElement) -> list[PageElement]:
    """In their order, with the slides of a stack in its place."""
    return [slide for child in track.children if _is_slide(child) for slide in slides_in(child) or [child]]


def is_track(element: PageElement) -> bool:
    """It holds stacks, or sections that are slides, and not all of them show."""
    has_them = any(
        slides_in(child) or (child.tag == "section" and _is_slide(child)) for child in element.children
    )
    return has_them and not all(slide.is_drawn for slide in slides_of(element))


def track_turned_by(control: PageElement) -> PageElement | None:
    """For an arrow that leads on or down, and stands beside a deck's slides."""
    beside = (child for outer in list(control.ancestry())[1:3] for child in outer.children)
    track = next((child for child in beside if not child.holds(control) and is_track(child)), None)
    if track is None or controls.in_navigation(control) or not controls.may_be_tried(control):
        return None
    return track if controls.promises_more(control) or _points_down(control) else None


def arrows_of(track: PageElement) -> list[PageElement]:
    """Those that lead on or down, and can be pressed now."""
    near = controls.controls_in(track.parent) if track.parent else ()
    return [control for control in near if not track.holds(control) and track_turned_by(control) is track]


def next_arrow(track: PageElement, may_go_down: bool) -> PageElement | None:
    """Down while the stack that shows has more below, and then on."""
    arrows = arrows_of(track)
    stacks = (slides_in(child) for child in track.children if child.is_drawn)
    down = [arrow for arrow in arrows if _points_down(arrow)]
    if may_go_down and down and any(stack and not stack[-1].is_drawn for stack in stacks):
        return down[0]
    # The last slide of a stack may still have words to show.
    return next(iter([arrow for arrow in arrows if arrow not in down] or down), None)


def _points_down(control: PageElement) -> bool:
    name = f"{controls.name_of(control)} {control.get('class')} {control.get('id')}"
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return bool(_DOWN.search(name)) and not _OTHER_USE.search(name)
