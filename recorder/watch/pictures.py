"""The pictures, charts and canvases that differ between two screenshots."""

import io
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from PIL import Image
from rapidfuzz.distance import Levenshtein

from recorder.model.base import Content, sha256
from recorder.model.evidence import Evidence, Figure
from recorder.watch.pixels import Rectangle, look_alike

_MOSTLY_COVERED = 0.5


class Screenshot:
    def __init__(self, evidence: Evidence, payload: Callable[[Content], bytes]) -> None:
        self.evidence, self._payload = evidence, payload
        self.figures = (evidence.picture and evidence.picture.figures) or ()

    @cached_property
    def _crops(self) -> dict[Figure, Image.Image]:
        """Tiles are decoded one at a time, and only if a figure lies on them."""
        crops = {figure: Image.new("RGB", (figure.box.width, figure.box.height)) for figure in self.figures}
        top = 0
        for part in self.evidence.parts:
            tile = Image.open(io.BytesIO(self._payload(part)))
            for figure, crop in crops.items():
                if figure.box.y < top + tile.height and top < figure.box.y + figure.box.height:
                    crop.paste(tile, (-figure.box.x, top - figure.box.y))
            top += tile.height
        return crops

    def pixels(self, figure: Figure) -> Image.Image:
        return self._crops[figure]


class PictureDifference(NamedTuple):
    old: Figure | None
    new: Figure | None
    is_covered: bool = False
    """So much of it lies under a banner or a dialog that it could not be compared."""


def _hidden(figure: Figure) -> list[Rectangle]:
    box = figure.box
    return [
        (
            (cover.x - box.x) / box.width,
            (cover.y - box.y) / box.height,
            (cover.x + cover.width - box.x) / box.width,
            (cover.y + cover.height - box.y) / box.height,
        )
        for cover in figure.covers
    ]


def shows_the_same(old: Screenshot, before: Figure, new: Screenshot, after: Figure) -> bool:
    return look_alike(old.pixels(before), new.pixels(after), [*_hidden(before), *_hidden(after)])


def _is_covered(figure: Figure) -> bool:
    return any(
        (right - left) * (bottom - top) > _MOSTLY_COVERED for left, top, right, bottom in _hidden(figure)
    )


def _pairs(
    old: Screenshot, before: Sequence[Figure], new: Screenshot, after: Sequence[Figure]
) -> Iterator[tuple[Figure | None, Figure | None]]:
    """In order, so that two pictures that swap captions are both changed."""
    if len(before) == len(after):
        yield from zip(before, after, strict=True)
        return
    digests = [
        [sha256(own.pixels(figure).tobytes()) for figure in figures]
        for own, figures in ((old, before), (new, after))
    ]
    for step in Levenshtein.opcodes(*digests):
        yield from zip_longest(before[step.src_start : step.src_end], after[step.dest_start : step.dest_end])


def picture_differences(
    old: Screenshot, before: Sequence[Figure], new: Screenshot, after: Sequence[Figure]
) -> Iterator[PictureDifference]:
    for was, now in _pairs(old, before, new, after):
        if was is None or now is None or not shows_the_same(old, was, new, now):
            yield PictureDifference(was, now)
        elif (_is_covered(was) or _is_covered(now)) and not look_alike(old.pixels(was), new.pixels(now)):
            yield PictureDifference(was, now, is_covered=True)
