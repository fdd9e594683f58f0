"""Carousels. Their slides are read in their own order, whichever of them was showing."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.limits import NotReached
from recorder.capture.browser.reach.nesting import ReadNested
from recorder.capture.browser.reach.pieces import PlacedBlock, Section, in_section, replaced, within
from recorder.capture.browser.reach.trials import MomentReading, Trials
from recorder.capture.log import Cause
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
        if not (controls.in_menu(track) or controls.in_navigation(track) or controls.grid_around(track)):
            found.append(carousel)
    return found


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
    holder = next((outer for outer in around[:2] if _buttons(outer, slides)), None)
    is_own = holder is not None and holder.tag not in ("main", "body", "article")
    return Carousel(holder, slides, None, False) if holder and is_own else None


def _look_alike(slides: Sequence[PageElement]) -> bool:
    """A track, its arrows and its caption are all `div`s too, but each has a class of its own."""
    classes = {name for slide in slides for name in slide.get("class").split()[:1]}
    kinds = {name for name in classes if not _STATE_CLASS.search(name)}
    return len(kinds) <= 1 and any(map(_content, slides))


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


def _content(slide: PageElement) -> str:
    """Equal for a slide and its copies."""
    pictures = (inner.get("alt") for inner in slide.subtree() if inner.tag == "img")
    return " ".join(filter(None, (slide.words, *pictures)))


def _is_unfilled(slide: PageElement) -> bool:
    """Some carousels put nothing in a slide until it is shown."""
    return not (slide.is_drawn or slide.children or slide.words)


def _key(slide: PageElement) -> str:
    return f"#{slide.id}" if _is_unfilled(slide) else _content(slide)


def _buttons(holder: PageElement, slides: Sequence[PageElement]) -> list[PageElement]:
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


def _kind(control: PageElement) -> tuple[str, int]:
    """Equal for the dots or labels of which there is one to a slide."""
    return control.tag, len(control.lineage)


def _is_arrow(control: PageElement) -> bool:
    name = controls.name_of(control)
    leads_back = says_previous(f"{name} {control.get('class')}")
    return leads_back or controls.promises_more(control) or not controls.has_letters(name)


def _in_order(slides: Sequence[PageElement]) -> list[PageElement]:
    """Without copies. A looping carousel moves its slides about, so their own numbers are trusted first."""
    originals = [
        slide for slide in slides if not _COPY.search(" ".join([slide.get("class"), *slide.attributes]))
    ] or slides
    distinct = list({_key(slide): slide for slide in reversed(originals) if _key(slide)}.values())[::-1]
    for name in sorted(distinct[0].attributes) if distinct else ():
        if name in ("aria-posinset", "aria-label") or name.endswith("index"):
            numbers = [re.search(r"\d+", slide.get(name)) for slide in distinct]
            ranks = {int(number[0]): slide for number, slide in zip(numbers, distinct, strict=True) if number}
            if len(ranks) == len(distinct):
                return [ranks[rank] for rank in sorted(ranks)]
    return distinct


class _Slides:
    """The best view so far of each slide."""

    def __init__(self, carousel: Carousel, pieces: Sequence[PlacedBlock]) -> None:
        self.carousel, self.ordered = carousel, _in_order(carousel.slides)
        self.seen: dict[str, list[PlacedBlock]] = {}
        self.keep(self._better({slide: slide for slide in carousel.slides}, pieces))

    def _better(
        self, slides: Mapping[PageElement, PageElement], pieces: Sequence[PlacedBlock]
    ) -> dict[str, list[PlacedBlock]]:
        """`slides` gives, for each as it was found, what it is now."""
        found: dict[str, list[PlacedBlock]] = {}
        for slide, now in slides.items():
            own, key = within(pieces, now), _key(slide)
            if (_is_unfilled(slide) and now.is_drawn and key not in self.seen) or (
                own and _worth(own) > _worth(found.get(key) or self.seen.get(key, []))
            ):
                found[key] = own
        return found

    def better_in(self, reading: MomentReading) -> dict[str, list[PlacedBlock]]:
        slides = {slide: now for slide in self.carousel.slides if (now := reading.tree.again(slide))}
        return self._better(slides, reading.pieces)

    def pick(self, reading: MomentReading) -> list[PlacedBlock]:
        return [piece for own in self.better_in(reading).values() for piece in own]

    def keep(self, found: dict[str, list[PlacedBlock]]) -> None:
        self.seen |= found

    @property
    def lacking(self) -> list[PageElement]:
        return [slide for slide in self.ordered if _key(slide) not in self.seen]


def _worth(pieces: Sequence[PlacedBlock]) -> tuple[int, int]:
    return sum(len(piece.text) for piece in pieces), -sum(piece.faults for piece in pieces)


async def read_carousel(
    trials: Trials, carousel: Carousel, pieces: list[PlacedBlock], read: ReadNested
) -> list[PlacedBlock]:
    slides = _Slides(carousel, pieces)
    name = f"the carousel that has {trials.quoted(next(filter(None, map(_content, slides.ordered)), ''))}"
    try:
        is_turned = carousel.window is None and await _turn(trials, slides, name)
        if carousel.window or (carousel.is_declared and (slides.lacking or not is_turned)):
            await _show_each(trials, slides, name)
        elif not is_turned:
            return pieces
        await _read_inside(trials, slides, name, read)
    except NotReached as error:
        trials.miss(f"some slides of {name}", error)
    trials.carousels.append(carousel.window or carousel.slides[0].parent or carousel.holder)
    own = [piece for piece in pieces if any(map(piece.is_in, carousel.slides))]
    as_loaded = {piece.text: piece.block.state for piece in own}
    ordered = [
        replace(
            piece,
            block=piece.block._replace(
                state=as_loaded.get(piece.text, piece.block.state),
                # The list of slides counts their copies too.
                item=number
                if slide.tag == "li" and piece.block.level == 1 and piece.block.item
                else piece.block.item,
            ),
        )
        for number, slide in enumerate(slides.ordered, 1)
        for piece in in_section(slides.seen.get(_key(slide), []), Section(slide.id, None))
    ]
    return replaced(pieces, own, ordered)


def _showing(carousel: Carousel, reading: MomentReading) -> tuple[int, ...]:
    slides = (reading.tree.again(slide) for slide in carousel.slides)
    return tuple(number for number, slide in enumerate(slides) if slide and slide.is_drawn)


async def _turn(trials: Trials, slides: _Slides, name: str) -> bool:
    """Presses each control for as long as it shows other slides. Returns whether any did."""
    carousel, is_turned = slides.carousel, False
    for button in _buttons(carousel.holder, carousel.slides):
        for _ in range(2 * len(carousel.slides)):
            control = controls.find_again(button, trials.current.tree)
            if not slides.lacking or control is None or controls.is_disabled(control):
                break
            showing = _showing(carousel, trials.current)
            after = await trials.press([control], f"a control of {name}", slides.pick, guess=True)
            slides.keep(slides.better_in(after))
            if _showing(carousel, after) == showing:
                break
            is_turned = True
    return is_turned


async def _show_each(trials: Trials, slides: _Slides, name: str) -> None:
    carousel = slides.carousel
    for number, slide in enumerate(slides.ordered, 1):
        known = slides.seen.get(_key(slide))
        if known and not any(piece.faults for piece in known) and _is_whole(slide, carousel):
            continue
        others = [other for other in carousel.slides if other is not slide]
        window = carousel.window or slide.parent or slide
        what = f"slide {number} of {name}"
        after = await trials.show_slide(slide, window, others, what, partial(_pick_slide, slide))
        if after.picked:
            slides.keep({_key(slide): after.picked})
    has_words = any(slide.words for slide in slides.ordered)
    if any(slide.words or (has_words and _is_unfilled(slide)) for slide in slides.lacking):
        raise NotReached(Cause.PAGE_BEHAVIOUR, "they could not be shown")


async def _read_inside(trials: Trials, slides: _Slides, name: str, read: ReadNested) -> None:
    """Reads the tabs and sections that slides hold."""
    carousel = slides.carousel
    for number, slide in enumerate(slides.ordered, 1):
        now = trials.current.tree.again(slide) or slide
        if not any(inner.role == "tab" or controls.is_folded(inner) for inner in now.subtree()):
            continue
        others = [other for other in carousel.slides if other is not slide]
        window = carousel.window or slide.parent or slide
        what, pick = f"slide {number} of {name}", partial(_pick_slide, now)
        async with trials.showing_slide(now, window, others, what, pick) as shown:
            inside = list((shown.tree.again(now) or now).subtree())[1:]
            slides.keep({_key(slide): await read(shown.picked, inside)})


def _pick_slide(slide: PageElement, reading: MomentReading) -> list[PlacedBlock]:
    return within(reading.pieces, slide)


def _is_whole(slide: PageElement, carousel: Carousel) -> bool:
    """Caught as it slides in, it may show some of its blocks and not others."""
    shown = slide.area.within(carousel.window.area) if carousel.window else slide.area
    is_opaque = slide.style is not None and slide.style.opacity == 1
    return is_opaque and shown.width > slide.area.width - 2 and shown.height > slide.area.height - 2
