"""Chooses each tab in turn, and reads the panels in the tabs' order."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby, zip_longest

from recorder.capture.browser.reach import controls
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.limits import NotReached
from recorder.capture.browser.reach.moments import MomentReading
from recorder.capture.browser.reach.nesting import ReadNested, read_together
from recorder.capture.browser.reach.pieces import (
    PlacedBlock,
    Section,
    added,
    in_section,
    place_of,
    replaced,
    within,
)
from recorder.capture.browser.reach.tabs import TabList, showing_panel, shows
from recorder.capture.browser.reach.trials import Trials
from recorder.capture.log import Cause

_WORTH_A_BATCH = 3


def _stretch(
    trials: Trials, holder: PageElement, other: MomentReading, view: MomentReading
) -> list[PlacedBlock]:
    """With no panel declared: from the first to the last piece that `view` has and `other` has not."""
    apart = [holder, *trials.carousels]
    pieces = [piece for piece in view.pieces if not any(map(piece.is_in, apart))]
    others = {piece.key for piece in other.pieces}
    changed = [index for index, piece in enumerate(pieces) if piece.key not in others]
    return pieces[changed[0] : changed[-1] + 1] if changed and added(other.pieces, pieces) else []


async def read_all(
    trials: Trials, lists: list[TabList], pieces: list[PlacedBlock], read: ReadNested
) -> list[PlacedBlock]:
    contents: dict[PageElement, list[PlacedBlock]] = {}
    declared = [found for found in lists if not found.paired and _shown(found, found.panel, pieces)]
    for _, group in groupby(declared, lambda found: found.holder.document.frame_id):
        if len(together := list(group)) >= _WORTH_A_BATCH:
            contents |= await _read_in_step(trials, together, pieces, read)
    for found in lists:
        pieces = await _read_tabs(trials, found, pieces, read, contents)
    return pieces


def _shown(found: TabList, panel: PageElement | None, pieces: Sequence[PlacedBlock]) -> list[PlacedBlock]:
    return [piece for piece in within(pieces, panel) if not piece.is_in(found.holder)]


def _others(found: TabList) -> list[PageElement]:
    """The tabs that are still to be chosen."""

    def is_link(tab: PageElement) -> bool:
        return controls.leads_elsewhere(tab) and not ((named := controls.panel_of(tab)) and named.words)

    first = found.selected
    return [tab for tab in found.tabs if not (tab is first or is_link(tab) or controls.is_disabled(tab))]


def _target(control: PageElement) -> PageElement:
    """A reader presses the tab's words, and some widgets listen only there."""
    return next((holder for holder, text in control.texts() if text.strip() and holder.is_drawn), control)


async def _read_in_step(
    trials: Trials, lists: list[TabList], pieces: list[PlacedBlock], read: ReadNested
) -> dict[PageElement, list[PlacedBlock]]:
    """Chooses a tab of every list at each press. Returns the content of those for which that worked."""
    contents: dict[PageElement, list[PlacedBlock]] = {}

    async def keep(
        chosen: Mapping[PageElement, tuple[TabList, PageElement]], view: Sequence[PlacedBlock]
    ) -> None:
        parts = [_shown(found, panel, view) for found, panel in chosen.values()]
        nested = [
            inner
            for found, panel in chosen.values()
            for inner in panel.subtree()
            if not found.holder.holds(inner)
        ]
        contents.update(zip(chosen, await read_together(read, parts, nested), strict=True))

    await keep({found.selected: (found, panel) for found in lists if (panel := found.panel)}, pieces)
    for tabs in zip_longest(*map(_others, lists)):
        wanted = {tab: found for tab, found in zip(tabs, lists, strict=True) if tab}
        targets = [_target(now) for tab in wanted if (now := controls.find_again(tab, trials.current.tree))]
        if len(targets) < 2:
            break
        with suppress(NotReached):  # each is tried again alone, and named if that fails too
            after = await trials.press(
                targets, f"a tab in each of {len(targets)} lists", partial(_pick, wanted), deep=True
            )
            if after.setback is None:
                await keep(_chosen(wanted, after), after.pieces)
    return contents


