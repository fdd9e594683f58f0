"""Reads the page as a trial has left it, and keeps a state of it if it shows something wanted."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from recorder.capture.browser.reach.elements import Tree
from recorder.capture.browser.reach.limits import Allowance, NotReached
from recorder.capture.browser.reach.pieces import PlacedBlock, cut
from recorder.capture.browser.snapshot import Snapshot, View, extract, finish_view, take_picture
from recorder.capture.browser.tab import Tab
from recorder.capture.browser.traffic import Traffic
from recorder.capture.job import Job
from recorder.model.text import Extracted
from recorder.text.geometry import Area
from recorder.text.html.documents import may_embed
from recorder.text.html.figures import figures
from recorder.text.html.rendered import RenderedText

_MARGIN_ABOVE, _MARGIN_BELOW = 140, 70


@dataclass
class MomentReading:
    """The page's elements and text at one moment."""

    tree: Tree
    text: RenderedText
    extracted: Extracted
    state: int | None
    picked: list[PlacedBlock] = field(default_factory=list)
    """What the trial was after. Only these are on the state's picture."""
    setback: NotReached | None = None
    """Why the page may not have shown all that was asked of it."""

    @cached_property
    def pieces(self) -> list[PlacedBlock]:
        return cut(self.extracted, self.text.visited, self.tree, self.state)


class ReachedState(NamedTuple):
    label: str
    view: View
    top: float


Pick = Callable[[MomentReading], list[PlacedBlock]]


class Moments:
    def __init__(self, tab: Tab, traffic: Traffic, job: Job, allowance: Allowance) -> None:
        self._tab, self._traffic, self._job, self._allowance = tab, traffic, job, allowance
        self._count = self._events_learnt = 0
        self.states: dict[int, ReachedState] = {}
        self.frames: dict[tuple[str, str], None] = {}
        """The HTML and URL of each frame seen that may lead to a document, also in states with no words."""

    async def read(self, what: str, pick: Pick) -> MomentReading:
        tab, job = self._tab, self._job
        self._count += 1
        if self._events_learnt != self._traffic.events:
            self._events_learnt = self._traffic.events
            self._traffic.learn_secrets()
        snapshot = await Snapshot.take(tab, job)
        await snapshot.read_markup(tab, job)
        for html, document in zip(snapshot.markup, snapshot.documents, strict=True):
            if job.linked_documents or may_embed(html):
                self.frames[html, document.url] = None
        page = snapshot.pictured(job, math.inf)
        text = snapshot.read(job, page)
        reading = MomentReading(Tree(snapshot, text), text, await extract(tab, text, 1), self._count)
        reading.picked = pick(reading)
        if not reading.picked:
            return reading
        band = _band(reading.picked, page)
        tiles = await take_picture(tab, job, band)
        view, seen = await finish_view(tab, job, snapshot, text, page, tiles, reading.extracted)
        if seen is not text:  # the picture showed some words to be invisible
            reading = MomentReading(reading.tree, seen, view.extracted, self._count)
            reading.picked = pick(reading)
        if tiles:
            view.figures = figures(snapshot.documents, snapshot.frame_areas, band, tiles[0].scale)
        self.states[self._count] = ReachedState(what, view, band.top)
        self._allowance.count_state(rows=len({piece.row or id(piece) for piece in reading.picked}))
        return reading


def _band(pieces: Sequence[PlacedBlock], page: Area) -> Area:
    """The stretch of the page that shows the pieces, with what stands just above and below them."""
    runs = [run for piece in pieces for run in piece.runs if run.width]
    top = min((run.y for run in runs), default=0) - _MARGIN_ABOVE
    bottom = max((run.y + run.height for run in runs), default=0) + _MARGIN_BELOW
    return Area(page.left, math.floor(top), page.right, math.ceil(bottom)).within(page)
