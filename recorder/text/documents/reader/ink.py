"""Which words a reader can see. The page is drawn with and without them, and the pictures are compared.

So it does not matter how a word was hidden: under a box, in the paper's colour, clipped or in a hidden layer.
"""

import math
from collections.abc import Collection, Iterator
from functools import cached_property

from PIL import Image, ImageChops
from pypdfium2 import raw

from recorder.text.documents.printed.words import Word
from recorder.text.documents.reader.glyphs import TextLayer
from recorder.text.documents.reader.page import PdfPage
from recorder.text.geometry import Area

# Of 255. Less than this between a letter and what is around it cannot be made out.
CONTRAST = 20
SMALLEST_SIZE = 1.5
_MOST_PIXELS = 12_000_000
_SMALL_MARK = 2.5
_MOST_LAYERS = 6
_THRESHOLD = bytes(255 * (level >= CONTRAST) for level in range(256))


class Pictures:
    """Draws a page with some of its text."""

    def __init__(self, page: PdfPage, scale: float, in_colour: bool) -> None:
        self._page, self._in_colour = page, in_colour
        self.scale = min(scale, math.sqrt(_MOST_PIXELS / (page.area.width * page.area.height)))

    def drawn(self, without: Collection[int] = ()) -> Image.Image:
        handles = [self._page.texts[address].handle for address in without]
        for handle in handles:
            raw.FPDFPageObj_SetIsActive(handle, False)
        picture: Image.Image = self._page.page.render(self.scale, grayscale=not self._in_colour).to_pil()
        for handle in handles:
            raw.FPDFPageObj_SetIsActive(handle, True)
        return picture

    @cached_property
    def background(self) -> Image.Image:
        return self.drawn(without=self._page.texts)

    def ink_of(self, texts: set[int]) -> "Ink":
        return Ink(self.drawn(without=self._page.texts.keys() - texts), self.background, self.scale)

    def has_marks(self, area: Area) -> bool:
        """Whether the page without its text is anything but plain there."""
        part = area.within(self._page.area)
        if part.width <= 0 or part.height <= 0:
            return False
        left, top, right, bottom = (int(side * self.scale) for side in part)
        width, height = self.background.size
        crop = self.background.crop((left, top, min(right + 1, width), min(bottom + 1, height)))
        levels = [level for level, count in enumerate(crop.convert("L").histogram()) if count]
        return bool(levels) and levels[-1] - levels[0] >= CONTRAST


class Ink:
    """The pixels in which two pictures of a page differ."""

    def __init__(self, one: Image.Image, other: Image.Image, scale: float) -> None:
        difference = ImageChops.difference(one, other)
        if difference.mode != "L":
            difference = difference.convert("L", (0.7, 0.7, 0.7, 0))
        self._pixels, self._scale = difference.tobytes(), scale
        self._width, self._height = difference.size
        self._bands: dict[tuple[float, float, bool], bytes] = {}

    def runs_through(self, word: Word) -> bool:
        """Whether there is ink all along an upright word, with no gap that a missing letter would leave."""
        scale = self._scale
        left, right, gap = int(word.left * scale), int(word.right * scale) + 1, int(0.45 * word.size * scale)
        if word.angle or left < 0 or right > self._width:
            return False
        key = word.baseline, word.size, word.text in (".", ",", "_")
        band = self._bands.get(key) or self._band(*key)
        return band.find(bytes(gap if gap < right - left else right - left), left, right) < 0

    def _band(self, baseline: float, size: float, is_low: bool) -> bytes:
        """The rows through the upper half of a line's small letters, or through its dots, made one row."""
        if (key := (baseline, size, is_low)) not in self._bands:
            top, bottom = (
                int((baseline - rise * size) * self._scale)
                for rise in ((0.15, -0.1) if is_low else (0.5, 0.3))
            )
            width, row = self._width, 0
            for y in range(max(top, 0), min(bottom + 1, self._height)):
                row |= int.from_bytes(self._pixels[y * width : (y + 1) * width].translate(_THRESHOLD))
            self._bands[key] = row.to_bytes(width)
        return self._bands[key]

    def is_in(self, box: Area) -> bool:
        """Only a glyph's upper half counts, less its edges: nobody reads the sliver that a box leaves."""
        if box.height < _SMALL_MARK:  # a dot or a dash is drawn up to a pixel from where it is said to be
            box = Area(box.left, box.top - 1, box.right, box.bottom + _SMALL_MARK + 1)
        across, down = 0.1 * box.width, 0.1 * box.height
        left, right = int((box.left + across) * self._scale), int((box.right - across) * self._scale) + 1
        top, bottom = int((box.top + down) * self._scale), int((box.top + box.height / 2) * self._scale) + 1
        left, right, width = max(left, 0), max(min(right, self._width), 0), self._width
        for y in range(max(top, 0), min(bottom, self._height)):
            if 255 in self._pixels[y * width + left : y * width + right].translate(_THRESHOLD):
                return True
        return False


