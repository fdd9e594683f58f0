"""The text a reader could see, in reading order, from the browser's layout of all frames."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from math import inf
from typing import NamedTuple

from recorder.language.normalise import normalise
from recorder.model.text import Extracted, Layout, Run
from recorder.text.geometry import EVERYWHERE, NOWHERE, Area
from recorder.text.html.snapshot import ELEMENT, TEXT, FrameSnapshot
from recorder.text.html.structure import Structure
from recorder.text.html.style import Style

_BAND = 512
_ICON_GLYPH = re.compile("[\ue000-\uf8ff]")
_INPUTS_WITHOUT_TEXT = frozenset("password hidden checkbox radio range color file image".split())
_PICTURES = frozenset(["img", "video", "canvas"])


class Clip(NamedTuple):
    reachable: Area
    """What a reader can get to, by scrolling if need be."""
    pictured: Area


class _Inherited(NamedTuple):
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


class FontUse(NamedTuple):
    frame_id: str
    font: str
    characters: str


class RenderedText:
    """One pass over a snapshot.

    `frame_areas` gives each frame's content box by document number. `mask` hides secrets and keeps length.
    `blank` names the doubtful texts that the picture showed to be invisible.
    """

    def __init__(
        self,
        documents: Sequence[FrameSnapshot],
        frame_areas: Mapping[int, Area],
        picture: Area,
        mask: Callable[[str], str],
        blank: Collection[Area] = (),
    ) -> None:
        self._documents, self._frame_areas, self._mask, self._blank = documents, frame_areas, mask, blank
        self._structure = Structure()
        self._runs: list[tuple[Run, tuple[int, ...]]] = []
        self._covers: dict[int, list[tuple[Area, tuple[int, ...]]]] = defaultdict(list)
        self._fonts: dict[tuple[str, str], int] = {}
        self._language: str | None = None
        self.doubtful: list[Area] = []
        """Text in the colour of its background, or in none. Only the picture can tell whether it shows."""
        self.masked: list[Area] = []
        self.shown_frames: list[tuple[FrameSnapshot, Area]] = []
        self.has_password_field = False
        self.visited: list[tuple[int, int, int]] = []
        """Each node that was read: the text's length until then, its document's number and its own."""
        page = Clip(Area(0, 0, inf, inf), picture)
        self._walk(_Inherited(documents[0], (documents[0].overhang, 0), (), page, page, page))
        self.text, self._blocks = self._structure.finish()

    def fonts_used(self) -> list[FontUse]:
        characters: list[set[str]] = [set() for _ in self._fonts]
        for run, _ in self._runs:
            if run.font is not None:
                characters[run.font].update(self.text[run.start : run.end])
        return [FontUse(*font, "".join(sorted(characters[i]))) for font, i in self._fonts.items()]

    def extracted(self, advances: Sequence[dict[str, float]], scale: float) -> Extracted:
        runs = tuple(self._with_cover(run, layer) for run, layer in self._runs)
        layout = Layout.model_construct(runs=runs, fonts=tuple(advances), scale=scale)
        title = normalise(self._mask(self._documents[0].title)) or None
        return Extracted(self.text, self._blocks, title, self._language, layout)

    def _walk(self, top: _Inherited) -> None:
        # An entry is a node to visit, or None to close an element.
        stack: list[tuple[int, _Inherited] | None] = [(0, top)]
        while stack:
            if (entry := stack.pop()) is None:
                self._structure.close()
                continue
            node, inherited = entry
            document = inherited.document
            self.visited.append((self._structure.writer.length, document.number, node))
            if document.types[node] == TEXT:
                for box in document.boxes.get(node, ()):
                    self._write_text(box, inherited)
                continue
            children = document.children(node)
            if document.types[node] == ELEMENT and node in document.boxes:
                if (inner := self._open(node, inherited)) is None:
                    continue
                stack.append(None)
                inherited = inner
                children = [0] if inner.document is not document else self._shown(document, node, children)
            stack.extend((child, inherited) for child in reversed(children))

    @staticmethod
    def _shown(document: FrameSnapshot, node: int, children: list[int]) -> list[int]:
        tag = document.tag(node)
        if tag == "details" and "open" not in document.attributes(node):
            return [child for child in children if document.tag(child) == "summary"][:1]
        return [] if tag in ("select", "textarea") else children

    def _open(self, node: int, outer: _Inherited) -> _Inherited | None:
        """Starts an element. Returns what its children inherit, or None if nothing in it can be seen."""
        document, structure = outer.document, self._structure
        box, tag = document.boxes[node][0], document.tag(node)
        style = document.style(box)
        if tag == "br":
            structure.writer.break_line()
        if style is None or tag in ("br", "::marker", "rt") or style.hides_content:
            return None
        if outer.opacity * style.opacity < 0.02:
            return None
        attributes = document.attributes(node)
        if tag == "html" and not outer.layer:
            self._language = attributes.get("lang") or None
        area = document.area(document.bounds(box), outer.origin)
        inner = _inherit(outer, style, area, clips=style.clips and tag not in ("html", "body"))
        layer = (*outer.layer, document.paint_order(box))
        drawn = style.opaque or (inner.floats and (style.has_image or tag in _PICTURES))
        if drawn and style.visible and inner.opacity >= 0.85:
            self._add_cover(area.within(inner.clip.pictured), layer)
        frame = document.frames.get(node)
        is_field = tag in ("input", "textarea", "select")
        breaks = (style.breaks and tag != "::first-letter") or frame is not None
        if is_field or tag == "button":
            structure.write(" ")
        structure.open(tag, attributes, breaks, style.display, style.strikes)
        if frame is not None and style.visible and frame in self._frame_areas:
            return self._enter_frame(self._documents[frame], inner, layer)
        if tag.startswith("::"):
            for generated in document.boxes[node]:
                self._write_text(generated, inner, generated=True)
        elif is_field and style.visible and _can_be_seen(area.within(inner.clip.reachable)):
            kind = attributes.get("type", "").lower()
            self.has_password_field |= kind == "password"
            if kind not in _INPUTS_WITHOUT_TEXT:
                value = document.shown_value(node)
                masked = self._mask(value)
                self._write_run(f"{masked} ", masked != value, area, None, inner, layer)
        return inner

    def _enter_frame(self, document: FrameSnapshot, outer: _Inherited, layer: tuple[int, ...]) -> _Inherited:
        area = self._frame_areas[document.number]
        origin = area.left - document.scroll[0], area.top - document.scroll[1]
        scrollable = Area(origin[0] - max(document.width - area.width, 0), origin[1], inf, inf)
        reachable = scrollable if _can_be_seen(area.within(outer.clip.reachable)) else NOWHERE
        clip = Clip(reachable, area.within(outer.clip.pictured))
        if _can_be_seen(clip.pictured):
            self.shown_frames.append((document, clip.pictured))
        return _Inherited(document, origin, layer, clip, clip, clip, outer.opacity, outer.background)

    def _write_text(self, box: int, inherited: _Inherited, generated: bool = False) -> None:
        document, structure = inherited.document, self._structure
        source, style = document.text(box), document.style(box)
        if not source or style is None:
            return
        if source.isspace() and not style.keeps_lines:
            structure.write(" ")
            return
        text = self._mask(_ICON_GLYPH.sub("\u200b", source) if generated else source)
        lines = [(a, b, document.area(bounds, inherited.origin)) for a, b, bounds in document.lines(box)]
        # A text that shows in part is kept whole: half a sentence would mislead.
        seen = [area for _, _, area in lines if _can_be_seen(area.within(inherited.clip.reachable))]
        if not style.visible or not seen or seen[0] in self._blank:
            structure.write(" " if text.isspace() or not style.visible else "")
            return
        if style.faint or style.colour == inherited.background:
            self.doubtful.append(seen[0])
        font = self._fonts.setdefault((document.frame_id, style.font), len(self._fonts))
        layer = (*inherited.layer, document.paint_order(box))
        write_between = structure.writer.write_lines if style.keeps_lines else structure.write
        written = 0
        for start, end, area in lines:
            start = max(start, written)
            if start > written:
                write_between(text[written:start])
            piece = text[start:end]
            if style.keeps_lines and piece == "\n":
                structure.writer.break_line()
            self._write_run(piece, not generated and piece != source[start:end], area, font, inherited, layer)
            written = max(end, written)
        write_between(text[written:])

    def _write_run(
        self,
        piece: str,
        masked: bool,
        area: Area,
        font: int | None,
        inherited: _Inherited,
        layer: tuple[int, ...],
    ) -> None:
        if (span := self._structure.write(piece)) is None:
            return
        shown = area.within(inherited.clip.pictured)
        clipped = shown.width < area.width - 2 or shown.height < 0.6 * area.height
        if masked:
            self.masked.append(shown)
        if not _can_be_seen(shown):
            area = NOWHERE
        elif clipped:
            area, font = shown, None
        # The box includes the spaces at its ends, so the run does too.
        start = span[0] - 1 if piece[0] == " " and span[0] > 0 else span[0]
        end = span[1] + 1 if piece[-1] == " " else span[1]
        x, y, width, height = (round(number, 1) for number in (area.left, area.top, area.width, area.height))
        self._runs.append((Run(start, end, x, y, width, height, font, clipped=clipped), layer))

    def _add_cover(self, area: Area, layer: tuple[int, ...]) -> None:
        if _can_be_seen(area):
            for band in range(int(area.top // _BAND), int(area.bottom // _BAND) + 1):
                self._covers[band].append((area, layer))

    def _with_cover(self, run: Run, layer: tuple[int, ...]) -> Run:
        line = Area(run.x, run.y, run.x + run.width, run.y + run.height)
        over = [
            shared
            for area, above in self._covers.get(int((run.y + run.height / 2) // _BAND), ())
            if above > layer and (shared := area.within(line)).width > 2 and shared.height > 0.4 * run.height
        ]
        if not over:
            return run
        return run._replace(covered=(min(part.left for part in over), max(part.right for part in over)))


def _can_be_seen(area: Area) -> bool:
    return area.width > 1 and area.height > 1


def _inherit(outer: _Inherited, style: Style, area: Area, clips: bool) -> _Inherited:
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
    if not _can_be_seen(reachable):
        return Clip(NOWHERE, NOWHERE)
    return Clip(bounded(reachable, unless=("auto", "scroll")), window.within(clip.pictured))
