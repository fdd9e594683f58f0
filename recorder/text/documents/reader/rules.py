"""The straight lines drawn on a page, and the words that they strike out."""

import ctypes
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import pairwise

from pypdfium2 import raw

from recorder.text.documents.printed.words import DrawnRule, Word, around, upright, upright_area, upright_rule
from recorder.text.documents.reader.glyphs import TextLayer
from recorder.text.documents.reader.page import Drawn, bounds, moved, own_matrix
from recorder.text.geometry import Area

_THICKEST = 4.0
_SHORTEST = 3.0
# A page with more is a map or a chart.
_MOST_SEGMENTS = 50_000


def rules_of(objects: list[Drawn]) -> list[DrawnRule]:
    rules: list[DrawnRule] = []
    segments = 0
    for drawn in objects:
        if drawn.kind == raw.FPDF_PAGEOBJ_IMAGE:  # TeX and some printer drivers draw a line as a picture
            rules += _thin(bounds(drawn))
        elif drawn.kind == raw.FPDF_PAGEOBJ_PATH:
            count = raw.FPDFPath_CountSegments(drawn.handle)
            if segments + count <= _MOST_SEGMENTS:
                segments += count
                rules += _in_path(drawn, count)
    return rules


def _thin(area: Area) -> Iterator[DrawnRule]:
    if area.height <= _THICKEST < area.width:
        middle = (area.top + area.bottom) / 2
        yield DrawnRule(area.left, middle, area.right, middle)
    elif area.width <= _THICKEST < area.height:
        middle = (area.left + area.right) / 2
        yield DrawnRule(middle, area.top, middle, area.bottom)


def _in_path(drawn: Drawn, count: int) -> Iterator[DrawnRule]:
    raw.FPDFPath_GetDrawMode(drawn.handle, ctypes.c_int(), is_stroked := ctypes.c_int())
    matrix, x, y = own_matrix(drawn.handle, drawn.matrix), ctypes.c_float(), ctypes.c_float()
    shapes: list[list[tuple[tuple[float, float], int]]] = []
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(drawn.handle, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO or not shapes:
            shapes.append([])
        shapes[-1].append((moved(matrix, x.value, y.value), kind))
    for shape in shapes:
        if thin := [*_thin(around([point for point, _ in shape]))]:
            yield from thin
        elif is_stroked:
            for (start, _), (end, kind) in pairwise(shape):
                if (
                    kind == raw.FPDF_SEGMENT_LINETO
                    and abs(end[0] - start[0]) + abs(end[1] - start[1]) > _SHORTEST
                ):
                    yield DrawnRule(*start, *end)


def mark_struck(
    words: list[Word], layer: TextLayer, rules: list[DrawnRule], has_marks: Callable[[Area], bool]
) -> list[Word]:
    """The words, cut where only a part of one is struck out. A line that cannot be seen strikes nothing."""
    struck: dict[Word, set[int]] = {}
    for angle in {word.angle for word in words} if rules else ():
        by_height = sorted((word for word in words if word.angle == angle), key=lambda word: word.baseline)
        baselines, largest = [word.baseline for word in by_height], max(word.size for word in by_height)
        for rule in (upright_rule(rule, angle) for rule in rules):
            if rule.x1 - rule.x0 <= max(abs(rule.y1 - rule.y0), 1):
                continue
            top, bottom = sorted((rule.y0, rule.y1))
            for word in by_height[
                bisect_left(baselines, top) : bisect_right(baselines, bottom + largest / 2)
            ]:
                if word.left < rule.x1 and rule.x0 < word.right and _crosses(rule, word, has_marks):
                    boxes = [upright_area(box, angle) for box in layer.glyphs(word)]
                    struck.setdefault(word, set()).update(
                        n for n, box in enumerate(boxes) if rule.x0 <= (box.left + box.right) / 2 <= rule.x1
                    )
    result = []
    for word in words:
        if not struck.get(word):
            result.append(word)
            continue
        states = [n in struck[word] for n in range(len(layer.sources[word][1]))]
        # A line often stops short of the full stop.
        if not any(c.isalnum() for c, state in zip(word.text, states, strict=False) if not state):
            states = [True]
        for part, is_struck in layer.cut(word, states):
            part.struck = is_struck
            result.append(part)
    return result


def _crosses(rule: DrawnRule, word: Word, has_marks: Callable[[Area], bool]) -> bool:
    x = (max(word.left, rule.x0) + min(word.right, rule.x1)) / 2
    y = rule.y0 + (rule.y1 - rule.y0) * (x - rule.x0) / (rule.x1 - rule.x0)
    is_slanted = abs(rule.y1 - rule.y0) > 0.2 * word.size
    lowest, highest = (0, 0.7) if is_slanted else (0.12, 0.52)
    if not lowest < (word.baseline - y) / word.size < highest:
        return False
    x, y = upright(x, y, -word.angle)
    return has_marks(Area(x - 3, y - 3, x + 3, y + 3))
