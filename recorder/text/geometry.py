"""Rectangles on a page."""

from math import inf
from typing import NamedTuple

PIXELS_PER_POINT = 2
"""The scale at which the pages of a PDF are drawn, and the boxes of its words are given."""


class Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def within(self, other: "Area") -> "Area":
        """The shared part; its width or height is negative if there is none."""
        return Area(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )


EVERYWHERE = Area(-inf, -inf, inf, inf)
NOWHERE = Area(0, 0, 0, 0)