def mark_hidden(words: list[Word], layer: TextLayer, quick: Pictures, close: Pictures) -> list[Word]:
    """The words, cut where only a part of one is seen. Those that a quick look doubts get a close one."""
    parts: dict[Word, list[Word]] = {}
    for texts, members in _layers(words, layer):
        ink = quick.ink_of(texts)
        doubted = [
            word
            for word in members
            if word.size < SMALLEST_SIZE or not (ink.runs_through(word) or all(_seen(word, layer, ink)))
        ]
        if doubted:
            ink = close.ink_of(texts)
            parts |= {word: [*cut_by_ink(word, layer, ink)] for word in doubted}
    return [part for word in words for part in parts.get(word, (word,))] if parts else words


def _seen(word: Word, layer: TextLayer, ink: Ink) -> list[bool]:
    glyphs = layer.glyphs(word)
    # Joiners and the like have no ink of their own.
    seen = [ink.is_in(box) if box.width > 0.01 and box.height > 0.01 else None for box in glyphs]
    return [any(seen) if state is None else state for state in seen]


def cut_by_ink(word: Word, layer: TextLayer, ink: Ink) -> Iterator[Word]:
    seen = _seen(word, layer, ink) if word.size >= SMALLEST_SIZE else [False]
    for part, is_hidden in layer.cut(word, [not state for state in seen]):
        part.hidden = is_hidden
        yield part


def _layers(words: list[Word], layer: TextLayer) -> Iterator[tuple[set[int], list[Word]]]:
    """Text objects and their words, in sets within which none is drawn over another.

    Otherwise a new amount would lend its ink to the old one that was painted out below it.
    """
    by_object: dict[int, int] = {}
    for earlier, later in sorted(_overlaps(words), key=lambda pair: pair[1].token):
        below, above = layer.sources[earlier][0], layer.sources[later][0]
        if below != above:
            by_object[above] = min(max(by_object.get(above, 0), by_object.get(below, 0) + 1), _MOST_LAYERS)
    sets: dict[tuple[int, bool], tuple[set[int], list[Word]]] = {}
    for word in words:
        address = layer.sources[word][0]
        # A watermark across the page overlaps many words.
        key = by_object.get(address, 0), word.angle % 90 == 0
        texts, members = sets.get(key) or sets.setdefault(key, (set(), []))
        texts.update(layer.other_objects.get(word) or (address,))
        members.append(word)
    yield from sets.values()


def _overlaps(words: list[Word]) -> Iterator[tuple[Word, Word]]:
    """The pairs of words that are drawn one over the other, the earlier first."""
    strokes: list[list[Word]] = []
    last = None
    for word in words:
        if last is None or word.baseline != last.baseline or word.left < last.left:
            strokes.append([])
        strokes[-1].append(last := word)
    above: list[list[Word]] = []
    for stroke in sorted(strokes, key=lambda stroke: stroke[0].baseline):
        first = stroke[0]
        above = [other for other in above[-50:] if first.baseline - other[0].baseline < 0.6 * first.size]
        for other in above:
            if (
                other[0].angle == first.angle
                and other[0].left < stroke[-1].right
                and first.left < other[-1].right
            ):
                for one, two in ((one, two) for one in stroke for two in other):
                    shared = min(one.right, two.right) - max(one.left, two.left)
                    if shared > 0.3 * min(one.size, two.size) and one.token != two.token:
                        yield (one, two) if one.token < two.token else (two, one)
        above.append(stroke)
