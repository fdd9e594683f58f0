"""Finds rows that only a chevron marks as folded, since their content is not built until they are pressed."""

import re
from collections.abc import Iterator, Sequence

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.sections import Fold
from recorder.language.controls import says_previous

_NARROWEST_ROW, _LARGEST_ICON, _LONGEST_LABEL = 240, 40, 200
_GLYPHS = dict.fromkeys("▾▼▽▿⌄˅∨﹀", "down") | dict.fromkeys("▸▹›❯〉>", "right")
_ICON_NAME = re.compile(r"(?:chevron|caret|angle|keyboard[-_]arrow)[-_]?(down|right)|expand[-_]?more")
_NAMING_ATTRIBUTES = ("class", "data-icon", "data-testid", "href", "xlink:href", "src")
_NUMBER = re.compile(r"-?(?:\d*\.\d+|\d+)")
_NUMBERS_OF_A_STEP = {"m": 2, "l": 2, "h": 1, "v": 1, "c": 6, "s": 4, "q": 4, "t": 2, "a": 7}
_MOST_CORNERS = 20

_Point = tuple[float, float]


def find_folds(elements: Sequence[PageElement], taken: Sequence[PageElement]) -> list[Fold]:
    """The controls within `taken` have another use."""
    return [
        Fold(row, controls.label_of(row), is_guess=True)
        for row in filter(_is_row, elements)
        if _may_be_pressed(row) and not _looks_open(row) and not any(other.holds(row) for other in taken)
    ]


def _is_row(row: PageElement) -> bool:
    """A chevron before the words unfolds them. After them it must point down, or it means "go on"."""
    if row.tag != "button" and row.role != "button":
        return False
    width, height = row.size
    if width < max(_NARROWEST_ROW, 4 * height):
        return False
    for icon in filter(_is_small, row.subtree()):
        if way := _direction(icon):
            # One near the middle is beside a centred label, as on a button that calls for an act.
            place = (icon.area.left + icon.area.width / 2 - row.area.left) / width
            return place < 0.15 or (place > 0.85 and way == "down")
    return False


def _may_be_pressed(row: PageElement) -> bool:
    if "aria-expanded" in row.attributes or row.role not in ("", "button") or controls.panel_of(row):
        return False
    if any(outer.tag in ("form", "footer") or outer.role in ("form", "tab") for outer in row.ancestry()):
        return False
    if controls.in_menu(row) or controls.in_navigation(row) or not controls.may_be_tried(row):
        return False
    is_named = controls.has_letters(row.words) and len(row.words) < _LONGEST_LABEL
    return is_named and not says_previous(controls.name_of(row))


def _looks_open(row: PageElement) -> bool:
    """Words follow it in a box that the two have to themselves. A press would hide them."""
    is_wrapped = row.parent is not None and len(row.parent.children) == 1
    header = row.parent if row.parent and is_wrapped and re.fullmatch(r"h\d", row.parent.tag) else row
    after = header.sibling(1)
    if after is None or header.sibling(-1) or not (after.is_drawn and after.words):
        return False
    return not any(_is_row(inner) for inner in (after, *after.children[:1]))


def _is_small(icon: PageElement) -> bool:
    return icon.is_drawn and 0 < max(icon.size) <= _LARGEST_ICON


def _direction(icon: PageElement) -> str | None:
    """Before any turning by styles: "down" or "right" for a chevron, and None for anything else."""
    names = " ".join([*map(icon.get, _NAMING_ATTRIBUTES), icon.words]).lower()
    if named := _ICON_NAME.search(names):
        return named[1] or "down"
    if icon.tag != "svg":
        return _GLYPHS.get(icon.words)
    shapes = [inner for inner in icon.subtree() if inner is not icon and inner.tag not in ("g", "title")]
    if len(shapes) != 1 or not 3 <= len(corners := list(_corners(shapes[0]))) <= _MOST_CORNERS:
        return None
    if _points_down(corners):
        return "down"
    # A triangle that is filled and points to the right means "play" or "run".
    is_triangle = len(set(corners)) == 3 and (shapes[0].tag == "polygon" or "z" in shapes[0].get("d").lower())
    return "right" if not is_triangle and _points_down([(y, x) for x, y in corners]) else None


def _corners(shape: PageElement) -> Iterator[_Point]:
    """Where each line or curve of an SVG shape ends."""
    path = shape.get("d") or f"M{shape.get('points')}"
    x = y = 0.0
    for command, arguments in re.findall(r"([mlhvcsqta])([^a-z]*)", path[:1000], re.IGNORECASE):
        numbers, kind = [float(number) for number in _NUMBER.findall(arguments)], command.lower()
        count = _NUMBERS_OF_A_STEP[kind]
        for end in range(count, len(numbers) + 1, count):
            from_x, from_y = (x, y) if command.islower() else (0, 0)
            if kind != "v":
                x = from_x + numbers[end - (1 if kind == "h" else 2)]
            if kind != "h":
                y = from_y + numbers[end - 1]
            yield x, y


def _points_down(corners: Sequence[_Point]) -> bool:
    """Whether they lie along a V that is wider than it is tall."""
    across, down = zip(*corners, strict=True)
    left, top = min(across), min(down)
    width, height = max(across) - left, max(down) - top
    if not 0 < 1.2 * height <= width <= 3 * height:
        return False
    places = [(2 * (x - left) / width - 1, (y - top) / height) for x, y in corners]
    is_along = all(-0.5 <= y - (1 - abs(x)) <= 0.3 for x, y in places)
    return is_along and any(abs(x) < 0.25 and y > 0.9 for x, y in places)
