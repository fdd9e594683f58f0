"""An element as both readers of HTML see it, and what pictures and controls say."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Protocol

from recorder.language.normalise import normalise

Attributes = Mapping[str, str | None]

# Questions about an element's content are asked of small things, such as an icon or a label.
_NODES_SEARCHED = 200
_LONGEST_PICTURE_WORDS = 2000
_ICON_TAGS = frozenset(["i", "span", "em", "svg"])
_YES_OR_NO = re.compile(
    r"[a-z]+-+((?:circle-|square-)?(?:check|checkmark|tick|ok|x|xmark|times|cross|ban|minus|dash)"
    r"(?:-(?:circle|square))?)(?:-(?:lg|fill|line|bold|o|outline))?"
)
_TICKS = {"true": "[x]", "false": "[ ]", "mixed": "[-]"}
_RADIOS = {"true": "(x)", "false": "( )"}
_STATES = {
    "checkbox": _TICKS,
    "menuitemcheckbox": _TICKS,
    "option": _TICKS,
    "radio": _RADIOS,
    "menuitemradio": _RADIOS,
    "switch": {"true": "[on]", "false": "[off]"},
}


class Element(Protocol):
    @property
    def tag(self) -> str: ...
    @property
    def attributes(self) -> Attributes: ...
    def children(self) -> Iterator["Element | str"]: ...


def descendants(element: Element, limit: int | None = _NODES_SEARCHED) -> Iterator[Element | str]:
    """In document order."""

    def walk() -> Iterator[Element | str]:
        stack = [element.children()]
        while stack:
            if (node := next(stack[-1], None)) is None:
                stack.pop()
                continue
            yield node
            if not isinstance(node, str) and node.tag not in ("style", "script"):
                stack.append(node.children())

    return islice(walk(), limit)


def child_elements(element: Element) -> list[Element]:
    return [child for child in element.children() if not isinstance(child, str)]


def inner_elements(element: Element) -> Iterator[Element]:
    return (node for node in descendants(element) if not isinstance(node, str))


def text_of(element: Element) -> str:
    return normalise("".join(node for node in descendants(element) if isinstance(node, str)))


def classes(attributes: Attributes) -> list[str]:
    return (attributes.get("class") or "").split()


def may_be_picture(tag: str, attributes: Attributes) -> bool:
    """A quick test, to spare most elements a look at their content."""
    return tag in ("img", "svg", "input") or not attributes.keys().isdisjoint(
        ("aria-label", "title", "label")
    )


def picture_words(element: Element) -> str | None:
    """An alt text, an SVG's title or an icon's label, marked as the words of a picture."""
    tag, attributes = element.tag, element.attributes
    role = attributes.get("role")
    label = attributes.get("aria-label") or attributes.get("title")
    if role not in (None, "img", "image", "graphics-document", "graphics-symbol"):
        return None
    if tag == "img" or (tag == "input" and attributes.get("type") == "image"):
        words = attributes.get("alt") or label
    elif tag == "svg":
        words = label or next(
            (text_of(part) for part in child_elements(element) if part.tag == "title"), None
        )
    elif role or tag == "canvas":
        words = label
    elif (
        tag in _ICON_TAGS or "icon" in tag or (tag == "td" and child_elements(element))
    ) and not _speaks_for_itself(element):
        words = label or attributes.get("label")
    else:
        return None
    return as_picture(words or "")


def icon_name(element: Element) -> str | None:
    """A tick or a cross that has no label, by the name that its icon set gives it."""
    if element.tag not in _ICON_TAGS:
        return None
    named = next(filter(None, map(_YES_OR_NO.fullmatch, classes(element.attributes))), None)
    return f"[icon: {named[1]}]" if named and not _speaks_for_itself(element) else None


def is_caption_of_icon(caption: Element, parent: Element) -> bool:
    """Whether text for screen readers is all that is said of the icon beside it."""
    if parent.tag in ("a", "button") or text_of(parent) != text_of(caption):
        return False
    others = [*inner_elements(parent)]
    is_icon = len(others) > 1 + len([*inner_elements(caption)]) or parent.tag in _ICON_TAGS
    return is_icon and not any(map(picture_words, (parent, *others)))


def as_picture(words: str) -> str | None:
    words = normalise(words[:_LONGEST_PICTURE_WORDS])
    return f"[image: {words}]" if words else None


def _speaks_for_itself(element: Element) -> bool:
    return any(
        node.strip()
        if isinstance(node, str)
        else node.tag == "input" or any(map(node.attributes.get, ("alt", "aria-label")))
        for node in descendants(element)
    )


def is_tick_box(tag: str, attributes: Attributes) -> bool:
    """A native checkbox, radio button or switch."""
    return tag == "input" and (attributes.get("type") or "").lower() in ("checkbox", "radio")


def is_list_box(tag: str, attributes: Attributes) -> bool:
    size = (attributes.get("size") or "").strip()[:6]
    return tag == "select" and (int(size) > 1 if size.isdecimal() else "multiple" in attributes)


def state_words(role: str, is_on: bool) -> str:
    return _STATES[role]["true" if is_on else "false"]


def role_state(role: str, state: str) -> str | None:
    return _STATES.get(role, {}).get(state)


def tick_box_state(attributes: Attributes, is_checked: bool) -> str:
    is_switch = attributes.get("role") == "switch" or "switch" in attributes
    role = "switch" if is_switch else (attributes.get("type") or "").lower()
    if attributes.get("aria-checked") == "mixed":
        return _TICKS["mixed"]
    return state_words(role, is_checked)


def aria_state(element: Element) -> str | None:
    """The state of a control that is made of other elements. None if a native one inside it has the say."""
    attributes = element.attributes
    states = _STATES.get(attributes.get("role") or "")
    if not states or element.tag in ("input", "option"):
        return None
    if any(is_tick_box(inner.tag, inner.attributes) for inner in inner_elements(element)):
        return None
    return states.get((attributes.get("aria-checked") or attributes.get("aria-selected") or "").lower())
