"""Reads a carousel's slides in their own order, whichever of them was showing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from recorder.capture.browser.reach import controls, decks
from recorder.capture.browser.reach.deck_turning import miss_slides
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.limits import NotReached
from recorder.capture.browser.reach.moments import MomentReading
from recorder.capture.browser.reach.nesting import ReadNested
from recorder.capture.browser.reach.pieces import PlacedBlock, Section, in_section, replaced, within
from recorder.capture.browser.reach.slides import (
    Carousel,
    content_key,
    in_order,
    is_unfilled,
    labels_of,
    slide_key,
    turning_buttons,
)
from recorder.capture.browser.reach.trials import Trials
from recorder.capture.log import Cause


class _Slides:
    """The best view so far of each slide."""

    def __init__(self, carousel: Carousel, pieces: Sequence[PlacedBlock]) -> None:
        self.carousel, self.ordered = carousel, in_order(carousel.slides)
        self.seen: dict[str, list[PlacedBlock]] = {}
        self.keep(self._better({slide: slide for slide in carousel.slides}, pieces))

    def _better(
        self, slides: Mapping[PageElement, PageElement], pieces: Sequence[PlacedBlock]
    ) -> dict[str, list[PlacedBlock]]:
        """`slides` gives, for each as it was found, what it is now."""
        found: dict[str, list[PlacedBlock]] = {}
        for slide, now in slides.items():
            own, key = within(pieces, now), slide_key(slide)
            if (is_unfilled(slide) and now.is_drawn and key not in self.seen) or (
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
        return [slide for slide in self.ordered if slide_key(slide) not in self.seen]


def _worth(pieces: Sequence[PlacedBlock]) -> tuple[int, int]:
    return sum(len(piece.text) for piece in pieces), -sum(piece.faults for piece in pieces)


async def read_carousel(
    trials: Trials, carousel: Carousel, pieces: list[PlacedBlock], read: ReadNested
) -> list[PlacedBlock]:
    slides = _Slides(carousel, pieces)
    name = f"the carousel that has {trials.quoted(next(filter(None, map(content_key, slides.ordered)), ''))}"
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
    labels = {slide: trials.masked(label) for slide, label in labels_of(carousel).items()}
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
        for piece in in_section(slides.seen.get(slide_key(slide), []), Section(slide.id, labels.get(slide)))
    ]
    nested = (inner for slide in slides.ordered for inner in decks.slides_in(slide))
    miss_slides(trials, [inner for inner in nested if not within(ordered, inner)])
    return replaced(pieces, own, ordered)


def _showing(carousel: Carousel, reading: MomentReading) -> tuple[int, ...]:
    slides = (reading.tree.again(slide) for slide in carousel.slides)
    return tuple(number for number, slide in enumerate(slides) if slide and slide.is_drawn)


async def _turn(trials: Trials, slides: _Slides, name: str) -> bool:
    """Presses each control for as long as it shows other slides. Returns whether any did."""
    carousel, is_turned = slides.carousel, False
    for button in turning_buttons(carousel.holder, carousel.slides):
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
        known = slides.seen.get(slide_key(slide))
        if known and not any(piece.faults for piece in known) and _is_whole(slide, carousel):
            continue
        others = [other for other in carousel.slides if other is not slide]
        window = carousel.window or slide.parent or slide
        what = f"slide {number} of {name}"
        after = await trials.show_slide(slide, window, others, what, partial(_pick_slide, slide))
        if after.picked:
            slides.keep({slide_key(slide): after.picked})
    has_words = any(slide.words for slide in slides.ordered)
    if any(slide.words or (has_words and is_unfilled(slide)) for slide in slides.lacking):
        raise NotReached(Cause.PAGE_BEHAVIOUR, "they could not be shown")


async def _read_inside(trials: Trials, slides: _Slides, name: str, read: ReadNested) -> None:
    """Reads the tabs, sections and slides that slides hold."""
    carousel = slides.carousel
    for number, slide in enumerate(slides.ordered, 1):
        now = trials.current.tree.again(slide) or slide
        has_parts = any(inner.role == "tab" or controls.is_folded(inner) for inner in now.subtree())
        if not (has_parts or decks.slides_in(now)):
            continue
        others = [other for other in carousel.slides if other is not slide]
        window = carousel.window or slide.parent or slide
        what, pick = f"slide {number} of {name}", partial(_pick_slide, now)
        async with trials.showing_slide(now, window, others, what, pick) as shown:
            inside = list((shown.tree.again(now) or now).subtree())[1:]
            slides.keep({slide_key(slide): await read(shown.picked, inside)})


def _pick_slide(slide: PageElement, reading: MomentReading) -> list[PlacedBlock]:
    return within(reading.pieces, slide)


def _is_whole(slide: PageElement, carousel: Carousel) -> bool:
    """Caught as it slides in, it may show some of its blocks and not others."""
    shown = slide.area.within(carousel.window.area) if carousel.window else slide.area
    is_opaque = slide.style is not None and slide.style.opacity == 1
    return is_opaque and shown.width > slide.area.width - 2 and shown.height > slide.area.height - 2
