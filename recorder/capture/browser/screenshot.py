"""Takes the screenshot of a frozen page, in tiles that Chromium can draw without losing any part."""

import asyncio
import io
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pybase64
from playwright.async_api import Error

from recorder.capture.browser.tab import Tab
from recorder.text.geometry import Area

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_TILE_SIDE = 16_384
MAX_TILE_PIXELS = 24_000_000


def png_size(png: bytes) -> tuple[int, int]:
    width, height = struct.unpack(">II", png[16:24])
    return width, height


@dataclass
class Tile:
    area: Area
    png: bytes

    @property
    def scale(self) -> float:
        return png_size(self.png)[0] / self.area.width

    def pixels(self, area: Area) -> tuple[int, int, int, int]:
        left, top, scale = self.area.left, self.area.top, self.scale
        return (
            math.floor((area.left - left) * scale),
            math.floor((area.top - top) * scale),
            math.ceil((area.right - left) * scale),
            math.ceil((area.bottom - top) * scale),
        )

    def image(self) -> "Image":
        from PIL import Image

        return Image.open(io.BytesIO(self.png)).convert("RGB")

    def redraw(self, image: "Image") -> None:
        image.save(png := io.BytesIO(), "PNG", compress_level=3)
        self.png = png.getvalue()

    def overlapping(self, areas: Sequence[Area]) -> list[Area]:
        """The areas that overlap this tile."""
        overlaps = [(area, area.within(self.area)) for area in areas]
        return [area for area, overlap in overlaps if overlap.width > 0 and overlap.height > 0]


async def _capture(tab: Tab, clip: dict[str, float], tries: int = 3) -> bytes:
    try:
        return pybase64.b64decode(
            (await tab.send("Page.captureScreenshot", clip=clip, optimizeForSpeed=True))["data"]
        )
    except Error as error:
        if tries == 1 or "Unable to capture" not in error.message:  # which a busy compositor may say
            raise
        return await _capture(tab, clip, tries - 1)


async def shoot(tab: Tab, area: Area, scale: float) -> list[Tile]:
    rows = int(min(MAX_TILE_SIDE / scale, MAX_TILE_PIXELS / (area.width * scale * scale))) // 8 * 8
    tiles = []
    for top in range(int(area.top), int(area.bottom), rows):
        part = Area(area.left, top, area.right, min(top + rows, area.bottom))
        clip = {"x": part.left, "y": part.top, "width": part.width, "height": part.height, "scale": 1}
        tiles.append(Tile(part, await _capture(tab, clip)))
    return tiles


async def paint_frames(tab: Tab, tiles: list[Tile], frames: Sequence[Area], scale: float) -> int:
    """Chromium leaves another origin's frame blank while out of view, so each gets its own picture.

    Only the frame's edge is scrolled into view, so that bars fixed to the screen stay clear of it.
    """
    screen = await tab.ask(tab.main_frame, "viewportHeight")
    below = [area for area in frames if area.top >= screen - 1]
    for area in below:
        await tab.ask(tab.main_frame, "scrollTo", area.top + 2 - screen)
        inside = Area(math.ceil(area.left), math.ceil(area.top) + 2, int(area.right), int(area.bottom))
        if inside.width > 0 and inside.height > 0:
            await asyncio.to_thread(_paste, tiles, await shoot(tab, inside, scale))
    await tab.ask(tab.main_frame, "scrollTo", 0)
    return len(below)


def _paste(tiles: list[Tile], patches: list[Tile]) -> None:
    for tile in tiles:
        if overlapping := [patch for patch in patches if tile.overlapping([patch.area])]:
            image = tile.image()
            for patch in overlapping:
                image.paste(patch.image(), tile.pixels(patch.area)[:2])
            tile.redraw(image)


def blank_areas(tiles: list[Tile], areas: Sequence[Area]) -> set[Area]:
    """The areas in which the picture is one flat colour."""
    blank, drawn = set[Area](), set[Area]()
    for tile in tiles:
        if inside := tile.overlapping(areas):
            image = tile.image()
            for area in inside:
                # Inset, as the edge of a line's box may catch its neighbours.
                core = Area(
                    area.left + 1, area.top + area.height / 5, area.right - 1, area.bottom - area.height / 5
                )
                part = core.within(tile.area)
                is_flat = part.width > 0 and part.height > 0 and image.crop(tile.pixels(part)).getcolors(1)
                (blank if is_flat else drawn).add(area)
    return blank - drawn


def black_out(tiles: list[Tile], areas: Sequence[Area]) -> None:
    for tile in tiles:
        if inside := tile.overlapping(areas):
            image = tile.image()
            for area in inside:
                # Letters may reach a little outside their line's box.
                image.paste(
                    (0, 0, 0), tile.pixels(Area(area.left - 2, area.top - 2, area.right + 2, area.bottom + 2))
                )
            tile.redraw(image)
