"""Lists with no scroll bar of the browser's, which a script moves when the wheel is turned."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise

from playwright.async_api import Error

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.limits import NotReached
from recorder.capture.browser.reach.pieces import PlacedBlock, within
from recorder.capture.browser.reach.rows import Rows
from recorder.capture.browser.reach.trials import Position, Trials
from recorder.capture.browser.tab import Tab
from recorder.capture.log import Cause

_SMALLEST = 60
_FEWEST_ROWS = 3
_LEVELS = 3
_FAR = 1e6
_WHEEL_EVENTS = ("wheel", "mousewheel")


def find_windows(elements: Sequence[PageElement]) -> list[PageElement]:
    """Boxes that cut off their content and are filled by rows. The innermost, where they are nested."""
    found = [
        element
        for element in elements
        if element.style
        and element.style.clips
        and element.style.overflow_y in ("hidden", "clip")
        and element.tag not in ("html", "body")
        and min(element.size) >= _SMALLEST
        and _is_filled_by_rows(element)
        and not (controls.in_menu(element) or controls.in_navigation(element))
    ]
    outer = {around for element in found for around in element.lineage[:-1]}
    return [element for element in found if element.id not in outer]


def _row_holders(window: PageElement) -> list[PageElement]:
    holders, level = [], [window]
    for _ in range(_LEVELS + 1):
        holders += level
        level = [child for holder in level if len(holder.children) <= _LEVELS for child in holder.children]
    return holders


def _rows(window: PageElement) -> list[PageElement]:
    for holder in _row_holders(window):
        boxes = [child for child in holder.children if child.style and child.area.height > 1]
        for kind, _ in Counter((box.tag, round(box.area.width)) for box in boxes).most_common(1):
            rows = [box for box in boxes if (box.tag, round(box.area.width)) == kind]
            rows.sort(key=lambda row: row.area.top)
            is_stack = all(upper.area.bottom <= lower.area.top + 2 for upper, lower in pairwise(rows))
            if len(rows) >= _FEWEST_ROWS and is_stack and rows[0].area.height < window.area.height / 2:
                return rows
    return []


def _is_filled_by_rows(window: PageElement) -> bool:
    rows = _rows(window)
    return (
        bool(rows)
        and rows[-1].area.bottom + rows[-1].area.height >= window.area.bottom
        and bool(window.words)
    )


def _has_room_for_more(window: PageElement) -> bool:
    """A virtual list keeps empty room for the rows that it has not drawn."""
    rows = _rows(window)
    end = max(holder.area.bottom for holder in _row_holders(window) if holder.holds(rows[0]))
    last = max(inner.area.bottom for inner in window.subtree() if not inner.holds(rows[0]))
    return end - max(last, window.area.bottom) > window.area.height


async def that_turn(tab: Tab, windows: Sequence[PageElement]) -> list[PageElement]:
    """Most such boxes are only layout, and nothing is tried on those."""
    return [window for window in windows if _has_room_for_more(window) or await _hears_the_wheel(tab, window)]


async def _hears_the_wheel(tab: Tab, window: PageElement) -> bool:
    around = [outer for outer in list(window.ancestry())[:_LEVELS] if outer.tag not in ("html", "body")]
    near = {element.id for element in (*around, *window.children)}
    with suppress(Error):  # the element has gone
        node = await tab.send("DOM.resolveNode", backendNodeId=around[-1].id)
        reply = await tab.send("DOMDebugger.getEventListeners", objectId=node["object"]["objectId"], depth=4)
        heard = (listener for listener in reply["listeners"] if listener["type"] in _WHEEL_EVENTS)
        return any(listener.get("backendNodeId") in near for listener in heard)
    return False


async def read_by_wheel(trials: Trials, window: PageElement, pieces: list[PlacedBlock]) -> list[PlacedBlock]:
    region = controls.grid_around(window) or window
    if not (own := within(pieces, region)):
        return pieces
    name = f"the list that begins {trials.quoted(own[0].text)}"
    rows = Rows(window, region, is_measured=True)
    try:
        await _turn_through(trials, window, rows, own, name)
    except NotReached as error:
        trials.miss(f"the rest of {name}, after {rows.count:,} rows", error)
    trials.log("scroll", f"turned the wheel over {name}")
    with suppress(NotReached):
        await trials.wheel(window, -_FAR)
        await trials.record(window, name, lambda _: [])
    return rows.merged(pieces, trials.current.pieces)


async def _turn_through(
    trials: Trials, window: PageElement, rows: Rows, own: list[PlacedBlock], name: str
) -> None:
    """Such a list does not say where it stands. `Rows` tells that from the rows that two readings share."""
    width, height = window.size
    position = Position(0, 0, height, width, _FAR, width)
    rows.keep(position, trials.current, own)
    shown = _places(trials, window)
    for step in (-height / 2, height / 2):
        while True:
            await trials.wheel(window, step)
            reading = await trials.record(window, f"{name}, moved by the wheel", partial(rows.pick, position))
            earlier, shown = shown, _places(trials, window)
            if reading.setback:
                raise reading.setback
            if shown == earlier:
                break
            if not {text for text, _ in shown} & {text for text, _ in earlier}:
                raise NotReached(Cause.PAGE_BEHAVIOUR, "it moves too far at a time to tell what was passed")
            rows.keep(position, reading)
    if rows.clashes:
        raise NotReached(Cause.PAGE_BEHAVIOUR, "its rows could not be put in order")
    if not rows.is_virtual and _has_room_for_more(window):
        raise NotReached(Cause.PAGE_BEHAVIOUR, "it would not scroll")


def _places(trials: Trials, window: PageElement) -> set[tuple[str, int]]:
    """Each block's words, and how far down the window it stands."""
    tree = trials.current.tree
    now = tree.again(window) or window
    return {
        (piece.text, round(tree.by_id[piece.lineage[-1]].area.top - now.area.top))
        for piece in within(trials.current.pieces, now)
    }
