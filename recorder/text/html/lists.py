"""The labels of list items."""

import re

from recorder.text.html.elements import Attributes
from recorder.text.number_forms import roman

_LIST_STYLE = re.compile(r"list-style(?:-type)?\s*:([^;]{0,200})", re.I)
_TYPES = {"a": "lower-alpha", "A": "upper-alpha", "i": "lower-roman", "I": "upper-roman", "1": "decimal"}
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_ALPHABETS = {"alpha": _LATIN, "latin": _LATIN, "greek": "αβγδεζηθικλμνξοπρστυφχψω"}
_NUMBERED = re.compile(r"decimal(?:-leading-zero)?|(?:lower|upper)-(?:alpha|latin|greek|roman)")
_BULLETS = re.compile(r"[\s•◦▪■□●○‣⁃·▸▾▹▶►▼›»>*\-–—\ue000-\uf8ff\u200b]*")


def is_bullet(marker: str) -> bool:
    """A bullet only says that an item begins. Any other marker, such as a tick, says something of it."""
    return bool(_BULLETS.fullmatch(marker))


def declared_style(attributes: Attributes, inherited: str | None) -> str | None:
    """The counter style that a list's or an item's markup asks for. None if it has no number."""
    if declared := _LIST_STYLE.search(attributes.get("style") or ""):
        words = {*declared[1].lower().split()} - {"inside", "outside", "!important"}
        if words:
            return next((word for word in words if _NUMBERED.fullmatch(word)), None)
    return _TYPES.get(attributes.get("type") or "", inherited)


def label(number: int, style: str) -> str:
    case, _, system = style.partition("-")
    if system in _ALPHABETS and number > 0:
        letters = ""
        while number:
            number, place = divmod(number - 1, len(_ALPHABETS[system]))
            letters = _ALPHABETS[system][place] + letters
    elif system == "roman" and 0 < number < 4000:
        letters = roman(number)
    else:
        letters = f"{number:02}" if system == "leading-zero" else str(number)
    return f"{letters.upper() if case == 'upper' else letters}."
