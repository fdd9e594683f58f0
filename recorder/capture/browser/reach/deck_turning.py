"""Reads a deck by its own arrows, and names the slides that they did not show."""

from collections.abc import Sequence

from recorder.capture.browser.reach import decks
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.limits import NotReached
from recorder.capture.browser.reach.moments import MomentReading
from recorder.capture.browser.reach.nesting import ReadNested
from recorder.capture.browser.reach.pieces import PlacedBlock, Section, in_section, replaced, within
from recorder.capture.browser.reach.trials import Trials
from recorder.capture.log import Cause


async def read_deck(
    trials: Trials, track: PageElement, pieces: list[PlacedBlock], read: ReadNested
) -> list[PlacedBlock]:
    slides = decks.slides_of(track)
    found = {slide.address: within(pieces, slide) for slide in slides}
    own = [piece for shown in found.values() for piece in shown]
    known = {piece.key for piece in own}

    def with_new_words(reading: MomentReading) -> list[PageElement]:
        fresh = [piece for piece in reading.pieces if piece.key not in known]
        now = reading.tree.again(track)
        return [slide for slide in decks.slides_of(now) if within(fresh, slide)] if now else []

    def pick(reading: MomentReading) -> list[PlacedBlock]:
        return [piece for slide in with_new_words(reading) for piece in within(reading.pieces, slide)]

    views, has_moved, step = {_view(track, trials.current)}, True, 0
    while (now := trials.current.tree.again(track)) and (arrow := decks.next_arrow(now, has_moved)):
        step += 1
        try:
            after = await trials.press([arrow], f"step {step} of the slides", pick, guess=True)
            if after.setback:
                raise after.setback
        except NotReached as error:
            trials.miss(f"step {step} of the slides and any after it", error)
            break
        for slide in with_new_words(after):
            shown = within(after.pieces, slide)
            known.update(piece.key for piece in shown)
            shown = await read(shown, list(slide.subtree())[1:])
            found[slide.address] = [*_gone(found.get(slide.address, []), shown), *shown]
        had_moved, has_moved = has_moved, _view(track, after) not in views
        if not (had_moved or has_moved):
            break
        views.add(_view(track, after))
    trials.carousels.append(track)
    miss_slides(trials, [slide for slide in slides if not found[slide.address]])
    ordered = [
        piece for place in sorted(found) for piece in in_section(found[place], Section(hash(place), None))
    ]
    return replaced(pieces, own, ordered)


def _view(track: PageElement, reading: MomentReading) -> tuple[object, ...]:
    """Equal if a press has changed nothing, or has led back to an earlier slide."""
    now = reading.tree.again(track) or track
    drawn = (inner.address for inner in now.subtree() if inner.is_drawn)
    return (*drawn, *(piece.text for piece in within(reading.pieces, now)))


def _gone(earlier: Sequence[PlacedBlock], shown: Sequence[PlacedBlock]) -> list[PlacedBlock]:
    """What a step took off a slide. A block that only gained words is not gone."""
    return [
        old
        for old in earlier
        if not any(
            old.text == new.text or (old.key[0] == new.key[0] and old.text in new.text) for new in shown
        )
    ]


def miss_slides(trials: Trials, unread: Sequence[PageElement]) -> None:
    why = NotReached(Cause.PAGE_BEHAVIOUR, "no arrow that was tried showed it")
    for slide in unread:
        if slide.words:
            trials.miss(f"the slide {trials.quoted(slide.words)}", why)
