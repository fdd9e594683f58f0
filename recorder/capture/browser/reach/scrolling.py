"""Scrolls through virtual lists and grids, and to words that lie outside the picture."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.limits import NotReached
from recorder.capture.browser.reach.moments import MomentReading
from recorder.capture.browser.reach.pieces import PlacedBlock, improved, within
from recorder.capture.browser.reach.rows import BODY, Rows
from recorder.capture.browser.reach.scrollers import Scroller, overflows, reach_of
from recorder.capture.browser.reach.trials import Position, Trials
from recorder.capture.log import Cause

# A grid that draws more rows when it is given more room needs fewer states.
_TALL_WINDOW = 2000
_WORTH_ENLARGING = 8
_IDLE_STEPS = 3
_FEW_CLASHES = 1


def _is_drawn_on_a_canvas(scroller: PageElement) -> bool:
    nearby = list(scroller.ancestry())[:3][-1]
    shared = (inner.area.within(scroller.area) for inner in nearby.subtree() if inner.tag == "canvas")
    return any(
        part.width > scroller.area.width / 2 and part.height > scroller.area.height / 2 for part in shared
    )


async def read_scroller(trials: Trials, found: Scroller, pieces: list[PlacedBlock]) -> list[PlacedBlock]:
    own = within(pieces, found.region)
    if not within(own, found.element) and _is_drawn_on_a_canvas(found.element):
        trials.miss("the rows of a grid", NotReached(Cause.PAGE_BEHAVIOUR, "they are drawn on a canvas"))
    if not own:
        return pieces
    name = f"the list that begins {trials.quoted(own[0].text)}"
    walk = _Walk(trials, found, name)
    try:
        await walk.run(own)
        if walk.rows.is_virtual:
            _check_whole(found, walk)
    except NotReached as error:
        # An ordinary box has all its words in the text already. Those without a picture are `clipped`.
        if walk.rows.is_virtual or (not walk.has_moved and _looks_virtual(found, own)):
            trials.miss(f"the rest of {name}, after {walk.rows.count:,} rows", error)
    if walk.has_moved:
        trials.log("scroll", f"scrolled through {name}")
    with suppress(NotReached):
        await walk.finish()
    return walk.rows.merged(pieces, trials.current.pieces)


async def picture_clipped(trials: Trials, pieces: list[PlacedBlock]) -> list[PlacedBlock]:
    """Scrolls to what a section or tab has revealed, if that lies outside a scrolling box around it."""
    with suppress(NotReached):  # the words are in the text all the same, as `clipped`
        for index in range(len(pieces)):
            element = trials.current.tree.by_id.get(pieces[index].lineage[-1])
            if element is None or not any(run.clipped for run in pieces[index].runs):
                continue
            around = (outer for outer in element.ancestry() if all(piece.is_in(outer) for piece in pieces))
            if (scroller := next(filter(overflows, around), None)) is None or scroller is element:
                break
            position = await trials.measure(scroller)
            offset = 0 if scroller.tag == "html" else position.top - scroller.area.top
            await trials.scroll(scroller, scroller, element.area.top + offset - position.height / 4, 0)
            what = f"the part that begins {trials.quoted(pieces[index].text)}"
            trials.log("scroll", f"scrolled to {what}")
            reading = await trials.record(scroller, what, partial(_clearer, pieces))
            pieces = improved(pieces, reading.picked)
            if not reading.picked:
                break
    return pieces


def _clearer(pieces: Sequence[PlacedBlock], reading: MomentReading) -> list[PlacedBlock]:
    faults = {piece.key: piece.faults for piece in pieces}
    return [piece for piece in reading.pieces if piece.faults < faults.get(piece.key, 0)]


def _looks_virtual(found: Scroller, own: Sequence[PlacedBlock]) -> bool:
    """It has room for much more than it holds."""
    element = found.element
    if element.tag == "html":
        return True
    last = max(element.tree.by_id.get(piece.lineage[-1], element).area.bottom for piece in own)
    return element.area.bottom + reach_of(element)[1] - last > element.area.height / 2


def _check_whole(found: Scroller, walk: "_Walk") -> None:
    if walk.rows.has_gaps(walk.height):
        raise NotReached(Cause.PAGE_BEHAVIOUR, "some of its rows were never drawn")
    if walk.rows.clashes > _FEW_CLASHES:
        raise NotReached(Cause.PAGE_BEHAVIOUR, "its rows changed while they were read")
    if walk.saw_folded_rows:
        raise NotReached(Cause.PAGE_BEHAVIOUR, "its rows have folded sections, which were not opened")


class _Walk:
    def __init__(self, trials: Trials, found: Scroller, name: str) -> None:
        self._trials, self._found, self._name = trials, found, name
        self.rows = Rows(found.element, found.region)
        self.has_moved = self.saw_folded_rows = self._is_enlarged = False
        self.height = 0.0

    async def _position(self) -> Position:
        down = await self._trials.measure(self._found.element)
        if self._found.across is self._found.element:
            return down
        across = await self._trials.measure(self._found.across)
        return down._replace(left=across.left, width=across.width, full_width=across.full_width)

    async def _visit(self, top: float, left: float) -> tuple[Position, bool]:
        """Returns where it came to, and whether anything new showed there."""
        trials, found = self._trials, self._found
        await trials.scroll(found.element, found.across, top, left)
        self.has_moved = True
        position = await self._position()
        what = f"{self._name}, scrolled to {position.top:,.0f} px"
        what += f" down and {abs(position.left):,.0f} px across" if position.left else ""
        reading = await trials.record(found.element, what, partial(self.rows.pick, position))
        self.rows.keep(position, reading)
        if reading.setback:
            raise reading.setback
        scroller = reading.tree.again(found.element)
        inside = scroller.subtree() if scroller and self.rows.is_virtual and scroller.tag != "html" else ()
        self.saw_folded_rows |= any(inner.is_drawn and controls.is_folded(inner) for inner in inside)
        return position, bool(reading.picked)

    async def run(self, own: list[PlacedBlock]) -> None:
        position = await self._position()
        self.height = position.height
        is_long = position.full_height > position.height + 4
        is_wide = position.full_width > position.width + 4 and self._found.element.tag != "html"
        # Lines that run out to the side, as code does, are whole in no picture.
        is_wide &= any(piece.row or not piece.is_pictured for piece in own)
        self.rows.keep(position, self._trials.current, own)
        if not (is_long or is_wide):
            return
        is_root = self._found.element.tag == "html"
        top, idle, is_new, may_enlarge = 0.0, 0, False, not is_root
        if position.top or position.left:
            position, is_new = await self._visit(0, 0)
        while True:
            step = self._step(position)
            if is_wide:
                is_new |= await self._sweep_across(position)
            idle = 0 if is_new else idle + 1
            rest = position.full_height - position.top - position.height
            if rest <= 2:
                if not (is_new and is_long and self.rows.is_virtual):
                    return
                # A list may draw only so many rows for each movement, or fetch more at its end.
                await self._trials.scroll(self._found.element, self._found.across, position.top - step / 4, 0)
                top = position.top
            elif position.top < top - position.height:
                raise NotReached(Cause.PAGE_BEHAVIOUR, "it would not scroll")
            elif not (is_root or self.rows.is_virtual) and idle > _IDLE_STEPS and self.rows.is_all_pictured:
                return
            elif may_enlarge and self.rows.is_virtual and rest > _WORTH_ENLARGING * position.height:
                may_enlarge = False
                if tall := await self._enlarge(position):
                    position = tall
                    continue
            top = max(top, position.top) + step
            position, is_new = await self._visit(top, 0)

    async def _sweep_across(self, position: Position) -> bool:
        """Returns whether anything new showed."""
        found_new = False
        while (left := abs(position.left)) + position.width < position.full_width - 2:
            position, is_new = await self._visit(position.top, left + position.width / 2)
            found_new |= is_new
            if abs(position.left) <= left:
                break
        return found_new

    def _step(self, position: Position) -> float:
        """As far as puts the last row that showed where the first one was, which is clear of any header."""
        shown = [
            seen.window[0]
            for seen in self.rows.latest
            if not seen.piece.faults and 0 <= seen.window[0] < position.height and seen.slot.part == BODY
        ]
        return max(max(shown) - min(shown) if shown else position.height * 0.9, position.height / 2)

    async def _enlarge(self, position: Position) -> Position | None:
        trials, element = self._trials, self._found.element
        if not await trials.enlarge(element, _TALL_WINDOW):
            return None
        self._is_enlarged = True
        tall, _ = await self._visit(position.top, 0)
        shown = [
            seen.window[0] for seen in self.rows.latest if not seen.piece.faults and seen.slot.part == BODY
        ]
        if tall.height > position.height and max(shown, default=0) > 0.9 * tall.height:
            trials.log("resize", f"made {self._name} {tall.height:,.0f} px tall while it was read")
            self.height = tall.height
            return tall
        await trials.shrink(element)
        self._is_enlarged = False
        return None

    async def finish(self) -> None:
        """Puts it back as it was, for the trials that follow."""
        trials, found = self._trials, self._found
        if self._is_enlarged:
            await trials.shrink(found.element)
        if self.has_moved:
            await trials.scroll(found.element, found.across, 0, 0)
            await trials.record(found.element, self._name, lambda _: [])