def _chosen(
    wanted: Mapping[PageElement, TabList], after: MomentReading
) -> dict[PageElement, tuple[TabList, PageElement]]:
    chosen = {}
    for tab, found in wanted.items():
        now, holder = after.tree.again(tab), after.tree.again(found.holder)
        panel = holder and showing_panel(found.panel_of(tab, after.tree), holder)
        if panel and now and now.get("aria-selected") == "true":
            chosen[tab] = found, panel
    return chosen


def _pick(wanted: Mapping[PageElement, TabList], after: MomentReading) -> list[PlacedBlock]:
    chosen = _chosen(wanted, after).values()
    return [piece for found, panel in chosen for piece in _shown(found, panel, after.pieces)]


async def _read_tabs(
    trials: Trials,
    found: TabList,
    pieces: list[PlacedBlock],
    read: ReadNested,
    contents: dict[PageElement, list[PlacedBlock]],
) -> list[PlacedBlock]:
    """`contents` has the tabs that have been read already."""
    first, panel, start = found.selected, found.panel, trials.current
    own = _shown(found, panel, pieces)
    if first not in contents:
        contents[first] = await read(own, list(panel.subtree())) if panel else []
    place = None
    for tab in _others(found):
        if tab in contents:
            continue
        what = f"the tab {trials.quoted(controls.label_of(tab))}"
        try:
            after, nested = await _choose(trials, found, tab, what)
        except NotReached as error:
            trials.miss(what, error)
            continue
        if after.picked and not own and place is None:
            keys = {piece.key for piece in _stretch(trials, found.holder, after, start)} if not panel else ()
            contents[first] = own = [piece for piece in pieces if piece.key in keys]
            place = place_of(pieces, after.pieces, after.picked[0])
        contents[tab] = await read(after.picked, nested)
    ordered = [
        piece
        for tab in found.tabs
        for piece in in_section(contents.get(tab, []), Section(tab.id, trials.masked(controls.label_of(tab))))
    ]
    return (
        replaced(pieces, own, ordered)
        if own
        else [*pieces[:place], *ordered, *pieces[place or len(pieces) :]]
    )


async def _choose(
    trials: Trials, found: TabList, tab: PageElement, what: str
) -> tuple[MomentReading, list[PageElement]]:
    """Returns the page with the tab chosen, and the elements of its panel."""
    before = trials.current
    if (control := controls.find_again(tab, before.tree)) is None:
        raise NotReached(Cause.PAGE_BEHAVIOUR, "its control went away")

    def panel_in(after: MomentReading) -> PageElement | None:
        chosen, holder = after.tree.again(tab), after.tree.again(found.holder)
        return showing_panel(found.panel_of(tab, after.tree), holder) if chosen and holder else None

    def is_chosen(after: MomentReading) -> bool:
        chosen = after.tree.again(tab)
        return chosen is not None and chosen.get("aria-selected") == "true"

    def pick(after: MomentReading) -> list[PlacedBlock]:
        if (panel := panel_in(after)) is None:
            return _stretch(trials, found.holder, before, after)
        shown = _shown(found, panel, after.pieces)
        return shown if is_chosen(after) or added(before.pieces, shown) else []

    after = await trials.press([_target(control)], what, pick, guess=bool(found.paired), deep=True)
    if after.setback:
        raise after.setback
    named = found.panel_of(tab, after.tree)
    if not after.picked and (not is_chosen(after) or (named and named.words and not shows(named))):
        raise NotReached(Cause.PAGE_BEHAVIOUR, "choosing it showed nothing")
    if panel := panel_in(after):
        return after, list(panel.subtree())
    known = {element.id for element in before.tree.by_id.values() if element.is_drawn}
    fresh = (element for element in after.tree.by_id.values() if element.id not in known)
    holder = after.tree.again(found.holder) or found.holder
    return after, [element for element in fresh if not holder.holds(element)]
