"""Where a span of text is on the picture."""

import math
import re
from bisect import bisect_right

from recorder.model.passage import Visibility
from recorder.model.text import Box, Layout, Run

_RIGHT_TO_LEFT = re.compile(
    "[\u05d0-\u05f2\u0620-\u064a\u066e-\u06d5\u0710-\u08ff\ufb1d-\ufdfd\ufe70-\ufefc]"
)
# Kerning moves a word this far, in layout units, from where the advances of single letters put it.
_KERNING = 2


def place(text: str, layout: Layout, start: int, end: int) -> tuple[tuple[Box, ...], Visibility]:
    """The boxes that cover `text[start:end]` on the picture, and whether those words can be seen there."""
    boxes: list[Box] = []
    covered = clipped = False
    runs = layout.runs
    for index in range(max(bisect_right(runs, start, key=lambda run: run.start) - 2, 0), len(runs)):
        run = runs[index]
        if run.start >= end:
            break
        first, last = max(start, run.start), min(end, run.end)
        if not text[first:last].strip():
            continue
        clipped |= run.clipped
        if run.width:
            left, right = _extent(text, layout, run, first, last)
            covered |= bool(
                run.covered and min(right, run.covered[1]) - max(left, run.covered[0]) > 2 * _KERNING
            )
            _add(boxes, run, left, right, layout.scale)
    return tuple(boxes), "covered" if covered else "clipped" if clipped else "shown"


def _extent(text: str, layout: Layout, run: Run, first: int, last: int) -> tuple[float, float]:
    """The span's left and right edge. What is uncertain widens it, so it always covers the words."""
    whole = run.x, run.x + run.width
    advances = layout.fonts[run.font] if run.font is not None and run.font < len(layout.fonts) else None
    if not advances:
        return whole

    def width(start: int, end: int) -> float:
        return sum(advances.get(character, 0) for character in text[start:end].replace("\n", " "))

    before, inside, after = width(run.start, first), width(first, last), width(last, run.end)
    if _RIGHT_TO_LEFT.search(text, run.start, run.end):
        before, after = after, before
    # Spacing and joined letters can make a run narrower than its letters' sum. Where is not known.
    shrunk = min(run.width - before - inside - after, 0)
    left, right = run.x + before + shrunk - _KERNING, run.x + run.width - after - shrunk + _KERNING
    return max(left, whole[0]), min(right, whole[1])


def _add(boxes: list[Box], run: Run, left: float, right: float, scale: float) -> None:
    """Adds a box, joined to the last one if they touch on one line."""
    x0, x1 = math.floor(left * scale), math.ceil(right * scale)
    y0, y1 = max(math.floor((run.y - 1) * scale), 0), math.ceil((run.y + run.height + 1) * scale)
    if boxes and (last := boxes[-1]).page == run.page and last.state == run.state:
        same_line = min(y1, last.y + last.height) - max(y0, last.y) > 0.6 * min(y1 - y0, last.height)
        if same_line and max(x0, last.x) - min(x1, last.x + last.width) < 0.7 * (y1 - y0):
            x0, x1 = min(x0, last.x), max(x1, last.x + last.width)
            y0, y1 = min(y0, last.y), max(y1, last.y + last.height)
            boxes.pop()
    boxes.append(Box(x=x0, y=y0, width=x1 - x0, height=y1 - y0, page=run.page, state=run.state))
