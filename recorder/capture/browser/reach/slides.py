"""Finds carousels, their slides and their controls."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from recorder.capture.browser.reach import controls, decks
from recorder.capture.browser.reach.elements import PageElement
from recorder.language.controls import says_previous

_NAMED_SO = re.compile(r"carousel|slide(?:r|show|s\b|\b)", re.I)
_STATE_CLASS = re.compile(r"hid|none|active", re.I)
_COPY = re.compile(r"clone|duplicate", re.I)
_NOT_SLIDES = frozenset(
    ["tr", "td", "th", "tbody", "option", "slot", "button", "label", "span", "input", "g"]
)
_NOT_SLIDE_ROLES = frozenset(["tab", "row", "cell", "gridcell", "columnheader", "rowgroup"])
_LEVELS_AROUND = 3


@dataclass
class Carousel:
    holder: PageElement
    """It holds the slides and their controls."""
    slides: list[PageElement]
    window: PageElement | None
    """What cuts off the slides that lie beside the one shown. None if they are hidden instead."""
    is_declared: bool


def find_carousels(elements: Sequence[PageElement]) -> list[Carousel]:
    found: list[Carousel] = []
    for track in elements:
        if len(track.children) < 2 or any(carousel.holder.holds(track) for carousel in found):
            continue
        slides = _alike(track.children)
        if len(slides) < 2 or not (carousel := _carousel(track, slides)):
            continue
        if _is_part_of_a_deck(carousel, track):
            continue
        if not (controls.in_menu(track) or controls.in_navigation(track) or controls.grid_around(track)):
            found.append(carousel)
    return found


def _is_part_of_a_deck(carousel: Carousel, track: PageElement) -> bool:
    """The arrows are then the whole deck's. Pressing them for one part would skip the rest."""
    deck = next(
        (outer for outer in list(track.ancestry())[:_LEVELS_AROUND][::-1] if decks.is_track(outer)), None
    )
    if deck is None or not decks.arrows_of(deck):
        return False
    if deck is track:
        return any(map(decks.slides_in, track.children))
    return carousel.holder.holds(deck)


def own_parts(carousel: Carousel) -> list[PageElement]:
    """Its window, arrows and dots, which are no scroller, pager or tabs of their own."""
    buttons = [
        control
        for control in controls.controls_in(carousel.holder)
        if control.tag != "summary" and "aria-expanded" not in control.attributes
    ]
    own = [control for control in buttons if not _names_another_panel(control, carousel)]
    return [*own, *([carousel.window] if carousel.window else [])]


def _names_another_panel(control: PageElement, carousel: Carousel) -> bool:
    panel = controls.panel_of(control)
    return panel is not None and not any(panel.holds(slide) for slide in carousel.slides)


def _alike(children: Sequence[PageElement]) -> list[PageElement]:
    """The children of the commonest tag, and of those the ones with a class that most of them have."""
    groups: dict[str, list[PageElement]] = {}
    for child in children:
        if child.tag not in _NOT_SLIDES and child.role not in _NOT_SLIDE_ROLES:
            groups.setdefault(child.tag, []).append(child)
    alike = max(groups.values(), key=len, default=[])
    classes = Counter(name for child in alike for name in child.get("class").split()[:1])
    for name, count in classes.most_common(1):
        if count * 2 > len(alike) and not _STATE_CLASS.search(name):
            return [child for child in alike if name in child.get("class").split()]
    return alike


def _carousel(track: PageElement, slides: list[PageElement]) -> Carousel | None:
    around = list(track.ancestry())[: _LEVELS_AROUND + 1]
    hidden = [slide for slide in slides if not any(inner.is_drawn for inner in slide.subtree())]
    clipping = (
        outer for outer in around if outer.style and outer.style.clips and outer.tag not in ("html", "body")
    )
    window = next((outer for outer in clipping if _lie_in_a_row(slides, outer)), None)
    if not (window or 0 < len(hidden) < len(slides)) or not _look_alike(slides):
        return None
    declaring = [outer for outer in around if declares_slides(outer)]
    is_declared = bool(declaring) or all(map(declares_slides, slides))
    if not is_declared and any(slide.role == "tabpanel" for slide in slides):
        return None
    if window:
        scrolls = window.style is not None and window.style.overflow_x in ("auto", "scroll")
        is_sideways = abs(slides[0].area.top - slides[-1].area.top) < 2
        if not is_declared and (scrolls or not is_sideways):
            return None
        return Carousel((declaring or [window])[-1], slides, window, is_declared)
    if is_declared:
        return Carousel((declaring or [track])[-1], slides, None, True)
    if len(hidden) != len(slides) - 1:
        return None
    holder = next((outer for outer in around[:2] if turning_buttons(outer, slides)), None)
    is_own = holder is not None and holder.tag not in ("main", "body", "article")
    return Carousel(holder, slides, None, False) if holder and is_own else None


