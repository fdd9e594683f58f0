"""What an element declares itself to be, and which controls may be pressed."""

import re
from collections.abc import Iterator

from recorder.capture.browser.reach.elements import Element, Tree

_MENU_ROLES = frozenset(["menu", "menubar", "listbox", "search", "banner", "toolbar", "tooltip"])
_DIALOG_ROLES = frozenset(["dialog", "alertdialog"])
_GRID_ROLES = frozenset(["grid", "treegrid", "table"])
_SECTIONING = frozenset(["main", "article", "section", "aside"])
# The lists only add doubt. What keeps a trial harmless in any language is the guard on its requests.
_ACTS = re.compile(
    r"\b(delete|remove|clear|reset|sign ?(out|in|up)|log ?(out|off|in)|(un)?subscribe|buy|pay|order|submit"
    r"|send|save|accept|approve|reject|confirm|cancel|withdraw|print|export|download|löschen|entfernen"
    r"|abmelden|kaufen|senden|speichern|supprimer|déconnexion|acheter|envoyer|enregistrer|eliminar|borrar"
    r"|comprar|enviar|guardar|elimina|acquista|invia|verwijder\w*|uitloggen|excluir|usuń|удалить|выйти)\b"
    r"|削除|删除|退出|삭제|حذف",
    re.I,
)
_PROMISES_MORE = re.compile(
    r"(?<![^\W_])(more|next|older|(show|view|see) all|mehr|weitere?|nächste|plus|suivante?|más|siguiente"
    r"|altri|successiv[ao]|meer|volgende|mais|próxim[ao]|więcej|fler|flere|ещё|еще|далее)\b"
    r"|もっと|さらに|次へ|更多|下一|더 ?보기|المزيد",
    re.I,
)


def is_control(element: Element) -> bool:
    if element.tag in ("button", "summary") or element.role in ("button", "tab", "link"):
        return True
    if element.tag == "input":
        return element.get("type") in ("button", "submit")
    return element.tag == "a"


def controls_in(element: Element) -> Iterator[Element]:
    """The outermost controls that are drawn."""
    stack = [element]
    while stack:
        if not is_control(inner := stack.pop()):
            stack += reversed(inner.children)
        elif inner.is_drawn:
            yield inner


def is_disabled(control: Element) -> bool:
    if "disabled" in control.attributes or control.get("aria-disabled") == "true":
        return True
    holders = [control, *([control.parent] if control.parent else [])]
    return any(name.endswith("disabled") for holder in holders for name in _state_classes(holder))


def _state_classes(element: Element) -> list[str]:
    return [name for name in element.get("class").lower().split() if ":" not in name]


def leads_elsewhere(control: Element) -> bool:
    link = next((element for element in control.ancestry() if element.tag == "a"), None)
    href = link.get("href").strip() if link else ""
    # `#/` and `#!/` are other pages of a single-page application.
    return bool(href) and (href.startswith(("#/", "#!/")) or not href.startswith(("#", "javascript:")))


def acts_on_a_form(control: Element) -> bool:
    if control.tag not in ("button", "input") or control.get("type").lower() == "button":
        return False
    return "form" in control.attributes or any(element.tag == "form" for element in control.ancestry())


def may_be_tried(control: Element) -> bool:
    """Whether a control that declares nothing may be pressed to see what it reveals."""
    if leads_elsewhere(control) or acts_on_a_form(control) or is_disabled(control):
        return False
    declares_other_use = any(name in control.attributes for name in ("aria-pressed", "aria-checked"))
    return not (declares_other_use or opens_a_popup(control) or _ACTS.search(name_of(control)))


def opens_a_popup(control: Element) -> bool:
    return control.get("aria-haspopup") not in ("", "false") or control.role == "combobox"


def is_folded(element: Element) -> bool:
    if element.tag == "details":
        return "open" not in element.attributes
    return element.get("aria-expanded") == "false" and not opens_a_popup(element)


def promises_more(control: Element) -> bool:
    return bool(_PROMISES_MORE.search(f"{name_of(control)} {control.get('rel')} {control.get('class')}"))


def in_menu(element: Element) -> bool:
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


def in_navigation(element: Element) -> bool:
    return any(outer.tag == "nav" or outer.role == "navigation" for outer in element.ancestry())


def grid_around(element: Element) -> Element | None:
    return next((outer for outer in element.ancestry() if outer.role in _GRID_ROLES), None)


def row_around(element: Element) -> Element | None:
    return next((outer for outer in element.ancestry() if outer.tag == "tr" or outer.role == "row"), None)


def name_of(control: Element) -> str:
    parts = (control.get("aria-label"), control.get("title"), control.get("value"), control.words)
    return " ".join(filter(None, parts))


def label_of(control: Element) -> str:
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


def panel_of(control: Element) -> Element | None:
    """The element that a control says it shows."""
    if control.tag == "summary":
        return control.parent
    targets = [
        value for name, value in control.attributes.items() if name == "href" or name.endswith("target")
    ]
    names = [*control.get("aria-controls").split(), *(target[1:] for target in targets if target[:1] == "#")]
    panels = (control.tree.named(name, control) for name in names)
    return next((panel for panel in panels if panel and not panel.holds(control)), None)


def find_again(control: Element, tree: Tree) -> Element | None:
    """A control in a later snapshot. Another one that has merely taken its place is not it."""
    found = tree.again(control)
    if found is None or not found.is_drawn:
        return None
    return found if found.id == control.id or has_same_name(found, control) else None


def has_same_name(first: Element, second: Element) -> bool:
    """Apart from numbers, as in "Show 20 more"."""
    return re.sub(r"\d+", "", name_of(first)) == re.sub(r"\d+", "", name_of(second))
