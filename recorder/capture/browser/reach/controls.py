"""What an element declares itself to be, and which controls may be pressed."""

import re
from collections.abc import Iterator, Sequence

from recorder.capture.browser.reach.elements import PageElement, Tree
from recorder.language.controls import names_an_act, says_more, says_next

_MENU_ROLES = frozenset(["menu", "menubar", "listbox", "search", "banner", "toolbar", "tooltip"])
_DIALOG_ROLES = frozenset(["dialog", "alertdialog"])
_GRID_ROLES = frozenset(["grid", "treegrid", "table"])
_SECTIONING = frozenset(["main", "article", "section", "aside"])
MENUS = ", ".join(
    ["nav", "header", "dialog"]
    + [f"[role={role}]" for role in sorted({"navigation", *_MENU_ROLES, *_DIALOG_ROLES})]
)
"""A selector for all that `in_menu` and `in_navigation` look for."""
_MORE_IN_MARKUP = re.compile(r"(?<![a-z])((load|show|view)?more|next(page)?)(?![a-z])")
_NAMING_ATTRIBUTES = ("class", "id", "rel", "name", "onclick")


def is_control(element: PageElement) -> bool:
    if element.tag in ("button", "summary") or element.role in ("button", "tab", "link"):
        return True
    if element.tag == "input":
        return element.get("type") in ("button", "submit")
    return element.tag == "a"


def controls_in(element: PageElement) -> Iterator[PageElement]:
    """The outermost controls that are drawn."""
    stack = [element]
    while stack:
        if not is_control(inner := stack.pop()):
            stack += reversed(inner.children)
        elif inner.is_drawn:
            yield inner


def is_disabled(control: PageElement) -> bool:
    if "disabled" in control.attributes or control.get("aria-disabled") == "true":
        return True
    holders = [control, *([control.parent] if control.parent else [])]
    return any(name.endswith("disabled") for holder in holders for name in _state_classes(holder))


def _state_classes(element: PageElement) -> list[str]:
    return [name for name in element.get("class").lower().split() if ":" not in name]


def leads_elsewhere(control: PageElement) -> bool:
    link = next((element for element in control.ancestry() if element.tag == "a"), None)
    href = link.get("href").strip() if link else ""
    # `#/` and `#!/` are other pages of a single-page application.
    return bool(href) and (href.startswith(("#/", "#!/")) or not href.startswith(("#", "javascript:")))


def acts_on_a_form(control: PageElement) -> bool:
    if control.tag not in ("button", "input") or control.get("type").lower() == "button":
        return False
    return "form" in control.attributes or any(element.tag == "form" for element in control.ancestry())


def may_be_tried(control: PageElement) -> bool:
    """Whether a control that declares nothing may be pressed to see what it reveals."""
    if leads_elsewhere(control) or acts_on_a_form(control) or is_disabled(control):
        return False
    declares_other_use = any(name in control.attributes for name in ("aria-pressed", "aria-checked"))
    return not (declares_other_use or opens_a_popup(control) or names_an_act(name_of(control)))


def opens_a_popup(control: PageElement) -> bool:
    return control.get("aria-haspopup") not in ("", "false") or control.role == "combobox"


def is_folded(element: PageElement) -> bool:
    if element.tag == "details":
        return "open" not in element.attributes
    return element.get("aria-expanded") == "false" and not opens_a_popup(element)


def promises_more(control: PageElement) -> bool:
    """By its label, or by what the page's author calls it, which is mostly English on any page."""
    name = name_of(control)
    if says_more(name) or says_next(name):
        return True
    markup = " ".join(
        f"{key} {value[:80]}"
        for key, value in control.attributes.items()
        if key in _NAMING_ATTRIBUTES or key.startswith("data-")
    )
    return bool(_MORE_IN_MARKUP.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", markup).lower()))


def has_letters(label: str) -> bool:
    return any(character.isalpha() for character in label)


def in_menu(element: PageElement) -> bool:
    """In a menu, a dialog or the site's header. A `nav` may hold tabs or a pager, so it is asked apart."""
    in_header = False
    for outer in element.ancestry():
        if outer.role in _MENU_ROLES or outer.role in _DIALOG_ROLES or outer.tag == "dialog":
            return True
        if outer.tag == "header":
            in_header = True
        elif outer.tag in _SECTIONING or outer.role in ("main", "article", "region", "tabpanel"):
            in_header = False
    return in_header


def in_navigation(element: PageElement) -> bool:
    return any(outer.tag == "nav" or outer.role == "navigation" for outer in element.ancestry())


def grid_around(element: PageElement) -> PageElement | None:
    return next((outer for outer in element.ancestry() if outer.role in _GRID_ROLES), None)


def row_around(element: PageElement) -> PageElement | None:
    return next((outer for outer in element.ancestry() if outer.tag == "tr" or outer.role == "row"), None)


def name_of(control: PageElement) -> str:
    parts = (control.get("aria-label"), control.get("title"), control.get("value"), control.words)
    return " ".join(filter(None, parts))


def label_of(control: PageElement) -> str:
    """The control's first line as drawn, which leaves out a "Show" under a section's name."""
    parts: list[str] = []
    first_line = None
    for holder, text in control.texts():
        if holder.is_folded_away or not (holder.is_drawn or holder.tag == "slot"):
            continue
        line = next((outer for outer in holder.ancestry() if outer.style and outer.style.breaks), None)
        if first_line and line is not first_line and text.strip():
            break
        if any(character.isalnum() for character in text):
            first_line = line
        parts.append(text)
    drawn = " ".join("".join(parts).split())
    return drawn if first_line else control.get("aria-label") or control.get("title") or drawn


def panel_of(control: PageElement) -> PageElement | None:
    """The element that a control says it shows."""
    if control.tag == "summary":
        return control.parent
    targets = [
        value for name, value in control.attributes.items() if name == "href" or name.endswith("target")
    ]
    names = [*control.get("aria-controls").split(), *(target[1:] for target in targets if target[:1] == "#")]
    panels = (control.tree.named(name, control) for name in names)
    return next((panel for panel in panels if panel and not panel.holds(control)), None)


def paired_panels(group: Sequence[PageElement]) -> list[PageElement]:
    """For controls that declare no panel: siblings nearby that their links or `data-` attributes name."""
    linked = [panel for control in group if (panel := panel_of(control))]
    keys = [key for key in group[0].attributes if key.startswith("data-")]
    for panels in (linked, *(_named_by(key, group) for key in keys)):
        if len(set(panels)) == len(group) and len({panel.parent for panel in panels}) == 1:
            return panels
    return []


def _named_by(key: str, group: Sequence[PageElement]) -> list[PageElement]:
    values = [control.get(key).removeprefix("#") for control in group]
    if len(set(values) - {""}) < len(group):
        return []
    around = list(group[0].ancestry())[:5][-1]
    named: dict[str, PageElement] = {}
    for element in around.subtree():
        if not is_control(element) and element not in group:
            for name, value in element.attributes.items():
                if name == "id" or name.startswith("data-"):
                    named.setdefault(value, element)
    return [named[value] for value in values if value in named]


def find_again(control: PageElement, tree: Tree) -> PageElement | None:
    """A control in a later snapshot. Another one that has merely taken its place is not it."""
    found = tree.again(control)
    if found is None or not found.is_drawn:
        return None
    return found if found.id == control.id or has_same_name(found, control) else None


def has_same_name(first: PageElement, second: PageElement) -> bool:
    """Apart from numbers, as in "Show 20 more"."""
    return re.sub(r"\d+", "", name_of(first)) == re.sub(r"\d+", "", name_of(second))
