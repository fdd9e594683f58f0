"""Finds the forms in a document that ask who the visitor is, and where on the page each stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from recorder.text.html.markup import parse

# The parser keeps a template's content out of the tree, but shadow roots and frames are stored as templates.
_TEMPLATE = re.compile(r"<(/?)template\b", re.I)
_TYPED_IN = ("text", "email", "tel", "number", "password")
_IDENTIFIER = re.compile(r"user|login|ident|e-?mail|account|benutzer|usuario|phone", re.I)
_DIALOG_NAME = re.compile(r"modal|dialog|overlay|popup|lightbox|backdrop", re.I)
_FILLS_SCREEN = re.compile(r"(?=.*position:\s*fixed).*(inset:\s*0|height:\s*100(%|vh))", re.S)
_MARGIN_NAME = re.compile(
    r"((site|page|top|main|global)[-_]?)?(header|nav|navbar|navigation|sidebar|topbar|masthead|footer)", re.I
)
_MARGIN_ROLES = ("banner", "navigation", "complementary", "contentinfo")
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden")
_MOST_FIELDS_IN_A_FORM = 4
_MOST_CHOICES_IN_A_LOGIN = 3
_MOST_FIELDS_READ = 60


class Placement(Enum):
    BODY = auto()
    MARGIN = auto()
    """The site's header, menu, side bar or footer."""
    DIALOG = auto()


@dataclass(frozen=True)
class LoginForm:
    placement: Placement
    has_password: bool
    names_user: bool
    """A field is declared to be for a user name. An e-mail address alone may be for a newsletter."""
    takes_focus: bool
    is_open_dialog: bool
    action: str
    lines: tuple[str, ...]
    """Its labels and buttons."""


def document_tree(markup: bytes) -> LexborHTMLParser:
    tree = parse(_TEMPLATE.sub(r"<\1shown-template", markup.decode(errors="replace")))
    tree.strip_tags(["script", "style"])
    return tree


def login_forms(tree: LexborHTMLParser) -> Iterator[LoginForm]:
    fields = _fields(tree)
    fields.sort(key=lambda field: _kind(field) != "password")
    forms = {form.mem_id: form for form in map(_form_of, fields[:_MOST_FIELDS_READ])}
    for form in forms.values():
        if (found := _login_form(form)) is not None:
            yield found


def offers_many_choices(tree: LexborHTMLParser) -> bool:
    """More than a login has, with its "remember me", its terms and its list of languages."""
    choices = tree.css("input[type=checkbox], input[type=radio], select, [role=radio]:not(input)")
    places = (list(_ancestors(choice)) for choice in choices[:_MOST_FIELDS_READ])
    own = [
        around
        for around in places
        if _placement(around) is Placement.BODY and not any(map(_is_hidden, around))
    ]
    return len(own) > _MOST_CHOICES_IN_A_LOGIN


def _login_form(form: LexborNode) -> LoginForm | None:
    fields = _fields(form)
    passwords = [field for field in fields if _kind(field) == "password"]
    purposes = " ".join(_attribute(field, "autocomplete") for field in fields)
    if (
        len(fields) > _MOST_FIELDS_IN_A_FORM
        or len(passwords) > 1
        or form.css_first("textarea:not([name*=captcha])")
    ):
        return None  # it registers a user, changes a password or does something else
    if passwords and _attribute(passwords[0], "value") and not _attribute(passwords[0], "autocomplete"):
        return None  # it edits a stored password
    names = " ".join(_attribute(field, name) for field in fields for name in ("name", "id", "type"))
    names_user = "username" in purposes or bool(re.search(r"user_?name|loginfmt|identifier", names, re.I))
    if not passwords and not (len(fields) == 1 and (names_user or _IDENTIFIER.search(names))):
        return None
    around = list(_ancestors((passwords or fields)[0]))
    lines = (" ".join(line.split()) for line in form.text(separator="\n").splitlines())
    buttons = (_attribute(button, "value") for button in form.css("input[type=submit]"))
    return LoginForm(
        placement=_placement(around),
        has_password=bool(passwords),
        names_user=names_user,
        takes_focus=any("autofocus" in field.attributes for field in fields),
        is_open_dialog=any(node.tag == "dialog" or _fills_screen(node) for node in around),
        action=_attribute(form, "action"),
        lines=tuple(filter(None, (*lines, *buttons))),
    )


def _fields(scope: LexborHTMLParser | LexborNode) -> list[LexborNode]:
    typed_in = (field for field in scope.css("input") if _kind(field) in _TYPED_IN)
    shown = (field for field in typed_in if not any(map(_is_hidden, _ancestors(field))))
    return list(islice(shown, 20 * _MOST_FIELDS_READ))


def _kind(field: LexborNode) -> str:
    return _attribute(field, "type").lower() or "text"


def _attribute(node: LexborNode, name: str) -> str:
    return node.attributes.get(name) or ""


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    """The node and the elements around it, short of the body, whose classes describe the whole page."""
    current: LexborNode | None = node
    while current is not None and current.tag not in ("body", "html"):
        yield current
        current = current.parent


def _form_of(field: LexborNode) -> LexborNode:
    """Scripts often do without a form element. Then it is the smallest box with a button that has a label."""
    around = list(_ancestors(field))
    for node in around:
        if node.tag == "form":
            return node
    for node in around:
        buttons = node.css("button, [role=button], input[type=submit]")
        if any(len(button.text(strip=True) or _attribute(button, "value")) > 1 for button in buttons):
            return node
    return around[-1]


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    if node.tag == "shown-template":
        return not {"shadowrootmode", "data-recorder-frame"} & attributes.keys()
    if node.tag == "dialog":
        return "open" not in attributes
    return "hidden" in attributes or bool(_HIDDEN.search(attributes.get("style") or ""))


def _fills_screen(node: LexborNode) -> bool:
    return bool(_FILLS_SCREEN.match(_attribute(node, "style")[:1000]))


def _placement(around: list[LexborNode]) -> Placement:
    for node in around:
        names = f"{_attribute(node, 'class')} {_attribute(node, 'id')}"
        role = _attribute(node, "role")
        if _DIALOG_NAME.search(f"{node.tag} {role} {names}") or _fills_screen(node):
            return Placement.DIALOG
        is_margin = node.tag in ("header", "nav", "aside", "footer") or role in _MARGIN_ROLES
        if is_margin or any(map(_MARGIN_NAME.fullmatch, names.split())):
            return Placement.MARGIN
    return Placement.BODY
