"""Tells what is a list, and which list a control belongs to."""

from collections import Counter

from recorder.capture.browser.reach.elements import PageElement

_LISTS = ("ul", "ol", "table", "dl")
_LIST_ROLES = ("list", "feed", "grid", "treegrid", "table")
LONGEST_LABEL = 60
_LEVELS_AROUND = 4


def follows_a_list(element: PageElement) -> bool:
    return list_before(element, _LEVELS_AROUND) is not None


def list_before(element: PageElement, levels: int) -> PageElement | None:
    """The list that ends just before an element, or that holds both it and the items before it."""
    for outer in list(element.ancestry())[: levels + 1]:
        siblings = outer.parent.children[: outer.index] if outer.parent else []
        earlier = [sibling for sibling in reversed(siblings) if sibling.words and _is_shown(sibling)]
        if len(earlier) > 1 and earlier[0].tag != "p" and kind_of(earlier[0]) == kind_of(earlier[1]):
            return outer.parent
        for sibling in earlier[:3]:
            if is_list(sibling):
                return sibling
            if len(sibling.words) > LONGEST_LABEL:  # more than a line that counts the rows
                return None
    return None


def _is_shown(element: PageElement) -> bool:
    return element.is_drawn or any(child.is_drawn for child in element.children)


def kind_of(element: PageElement) -> tuple[str, ...]:
    return element.tag, *element.get("class").split()[:1]


def is_list(element: PageElement) -> bool:
    if any(inner.tag in _LISTS or inner.role in _LIST_ROLES for inner in element.subtree()):
        return True
    while len(element.children) == 1:
        element = element.children[0]
    kinds = Counter(kind_of(child) for child in element.children if child.words)
    return any(count > 1 for count in kinds.values())
