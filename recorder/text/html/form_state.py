"""Writes the state of a page's controls into its serialised DOM, which has only their defaults."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from recorder.model.secrets import Kind, kind_of
from recorder.text.html.control_states import is_tick_box
from recorder.text.html.snapshot import FrameSnapshot

# The browser writes every attribute in double quotes, so its serialisation needs no parser.
_ATTRIBUTES = r'(?:\s[^\s=>]++(?:="[^"]*+")?)*+'
_TAG = re.compile(
    r"<!--.*?-->|</template>"
    r"|<(?P<raw>script|style|xmp|iframe|noembed|noframes|noscript)(?=[\s>]).*?</(?P=raw)>"
    rf"|<(?P<tag>[^\s/>!]++)(?P<attributes>{_ATTRIBUTES})>",
    re.S,
)
_ATTRIBUTE = re.compile(r'\s([^\s=>]+)(?:="([^"]*)")?')
_NOT_TYPED = frozenset("password hidden file image submit reset button".split())
_SECRET_PURPOSE = re.compile(r"password|one-time-code|cc-(?:number|csc)", re.I)
_TURNED_ON = re.compile(r' (?:checked|selected)="" data-recorder-state="on"')
_TURNED_OFF = ' data-recorder-state="off"'

_Signature = tuple[str, tuple[tuple[str, str], ...]]


class _Change(NamedTuple):
    name: str
    value: str | bool


def with_form_state(markup: str, document: FrameSnapshot) -> str:
    """The page itself is not touched, since setting an attribute can run its scripts."""
    states: dict[_Signature, list[_Change | None]] = defaultdict(list)
    for node in document.elements("input", "option", "textarea"):
        states[document.tag(node), tuple(document.attributes(node).items())].append(_change(document, node))
    if not any(any(changes) for changes in states.values()):
        return markup
    # Elements are told apart by their attributes, and equal ones by their order.
    tags: dict[_Signature, list[re.Match[str]]] = defaultdict(list)
    for tag in _controls(markup):
        pairs = tuple((name, html.unescape(value)) for name, value in _ATTRIBUTE.findall(tag["attributes"]))
        tags[tag["tag"], pairs].append(tag)
    edits = sorted(
        _edit(markup, tag, change)
        for signature, changes in states.items()
        if len(tags[signature]) == len(changes)
        for tag, change in zip(tags[signature], changes, strict=True)
        if change
    )
    pieces, done = [], 0
    for start, end, written in edits:
        pieces += [markup[done:start], written]
        done = end
    return "".join([*pieces, markup[done:]])


def with_default_ticks(markup: str) -> str:
    """A stored DOM with the ticks and choices that the page's own attributes had."""
    return _TURNED_ON.sub("", markup).replace(_TURNED_OFF, ' checked="" selected=""')


def _controls(markup: str) -> Iterator[re.Match[str]]:
    is_inert: list[bool] = []
    for tag in _TAG.finditer(markup):
        if tag[0] == "</template>":
            del is_inert[-1:]
        elif tag["tag"] == "template":
            is_inert.append(" shadowrootmode=" not in tag["attributes"])
        elif tag["tag"] in ("input", "option", "textarea") and not any(is_inert):
            yield tag


def _change(document: FrameSnapshot, node: int) -> _Change | None:
    tag, attributes = document.tag(node), document.attributes(node)
    if tag == "option" or is_tick_box(tag, attributes):
        name, is_on = "selected" if tag == "option" else "checked", document.is_chosen(node)
        return None if is_on == (name in attributes) else _Change(name, is_on)
    if not _shows_its_value(document, node, attributes):
        return None
    value = document.shown_value(node)
    return None if tag == "input" and value == attributes.get("value", "") else _Change("value", value)


def _shows_its_value(document: FrameSnapshot, node: int, attributes: dict[str, str]) -> bool:
    """What is not on the picture is not stored, nor is a secret that is."""
    style = document.style(document.boxes[node][0]) if node in document.boxes else None
    if not style or not style.visible or style.hides_content or style.shows_dots or not style.opacity:
        return False
    kinds = {kind_of(attributes.get(name, "")) for name in ("name", "id")} - {None, Kind.AMBIGUOUS}
    is_secret = kinds or _SECRET_PURPOSE.search(attributes.get("autocomplete", ""))
    return not is_secret and attributes.get("type", "").lower() not in _NOT_TYPED


def _edit(markup: str, tag: re.Match[str], change: _Change) -> tuple[int, int, str]:
    if isinstance(change.value, bool):
        added = f' {change.name}="" data-recorder-state="on"' if change.value else _TURNED_OFF
    elif tag["tag"] == "textarea":
        end = max(markup.find("</textarea>", tag.end()), tag.end())
        return tag.end(), end, html.escape(change.value, quote=False)
    else:
        added = f' value="{html.escape(change.value, quote=False).replace(chr(34), "&quot;")}"'
    kept = (pair[0] for pair in _ATTRIBUTE.finditer(tag["attributes"]) if pair[1] != change.name)
    return *tag.span("attributes"), "".join(kept) + added
