"""The text of HTML as it is written, with no scripts run and no style sheets read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from recorder.language.normalise import normalise
from recorder.model.errors import InputError, LimitError
from recorder.model.text import Extracted
from recorder.text.html.control_states import control_state, is_list_box, state_words
from recorder.text.html.elements import Attributes, text_of
from recorder.text.html.mathematics import formula_text, is_formula
from recorder.text.html.picture_words import (
    as_picture,
    icon_name,
    is_caption_of_icon,
    may_be_picture,
    picture_words,
)
from recorder.text.html.size import check_size
from recorder.text.html.structure import Structure
from recorder.text.limits import OUT_OF_MEMORY

# Ruby readings (rt) stand above a word; inline, they would break every quote of it.
_NOT_TEXT = frozenset(
    "head script style title desc metadata iframe noembed noframes datalist rp rt annotation".split()
)
_BLOCKS = frozenset(
    "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav noscript ol "
    "optgroup option p pre search section select summary table td template text textarea th tr ul xmp".split()
)
_MARKED_TAGS = frozenset(["li", "sup", "sub", "svg", "math", "mjx-container", "label"])
_CONTROLS = "input[type=checkbox i], input[type=radio i], [aria-checked]"
_FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-?reader", re.I)
_STRIKES = re.compile(r"text-decoration(?:-line)?\s*:[^;]{0,100}line-through", re.I)


def parse(html: str) -> LexborHTMLParser:
    check_size(html)
    return _tree(html)


def _tree(html: str) -> LexborHTMLParser:
    try:
        return LexborHTMLParser(html)
    except SelectolaxError:  # any text is valid input, so the parser fails only for this
        raise LimitError(OUT_OF_MEMORY) from None


@dataclass(frozen=True, slots=True)
class _ParsedElement:
    node: LexborNode

    @property
    def tag(self) -> str:
        return self.node.tag or ""

    @property
    def attributes(self) -> Attributes:
        return self.node.attributes

    def children(self) -> Iterator["_ParsedElement | str"]:
        return (
            child.text_content or "" if child.tag == "-text" else _ParsedElement(child)
            for child in self.node.iter(include_text=True)
            if child.tag == "-text" or not (child.tag or "-").startswith("-")
        )


def _is_caption(node: LexborNode, attributes: Attributes) -> bool:
    if not (_FOR_SCREEN_READERS.search(attributes.get("class") or "") and node.parent):
        return False
    return is_caption_of_icon(_ParsedElement(node), _ParsedElement(node.parent))


def _state_of(control: LexborNode) -> str | None:
    return control_state(_ParsedElement(control), "checked" in control.attributes)


class _Walk:
    def __init__(self, selector: str | None, in_formula: bool = False) -> None:
        self._in_formula = in_formula
        self._labelled: set[int] = set()
        self._labelled_states: dict[int, str] = {}
        self.structure = Structure()
        self.selected_spans: list[tuple[int, int]] = []
        self._selector = selector
        self._selected: set[int] = set()
        self._trees: list[LexborHTMLParser] = []  # kept alive, so that node identities stay distinct

    def root_of(self, tree: LexborHTMLParser) -> LexborNode | None:
        self._trees.append(tree)
        self._pair_labels(tree)
        if self._selector:
            try:
                self._selected.update(node.mem_id for node in tree.css(self._selector))
            except SelectolaxError:
                raise InputError(f"{self._selector!r} is not a CSS selector.") from None
        return tree.root

    def run(self, node: LexborNode | None) -> None:
        """Reads a node and those that follow it in its parent."""
        structure = self.structure
        ancestors: list[tuple[LexborNode, int, bool]] = []
        preformatted = False
        while node is not None or ancestors:
            if node is None:
                parent, start, preformatted = ancestors.pop()
                structure.close()
                if self._selected and parent.mem_id in self._selected:
                    self.selected_spans.append((start, structure.writer.length))
                node = parent.next
                continue
            tag = node.tag or "-"
            if tag == "-text" and preformatted:
                structure.write_lines(node.text_content or "")
            elif tag == "-text":
                structure.write(node.text_content or "")
            elif tag == "br":
                structure.writer.break_line()
            elif tag[0] != "-" and tag not in _NOT_TEXT:
                attributes = node.attributes
                strikes = "style" in attributes and bool(_STRIKES.search(attributes["style"] or ""))
                breaks = tag in _BLOCKS and not is_list_box(tag, attributes)
                structure.open(tag, attributes, breaks, strikes=strikes)
                ancestors.append((node, structure.writer.length, preformatted))
                preformatted = preformatted or tag == "pre"
                if (attributes or tag in _MARKED_TAGS) and self._write_marks(node, tag, attributes):
                    node = None
                else:
                    node = self._template_content(node) if tag == "template" else node.first_child
                continue
            node = node.next

    def _write_marks(self, node: LexborNode, tag: str, attributes: Attributes) -> bool:
        """Writes what an element says besides its text. Returns whether its content is read with that."""
        structure, element = self.structure, _ParsedElement(node)
        if self._in_formula:
            return False
        if is_formula(tag, attributes) and (formula := formula_text(element)):
            plain = _Walk(None, in_formula=True)
            plain.run(node.first_child)
            structure.write_marked(formula, "formula", plain.structure.finish()[0])
            return True
        if is_list_box(tag, attributes):
            self._write_options(node)
            return True
        if tag in ("sup", "sub") or attributes.get("role") == "doc-noteref":
            structure.as_script(element, is_lowered=tag == "sub")
        elif tag == "ol" and "reversed" in attributes and "start" not in attributes:
            structure.count_down_from(sum(child.tag == "li" for child in node.iter()))
        elif tag == "li" and (label := structure.declared_label(attributes)):
            structure.prefix(label, "label")
        if state := self._state(node, tag, attributes):
            structure.prefix(state, "control")
        if may_be_picture(tag, attributes) and (words := picture_words(element)):
            structure.write_marked(words, "picture")
        elif "class" in attributes and structure.expects_icon and (name := icon_name(element)):
            structure.write_marked(name, "picture")
        elif _is_caption(node, attributes) and (words := as_picture(text_of(element))):
            structure.write_marked(words, "picture", text_of(element))
            return True
        return False

    def _state(self, node: LexborNode, tag: str, attributes: Attributes) -> str | None:
        """A control's state stands before its label, or in its own place if it has none."""
        if tag == "label":
            return self._labelled_states.get(node.mem_id)
        if tag == "option":
            return state_words("option", True) if "selected" in attributes else None
        is_control = tag == "input" or "role" in attributes
        return _state_of(node) if is_control and node.mem_id not in self._labelled else None

    def _pair_labels(self, tree: LexborHTMLParser) -> None:
        labels = tree.css("label")
        by_id = {control.id: control for control in reversed(tree.css(_CONTROLS))} if labels else {}
        for label in labels if by_id else ():
            name = label.attributes.get("for")
            control = by_id.get(name) if name else label.css_first(_CONTROLS)
            if control and control.mem_id not in self._labelled and (state := _state_of(control)):
                self._labelled.add(control.mem_id)
                self._labelled_states[label.mem_id] = state

    def _write_options(self, select: LexborNode) -> None:
        for option in select.css("optgroup, option"):
            self.structure.writer.break_line()
            if option.tag == "optgroup":
                self.structure.write_marked(option.attributes.get("label") or "", "control")
            else:
                self.structure.write_marked(state_words("option", "selected" in option.attributes), "control")
                self.structure.write(f" {option.text()}")
        self.structure.writer.break_line()

    def _template_content(self, template: LexborNode) -> LexborNode | None:
        """Shadow roots, and frames in a stored DOM, are templates that do get shown."""
        if not {"shadowrootmode", "data-recorder-frame"} & template.attributes.keys():
            return None
        inner = (template.html or "").partition(">")[2].removesuffix("</template>")
        tree = _tree(f"<body>{inner}")
        self.root_of(tree)
        return tree.body


def extract_html(html: str) -> Extracted:
    return select(html, None)[0]


def select(html: str, selector: str | None) -> tuple[Extracted, list[tuple[int, int]]]:
    """The text, and the span in it of each element that a CSS selector matches."""
    tree, walk = parse(html), _Walk(selector)
    walk.run(walk.root_of(tree))
    text, blocks = walk.structure.finish()
    title = tree.css_first("title:not(svg title)")
    extracted = Extracted(
        text,
        blocks,
        title=(normalise(title.text()) or None) if title else None,
        language=(tree.root.attributes.get("lang") or None) if tree.root else None,
    )
    spans = [
        (start + 1 if text[start : start + 1].isspace() else start, end) for start, end in walk.selected_spans
    ]
    return extracted, sorted(span for span in spans if span[0] < span[1])
