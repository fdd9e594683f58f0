"""How the state of a tick box, a radio button, a switch or an option is written."""

from recorder.text.html.elements import Attributes, Element, inner_elements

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


def is_tick_box(tag: str, attributes: Attributes) -> bool:
    """A native checkbox, radio button or switch."""
    return tag == "input" and (attributes.get("type") or "").lower() in ("checkbox", "radio")


def is_list_box(tag: str, attributes: Attributes) -> bool:
    size = (attributes.get("size") or "").strip()[:6]
    return tag == "select" and (int(size) > 1 if size.isdecimal() else "multiple" in attributes)


def state_words(role: str, is_on: bool) -> str:
    return _STATES[role]["true" if is_on else "false"]


def begins_with_a_state(words: str) -> bool:
    return words.startswith(tuple(state for states in _STATES.values() for state in states.values()))


def role_state(role: str, state: str) -> str | None:
    return _STATES.get(role, {}).get(state)


def control_state(element: Element, is_checked: bool) -> str | None:
    """None if it is no control. `is_checked` is the state of a native one."""
    attributes = element.attributes
    if not is_tick_box(element.tag, attributes):
        return _aria_state(element)
    is_stand_in = attributes.get("aria-hidden") == "true"  # it submits the state of a control drawn beside it
    return None if is_stand_in else _tick_box_state(attributes, is_checked)


def _tick_box_state(attributes: Attributes, is_checked: bool) -> str:
    is_switch = attributes.get("role") == "switch" or "switch" in attributes
    role = "switch" if is_switch else (attributes.get("type") or "").lower()
    if attributes.get("aria-checked") == "mixed":
        return _TICKS["mixed"]
    return state_words(role, is_checked)


def _aria_state(element: Element) -> str | None:
    """The state of a control that is made of other elements. None if a native one inside it has the say."""
    attributes = element.attributes
    states = _STATES.get(attributes.get("role") or "")
    if not states or element.tag in ("input", "option"):
        return None
    if any(is_tick_box(inner.tag, inner.attributes) for inner in inner_elements(element)):
        return None
    return states.get((attributes.get("aria-checked") or attributes.get("aria-selected") or "").lower())
