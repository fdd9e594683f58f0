"""Finds lists of tabs, and their panels."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.elements import PageElement, Tree

_MOST_UNDECLARED = 30


@dataclass
class TabList:
    holder: PageElement
    tabs: list[PageElement]
    paired: dict[PageElement, PageElement] = field(default_factory=dict)
    """The panel of each tab, for tabs that have no role."""

    def panel_of(self, tab: PageElement, tree: Tree) -> PageElement | None:
        if tab in self.paired:
            return tree.again(self.paired[tab])
        return controls.panel_of(tree.again(tab) or tab)

    @property
    def selected(self) -> PageElement:
        """The one that says so, or else the one whose panel shows, or else the first."""
        declared = (tab for tab in self.tabs if tab.get("aria-selected") == "true")
        showing = (tab for tab in self.tabs if (panel := self.panel_of(tab, tab.tree)) and shows(panel))
        return next(declared, None) or next(showing, self.tabs[0])

    @property
    def panel(self) -> PageElement | None:
        return showing_panel(self.panel_of(self.selected, self.holder.tree), self.holder)


def find_tab_lists(elements: Sequence[PageElement]) -> list[TabList]:
    lists: dict[int, TabList] = {}
    for tab in elements:
        if tab.role != "tab" or tab.parent is None or controls.in_menu(tab):
            continue
        if "aria-expanded" in tab.attributes and controls.panel_of(tab) is tab.sibling(1) is not None:
            continue  # an accordion's header
        holder = next((outer for outer in tab.ancestry() if outer.role == "tablist"), tab.parent)
        lists.setdefault(holder.id, TabList(holder, [])).tabs.append(tab)
    declared = [found for found in lists.values() if len(found.tabs) > 1]
    return declared + [found for holder in elements if (found := _undeclared(holder))]


def _undeclared(holder: PageElement) -> TabList | None:
    """A row of controls that each name one of a row of panels, of which one shows."""
    if not 2 <= len(holder.children) <= _MOST_UNDECLARED:
        return None
    tabs = [child.children[0] if child.tag == "li" and child.children else child for child in holder.children]
    if not all(map(_may_be_a_tab, tabs)) or controls.in_menu(holder):
        return None
    panels = controls.paired_panels(tabs)
    if sum(map(shows, panels)) != 1 or not all(panel.words for panel in panels):
        return None
    if any(
        panel.holds(holder) or controls.in_menu(panel) or controls.in_navigation(panel) for panel in panels
    ):
        return None
    return TabList(holder, tabs, dict(zip(tabs, panels, strict=True)))


def _may_be_a_tab(element: PageElement) -> bool:
    if not (element.is_drawn and (controls.is_control(element) or element.looks_pressable)):
        return False
    is_declared = (
        any(outer.role == "tab" for outer in element.ancestry()) or "aria-expanded" in element.attributes
    )
    return not is_declared and controls.may_be_tried(element) and controls.has_letters(element.words)


def shows(panel: PageElement) -> bool:
    return any(inner.is_drawn and min(inner.size) > 0 for inner in panel.subtree())


def showing_panel(named: PageElement | None, holder: PageElement) -> PageElement | None:
    """The panel that the tab names, or else the one that shows just after the tabs."""
    if named and shows(named):
        return named
    for outer in list(holder.ancestry())[:4]:
        later = outer.parent.children[outer.index + 1 :] if outer.parent else []
        for inner in (inner for sibling in later for inner in sibling.subtree()):
            if inner.role == "tablist" and inner.is_drawn:
                return None
            if inner.role == "tabpanel" and shows(inner):
                return None if named else inner
    return None
