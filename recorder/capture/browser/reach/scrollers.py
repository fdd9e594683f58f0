"""Finds the elements that scroll."""

from collections.abc import Sequence
from dataclasses import dataclass

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.elements import PageElement

_SCROLLS = ("auto", "scroll")
_SMALLEST = 40


@dataclass
class Scroller:
    element: PageElement
    region: PageElement
    """It holds the rows and their header."""
    across: PageElement
    """What scrolls the rows sideways."""


def find_scrollers(elements: Sequence[PageElement]) -> list[Scroller]:
    found: list[Scroller] = []
    for element in elements:
        if not overflows(element) or controls.in_menu(element) or controls.in_navigation(element):
            continue
        grid = controls.grid_around(element)
        if grid and any(scroller.region is grid for scroller in found):
            continue
        parts = [inner for inner in grid.subtree() if overflows(inner) and inner.words] if grid else []
        main = max(parts, key=lambda part: part.area.height, default=element)
        sideways = (part for part in parts if main.holds(part) and reach_of(part)[0] > 4)
        found.append(Scroller(main, grid or main, next(sideways, main)))
    return found


def whole_page(html: PageElement) -> Scroller:
    return Scroller(html, html, html)


def overflows(element: PageElement) -> bool:
    style = element.style
    if element.tag == "html":
        frame = element.parent
        return bool(frame and frame.parent and element.document.height > frame.area.height + 4)
    if style is None or not style.clips or element.tag in ("body", "textarea", "select"):
        return False
    if min(element.size) < _SMALLEST or not (style.overflow_x in _SCROLLS or style.overflow_y in _SCROLLS):
        return False
    across, down = reach_of(element)
    return (across > 4 and style.overflow_x in _SCROLLS) or (down > 4 and style.overflow_y in _SCROLLS)


def reach_of(element: PageElement) -> tuple[float, float]:
    """How far its content reaches out of it: sideways, and up or down."""
    own, across, down = element.area, 0.0, 0.0
    stack = list(element.children)
    while stack:
        inner = stack.pop()
        if inner.style and inner.document is element.document:
            across = max(across, inner.area.right - own.right, own.left - inner.area.left)
            down = max(down, inner.area.bottom - own.bottom, own.top - inner.area.top)
        if not (inner.style and inner.style.clips):
            stack += inner.children
    document = element.document
    for node in document.children(element.node):  # text directly inside it
        for box in document.boxes.get(node, ()):
            down = max(down, document.area(document.bounds(box), (0, 0)).bottom - own.bottom)
    return across, down
