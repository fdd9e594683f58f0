"""Finds what can be opened on a page, reads each part with what is nested in it, and merges the text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from recorder.capture.browser.reach import (
    chevrons,
    controls,
    pagers,
    paging,
    scrollers,
    scrolling,
    sections,
    slide_showing,
    slides,
    tab_choosing,
    tabs,
    unfolding,
    wheels,
)
from recorder.capture.browser.reach.elements import PageElement, Tree
from recorder.capture.browser.reach.limits import MAX_DEPTH, NotReached
from recorder.capture.browser.reach.merge import StateLayout, merge
from recorder.capture.browser.reach.moments import MomentReading, ReachedState
from recorder.capture.browser.reach.pieces import PlacedBlock
from recorder.capture.browser.reach.trials import Trials
from recorder.capture.browser.reach.unpressed import Unpressed, find_unpressed
from recorder.capture.browser.snapshot import LoadedView
from recorder.capture.browser.tab import Tab
from recorder.capture.browser.traffic import Traffic
from recorder.capture.job import Job
from recorder.capture.log import Cause
from recorder.model.text import Extracted

_MOST_NAMED = 5


@dataclass
class WholePage:
    extracted: Extracted
    states: list[ReachedState]
    """In the order of their numbers."""
    frames: list[tuple[str, str]] = field(repr=False)
    """The unmasked HTML and URL of the frames seen on the way that may lead to documents. Never stored."""


@dataclass
class _Parts:
    """The outermost of what can be opened among some elements."""

    carousels: list[slides.Carousel]
    tab_lists: list[tabs.TabList]
    folds: list[sections.Fold]
    scrollers: list[scrollers.Scroller]
    pagers: list[pagers.Pager]
    windows: list[PageElement]
    """Of lists that only the wheel moves."""
    unpressed: list[Unpressed]

    def __bool__(self) -> bool:
        return any(vars(self).values())


async def _find(tab: Tab, elements: Sequence[PageElement], is_logged_in: bool) -> _Parts:
    drawn = [element for element in elements if element.is_drawn]
    carousels = slides.find_carousels(
        [inner for inner in elements if inner.was_read and not inner.is_folded_away]
    )
    sure = [found for found in carousels if found.window or found.is_declared]
    in_slides = {inner for found in sure for slide in found.slides for inner in slide.subtree()}
    turning = {inner for found in sure for inner in slides.own_parts(found)}
    drawn = [element for element in drawn if element not in in_slides and element not in turning]
    tab_lists = tabs.find_tab_lists(drawn)
    chosen = {tab for found in tab_lists for tab in found.tabs}
    panels = {panel for found in tab_lists for panel in found.paired.values()}
    carousels = [found for found in carousels if found.slides[0] not in panels]
    folds = sections.find_folds([element for element in drawn if element not in chosen])
    nested = {inner for found in tab_lists if (panel := found.panel) for inner in panel.subtree()}
    nested -= {
        inner
        for found in tab_lists
        if (panel := found.panel) and panel.holds(found.holder)
        for inner in found.tabs
    }
    nested.update(inner for fold in folds if fold.is_open for inner in sections.content_of(fold))
    pressed = {fold.control for fold in folds}
    outer = [element for element in drawn if element not in nested and element not in pressed]
    outer = [element for element in outer if element not in chosen]
    found_scrollers, found_pagers = scrollers.find_scrollers(outer), pagers.find_pagers(outer)
    windows = [
        window
        for window in wheels.find_windows(outer)
        if not any(found.region.holds(window) or window.holds(found.element) for found in found_scrollers)
    ]
    unpressed = list(find_unpressed(outer, found_pagers))
    if not is_logged_in:  # a chevron is too little evidence for a press in the user's name
        of_lists = [*(pager.holder for pager in found_pagers), *(found.control for found in unpressed)]
        folds += chevrons.find_folds(outer, of_lists)
    return _Parts(
        [found for found in carousels if found.slides[0] not in nested],
        [found for found in tab_lists if found.tabs[0] not in nested],
        [fold for fold in folds if fold.control not in nested],
        found_scrollers,
        found_pagers,
        await wheels.that_turn(tab, windows),
        unpressed,
    )


async def _read(
    trials: Trials, depth: int, pieces: list[PlacedBlock], elements: list[PageElement]
) -> list[PlacedBlock]:
    parts = await _find(trials.tab, elements, trials.is_logged_in)
    if not parts.scrollers:
        pieces = await scrolling.picture_clipped(trials, pieces)
    too_deep = [
        fold for fold in parts.folds if not fold.is_open and trials.branches.is_too_deep(fold.control)
    ]
    if too_deep or (parts and depth > MAX_DEPTH):
        why = f"they are nested more than {MAX_DEPTH} deep"
        trials.miss("some sections", NotReached(Cause.SIZE_LIMIT, why))
    if parts and depth <= MAX_DEPTH:
        parts.folds = [fold for fold in parts.folds if fold not in too_deep]
        pieces = await _read_parts(trials, depth, pieces, parts)
    return unfolding.with_branch_labels(trials, pieces, elements)


async def _read_parts(
    trials: Trials, depth: int, pieces: list[PlacedBlock], parts: _Parts
) -> list[PlacedBlock]:
    """What is showing is read before anything is pressed that could hide it."""
    read = partial(_read, trials, depth + 1)
    for control, why in parts.unpressed:
        what = f"the rest of the list before {trials.quoted(controls.label_of(control))}"
        trials.miss(what, NotReached(Cause.PAGE_BEHAVIOUR, why))
    turning = [pager for pager in parts.pagers if pager.turns_slides]
    if parts.carousels or turning:
        async with trials.holding_timers():
            for carousel in parts.carousels:
                pieces = await slide_showing.read_carousel(trials, carousel, pieces, read)
            for pager in turning:
                pieces = await paging.read_slides(trials, pager, pieces, read)
    for window in parts.windows:
        pieces = await wheels.read_by_wheel(trials, window, pieces)
    for scroller in parts.scrollers:
        pieces = await scrolling.read_scroller(trials, scroller, pieces)
    for fold in parts.folds:
        if fold.is_open:
            pieces = await unfolding.read_open(trials, fold, pieces, read)
    closed = [fold for fold in parts.folds if not fold.is_open]
    # Sections that cannot hide the tabs come first, so that any like them in the tabs open as branches.
    if sections.stand_apart(closed, [found.holder for found in parts.tab_lists]):
        pieces, closed = await unfolding.open_all(trials, closed, pieces, read), []
    pieces = await tab_choosing.read_all(trials, parts.tab_lists, pieces, read)
    if closed:
        pieces = await unfolding.open_all(trials, closed, pieces, read)
    for pager in parts.pagers:
        if pager not in turning:
            pieces = await paging.read_pages(trials, pager, pieces, read)
    return pieces


async def reach(
    tab: Tab, traffic: Traffic, job: Job, loaded: LoadedView, drops_rows: bool
) -> WholePage | None:
    """Returns None, without a word to the browser, if the page has nothing to open.

    `drops_rows` says that the page itself was seen to remove content as it scrolled.
    """
    view, tree = loaded.view, Tree(loaded.snapshot, loaded.text)
    parts = await _find(tab, list(tree.by_id.values()), job.credentials.logged_in)
    if drops_rows:
        parts.scrollers += map(scrollers.whole_page, tree.root.children[:1])
    if not parts:
        return None
    trials = Trials(tab, traffic, job, MomentReading(tree, loaded.text, view.extracted, None))
    pieces = await _read_parts(trials, 0, trials.current.pieces, parts)
    await trials.finish()
    for (cause, why), names in trials.missed.items():
        rest = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        job.log.fell_short(cause, f"did not reach {'; '.join(names[:_MOST_NAMED])}{rest}: {why}")
    used = {piece.block.state for piece in pieces} | {run.state for piece in pieces for run in piece.runs}
    kept = {trial: state for trial, state in trials.moments.states.items() if trial in used}
    sources: dict[int | None, StateLayout] = {None: StateLayout(None, 0, _fonts(view.extracted))}
    for number, (trial, state) in enumerate(kept.items(), 1):
        sources[trial] = StateLayout(number, state.top, _fonts(state.view.extracted))
    return WholePage(merge(view.extracted, pieces, sources), list(kept.values()), list(trials.moments.frames))


def _fonts(extracted: Extracted) -> Sequence[dict[str, float]]:
    return extracted.layout.fonts if extracted.layout else ()
