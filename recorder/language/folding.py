"""Spellings of a text that ignore differences of typography, with a way back to its offsets."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable

_SAME_LENGTH = str.maketrans(
    dict.fromkeys("‘’‚‛′ʼ‹›", "'")
    | dict.fromkeys("“”„‟″«»", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | {"\n": " "}
)
# Not NFKC, which would make 10² the same as 102.
_EXPANSIONS = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st", "…": "..."}
_DROPPED = "\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069\ufe0e\ufe0f"  # direction and presentation marks
_TYPOGRAPHIC = re.compile(f"[{''.join(_EXPANSIONS)}{_DROPPED}]")
_CHANGES_LENGTH_IN_CASE = re.compile(f"[ßẞİŉǰΐΰևẖ-ẚὐ-ῼ{''.join(_EXPANSIONS)}{_DROPPED}]")
# Spaces and hyphens between digits carry meaning; elsewhere they may be a line's end.
_SEPARATORS = re.compile(r"(?<![\d ]) +(?! )| (?!\d)|(?<=[^\W\d])-(?= ?[^\W\d])|(?<=-)-")


def _typographic(match: re.Match[str]) -> str:
    return _EXPANSIONS.get(match[0], "")


def _caseless(match: re.Match[str]) -> str:
    if match[0] == "İ":
        return "i"
    return match[0].casefold() if match[0].isalpha() else _typographic(match)


def fold(text: str) -> str:
    """Straight quotes and dashes, no ligatures, one kind of space."""
    if text.isascii():
        return text.replace("\n", " ")
    return _TYPOGRAPHIC.sub(_typographic, text.translate(_SAME_LENGTH))


class Spelling:
    """A respelled text whose offsets lead back to the original's."""

    def __init__(self, text: str, source: "Spelling | None" = None) -> None:
        self.text = text
        self._source = source
        self._here = array("q", [0])
        self._there = array("q", [0])

    def respelled(self, pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str]) -> "Spelling":
        result = Spelling("", self)
        shift = 0

        def note(match: re.Match[str]) -> str:
            nonlocal shift
            replacement = replace(match)
            for extra in range(1, len(replacement)):  # every letter of an expansion leads to its source
                result._here.append(match.start() + shift + extra)
                result._there.append(match.start())
            shift += len(replacement) - len(match[0])
            result._here.append(match.end() + shift)
            result._there.append(match.end())
            return replacement

        result.text = pattern.sub(note, self.text)
        return result

    def _position(self, index: int) -> int:
        step = bisect_right(self._here, index) - 1
        position = self._there[step] + index - self._here[step]
        return self._source._position(position) if self._source else position

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        return self._position(start), self._position(end - 1) + 1


def typographic(text: str) -> Spelling:
    return Spelling(text.translate(_SAME_LENGTH)).respelled(_TYPOGRAPHIC, _typographic)


def caseless(text: str) -> Spelling:
    spelling = Spelling(text.translate(_SAME_LENGTH)).respelled(_CHANGES_LENGTH_IN_CASE, _caseless)
    spelling.text = spelling.text.casefold().replace("ı", "i")
    return spelling


def spaceless(text: str) -> Spelling:
    """Like `caseless`, and also without spaces and without hyphens inside words."""
    return caseless(text).respelled(_SEPARATORS, lambda _: "")


def fold_loosely(text: str) -> str:
    """Folds case and spacing too, which style sheets change between served and rendered text."""
    return _SEPARATORS.sub("", fold(text).replace("İ", "i").casefold().replace("ı", "i"))


SPELLINGS = (typographic, caseless, spaceless)
