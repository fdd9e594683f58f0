"""One state of a page: its DOM, its text and its picture, all taken while it stands still."""

import asyncio
import html
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Self

import pybase64
from playwright.async_api import Error

from recorder.capture.browser.beyond_snapshot import complete_snapshot
from recorder.capture.browser.screenshot import (
    MAX_TILE_SIDE,
    Tile,
    black_out,
    blank_areas,
    paint_frames,
    shoot,
)
from recorder.capture.browser.tab import PageFailure, Tab
from recorder.capture.job import Job, clock
from recorder.capture.log import Cause
from recorder.language.normalise import well_formed
from recorder.model.base import now
from recorder.model.evidence import Figure, Frame
from recorder.model.text import Extracted
from recorder.text.geometry import Area
from recorder.text.html.figures import figures
from recorder.text.html.form_state import with_form_state
from recorder.text.html.rendered import FontUse, RenderedText
from recorder.text.html.snapshot import FrameSnapshot
from recorder.text.html.style import PROPERTIES


@dataclass
class View:
    url: str
    dom: bytes
    frames: tuple[Frame, ...]
    extracted: Extracted
    has_password_field: bool
    tiles: list[Tile]
    masked_dom: bool
    masked_picture: bool
    is_cut: bool = False
    figures: tuple[Figure, ...] = ()
    unmasked: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """Each frame's HTML and URL with any secrets, for following signed addresses. It is never stored."""
    pdf: bytes | None = None
    taken_at: datetime = field(default_factory=now)


