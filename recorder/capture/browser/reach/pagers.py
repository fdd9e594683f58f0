"""Finds the controls that show more of a list: pagers, which replace its rows, and "load more"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from recorder.capture.browser.reach import controls, decks
from recorder.capture.browser.reach.elements import PageElement, Tree
from recorder.capture.browser.reach.lists import LONGEST_LABEL, follows_a_list, list_before
from recorder.capture.browser.reach.slides import declares_slides

_LEVELS_AROUND = 4


@dataclass
class Pager:
    holder: PageElement
    """It holds the controls, and none of the rows."""
    forward: PageElement | None
    """The control that leads on, if the pages are not numbered."""
    is_guess: bool
    """Only its name and its place say that it turns a list."""

    @property
    def turns_slides(self) -> bool:
        return in_carousel(self.holder)


def find_pagers(elements: Sequence[PageElement]) -> list[Pager]:
    found: list[Pager] = []
    buttons = [element for element in elements if is_button(element) and not controls.in_menu(element)]
    for find in (_numbered, _unnumbered):
        for button in buttons:
            if not any(pager.holder.holds(button) for pager in found) and (pager := find(button)):
                found.append(pager)
    return found


def is_button(element: PageElement) -> bool:
    if not controls.is_control(element) or element.tag == "summary" or element.role == "tab":
        return False
    if "aria-expanded" in element.attributes or len(element.words) > LONGEST_LABEL:
        return False
    return not (controls.leads_elsewhere(element) or controls.acts_on_a_form(element))


def page_number(control: PageElement) -> int | None:
    digits = re.sub(r"[,. ]", "", controls.label_of(control) if control.words else "")
    return int(digits) if digits.isdecimal() and len(digits) < 8 else None


def _numbered(button: PageElement) -> Pager | None:
    """A control called 2, with a 1 and nothing but other controls and numbers beside it."""
    if page_number(button) != 2 or controls.row_around(button):
        return None
    holder = None
    for outer in list(button.ancestry())[1:_LEVELS_AROUND]:
        if _holds_more_than_controls(outer):
            break
        holder = outer
    if holder is None or "1" not in holder.words.split():
        return None
    return Pager(holder, None, is_guess=not _is_declared(holder))


def _holds_more_than_controls(element: PageElement) -> bool:
    own = sum(len(control.words) for control in controls.controls_in(element))
    has_list = any(inner.tag == "table" or inner.role in ("grid", "treegrid") for inner in element.subtree())
    return has_list or element.tag in ("main", "body") or len(element.words) - own > LONGEST_LABEL


def _is_declared(holder: PageElement) -> bool:
    is_marked = any("aria-current" in inner.attributes for inner in holder.subtree())
    return is_marked or controls.in_navigation(holder)


def _unnumbered(button: PageElement) -> Pager | None:
    if not controls.may_be_tried(button) or controls.row_around(button) or button.parent is None:
        return None
    group = _group(button)
    beside = list(controls.controls_in(group))
    earlier = beside[: beside.index(button)] if button in beside else []
    is_named = controls.promises_more(button)
    # On the first page, the controls that lead back are disabled.
    leads_on = bool(earlier) and all(map(controls.is_disabled, earlier)) and len(beside) <= 4
    is_arrow = not controls.has_letters(button.words) or any(map(str.isdecimal, group.words))
    if leads_on and (is_named or _is_declared(group) or (is_arrow and follows_a_list(group))):
        return Pager(group, button, is_guess=not _is_declared(group))
    if controls.in_navigation(button):
        return Pager(group, button, is_guess=True) if is_named and list_before(group, 2) else None
    if decks.track_turned_by(button) or (is_named and (follows_a_list(button) or in_carousel(button))):
        return Pager(group if len(beside) <= 4 else button, button, is_guess=True)
    panel = controls.panel_of(button)
    if panel and panel.is_drawn and len(beside) == 1 and panel is list_before(button, 2):
        return Pager(button, button, is_guess=True) if button.get("aria-controls") else None
    return None


def _group(button: PageElement) -> PageElement:
    """The smallest element that holds the button and the controls next to it, and little else."""
    for outer in list(button.ancestry())[1:3]:
        if _holds_more_than_controls(outer):
            break
        if len(list(controls.controls_in(outer))) > 1:
            return outer
    return button


def in_carousel(button: PageElement) -> bool:
    around = list(button.ancestry())
    is_named = any(map(declares_slides, around[1:_LEVELS_AROUND]))
    return is_named or any("aria-roledescription" in outer.attributes for outer in around)


def next_control(pager: Pager, tree: Tree, page: int) -> PageElement | None:
    if pager.forward:
        found = controls.find_again(pager.forward, tree) or _same_name(pager.forward, tree)
        is_same = found is not None and controls.has_same_name(found, pager.forward)
        return found if found and is_same and not controls.is_disabled(found) else None
    holder = tree.again(pager.holder)
    buttons = [control for control in controls.controls_in(holder) if is_button(control)] if holder else []
    numbers = [page_number(control) for control in buttons]
    if page + 1 in numbers:
        return buttons[numbers.index(page + 1)]
    last = max((index for index, number in enumerate(numbers) if number is not None), default=len(buttons))
    return next((control for control in buttons[last + 1 : last + 2] if controls.may_be_tried(control)), None)


def _same_name(button: PageElement, tree: Tree) -> PageElement | None:
    """A script may put a new button after the rows that it adds."""
    like = [
        element
        for element in tree.by_id.values()
        if element.tag == button.tag and element.is_drawn and element.id not in button.tree.by_id
    ]
    like = [element for element in like if controls.has_same_name(element, button) and is_button(element)]
    return like[0] if len(like) == 1 else None


def current_page(pager: Pager, tree: Tree) -> int:
    holder = tree.again(pager.holder) or pager.holder
    marked = (inner for inner in holder.subtree() if inner.get("aria-current") not in ("", "false"))
    return next((number for inner in marked if (number := page_number(inner))), 1)