def _look_alike(slides: Sequence[PageElement]) -> bool:
    """A track, its arrows and its caption are all `div`s too, but each has a class of its own."""
    classes = {name for slide in slides for name in slide.get("class").split()[:1]}
    kinds = {name for name in classes if not _STATE_CLASS.search(name)}
    return len(kinds) <= 1 and any(map(content_key, slides))


def declares_slides(element: PageElement) -> bool:
    if element.tag in ("html", "body"):
        return False
    return "aria-roledescription" in element.attributes or bool(_NAMED_SO.search(element.get("class")))


def _lie_in_a_row(slides: Sequence[PageElement], window: PageElement) -> bool:
    """Side by side or one under another, of one size that way, and some of them outside the window."""
    areas = [slide.area for slide in slides]
    if any(area.width < 80 or abs(area.width - areas[0].width) > 2 for area in areas):
        return False
    shared = [area.within(window.area) for area in areas]
    if all(abs(area.top - areas[0].top) < 2 for area in areas):
        return any(part.width < area.width / 2 for part, area in zip(shared, areas, strict=True))
    fill_it = all(abs(area.height - window.area.height) < 4 for area in areas)
    return fill_it and any(part.height < 2 for part in shared)


def content_key(slide: PageElement) -> str:
    """Equal for a slide and its copies."""
    pictures = (inner.get("alt") for inner in slide.subtree() if inner.tag == "img")
    return " ".join(filter(None, (slide.words, *pictures)))


def is_unfilled(slide: PageElement) -> bool:
    """Some carousels put nothing in a slide until it is shown."""
    return not (slide.is_drawn or slide.children or slide.words)


def slide_key(slide: PageElement) -> str:
    return f"#{slide.id}" if is_unfilled(slide) else content_key(slide)


def turning_buttons(holder: PageElement, slides: Sequence[PageElement]) -> list[PageElement]:
    """The controls that may turn it, the likeliest first."""
    found = [
        control
        for control in controls.controls_in(holder)
        if not any(slide.holds(control) for slide in slides)
        and "aria-expanded" not in control.attributes
        and controls.may_be_tried(control)
    ]
    kinds = Counter(map(_kind, found))
    turning = [control for control in found if _is_arrow(control) or kinds[_kind(control)] == len(slides)]
    return sorted(turning, key=controls.promises_more)[::-1]


def labels_of(carousel: Carousel) -> dict[PageElement, str]:
    """Slides that a row of radio buttons chooses are tabs, and the buttons' labels name them."""
    if carousel.window or carousel.is_declared:
        return {}
    outside = [
        inner
        for inner in carousel.holder.subtree()
        if not any(slide.holds(inner) for slide in carousel.slides)
    ]
    labels = {inner.get("for"): inner for inner in outside if inner.tag == "label" and inner.get("for")}
    radios = [inner for inner in outside if inner.tag == "input" and inner.get("type") == "radio"]
    if len(radios) != len(carousel.slides) or not all(radio.get("id") in labels for radio in radios):
        return {}
    pairs = list(zip(carousel.slides, radios, strict=True))
    # A wrong label is worse than none, so the button that is on must be that of the slide that shows.
    if any(slide.is_drawn != ("checked" in radio.attributes) for slide, radio in pairs):
        return {}
    names = {slide: controls.label_of(labels[radio.get("id")]) for slide, radio in pairs}
    return names if all(map(controls.has_letters, names.values())) else {}


def _kind(control: PageElement) -> tuple[str, int]:
    """Equal for the dots or labels of which there is one to a slide."""
    return control.tag, len(control.lineage)


def _is_arrow(control: PageElement) -> bool:
    name = controls.name_of(control)
    leads_back = says_previous(f"{name} {control.get('class')}")
    return leads_back or controls.promises_more(control) or not controls.has_letters(name)


def in_order(slides: Sequence[PageElement]) -> list[PageElement]:
    """Without copies. A looping carousel moves its slides about, so their own numbers are trusted first."""
    originals = [
        slide for slide in slides if not _COPY.search(" ".join([slide.get("class"), *slide.attributes]))
    ] or slides
    distinct = list({slide_key(slide): slide for slide in reversed(originals) if slide_key(slide)}.values())[
        ::-1
    ]
    for name in sorted(distinct[0].attributes) if distinct else ():
        if name in ("aria-posinset", "aria-label") or name.endswith("index"):
            numbers = [re.search(r"\d+", slide.get(name)) for slide in distinct]
            ranks = {int(number[0]): slide for number, slide in zip(numbers, distinct, strict=True) if number}
            if len(ranks) == len(distinct):
                return [ranks[rank] for rank in sorted(ranks)]
    return distinct
