"""The elements that a block of text, or a picture, stands in."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from recorder.language.normalise import printable
from recorder.text.html.markup import parse

Ancestors = list[LexborNode]
"""An element and its ancestors, innermost first, without `body`."""

_NOT_A_LETTER = re.compile(r"[\W_]+")
_ASCII_NON_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())
# A parser leaves a template's content out of the tree, but shadow roots and frames are stored as templates.
_TEMPLATE = re.compile(r"<(/?)template(?=[\s>])", re.I)
_FRAME = "data-recorder-frame"
_STEP = re.compile(r"([^/\[]+)\[(\d+)\]")
_MOST_COPIES = 200


def letters(words: str) -> str:
    """What stays of some words whatever their markup, capitals and spacing."""
    if words.isascii():  # much faster, and every text node of a page comes through here
        return words.encode().translate(None, _ASCII_NON_LETTERS).decode().lower()
    return _NOT_A_LETTER.sub("", printable(words)).casefold()


class Ancestry:
    def __init__(self, html: str) -> None:
        self.tree = parse(_TEMPLATE.sub(r"<\1recorder-template", html))
        self.tree.strip_tags(["script", "style"])

    @cached_property
    def _text(self) -> tuple[str, dict[int, LexborNode], dict[int, LexborNode]]:
        """The page's letters, and the text node that begins and that ends at each offset."""
        pieces, starts, ends, length = [], {}, {}, 0
        for node in self.tree.body.traverse(include_text=True) if self.tree.body else ():
            if (
                node.tag == "-text"
                and (words := (node.text_content or "").strip())
                and (own := letters(words))
            ):
                pieces.append(own)
                starts[length] = ends[length + len(own)] = node
                length += len(own)
        return "".join(pieces), starts, ends

    @property
    def length(self) -> int:
        """How many letters the page has."""
        return len(self._text[0])

    def of_words(self, words: str, before: str, after: str) -> list[Ancestors]:
        """Each place that a block could be at. The words `before` and `after` it tell copies apart."""
        (text, starts, ends), own = self._text, letters(words)
        before, after = letters(before), letters(after)
        fits = defaultdict(list)
        for start in self._offsets(own):
            if start in starts and (end := start + len(own)) in ends:
                fits[text.endswith(before, 0, start) + text.startswith(after, end)].append((start, end))
        best = fits[max(fits)][:_MOST_COPIES] if fits else []
        return [self._shared(starts[start], ends[end]) for start, end in best]

    def _offsets(self, own: str) -> Iterator[int]:
        start = -1
        while own and (start := self._text[0].find(own, start + 1)) >= 0:
            yield start

    def _shared(self, first: LexborNode, last: LexborNode) -> Ancestors:
        around_last = {node.mem_id for node in self.lineage(last.parent)}
        return [node for node in self.lineage(first.parent) if node.mem_id in around_last]

    def of_picture_words(self, words: str) -> list[Ancestors]:
        """The pictures whose alt text is in these words."""
        own = letters(words)
        return [self.lineage(node) for alt, node in self._described if alt in own][:_MOST_COPIES]

    @cached_property
    def _described(self) -> list[tuple[str, LexborNode]]:
        pictures = self.tree.css("img[alt]")
        return [(alt, node) for node in pictures if (alt := letters(node.attributes["alt"] or ""))]

    def of_path(self, path: str) -> Ancestors:
        """Of a figure's element, or of as much of the way to it as the stored DOM has."""
        node = self.tree.root
        for tag, number in _STEP.findall(path)[1:]:
            same = (child for child in node.iter() if child.tag == tag) if node else iter(())
            if (child := next(islice(same, int(number) - 1, None), None)) is None:
                break
            node = child
        return self.lineage(node)

    def lineage(self, node: LexborNode | None) -> Ancestors:
        lineage: Ancestors = []
        while node is not None and node.tag not in ("body", "html", "-document"):
            lineage.append(node)
            owner = self._frame_owners.get(node.mem_id)
            node = owner or node.parent
        return lineage

    @cached_property
    def _frame_owners(self) -> dict[int, LexborNode]:
        """Frames are stored after the page, in the order of their elements."""
        stored = self.tree.css(f"[{_FRAME}]")
        owners = self.tree.css(f"iframe:not([{_FRAME}] *)") if stored else []
        if len(stored) == len(owners):
            return {frame.mem_id: owner for frame, owner in zip(stored, owners, strict=True)}
        return {
            frame.mem_id: owner
            for frame in stored
            for owner in owners
            if (source := owner.attributes.get("src")) and (frame.attributes[_FRAME] or "").endswith(source)
        }