class Snapshot:
    """The layout of all frames, and then their markup."""

    def __init__(self, reply: dict[str, Any]) -> None:
        self.documents = [FrameSnapshot(reply, number) for number in range(len(reply["documents"]))]
        self.clickable = [{*document["nodes"]["isClickable"]["index"]} for document in reply["documents"]]
        """For each document, the nodes that respond to a click."""
        top = self.documents[0]
        self.whole = Area(0, 0, math.ceil(max(top.width, 1)), math.ceil(max(top.height, 1)))
        self.markup: list[str] = []
        self.frame_areas: dict[int, Area] = {}

    @classmethod
    async def take(cls, tab: Tab, job: Job) -> Self:
        snapshot = cls(
            await tab.send("DOMSnapshot.captureSnapshot", computedStyles=PROPERTIES, includePaintOrder=True)
        )
        top = snapshot.documents[0]
        if not top.url.startswith(("http:", "https:", "blob:")):
            raise PageFailure(
                Cause.LOAD_FAILED, f"the page moved to an address that could not be loaded ({top.url})"
            )
        if top.width > job.profile.viewport.width:
            top.overhang = await tab.ask(tab.main_frame, "overhang")
        return snapshot

    def pictured(self, job: Job, height: float) -> Area:
        return self.whole.within(Area(0, 0, MAX_TILE_SIDE // job.profile.scale // 2, height))

    async def read_markup(self, tab: Tab, job: Job) -> None:
        """Learns the secrets in it too, so it comes before any text is read."""
        self.markup, self.frame_areas = await asyncio.gather(
            _markup(tab, self.documents), _frame_areas(tab, self.documents)
        )
        await complete_snapshot(tab, self.documents)
        for document, part in zip(self.documents, self.markup, strict=True):
            job.redactor.learn_url(document.url)
            job.redactor.learn_response(part, "text/html")

    def read(self, job: Job, area: Area, blank: Collection[Area] = ()) -> RenderedText:
        return RenderedText(self.documents, self.frame_areas, area, job.redactor.in_place, blank)


class LoadedView(NamedTuple):
    """A view, with what it was made from."""

    view: View
    snapshot: Snapshot
    text: RenderedText


async def take_view(tab: Tab, job: Job) -> LoadedView:
    snapshot = await Snapshot.take(tab, job)
    whole, area = snapshot.whole, snapshot.pictured(job, job.profile.limits.height)
    shooting = asyncio.ensure_future(take_picture(tab, job, area))
    try:
        await snapshot.read_markup(tab, job)
        reading = snapshot.read(job, area)
        tiles = await shooting
    finally:
        shooting.cancel()
    view, reading = await finish_view(tab, job, snapshot, reading, area, tiles)
    view.is_cut = area != whole
    if tiles:
        view.figures = figures(snapshot.documents, snapshot.frame_areas, area, tiles[0].scale)
    if tiles and view.is_cut:
        size = f"{whole.width:,} by {whole.height:,} px"
        kept = f"{area.width:,.0f} by {area.height:,} px"
        job.log.fell_short(Cause.SIZE_LIMIT, f"the page is {size}; the screenshot stops at {kept}")
    return LoadedView(view, snapshot, reading)


async def finish_view(
    tab: Tab,
    job: Job,
    snapshot: Snapshot,
    reading: RenderedText,
    area: Area,
    tiles: list[Tile],
    extracted: Extracted | None = None,
) -> tuple[View, RenderedText]:
    """Completes and masks the picture. The text is read again if the picture shows some to be invisible."""
    documents = snapshot.documents
    origins = await tab.ask_all("origin") if reading.shown_frames else {}
    own = {origins.get(documents[0].frame_id)} - {"null"}
    foreign = [
        shown
        for document, shown in reading.shown_frames
        if origins.get(document.frame_id) not in own and any(tile.overlapping([shown]) for tile in tiles)
    ]
    if foreign and (count := await paint_frames(tab, tiles, foreign, job.profile.scale)):
        job.log.did("picture", f"pictured {count} frames from other origins separately, in their places")
    if reading.doubtful and (blank := await asyncio.to_thread(blank_areas, tiles, reading.doubtful)):
        reading, extracted = snapshot.read(job, area, blank), None
    if reading.masked:
        await asyncio.to_thread(black_out, tiles, reading.masked)
    masked = [job.redactor.text(part) for part in snapshot.markup]
    dom, frames = _join(documents, masked, job)
    view = View(
        url=documents[0].url,
        dom=dom,
        frames=frames,
        extracted=extracted or await extract(tab, reading, tiles[0].scale if tiles else 1),
        has_password_field=reading.has_password_field,
        tiles=tiles,
        masked_dom=masked != snapshot.markup,
        unmasked=tuple(zip(snapshot.markup, (document.url for document in documents), strict=True)),
        masked_picture=bool(reading.masked),
    )
    return view, reading


async def extract(tab: Tab, reading: RenderedText, scale: float) -> Extracted:
    return reading.extracted(await _advances(tab, reading), scale)


async def take_picture(tab: Tab, job: Job, area: Area) -> list[Tile]:
    if "screenshot" not in job.modes:
        return []
    try:
        # Out of time, the DOM and the text are still worth keeping.
        return await asyncio.wait_for(shoot(tab, area, job.profile.scale), job.deadline - clock())
    except TimeoutError:
        job.log.fell_short(Cause.TIME_LIMIT, f"the screenshot could not be taken within {job.time_limit}")
    except Error as error:
        job.log.fell_short(Cause.BROWSER_FAULT, f"the screenshot could not be taken ({error.message})")
    tab.reusable = False
    return []


async def _markup(tab: Tab, documents: Sequence[FrameSnapshot]) -> list[str]:
    calls = (
        tab.send("DOM.getOuterHTML", backendNodeId=document.backend_ids[0], includeShadowDOM=True)
        for document in documents
    )
    replies = zip(await asyncio.gather(*calls), documents, strict=True)
    return [with_form_state(reply["outerHTML"], document) for reply, document in replies]


async def _frame_areas(tab: Tab, documents: Sequence[FrameSnapshot]) -> dict[int, Area]:
    areas, top = {}, documents[0]
    across, down = top.scroll[0] + top.overhang, top.scroll[1]
    for document in documents:
        for node, number in document.frames.items():
            if node in document.boxes:
                model = await tab.send("DOM.getBoxModel", backendNodeId=document.backend_ids[node])
                xs, ys = model["model"]["content"][::2], model["model"]["content"][1::2]
                areas[number] = Area(min(xs) + across, min(ys) + down, max(xs) + across, max(ys) + down)
    return areas


async def _advances(tab: Tab, reading: RenderedText) -> list[dict[str, float]]:
    """The widths of the letters in each font used. Each frame measures its own, since web fonts differ."""
    uses = reading.fonts_used()
    measured: dict[FontUse, dict[str, float]] = {}
    for frame in {use.frame_id for use in uses}:
        wanted = [use for use in uses if use.frame_id == frame]
        advances = await tab.ask(frame, "advances", [[use.font, use.characters] for use in wanted])
        measured |= dict(zip(wanted, advances, strict=True))
    return [measured[use] for use in uses]


def _join(documents: Sequence[FrameSnapshot], markup: list[str], job: Job) -> tuple[bytes, tuple[Frame, ...]]:
    """Joins the markup into one file: the top document, then each frame's inside a template."""
    # The byte order mark overrules any charset that the page's own meta tag names.
    dom, frames = bytearray(b"\xef\xbb\xbf"), []
    for document, part in zip(documents, markup, strict=True):
        url = job.redactor.url(document.url[:2000])
        if document.number:
            dom += f'\n<template data-recorder-frame="{html.escape(url)}">'.encode()
        start = len(dom)
        dom += well_formed(part).encode()
        frames.append(Frame(url=url, start=start, end=len(dom)))
        if document.number:
            dom += b"</template>"
    return bytes(dom), tuple(frames)


async def print_pdf(tab: Tab, job: Job, view: View) -> None:
    if view.masked_dom or view.masked_picture:
        reason = "no print PDF was made, because the page shows a secret that could not be masked in it"
        job.log.fell_short(Cause.SECRET_SHOWN, reason)
        return
    view.pdf = pybase64.b64decode((await tab.send("Page.printToPDF", printBackground=True))["data"])
