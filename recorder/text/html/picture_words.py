"""What a picture or an icon says in words: its alt text, its title or its label."""

import re

from recorder.language.normalise import normalise
from recorder.text.html.elements import (
    Attributes,
    Element,
    child_elements,
    classes,
    descendants,
    inner_elements,
    text_of,
)

_LONGEST_PICTURE_WORDS = 2000
_ICON_TAGS = frozenset(["i", "span", "em", "svg"])
_YES_OR_NO = re.compile(
    r"[a-z]+-+((?:circle-|square-)?(?:check|checkmark|tick|ok|x|xmark|times|cross|ban|minus|dash)"
    r"(?:-(?:circle|square))?)(?:-(?:lg|fill|line|bold|o|outline))?"
)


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
