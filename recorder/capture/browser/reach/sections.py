"""Finds folded sections: details, accordions, and anything else that a press unfolds in its place."""

from collections.abc import Sequence
from dataclasses import dataclass

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.elements import PageElement, common_ancestor

_NOT_TOGGLES = ("tab", "row", "gridcell", "treeitem", "menuitem", "tabpanel", "region", "group")


@dataclass(eq=False)
class Fold:
    control: PageElement
    label: str
    is_guess: bool = False

    @property
    def is_open(self) -> bool:
        return is_unfolded(self.control)


def is_unfolded(control: PageElement) -> bool:
    details = details_of(control)
    if details and "aria-expanded" not in control.attributes:
        return "open" in details.attributes
    return control.get("aria-expanded") == "true"


def details_of(control: PageElement) -> PageElement | None:
    holder = control.parent if control.tag == "summary" else control
    return holder if holder and holder.tag == "details" else None


def panel_of_fold(control: PageElement) -> PageElement | None:
    return details_of(control) or controls.panel_of(control)


def find_folds(elements: Sequence[PageElement]) -> list[Fold]:
    folds = []
    for element in elements:
        if _declares_a_fold(element):
            is_guess = False
        elif _may_unfold(element):
            is_guess = True
        else:
            continue
        if not (controls.in_menu(element) or controls.in_navigation(element)):
            folds.append(
                Fold(element, "" if element.tag == "details" else controls.label_of(element), is_guess)
            )
    return folds


def _declares_a_fold(element: PageElement) -> bool:
    if element.tag == "details":
        return not any(child.tag == "summary" for child in element.children)
    if details_of(element):
        return True
    if element.get("aria-expanded") not in ("true", "false") or element.tag in ("input", "select"):
        return False
    if element.role in _NOT_TOGGLES and not (element.role == "tab" and _heads_its_panel(element)):
        return False
    if controls.opens_a_popup(element) or controls.is_disabled(element):
        return False
    is_pressable = controls.is_control(element) or element.hears_clicks or "tabindex" in element.attributes
    return is_pressable and not (controls.leads_elsewhere(element) and controls.panel_of(element) is None)


def _heads_its_panel(tab: PageElement) -> bool:
    """Older accordions call their headers tabs."""
    panel = controls.panel_of(tab)
    return panel is not None and panel is tab.sibling(1)


def _may_unfold(element: PageElement) -> bool:
    """A control that declares nothing, and points at hidden words or stands just before them."""
    if element.tag == "label":
        if not _is_a_switch_for_styles(element):
            return False
    elif not (controls.is_control(element) or element.looks_pressable) or element.tag == "input":
        return False
    if "aria-expanded" in element.attributes or any(outer.role == "tab" for outer in element.ancestry()):
        return False
    panel = controls.panel_of(element) or _next_to(element)
    if panel is None or not panel.words or any(inner.is_drawn for inner in panel.subtree()):
        return False
    is_dialog = controls.in_menu(panel) or panel.get("tabindex") == "-1"
    # "Thank you" and "Copied" wait beside the buttons that they answer.
    is_reply = panel.role in ("status", "alert") or "aria-live" in panel.attributes
    return not (is_dialog or is_reply) and len(element.words) < 200 and controls.may_be_tried(element)


def _is_a_switch_for_styles(label: PageElement) -> bool:
    """Tabs and sections without scripts are labels of unseen boxes that belong to no form."""
    box = label.tree.named(label.get("for"), label)
    if (
        box is None
        or box.is_drawn
        or box.get("type") not in ("radio", "checkbox")
        or box.sibling(1) is not label
    ):
        return False
    return not any(outer.tag == "form" for outer in box.ancestry()) and "form" not in box.attributes


def _next_to(control: PageElement) -> PageElement | None:
    wrapper = control.parent
    is_all_it_holds = wrapper is not None and len(wrapper.children) == 1 and wrapper.words == control.words
    return control.sibling(1) or (wrapper.sibling(1) if wrapper and is_all_it_holds else None)


def content_of(fold: Fold) -> list[PageElement]:
    """The elements that an open section says it shows."""
    panel = panel_of_fold(fold.control)
    return [inner for inner in panel.subtree() if not fold.control.holds(inner)] if panel else []


def stand_apart(folds: Sequence[Fold], others: Sequence[PageElement]) -> bool:
    """Whether the folds name no panels, and form a group of their own that has none of `others` near it."""
    if len(folds) < 2 or any(fold.is_guess or panel_of_fold(fold.control) for fold in folds):
        return False
    group = common_ancestor(folds[0].control, folds[-1].control)
    return not any(map((group.parent or group).holds, others))
