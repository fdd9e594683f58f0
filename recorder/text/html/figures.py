"""Where a page's pictures, charts and canvases lie on its screenshot."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from recorder.model.evidence import Figure
from recorder.model.text import Box
from recorder.text.geometry import Area
from recorder.text.html.snapshot import ELEMENT, TEXT, FrameSnapshot
from recorder.text.html.style import Style, is_backdrop

MOST_FIGURES = 500
_TAGS = ("img", "canvas", "svg")
_SHORTEST_SIDE = 10
# Anything smaller is an icon. In a table an icon is often the cell's whole answer, so it is kept there.
_SMALLEST_AREA = 40 * 40


class _Frame:
    """One document, and its place on the screenshot."""

    def __init__(self, document: FrameSnapshot, origin: tuple[float, float], window: Area) -> None:
        self.document, self._origin, self._window = document, origin, window

    def style(self, node: int) -> Style | None:
        boxes = self.document.boxes.get(node)
        return self.document.style(boxes[0]) if boxes and self.document.types[node] == ELEMENT else None

    def area(self, node: int) -> Area:
        return self.document.area(self.document.bounds(self.document.boxes[node][0]), self._origin)

    def lineage(self, node: int) -> Iterator[int]:
        """The node, then its ancestors."""
        while node >= 0:
            yield node
            node = self.document.parents[node]

    def shown(self, node: int) -> Area | None:
        """The part of an element that is on the screenshot."""
        if not (own := self.style(node)) or not own.visible:
            return None
        area, opacity, position = self.area(node).within(self._window), 1.0, "static"
        for outer in self.lineage(node):
            if not (style := self.style(outer)):
                continue
            tag, opacity = self.document.tag(outer), opacity * style.opacity
            is_folded = tag == "details" and "open" not in self.document.attributes(outer)
            if style.hides_content or is_folded or opacity < 0.02:
                return None
            if position != "fixed" and (position != "absolute" or style.position != "static"):
                position = style.position
                if style.clips and tag not in ("html", "body"):
                    area = area.within(self.area(outer))
        return area if min(area.width, area.height) >= _SHORTEST_SIDE else None

    def pictures(self) -> Iterator[tuple[int, Area]]:
        document = self.document
        backgrounds = (node for node, style in self._styled if style.has_picture and self._is_wordless(node))
        for node in sorted({*document.elements(*_TAGS), *backgrounds}):
            if area := self.shown(node):
                around = {document.tag(outer) for outer in self.lineage(document.parents[node])}
                if "svg" not in around and (area.width * area.height >= _SMALLEST_AREA or "td" in around):
                    yield node, area

    @cached_property
    def _styled(self) -> list[tuple[int, Style]]:
        return [(node, style) for node in self.document.boxes if (style := self.style(node))]

    def _descendants(self, node: int) -> Iterator[int]:
        stack = [node]
        while stack:
            yield (node := stack.pop())
            stack += self.document.children(node)

    def _is_wordless(self, node: int) -> bool:
        document = self.document
        return not any(
            document.types[inner] == TEXT and inner in document.boxes and document.data(inner).strip()
            for inner in self._descendants(node)
        )

    @cached_property
    def _overlays(self) -> list[tuple[int, int, Area]]:
        """Each banner, bar or dialog that floats over the page, with each part of it that is drawn."""
        floating = (node for node, style in self._styled if style.position in ("fixed", "sticky"))
        return [
            (root, node, area)
            for root in floating
            for node in self._descendants(root)
            if (style := self.style(node))
            and is_backdrop(style.veil, style.backdrop_filter, style.opacity)
            and (area := self.shown(node))
        ]

    def covers(self, picture: int, area: Area) -> list[Area]:
        if self.document.backdrops and self.document.backdrops.isdisjoint(self.lineage(picture)):
            return [area]
        own, order = set(self.lineage(picture)), self._paint_order(picture)
        over = (
            cover.within(area)
            for root, node, cover in self._overlays
            if root not in own and self._paint_order(node) > order
        )
        parts = {part for part in over if part.width > 0 and part.height > 0}
        return sorted(
            part for part in parts if not any(part == part.within(other) != other for other in parts)
        )

    def _paint_order(self, node: int) -> int:
        return self.document.paint_order(self.document.boxes[node][0])

    def path(self, node: int) -> str:
        document, steps = self.document, []
        for inner in self.lineage(node):
            if document.types[inner] == ELEMENT and not (tag := document.tag(inner)).startswith("::"):
                siblings = document.children(document.parents[inner])
                number = sum(document.tag(other) == tag for other in siblings if other <= inner)
                steps.append(f"{tag}[{number}]")
        return "/".join(reversed(steps))


def figures(
    documents: Sequence[FrameSnapshot], frame_areas: Mapping[int, Area], picture: Area, scale: float
) -> tuple[Figure, ...]:
    """Those on the `picture` area, in the order of the page. Of more than MOST_FIGURES, the largest."""
    top = _Frame(documents[0], (documents[0].overhang, 0), picture)

    def inside(frame: _Frame) -> Iterator[tuple[int, Area]]:
        """A picture in a frame goes by the frame's element."""
        yield from frame.pictures()
        for node, number in frame.document.frames.items():
            if number in frame_areas and (window := frame.shown(node)):
                inner, (left, up, *_) = documents[number], frame_areas[number]
                origin = left - inner.scroll[0], up - inner.scroll[1]
                yield from ((node, area) for _, area in inside(_Frame(inner, origin, window)))

    def box(area: Area) -> Box:
        left, up, right, bottom = (round(edge * scale) for edge in area)
        return Box(x=left, y=up - round(picture.top * scale), width=right - left, height=bottom - up)

    largest = sorted(inside(top), key=lambda found: -found[1].width * found[1].height)[:MOST_FIGURES]
    return tuple(
        Figure(path=top.path(node), box=box(area), covers=tuple(map(box, top.covers(node, area))))
        for node, area in sorted(largest)
    )
