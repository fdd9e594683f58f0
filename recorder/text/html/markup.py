"""The text of HTML as it is written, with no scripts run and no style sheets read."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from recorder.language.normalise import normalise
from recorder.model.errors import InputError, LimitError
from recorder.model.text import Extracted
from recorder.text.html.size import check_size
from recorder.text.html.structure import Structure
from recorder.text.limits import OUT_OF_MEMORY

# Ruby readings (rt) stand above a word; inline, they would break every quote of it.
_NOT_TEXT = frozenset(
    "head script style title desc metadata iframe noembed noframes datalist rp rt annotation".split()
)
_BLOCKS = frozenset(
    "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset "
    "figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav noscript ol optgroup "
    "option "
    "p pre search section select summary table td template text textarea th tr ul xmp".split()
)
_STRIKES = re.compile(r"text-decoration(?:-line)?\s*:[^;]{0,100}line-through", re.I)


def parse(html: str) -> LexborHTMLParser:
    check_size(html)
    return _tree(html)


def _tree(html: str) -> LexborHTMLParser:
    try:
        return LexborHTMLParser(html)
    except SelectolaxError:  # any text is valid input, so the parser fails only for this
        raise LimitError(OUT_OF_MEMORY) from None


class _Walk:
    def __init__(self, selector: str | None) -> None:
        self.structure = Structure()
        self.selected_spans: list[tuple[int, int]] = []
        self._selector = selector
        self._selected: set[int] = set()
        self._trees: list[LexborHTMLParser] = []  # kept alive, so that node identities stay distinct

    def root_of(self, tree: LexborHTMLParser) -> LexborNode | None:
        self._trees.append(tree)
        if self._selector:
            try:
                self._selected.update(node.mem_id for node in tree.css(self._selector))
            except SelectolaxError:
                raise InputError(f"{self._selector!r} is not a CSS selector.") from None
        return tree.root

    def run(self, node: LexborNode | None) -> None:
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
                structure.writer.write_lines(node.text_content or "")
            elif tag == "-text":
                structure.write(node.text_content or "")
            elif tag == "br":
                structure.writer.break_line()
            elif tag[0] != "-" and tag not in _NOT_TEXT:
                attributes = node.attributes
                strikes = "style" in attributes and bool(_STRIKES.search(attributes["style"] or ""))
                structure.open(tag, attributes, tag in _BLOCKS, strikes=strikes)
                ancestors.append((node, structure.writer.length, preformatted))
                preformatted = preformatted or tag == "pre"
                node = self._template_content(node) if tag == "template" else node.first_child
                continue
            node = node.next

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
