"""Words recognised in a picture, by the engine of the `ocr` extra. Its models come in its package."""

import math
from functools import cache
from statistics import median
from typing import Any

from PIL import Image, ImageOps

from recorder.text.documents.printed.words import Word, around, upright, upright_area

LONGEST_SIDE = 2000
_Point = tuple[float, float]


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # Each thread reserves memory, which counts against the reader's limit.
    threads = {"EngineConfig.onnxruntime.intra_op_num_threads": 2}
    return RapidOCR(params={"Global.log_level": "critical", **threads})


def recognise(picture: Image.Image, scale: float) -> list[Word]:
    """`scale` is the picture's pixels for each unit of the words' boxes."""
    small = picture.convert("RGB")
    small.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    scale *= small.width / picture.width
    best: tuple[float, list[Word]] = 0, []
    # A sheet may have been scanned on its side or upside down.
    for angle in (0, 180, 90, 270):
        turned = small.rotate(angle, expand=True)
        # The engine enlarges a picture until its short side is long enough, which a narrow one cannot afford.
        least = max(turned.size) // 3
        turned = ImageOps.expand(
            turned, (0, 0, max(least - turned.width, 0), max(least - turned.height, 0)), "white"
        )
        result = _engine()(turned, use_cls=False, return_word_box=True, text_score=0)
        if not result.txts:
            break
        lines = [
            (text, score, [(float(x), float(y)) for x, y in corners], parts)
            for text, score, corners, parts in zip(
                result.txts, result.scores, result.boxes, result.word_results, strict=False
            )
        ]
        level = [line for line in lines if (box := around(line[2])).height < 1.5 * box.width]
        quality = sum(score for _, score, _, _ in level) / len(lines)
        if quality > best[0]:
            best = quality, _words([line for line in lines if line[1] >= 0.5], small.size, angle, scale)
        if quality > 0.85:
            break
    return best[1]


def _words(
    lines: list[tuple[str, float, list[_Point], Any]], size: tuple[int, int], angle: int, scale: float
) -> list[Word]:
    origin = upright_area(around([(0, 0), size]), angle)

    def on_page(x: float, y: float) -> _Point:
        x, y = upright(x + origin.left, y + origin.top, -angle)
        return x / scale, y / scale

    # A sheet is seldom scanned quite straight.
    slopes = [(c[1][1] - c[0][1]) / (c[1][0] - c[0][0]) for _, _, c, _ in lines if c[1][0] - c[0][0] > 150]
    slope = median(slopes) if slopes else 0
    heights = [math.dist(corners[0], corners[3]) for _, _, corners, _ in lines]
    usual = median(heights) if heights else 0
    words, token = list[Word](), 0
    for (text, _, corners, parts), height in zip(lines, heights, strict=True):
        # The height of a line's box depends on the letters in it, so only a large difference is believed.
        font_size = 0.75 * (usual if 0.65 < height / usual < 1.4 else height) / scale
        middle = sum(y - slope * x for x, y in corners) / 4
        baseline, position, token = (middle + origin.top) / scale + 0.3 * font_size, 0, token + 2
        previous, first = None, len(words)
        for part, _, part_corners in parts:
            if not part.strip() or part_corners is None:
                continue
            start = text.find(part, position)
            token += start != position
            position = max(start, position) + len(part)
            box = around([on_page(x, y) for x, y in part_corners])
            left, _, right, _ = upright_area(box, angle)
            if previous:  # the engine draws words narrower than they are, and found no wide gap in this line
                previous.right = left = (previous.right + left) / 2
            previous = Word(part, box, left, right, baseline, font_size, angle, token, machine_read=True)
            words.append(previous)
        if previous:  # the margin of a line's box would fill the gutter between columns
            words[first].left += min(0.25 * font_size, (words[first].right - words[first].left) / 3)
            previous.right -= min(0.25 * font_size, (previous.right - previous.left) / 3)
    return words
