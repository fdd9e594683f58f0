"""Notes such as "in thousands", "£m" and "単位：千円", which say how a table's numbers are to be read."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from recorder.language.tokens import Token, tokens

POWERS = {"thousands": 3, "ten_thousands": 4, "millions": 6, "hundred_millions": 8, "billions": 9}
_LONGEST = 200


class Scale(NamedTuple):
    power: int
    note: str


def is_scale(token: Token) -> bool:
    return token.has(*POWERS) or token.text.lstrip("£$€¥ '") in ("000", "000s")


def scales(notes: Iterable[str], language: str | None) -> list[Scale]:
    """The scales that these notes name. The "million" of "£2 million" belongs to its number, and is none."""
    found = []
    for note in (note for note in notes if len(note) <= _LONGEST):
        words = tokens(note, language)
        has_unit = any(token.has("unit") for token in words)
        for token in filter(is_scale, words):
            # A lone "m" may be metres, and 千 part of a name.
            if len(token.text) > 2 or has_unit or re.search("[£€$]", token.text):
                found.append(Scale(max(POWERS.get(role, 3) for role in token.roles), note))
    return found
