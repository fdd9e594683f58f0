"""The text a reader could see, in reading order, from the browser's layout of all frames."""

import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from math import inf
from typing import NamedTuple

from recorder.language.normalise import normalise
from recorder.model.text import Extracted, Layout
from recorder.text.geometry import NOWHERE, Area
from recorder.text.html.control_states import is_list_box
from recorder.text.html.drawn_marks import DrawnMarks
from recorder.text.html.inherited import Clip, Inherited, can_be_seen, inherit
from recorder.text.html.mathematics import FORMULA_TAGS, formula_text, is_formula
from recorder.text.html.runs import RunWriter
from recorder.text.html.snapshot import ELEMENT, TEXT, FrameSnapshot, SnapshotElement
from recorder.text.html.structure import Structure
from recorder.text.html.style import Style, is_backdrop

# A backdrop lies over a page or a panel. Something smaller and as clear is a highlight.
_SMALLEST_BACKDROP = 200, 60
_ICON_GLYPH = re.compile("[\ue000-\uf8ff]")
_INPUTS_WITHOUT_TEXT = frozenset("password hidden checkbox radio range color file image".split())
_PICTURES = frozenset(["img", "video", "canvas"])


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
        self._documents, self._frame_areas, self._blank = documents, frame_areas, blank
        self._writer = RunWriter(mask)
        self._fonts: dict[tuple[str, str], int] = {}
        self._language: str | None = None
        self._marks = DrawnMarks(self._writer, documents)
        self.doubtful: list[Area] = []
        """Text in the colour of its background, or in none. Only the picture can tell whether it shows."""
        self.masked = self._writer.masked
        self.shown_frames: list[tuple[FrameSnapshot, Area]] = []
        self.has_password_field = False
        self.visited: list[tuple[int, int, int]] = []
        """Each node that was read: the text's length until then, its document's number and its own."""
        page = Clip(Area(0, 0, inf, inf), picture)
        self._walk([0], Inherited(documents[0], (documents[0].overhang, 0), (), page, page, page))
        self.text, self._blocks = self._writer.structure.finish()

    def fonts_used(self) -> list[FontUse]:
        characters: list[set[str]] = [set() for _ in self._fonts]
        for run, _ in self._writer.runs:
            if run.font is not None:
                characters[run.font].update(self.text[run.start : run.end])
        return [FontUse(*font, "".join(sorted(characters[i]))) for font, i in self._fonts.items()]

    def extracted(self, advances: Sequence[dict[str, float]], scale: float) -> Extracted:
        runs = self._writer.finished_runs()
        layout = Layout.model_construct(runs=runs, fonts=tuple(advances), scale=scale)
        title = normalise(self._writer.mask(self._documents[0].title)) or None
        return Extracted(self.text, self._blocks, title, self._language, layout)

    def _walk(self, nodes: list[int], top: Inherited) -> None:
        # An entry is a node to visit, or None to close an element.
        stack: list[tuple[int, Inherited] | None] = [(node, top) for node in reversed(nodes)]
        while stack:
            if (entry := stack.pop()) is None:
                self._writer.structure.close()
                continue
            node, inherited = entry
            document = inherited.document
            if not inherited.in_formula:
                self.visited.append((self._writer.structure.writer.length, document.number, node))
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

    def _open(self, node: int, outer: Inherited) -> Inherited | None:
        """Starts an element. Returns what its children inherit, or None if nothing in it can be seen."""
        document, structure = outer.document, self._writer.structure
        box, tag = document.boxes[node][0], document.tag(node)
        style = document.style(box)
        if tag == "br":
            structure.writer.break_line()
        if style is None or tag in ("br", "rt"):
            return None
        if tag == "::marker":
            self._marks.write_marker(node, style, outer)
            return None
        attributes = document.attributes(node)
        if style.hides_content or outer.opacity * style.opacity < 0.02:
            self._marks.write_for_unseen(node, style, outer)
            return None
        if tag == "html" and not outer.layer:
            self._language = attributes.get("lang") or None
        area = document.area(document.bounds(box), outer.origin)
        inner = inherit(outer, style, area, clips=style.clips and tag not in ("html", "body"))
        layer = (*outer.layer, document.paint_order(box))
        drawn = style.opaque or (inner.floats and (style.has_image or tag in _PICTURES))
        if style.visible and ((drawn and inner.opacity >= 0.85) or _is_veil(style, area, inner)):
            self._writer.add_cover(area.within(inner.clip.pictured), layer)
        if node in document.backdrops:  # it lies just under its dialog, and over all that was painted before
            self._writer.add_cover(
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
            self._marks.write_marks(SnapshotElement(document, node), attributes, style, area, inner, layer)
        if tag.startswith("::"):
            if style.counts and tag == "::before":
                structure.as_counter()
            for generated in document.boxes[node]:
                self._write_text(generated, inner, generated=True)
        elif is_field and style.visible and can_be_seen(area.within(inner.clip.reachable)):
            kind = attributes.get("type", "").lower()
            self.has_password_field |= kind == "password"
            if is_list_box(tag, attributes):
                self._marks.write_options(node, inner, layer)
            elif kind not in _INPUTS_WITHOUT_TEXT and not style.shows_dots:
                value = document.shown_value(node)
                masked = self._writer.mask(value)
                self._writer.write_run(f"{masked} ", masked != value, area, None, inner, layer)
        return inner

    def _write_formula(self, node: int, inner: Inherited) -> bool:
        """Returns whether the element is a formula, and so has been read with all that it holds."""
        element = SnapshotElement(inner.document, node)
        if element.tag not in FORMULA_TAGS or not is_formula(element.tag, element.attributes):
            return False
        style, area = inner.document.style(inner.document.boxes[node][0]), inner.area_of(node)
        is_seen = style and style.visible and can_be_seen(area.within(inner.clip.reachable))
        if not is_seen or not (formula := formula_text(element)):
            return False
        # Its boxes are read aside, as version 1 read them, for comparisons with that version's texts.
        outer = self._writer.structure, self._writer.runs
        self._writer.structure, self._writer.runs = Structure(), []
        self._walk(inner.document.children(node), inner._replace(in_formula=True))
        drawn = self._writer.structure.finish()[0]
        self._writer.structure, self._writer.runs = outer
        self._writer.write_marked(formula, "formula", area, inner, inner.top_layer_of(node), drawn)
        return True

    def _enter_frame(self, document: FrameSnapshot, outer: Inherited, layer: tuple[int, ...]) -> Inherited:
        area = self._frame_areas[document.number]
        origin = area.left - document.scroll[0], area.top - document.scroll[1]
        scrollable = Area(origin[0] - max(document.width - area.width, 0), origin[1], inf, inf)
        reachable = scrollable if can_be_seen(area.within(outer.clip.reachable)) else NOWHERE
        clip = Clip(reachable, area.within(outer.clip.pictured))
        if can_be_seen(clip.pictured):
            self.shown_frames.append((document, clip.pictured))
        return Inherited(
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

    def _write_text(self, box: int, inherited: Inherited, generated: bool = False) -> None:
        document, structure = inherited.document, self._writer.structure
        source, style = document.text(box), document.style(box)
        if not source or style is None:
            return
        if source.isspace() and not style.keeps_lines:
            structure.write(" ")
            return
        text = self._writer.mask(_ICON_GLYPH.sub("\u200b", source) if generated else source)
        lines = [(a, b, document.area(bounds, inherited.origin)) for a, b, bounds in document.lines(box)]
        # A text that shows in part is kept whole: half a sentence would mislead.
        seen = [area for _, _, area in lines if can_be_seen(area.within(inherited.clip.reachable))]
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
            self._writer.write_run(
                piece, not generated and piece != source[start:end], area, font, inherited, layer
            )
            written = max(end, written)
        write_between(text[written:])


def _is_veil(style: Style, area: Area, inner: Inherited) -> bool:
    is_large = area.width >= _SMALLEST_BACKDROP[0] and area.height >= _SMALLEST_BACKDROP[1]
    return (
        style.position != "static"
        and is_large
        and is_backdrop(style.veil, style.backdrop_filter, inner.opacity)
    )
