"""What the elements around a node decide about whether, and where, it can be seen."""

from typing import NamedTuple

from recorder.text.geometry import EVERYWHERE, NOWHERE, Area
from recorder.text.html.snapshot import FrameSnapshot
from recorder.text.html.style import Style


class Clip(NamedTuple):
    reachable: Area
    """What a reader can get to, by scrolling if need be."""
    pictured: Area


class Inherited(NamedTuple):
    document: FrameSnapshot
    origin: tuple[float, float]
    layer: tuple[int, ...]
    """The paint order of the frames around this document."""
    clip: Clip
    absolute_clip: Clip
    frame_clip: Clip
    opacity: float = 1
    background: str = "rgb(255, 255, 255)"
    floats: bool = False
    is_blurred: bool = False
    in_formula: bool = False

    def area_of(self, node: int) -> Area:
        document = self.document
        return (
            document.area(document.bounds(document.boxes[node][0]), self.origin)
            if node in document.boxes
            else NOWHERE
        )

    def layer_of(self, node: int) -> tuple[int, ...]:
        return (*self.layer, self.document.paint_order(self.document.boxes[node][0]))

    def top_layer_of(self, node: int) -> tuple[int, ...]:
        """The layer of whatever is painted last in a small element."""
        document = self.document
        boxes = (box for inner in document.nearby(node) for box in document.boxes.get(inner, ()))
        return (*self.layer, max(map(document.paint_order, boxes), default=0))


def can_be_seen(area: Area) -> bool:
    return area.width > 1 and area.height > 1


def inherit(outer: Inherited, style: Style, area: Area, clips: bool) -> Inherited:
    if style.is_blurred:
        outer = outer._replace(is_blurred=True)
    if style.position == "static" and not clips and style.opacity == 1 and not style.opaque:
        return outer
    # Boxes taken out of the flow escape the clipping of the elements between them and their anchor.
    clip = {"absolute": outer.absolute_clip, "fixed": outer.frame_clip}.get(style.position, outer.clip)
    if clips:
        clip = _clipped(clip, style, area)
    return outer._replace(
        clip=clip,
        absolute_clip=outer.absolute_clip if style.position == "static" else clip,
        opacity=outer.opacity * style.opacity,
        background=style.background if style.opaque else outer.background,
        floats=outer.floats or style.position in ("fixed", "sticky"),
    )


def _clipped(clip: Clip, style: Style, area: Area) -> Clip:
    def bounded(by: Area, unless: tuple[str, ...]) -> Area:
        across, down = (EVERYWHERE if kind in unless else by for kind in (style.overflow_x, style.overflow_y))
        return Area(across.left, down.top, across.right, down.bottom)

    window = bounded(area, unless=("visible",))
    reachable = window.within(clip.reachable)
    if not can_be_seen(reachable):
        return Clip(NOWHERE, NOWHERE)
    return Clip(bounded(reachable, unless=("auto", "scroll")), window.within(clip.pictured))
