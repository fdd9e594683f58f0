"""Lists that show that they have more, but have no control that is safe to press for it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.elements import PageElement, common_ancestor
from recorder.capture.browser.reach.lists import list_before
from recorder.capture.browser.reach.pagers import Pager, is_button
from recorder.language.controls import says_more

# "20 of 57" and "1-20 / 57", in any language.
_COUNT = re.compile(r"(?<![\d.,/:])(\d+)(?: ?/ ?| [^\W\d]{1,6} )(\d+(?:[,. ]\d{3})*)(?![\d/])")
_LONGEST_COUNT = 80
_FEWEST_ITEMS = 2


class Unpressed(NamedTuple):
    control: PageElement
    why: str


def find_unpressed(elements: Sequence[PageElement], pagers: Sequence[Pager]) -> Iterator[Unpressed]:
    for control in elements:
        if not controls.is_control(control) or controls.is_disabled(control) or controls.row_around(control):
            continue
        if _posts_for_more(control):
            yield Unpressed(control, "it sends a form by POST, which could change something")
        elif _is_lone_button(control) and (rows := list_before(control, 2)):
            around = common_ancestor(rows, control)
            is_explained = any(around.holds(pager.holder) for pager in pagers) or _links_onward(around)
            if not is_explained and _has_more(rows, control):
                why = (
                    "the list has more items than it shows, and nothing says that this button only shows them"
                )
                yield Unpressed(control, why)


def _posts_for_more(control: PageElement) -> bool:
    if not controls.acts_on_a_form(control) or not says_more(controls.name_of(control)):
        return False
    form = next((outer for outer in control.ancestry() if outer.tag == "form"), control)
    if (control.get("formmethod") or form.get("method")).lower() != "post" or controls.in_menu(control):
        return False
    rows = list_before(control, 3)
    fields = (inner for inner in (rows.subtree() if rows else ()) if inner.tag in ("input", "select"))
    return rows is not None and not any(field.is_drawn and field is not control for field in fields)


def _is_lone_button(control: PageElement) -> bool:
    if not is_button(control) or not controls.may_be_tried(control) or controls.panel_of(control):
        return False
    if any(other and controls.is_control(other) for other in (control.sibling(-1), control.sibling(1))):
        return False
    return not (controls.in_menu(control) or controls.in_navigation(control))


def _links_onward(around: PageElement) -> bool:
    """The rest is then on other pages."""
    links = filter(controls.leads_elsewhere, controls.controls_in(around))
    return any(link.words == "2" or controls.promises_more(link) for link in links)


def _has_more(rows: PageElement, button: PageElement) -> bool:
    items = _items(rows)
    shown = [item for item in items if item.is_drawn]
    if len(shown) < _FEWEST_ITEMS:
        return False
    sizes = (inner.get(name) for inner in rows.subtree() for name in ("aria-setsize", "aria-rowcount"))
    if any(size == "-1" or (size.isdecimal() and int(size[:9]) > len(shown) + 1) for size in sizes):
        return True
    if len(items) - len(shown) >= _FEWEST_ITEMS and items[: len(shown)] == shown:
        return True
    near = (rows.sibling(-1), rows.sibling(1), button.sibling(-1), button, button.sibling(1), button.parent)
    lines = (line.words for line in near if line and line.is_drawn and len(line.words) <= _LONGEST_COUNT)
    counts = (count for line in lines for count in _COUNT.findall(line))
    return any(int(part) == len(shown) < int(re.sub(r"\D", "", whole)) for part, whole in counts)


def _items(rows: PageElement) -> list[PageElement]:
    """The largest set of like siblings in it."""
    best: list[PageElement] = []
    for holder in rows.subtree():
        if holder.is_drawn and holder.tag != "tr" and len(holder.children) > len(best):
            worded = [child for child in holder.children if child.words]
            for tag, _ in Counter(child.tag for child in worded).most_common(1):
                best = max(best, [child for child in worded if child.tag == tag], key=len)
    return best
