"""The text a reader could see, in reading order, from the browser's layout of all frames."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from math import inf
from typing import NamedTuple

from recorder.language.normalise import normalise
from recorder.model.text import Extracted, Layout, MarkKind, Run
from recorder.text.geometry import EVERYWHERE, NOWHERE, Area
from recorder.text.html.controls import Controls
from recorder.text.html.elements import (
    as_picture,
    icon_name,
    is_caption_of_icon,
    is_list_box,
    is_tick_box,
    may_be_picture,
    picture_words,
    state_words,
    text_of,
)
from recorder.text.html.lists import is_bullet
from recorder.text.html.mathematics import FORMULA_TAGS, formula_text, is_formula
from recorder.text.html.snapshot import ELEMENT, TEXT, FrameSnapshot, SnapshotElement
from recorder.text.html.structure import Structure
from recorder.text.html.style import Style, is_backdrop

_BAND = 512
# A backdrop lies over a page or a panel. Something smaller and as clear is a highlight.
_SMALLEST_BACKDROP = 200, 60
_TALLEST_CONTROL = 100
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
    is_blurred: bool = False
    in_formula: bool = False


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
        self._controls = [Controls(document) for document in documents]
        self.doubtful: list[Area] = []
        """Text in the colour of its background, or in none. Only the picture can tell whether it shows."""
        self.masked: list[Area] = []
        self.shown_frames: list[tuple[FrameSnapshot, Area]] = []
        self.has_password_field = False
        self.visited: list[tuple[int, int, int]] = []
        """Each node that was read: the text's length until then, its document's number and its own."""
        page = Clip(Area(0, 0, inf, inf), picture)
        self._walk([0], _Inherited(documents[0], (documents[0].overhang, 0), (), page, page, page))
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

    def _walk(self, nodes: list[int], top: _Inherited) -> None:
        # An entry is a node to visit, or None to close an element.
        stack: list[tuple[int, _Inherited] | None] = [(node, top) for node in reversed(nodes)]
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
                if inner.document is document and not inner.in_formula and self._write_formula(node, inner):
                    continue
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
        if style is None or tag in ("br", "rt"):
            return None
        if tag == "::marker":
            self._write_marker(node, style, outer)
            return None
        attributes = document.attributes(node)
        if style.hides_content or outer.opacity * style.opacity < 0.02:
            self._write_for_unseen(node, style, outer)
            return None
        if tag == "html" and not outer.layer:
            self._language = attributes.get("lang") or None
        area = document.area(document.bounds(box), outer.origin)
        inner = _inherit(outer, style, area, clips=style.clips and tag not in ("html", "body"))
        layer = (*outer.layer, document.paint_order(box))
        drawn = style.opaque or (inner.floats and (style.has_image or tag in _PICTURES))
        if (drawn and style.visible and inner.opacity >= 0.85) or (
            style.position != "static" and style.visible and _is_veil(style, area, inner)
        ):
            self._add_cover(area.within(inner.clip.pictured), layer)
        if node in document.backdrops:  # it lies just under its dialog, and over all that was painted before
            self._add_cover(
                outer.frame_clip.pictured, (*outer.layer, document.paint_order(box) - 1, sys.maxsize)
            )
        frame = document.frames.get(node)
        is_field = tag in ("input", "textarea", "select")
        breaks = (style.breaks and tag != "::first-letter") or frame is not None
        if is_field or tag == "button":
            structure.write(" ")
        structure.open(tag, attributes, breaks, style.display, style.strikes)
        if frame is not None and style.visible and frame in self._frame_areas:
            return self._enter_frame(self._documents[frame], inner, layer)
        if style.visible and not inner.in_formula:
            self._write_marks(SnapshotElement(document, node), attributes, style, area, inner, layer)
        if tag.startswith("::"):
            if style.counts and tag == "::before":
                structure.as_counter()
            for generated in document.boxes[node]:
                self._write_text(generated, inner, generated=True)
        elif is_field and style.visible and _can_be_seen(area.within(inner.clip.reachable)):
            kind = attributes.get("type", "").lower()
            self.has_password_field |= kind == "password"
            if is_list_box(tag, attributes):
                self._write_options(node, inner, layer)
            elif kind not in _INPUTS_WITHOUT_TEXT and not style.shows_dots:
                value = document.shown_value(node)
                masked = self._mask(value)
                self._write_run(f"{masked} ", masked != value, area, None, inner, layer)
        return inner

    def _area(self, node: int, inherited: _Inherited) -> Area:
        document = inherited.document
        if node not in document.boxes:
            return NOWHERE
        return document.area(document.bounds(document.boxes[node][0]), inherited.origin)

    def _layer(self, node: int, inherited: _Inherited) -> tuple[int, ...]:
        return (*inherited.layer, inherited.document.paint_order(inherited.document.boxes[node][0]))

    def _prefix(self, words: str, kind: MarkKind, area: Area, at: _Inherited, layer: tuple[int, ...]) -> None:
        self._structure.prefix(words, kind, lambda span: self._add_run(span, area, None, at, layer))

    def _write_marked(
        self,
        words: str,
        kind: MarkKind,
        area: Area,
        at: _Inherited,
        layer: tuple[int, ...],
        earlier: str = "",
    ) -> None:
        masked = self._mask(words)
        if span := self._structure.write_marked(masked, kind, self._mask(earlier)):
            self._add_run(span, area, None, at, layer)
        if masked != words:
            self.masked.append(area.within(at.clip.pictured))

    def _write_marks(
        self,
        element: SnapshotElement,
        attributes: dict[str, str],
        style: Style,
        area: Area,
        inner: _Inherited,
        layer: tuple[int, ...],
    ) -> None:
        """Writes what an element says besides its text."""
        tag, role = element.tag, attributes.get("role")
        if tag in ("sup", "sub") or style.is_raised or style.is_lowered or role == "doc-noteref":
            self._structure.as_script(element, is_lowered=tag == "sub" or style.is_lowered)
        if tag == "ol" and "reversed" in attributes and "start" not in attributes:
            items = element.document.children(element.node)
            self._structure.count_down_from(sum(element.document.tag(item) == "li" for item in items))
        is_seen = _can_be_seen(area.within(inner.clip.reachable))
        # The label that a switch is drawn on may have no size of its own.
        if (tag == "label" and _can_be_seen(inner.clip.reachable)) or (
            is_seen and (role or tag == "input" or "-" in tag)
        ):
            self._write_state(element.node, inner, layer)
        if is_seen and may_be_picture(tag, attributes) and (words := picture_words(element)):
            self._write_marked(words, "picture", area, inner, layer)
        elif is_seen and self._structure.expects_icon and (name := icon_name(element)):
            self._write_marked(name, "picture", area, inner, layer)

    def _write_state(self, node: int, inherited: _Inherited, layer: tuple[int, ...]) -> None:
        if found := self._controls[inherited.document.number].state_at(node):
            state, control = found
            area = self._area(control, inherited)
            if _can_be_seen(area.within(inherited.clip.reachable)) and area.height < _TALLEST_CONTROL:
                # What a library draws in the place of its input is the control, and does not cover it.
                parent = inherited.document.parents[control]
                layer = max(layer, self._top_layer(parent, inherited))
            else:
                area, layer = self._area(node, inherited), self._top_layer(node, inherited)
            self._prefix(state, "control", area, inherited, layer)

    def _top_layer(self, node: int, inherited: _Inherited) -> tuple[int, ...]:
        document = inherited.document
        boxes = (box for inner in document.nearby(node) for box in document.boxes.get(inner, ()))
        return (*inherited.layer, max(map(document.paint_order, boxes), default=0))

    def _write_for_unseen(self, node: int, style: Style, outer: _Inherited) -> None:
        """An element that is not drawn may speak for one beside it: for a drawn tick box, or for an icon."""
        document, element = outer.document, SnapshotElement(outer.document, node)
        parent = document.parents[node]
        area = self._area(parent, outer)
        if outer.in_formula or not style.visible or not _can_be_seen(area.within(outer.clip.reachable)):
            return
        if is_tick_box(element.tag, element.attributes):
            if found := self._controls[document.number].state_at(node):
                self._write_marked(found[0], "control", area, outer, self._top_layer(parent, outer))
        elif style.hides_content and is_caption_of_icon(element, SnapshotElement(document, parent)):
            words = as_picture(text_of(element)) or ""
            self._write_marked(words, "picture", area, outer, self._top_layer(parent, outer))

    def _write_marker(self, node: int, style: Style, outer: _Inherited) -> None:
        document = outer.document
        words = normalise(self._mask("".join(map(document.text, document.boxes[node]))))
        area = self._area(node, outer)
        if style.visible and not style.faint and not is_bullet(words) and _can_be_seen(area):
            self._prefix(words, "label", area, outer, self._layer(node, outer))

    def _write_options(self, select: int, inner: _Inherited, layer: tuple[int, ...]) -> None:
        document, structure, window = inner.document, self._structure, self._area(select, inner)
        at = inner._replace(clip=Clip(inner.clip.reachable, window.within(inner.clip.pictured)))
        for option in filter(document.boxes.__contains__, document.options(select)):
            area, is_chosen = self._area(option, inner), document.is_chosen(option)
            structure.write(" ")
            if document.tag(option) == "optgroup":
                self._write_marked(document.attributes(option).get("label", ""), "control", area, at, layer)
                continue
            self._write_marked(state_words("option", is_chosen), "control", area, at, layer)
            structure.write(" ")
            words = document.option_words(option)
            masked = self._mask(words)
            # Extractor version 1 read only the options that were chosen.
            span = structure.write(masked) if is_chosen else structure.write_marked(masked, "option")
            if span:
                self._add_run(span, area, None, at, layer)
            if masked != words:
                self.masked.append(area.within(at.clip.pictured))
        structure.write(" ")

    def _write_formula(self, node: int, inner: _Inherited) -> bool:
        """Returns whether the element is a formula, and so has been read with all that it holds."""
        element = SnapshotElement(inner.document, node)
        if element.tag not in FORMULA_TAGS or not is_formula(element.tag, element.attributes):
            return False
        style, area = inner.document.style(inner.document.boxes[node][0]), self._area(node, inner)
        is_seen = style and style.visible and _can_be_seen(area.within(inner.clip.reachable))
        if not is_seen or not (formula := formula_text(element)):
            return False
        outer = self._structure, self._runs
        self._structure, self._runs = Structure(), []
        self._walk(inner.document.children(node), inner._replace(in_formula=True))
        drawn = self._structure.finish()[0]
        self._structure, self._runs = outer
        self._write_marked(formula, "formula", area, inner, self._top_layer(node, inner), drawn)
        return True

    def _enter_frame(self, document: FrameSnapshot, outer: _Inherited, layer: tuple[int, ...]) -> _Inherited:
        area = self._frame_areas[document.number]
        origin = area.left - document.scroll[0], area.top - document.scroll[1]
        scrollable = Area(origin[0] - max(document.width - area.width, 0), origin[1], inf, inf)
        reachable = scrollable if _can_be_seen(area.within(outer.clip.reachable)) else NOWHERE
        clip = Clip(reachable, area.within(outer.clip.pictured))
        if _can_be_seen(clip.pictured):
            self.shown_frames.append((document, clip.pictured))
        return _Inherited(
            document,
            origin,
            layer,
            clip,
            clip,
            clip,
            outer.opacity,
            outer.background,
            is_blurred=outer.is_blurred,
        )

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
        write_between = structure.write_lines if style.keeps_lines else structure.write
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
        if masked:
            self.masked.append(area.within(inherited.clip.pictured))
        # The box includes the spaces at its ends, so the run does too.
        start = span[0] - 1 if piece[0] == " " and span[0] > 0 else span[0]
        end = span[1] + 1 if piece[-1] == " " else span[1]
        self._add_run((start, end), area, font, inherited, layer)

    def _add_run(
        self,
        span: tuple[int, int],
        area: Area,
        font: int | None,
        inherited: _Inherited,
        layer: tuple[int, ...],
    ) -> None:
        shown = area.within(inherited.clip.pictured)
        clipped = shown.width < area.width - 2 or shown.height < 0.6 * area.height
        if not _can_be_seen(shown):
            area = NOWHERE
        elif clipped:
            area, font = shown, None
        x, y, width, height = (round(number, 1) for number in (area.left, area.top, area.width, area.height))
        covered = (x, x + width) if inherited.is_blurred else None
        self._runs.append((Run(*span, x, y, width, height, font, clipped=clipped, covered=covered), layer))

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
        if not over or run.covered:
            return run
        return run._replace(covered=(min(part.left for part in over), max(part.right for part in over)))


def _can_be_seen(area: Area) -> bool:
    return area.width > 1 and area.height > 1


def _is_veil(style: Style, area: Area, inner: _Inherited) -> bool:
    is_large = area.width >= _SMALLEST_BACKDROP[0] and area.height >= _SMALLEST_BACKDROP[1]
    return is_large and is_backdrop(style.veil, style.backdrop_filter, inner.opacity)


def _inherit(outer: _Inherited, style: Style, area: Area, clips: bool) -> _Inherited:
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
    if not _can_be_seen(reachable):
        return Clip(NOWHERE, NOWHERE)
    return Clip(bounded(reachable, unless=("auto", "scroll")), window.within(clip.pictured))
