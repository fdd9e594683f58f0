"""Words and drawn lines at their places on a page. Lengths are in points, and y grows downwards."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from recorder.text.geometry import Area

Face = Literal["fixed", "mathematical"]
"""A font with letters of one width, or one for formulas."""


class Tag(NamedTuple):
    """What the structure tree of a tagged PDF says about some words."""

    heading: int | None = None
    cell: tuple[int, int, int] | None = None
    """The table, row and column, from 0."""
    is_header: bool = False


@dataclass(slots=True, eq=False)
class Word:
    """A word, or a part of one that differs from the rest."""

    text: str
    box: Area
    """On the page as it is shown."""
    left: float
    right: float
    baseline: float
    """These three are measured with the page turned so that the word is upright."""
    size: float
    angle: int = 0
    token: int = -1
    """Parts of one word have the same number, and the word after a space has the next.

    The words of annotations have negative numbers, and -1 is for a word that is always set apart.
    """
    bold: bool = False
    face: Face | None = None
    raised: bool = False
    struck: bool = False
    hidden: bool = False
    machine_read: bool = False
    tag: Tag | None = None


class DrawnRule(NamedTuple):
    """A straight line that is drawn on the page."""

    x0: float
    y0: float
    x1: float
    y1: float


def upright(x: float, y: float, angle: int) -> tuple[float, float]:
    """A point, with the page turned so that text at that angle runs from left to right."""
    if not angle:
        return x, y
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cos + y * sin, y * cos - x * sin


def upright_area(area: Area, angle: int) -> Area:
    if not angle:
        return area
    corners = [upright(x, y, angle) for x in (area.left, area.right) for y in (area.top, area.bottom)]
    return around(corners)


def upright_rule(rule: DrawnRule, angle: int) -> DrawnRule:
    if not angle and rule[:2] <= rule[2:]:
        return rule
    start, end = sorted((upright(rule.x0, rule.y0, angle), upright(rule.x1, rule.y1, angle)))
    return DrawnRule(*start, *end)


def around(points: list[tuple[float, float]]) -> Area:
    xs, ys = zip(*points, strict=True)
    return Area(min(xs), min(ys), max(xs), max(ys))


def word_in(box: Area, text: str, size: float, angle: int = 0) -> Word:
    """A word of which only the box is known. Its letters are taken to stand in the middle."""
    turned = upright_area(box, angle)
    return Word(
        text, box, turned.left, turned.right, (turned.top + turned.bottom) / 2 + 0.3 * size, size, angle
    )
