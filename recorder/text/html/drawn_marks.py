"""What a rendered element says besides its text: a list's label, a picture's words or a control's state."""

from collections.abc import Sequence

from recorder.language.normalise import normalise
from recorder.text.geometry import Area
from recorder.text.html.control_states import is_tick_box, state_words
from recorder.text.html.controls import Controls
from recorder.text.html.elements import text_of
from recorder.text.html.inherited import Clip, Inherited, can_be_seen
from recorder.text.html.lists import is_bullet
from recorder.text.html.picture_words import (
    as_picture,
    icon_name,
    is_caption_of_icon,
    may_be_picture,
    picture_words,
)
from recorder.text.html.runs import RunWriter
from recorder.text.html.snapshot import FrameSnapshot, SnapshotElement
from recorder.text.html.style import Style

_TALLEST_CONTROL = 100


class DrawnMarks:
    def __init__(self, writer: RunWriter, documents: Sequence[FrameSnapshot]) -> None:
        self._writer = writer
        self._controls = [Controls(document) for document in documents]

    def write_marks(
        self,
        element: SnapshotElement,
        attributes: dict[str, str],
        style: Style,
        area: Area,
        inner: Inherited,
        layer: tuple[int, ...],
    ) -> None:
        """Writes what an element says besides its text."""
        tag, role = element.tag, attributes.get("role")
        if tag in ("sup", "sub") or style.is_raised or style.is_lowered or role == "doc-noteref":
            self._writer.structure.as_script(element, is_lowered=tag == "sub" or style.is_lowered)
        if tag == "ol" and "reversed" in attributes and "start" not in attributes:
            items = element.document.children(element.node)
            self._writer.structure.count_down_from(sum(element.document.tag(item) == "li" for item in items))
        is_seen = can_be_seen(area.within(inner.clip.reachable))
        # The label that a switch is drawn on may have no size of its own.
        if (tag == "label" and can_be_seen(inner.clip.reachable)) or (
            is_seen and (role or tag == "input" or "-" in tag)
        ):
            self._write_state(element.node, inner, layer)
        if is_seen and may_be_picture(tag, attributes) and (words := picture_words(element)):
            self._writer.write_marked(words, "picture", area, inner, layer)
        elif is_seen and self._writer.structure.expects_icon and (name := icon_name(element)):
            self._writer.write_marked(name, "picture", area, inner, layer)

    def _write_state(self, node: int, inherited: Inherited, layer: tuple[int, ...]) -> None:
        if found := self._controls[inherited.document.number].state_at(node):
            state, control = found
            area = inherited.area_of(control)
            if can_be_seen(area.within(inherited.clip.reachable)) and area.height < _TALLEST_CONTROL:
                # What a library draws in the place of its input is the control, and does not cover it.
                parent = inherited.document.parents[control]
                layer = max(layer, inherited.top_layer_of(parent))
            else:
                area, layer = inherited.area_of(node), inherited.top_layer_of(node)
            self._writer.prefix(state, "control", area, inherited, layer)

    def write_for_unseen(self, node: int, style: Style, outer: Inherited) -> None:
        """An element that is not drawn may speak for one beside it: for a drawn tick box, or for an icon."""
        document, element = outer.document, SnapshotElement(outer.document, node)
        parent = document.parents[node]
        area = outer.area_of(parent)
        if outer.in_formula or not style.visible or not can_be_seen(area.within(outer.clip.reachable)):
            return
        if is_tick_box(element.tag, element.attributes):
            if found := self._controls[document.number].state_at(node):
                self._writer.write_marked(found[0], "control", area, outer, outer.top_layer_of(parent))
        elif style.hides_content and is_caption_of_icon(element, SnapshotElement(document, parent)):
            words = as_picture(text_of(element)) or ""
            self._writer.write_marked(words, "picture", area, outer, outer.top_layer_of(parent))

    def write_marker(self, node: int, style: Style, outer: Inherited) -> None:
        document = outer.document
        words = normalise(self._writer.mask("".join(map(document.text, document.boxes[node]))))
        area = outer.area_of(node)
        if style.visible and not style.faint and not is_bullet(words) and can_be_seen(area):
            self._writer.prefix(words, "label", area, outer, outer.layer_of(node))

    def write_options(self, select: int, inner: Inherited, layer: tuple[int, ...]) -> None:
        document, structure, window = inner.document, self._writer.structure, inner.area_of(select)
        at = inner._replace(clip=Clip(inner.clip.reachable, window.within(inner.clip.pictured)))
        for option in filter(document.boxes.__contains__, document.options(select)):
            area, is_chosen = inner.area_of(option), document.is_chosen(option)
            structure.write(" ")
            if document.tag(option) == "optgroup":
                self._writer.write_marked(
                    document.attributes(option).get("label", ""), "control", area, at, layer
                )
                continue
            self._writer.write_marked(state_words("option", is_chosen), "control", area, at, layer)
            structure.write(" ")
            words = document.option_words(option)
            masked = self._writer.mask(words)
            # Extractor version 1 read only the options that were chosen.
            span = structure.write(masked) if is_chosen else structure.write_marked(masked, "option")
            if span:
                self._writer.add_run(span, area, None, at, layer)
            if masked != words:
                self._writer.masked.append(area.within(at.clip.pictured))
        structure.write(" ")
