"""The words of a page's text layer, and the glyphs that they are made of."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from pypdfium2 import raw

from recorder.text.documents.printed.lines import RIGHT_TO_LEFT
from recorder.text.documents.printed.words import Face, Tag, Word, upright, upright_area
from recorder.text.documents.reader.page import Matrix, PdfPage, address_of, moved, moved_area
from recorder.text.geometry import Area

# PDFium marks a hyphen that ends a line with U+FFFE or U+0002, and joins the lines.
_TOKEN = re.compile("[^\\s\ufffe\x02\x00]+[\ufffe\x02]?")
_HYPHENS = str.maketrans("\ufffe\x02", "--")
_BOLD_NAME = re.compile(rb"bold|black|heavy|demi|-medi$|cmbx|sfbx", re.I)
_FACE_NAMES: dict[Face, re.Pattern[bytes]] = {
    "fixed": re.compile(
        rb"mono(?!type)|monl|courier|consol|menlo|typewriter|(?<!uni)code|(?:cm|sf)(?:sl|i)?tt", re.I
    ),
    "mathematical": re.compile(rb"math|cm(?:mi|sy|ex)|ms[ab]m", re.I),
}
_LEFT_TO_RIGHT_PART = re.compile(r"[$€£₪]?[^\W_](?:.*[^\W_])?[%٪]?", re.S)
_PRESENTATION_FORM = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]")
_SKEW = 5


def _by_address(function: Any, returns: Any, *more: Any) -> Any:
    """The same function, taking and giving plain numbers. It is called for every character."""
    prototype = ctypes.PYFUNCTYPE(returns, ctypes.c_void_p, ctypes.c_int, *more)
    return prototype(ctypes.cast(function, ctypes.c_void_p).value or 0)


_code_of = _by_address(raw.FPDFText_GetUnicode, ctypes.c_uint)
_object_of = _by_address(raw.FPDFText_GetTextObject, ctypes.c_void_p)
_box_of = _by_address(raw.FPDFText_GetCharBox, ctypes.c_int, *[ctypes.c_void_p] * 4)
_loose_box_of = _by_address(raw.FPDFText_GetLooseCharBox, ctypes.c_int, ctypes.c_void_p)
_matrix_of = _by_address(raw.FPDFText_GetMatrix, ctypes.c_int, ctypes.c_void_p)
_origin_of = _by_address(raw.FPDFText_GetCharOrigin, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
_font_size_of = _by_address(raw.FPDFText_GetFontSize, ctypes.c_double)


@lru_cache(256)
def _size_and_angle(
    page: Matrix, font_size: float, a: float, b: float, c: float, d: float
) -> tuple[float, int]:
    """As shown, of letters that are drawn through the matrix a, b, c, d."""
    along = moved((*page[:4], 0, 0), a * font_size, b * font_size)
    angle = round(math.degrees(math.atan2(along[1], along[0])))
    if abs(angle - 90 * round(angle / 90)) <= _SKEW:
        angle = 90 * round(angle / 90)
    stretch = abs(a * d - b * c) / (math.hypot(a, b) or 1)
    return max(round(abs(font_size) * stretch, 2), 0.01), angle


class GlyphStyle(NamedTuple):
    """What the characters of one text object share."""

    size: float
    angle: int
    baseline: float
    bold: bool
    face: Face | None
    tag: Tag | None


class TextLayer:
    def __init__(self, page: PdfPage, tags: dict[int, Tag]) -> None:
        self._page, self._tags = page, tags
        self._characters = page.page.get_textpage()
        self._address = address_of(self._characters.raw)
        self._text = self._all_characters()
        self._rectangles = (ctypes.c_float * 8)()
        self._rectangles_at = ctypes.addressof(self._rectangles)
        self._origin = (ctypes.c_double * 2)()
        self._shift = page.matrix[4:] if page.matrix[:4] == (1, 0, 0, -1) else None
        """Where the page's corner is, unless the page is turned."""
        self._styles: dict[int, GlyphStyle] = {}
        self._fonts: dict[int, tuple[bool, Face | None]] = {}
        self.sources: dict[Word, tuple[int, range | list[int]]] = {}
        """For each word, the address of its text object and the numbers of its characters."""
        self.other_objects: dict[Word, set[int]] = {}
        """For the words that several text objects draw, all of those."""

    def _all_characters(self) -> str:
        count = self._characters.count_chars()
        units = (ctypes.c_ushort * (2 * count + 1))()
        written = raw.FPDFText_GetText(self._characters.raw, 0, count, units) - 1
        text = bytes(units)[: 2 * written].decode("utf-16-le", "replace")
        # The text in one piece is quick to get, but it leaves out some characters, which shifts the others.
        if written == len(text) == count:
            return text
        return "".join([chr(min(_code_of(self._address, index), 0x10FFFF)) for index in range(count)])

    def words(self) -> Iterator[Word]:
        """In the order in which they are drawn."""
        token = end = 0
        text, address = self._text, self._address
        is_bidirectional = bool(RIGHT_TO_LEFT.search(text))
        for found in _TOKEN.finditer(text):
            # Whether there is a space at a line break that PDFium made up is left to the distance.
            start = found.start()
            token += 1 if text[end:start] == " " else 2
            end, owner = found.end(), _object_of(address, start)
            if is_bidirectional and (RIGHT_TO_LEFT.search(found[0]) or not found[0].isalnum()):
                yield from self._right_to_left_words(range(start, end), token)
            elif end - start == 1 or owner == _object_of(address, end - 1):
                if owner in self._page.texts:
                    yield self._word(found[0], range(start, end), owner, token)
            else:
                for part in self._alike(range(start, end)):
                    word = self._word(text[part[0] : part[-1] + 1], part, _object_of(address, part[0]), token)
                    self.other_objects[word] = {_object_of(address, index) for index in part}
                    yield word

    def _alike(self, characters: range) -> Iterator[list[int]]:
        """Cuts a word where its size or its baseline changes, or where it jumps."""
        part: list[int] = []
        last: tuple[int, GlyphStyle] | None = None
        for index in characters:
            if (owner := _object_of(self._address, index)) not in self._page.texts:
                continue
            if last is None or owner != last[0]:
                style = self._style(owner, index)
                if last and not self._continues(last[1], part[-1], style, index):
                    yield part
                    part = []
                last = owner, style
            part.append(index)
        if part:
            yield part

    def _continues(self, before: GlyphStyle, last: int, after: GlyphStyle, first: int) -> bool:
        if (before.size, before.angle) != (after.size, after.angle):
            return False
        gap = (
            upright_area(self._box(first), after.angle).left
            - upright_area(self._box(last), after.angle).right
        )
        return abs(before.baseline - after.baseline) < 0.1 * after.size and abs(gap) < 0.6 * after.size

    def _box(self, first: int, last: int | None = None) -> Area:
        sides, at = self._rectangles, self._rectangles_at
        _loose_box_of(self._address, first, at)
        _loose_box_of(self._address, first if last is None else last, at + 16)
        left, top, right, bottom, x0, y0, x1, y1 = sides[:]
        # This runs for every word, and min() and max() take several times as long.
        left, top = x0 if x0 < left else left, y0 if y0 > top else top
        right, bottom = x1 if x1 > right else right, y1 if y1 < bottom else bottom
        if self._shift and left <= right and bottom <= top:
            x, y = self._shift
            return tuple.__new__(Area, (left + x, y - top, right + x, y - bottom))  # quicker than Area()
        return moved_area(self._page.matrix, left, top, right, bottom)

    def _word(self, text: str, characters: range | list[int], owner: int, token: int) -> Word:
        size, angle, baseline, bold, face, tag = self._styles.get(owner) or self._style(owner, characters[0])
        box = self._box(characters[0], characters[-1])
        left, _, right, _ = upright_area(box, angle) if angle else box
        if not text.isprintable():
            # Characters outside the basic plane arrive as two surrogates.
            text = text.translate(_HYPHENS).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        word = Word(text, box, left, right, baseline, size, angle, token, bold, face)
        word.tag = tag
        self.sources[word] = owner, characters
        return word

    def _style(self, owner: int, index: int) -> GlyphStyle:
        if owner not in self._styles:
            drawn, at = self._page.texts[owner], ctypes.addressof(self._origin)
            _matrix_of(self._address, index, self._rectangles_at)
            _origin_of(self._address, index, at, at + 8)
            size, angle = _size_and_angle(
                self._page.matrix, _font_size_of(self._address, index), *self._rectangles[:4]
            )
            baseline = upright(*moved(self._page.matrix, *self._origin[:]), angle)[1]
            tag = self._tags.get(drawn.content_id)
            self._styles[owner] = GlyphStyle(size, angle % 360, baseline, *self._font(drawn.handle), tag)
        return self._styles[owner]

    def _font(self, text_object: Any) -> tuple[bool, Face | None]:
        """Whether it is bold, and its face."""
        font = raw.FPDFTextObj_GetFont(text_object)
        if (key := address_of(font)) not in self._fonts:
            raw.FPDFFont_GetBaseFontName(font, name := ctypes.create_string_buffer(256), 256)
            face = next((face for face, names in _FACE_NAMES.items() if names.search(name.value)), None)
            self._fonts[key] = bool(_BOLD_NAME.search(name.value)), face
        return self._fonts[key]

    def _right_to_left_words(self, characters: range, token: int) -> Iterator[Word]:
        """PDFium gives some words as they are read and some as they are drawn, so their places decide."""
        known = [index for index in characters if _object_of(self._address, index) in self._page.texts]
        if not known:
            return
        owner = _object_of(self._address, known[0])
        style = self._style(owner, known[0])
        glyphs = _glyphs([(upright_area(self._box(n), style.angle), self._text[n], n) for n in known])
        parts: list[list[_Glyph]] = []
        for is_own, group in groupby(glyphs, lambda glyph: bool(RIGHT_TO_LEFT.search(glyph.text))):
            stretch = [*group]
            if is_own:
                parts.append(stretch[::-1])
                continue
            inner = _LEFT_TO_RIGHT_PART.search("".join(glyph.text[0] for glyph in stretch))
            start, end = inner.span() if inner else (0, 0)
            marks = [[glyph] for glyph in stretch]
            parts += filter(None, (*marks[:start], stretch[start:end], *marks[end:]))
        for part in parts:
            text = "".join(glyph.text for glyph in part)
            text = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
            word = self._word(text, [glyph.number for glyph in part], owner, token)
            self.other_objects[word] = {_object_of(self._address, index) for index in known}
            yield word

    def glyphs(self, word: Word) -> list[Area]:
        """The box of each character's ink."""
        sides, found = (ctypes.c_double * 4)(), []
        first = ctypes.addressof(sides)
        for index in self.sources[word][1]:
            _box_of(self._address, index, first, first + 8, first + 16, first + 24)
            left, right, bottom, top = sides[:]
            found.append(moved_area(self._page.matrix, left, top, right, bottom))
        return found

    def _part(self, word: Word, start: int, end: int) -> Word:
        owner, characters = self.sources[word]
        part = self._word(word.text[start:end], characters[start:end], owner, word.token)
        part.baseline, part.raised, part.hidden = word.baseline, word.raised, word.hidden
        return part

    def cut(self, word: Word, states: list[bool]) -> Iterator[tuple[Word, bool]]:
        """The parts of a word whose characters have the same state. If it cannot be cut, any state counts."""
        if len({*states}) == 1 or len(states) != len(word.text):
            yield word, any(states)
            return
        start = 0
        for state, group in groupby(states):
            end = start + len([*group])
            yield self._part(word, start, end), state
            start = end


class _Glyph(NamedTuple):
    middle: float
    text: str
    number: int


def _glyphs(characters: list[tuple[Area, str, int]]) -> list[_Glyph]:
    """From left to right. A ligature is one glyph, and so is a letter with its vowel signs."""
    letters = [character for character in characters if not unicodedata.combining(character[1])]
    is_reversed = bool(letters) and letters[0][0].left > letters[-1][0].left
    glyphs = []
    for box, group in groupby(letters or characters, lambda character: character[0]):
        members = [*group]
        text = "".join(character[1] for character in members)
        if len(text) == 2 and "ل" in text and text.strip("ل") in (*"اأإآ",):
            text = "ل" + text.strip("ل")
        elif is_reversed:
            text = text[::-1]
        glyphs.append(_Glyph((box.left + box.right) / 2, text, members[0][2]))
    for box, sign, _ in characters if letters else ():
        if unicodedata.combining(sign):
            nearest = min(glyphs, key=lambda glyph: abs(glyph.middle - (box.left + box.right) / 2))
            glyphs[glyphs.index(nearest)] = nearest._replace(text=nearest.text + sign)
    return sorted(glyphs)
