"""One document of Chromium's DOMSnapshot, as a tree with styles and line boxes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from recorder.language.normalise import well_formed
from recorder.text.geometry import Area
from recorder.text.html.style import Style

ELEMENT, TEXT = 1, 3
_NEARBY = 60


def _sparse(data: dict[str, list[int]]) -> dict[int, int]:
    return dict(zip(data["index"], data["value"], strict=True))


class FrameSnapshot:
    def __init__(self, snapshot: dict[str, Any], number: int) -> None:
        self._strings: list[str] = snapshot["strings"]
        source = snapshot["documents"][number]
        self._nodes, self._layout, self._lines = source["nodes"], source["layout"], source["textBoxes"]
        self._styles: dict[tuple[int, ...], Style] = {}
        self.number = number
        self.url, self.frame_id = self._string(source["documentURL"]), self._string(source["frameId"])
        self.title = self._string(source["title"])
        self.width: float = source["contentWidth"]
        self.height: float = source["contentHeight"]
        self.scroll: tuple[float, float] = source["scrollOffsetX"], source["scrollOffsetY"]
        self.overhang = 0.0
        """How far the document reaches to the left of its origin."""
        self.backdrops: set[int] = set()
        """The dialogs whose `::backdrop` dims or blurs the page. A snapshot leaves those out."""
        self.states: dict[int, tuple[str, str]] = {}
        """The ARIA role and state of each control whose markup does not show its state."""
        self.tags: dict[str, list[int]] = defaultdict(list)
        self._tag_names = {name: self._string(name).lower() for name in {*self._nodes["nodeName"]}}
        for name, tag in self._tag_names.items():
            self.tags[tag].append(name)
        self.types: list[int] = self._nodes["nodeType"]
        self.backend_ids: list[int] = self._nodes["backendNodeId"]
        self.frames = _sparse(self._nodes["contentDocumentIndex"])
        self._values = _sparse(self._nodes["inputValue"]) | _sparse(self._nodes["textValue"])
        self._chosen = {*self._nodes["optionSelected"]["index"], *self._nodes["inputChecked"]["index"]}
        self.parents: list[int] = self._nodes["parentIndex"]
        self._pseudo = _sparse(self._nodes["pseudoType"])
        self._children: dict[int, list[int]] = defaultdict(list)
        for node, parent in enumerate(self._nodes["parentIndex"]):
            self._children[parent].append(node)
        self.boxes: dict[int, list[int]] = {}
        """The layout objects of each node that has any."""
        for box, node in enumerate(self._layout["nodeIndex"]):
            self.boxes.setdefault(node, []).append(box)
        self._lines_of: dict[int, list[int]] = defaultdict(list)
        for line, box in enumerate(self._lines["layoutIndex"]):
            self._lines_of[box].append(line)

    def _string(self, index: int) -> str:
        return well_formed(self._strings[index]) if index >= 0 else ""

    def tag(self, node: int) -> str:
        return self._tag_names[self._nodes["nodeName"][node]]

    def elements(self, *tags: str) -> list[int]:
        names = {name for tag in tags for name in self.tags.get(tag, ())}
        return [node for node, name in enumerate(self._nodes["nodeName"]) if name in names] if names else []

    def data(self, node: int) -> str:
        """A text node's characters, whether they are drawn or not."""
        return self._string(self._nodes["nodeValue"][node])

    def is_chosen(self, node: int) -> bool:
        """Whether a box is ticked, or an option selected."""
        return node in self._chosen

    def options(self, node: int) -> list[int]:
        """Those of a `select`, each with its group before it."""
        inner = (option for child in self.children(node) for option in (child, *self.children(child)))
        return [option for option in inner if self.tag(option) in ("option", "optgroup")]

    def option_words(self, option: int) -> str:
        return " ".join(self.data(text) for text in self.children(option))

    def attributes(self, node: int) -> dict[str, str]:
        flat = [self._string(index) for index in self._nodes["attributes"][node]]
        return dict(zip(flat[::2], flat[1::2], strict=True))

    def children(self, node: int) -> list[int]:
        """In display order: the snapshot lists ::after before the real children."""
        children = self._children.get(node, [])
        if children and children[0] in self._pseudo:
            return sorted(children, key=lambda child: self.tag(child) == "::after")
        return children

    def nearby(self, node: int) -> list[int]:
        """A node and the first of those in it, level by level."""
        found = [node]
        for parent in found:
            found += self._children.get(parent, [])[: _NEARBY - len(found)]
        return found

    def shown_value(self, node: int) -> str:
        """What a form control displays."""
        if node in self._values:
            return self._string(self._values[node])
        return " ".join(self.option_words(option) for option in self.options(node) if self.is_chosen(option))

    def style(self, box: int) -> Style | None:
        key = tuple(self._layout["styles"][box])
        if key and key not in self._styles:
            self._styles[key] = Style([self._string(index) for index in key])
        return self._styles.get(key)

    def text(self, box: int) -> str:
        return self._string(self._layout["text"][box])

    def bounds(self, box: int) -> list[float]:
        bounds: list[float] = self._layout["bounds"][box]
        return bounds

    def paint_order(self, box: int) -> int:
        order: int = self._layout["paintOrders"][box]
        return order

    def lines(self, box: int) -> list[tuple[int, int, list[float]]]:
        """Start and end in the box's text, in code points, and bounds of each piece of a line."""
        source = self._lines
        lines = sorted(
            (source["start"][i], source["start"][i] + source["length"][i], source["bounds"][i])
            for i in self._lines_of.get(box, ())
        )
        text = self.text(box)
        if text.isascii() or max(text) <= "\uffff":
            return lines
        # The browser counts UTF-16 units.
        points = [i for i, character in enumerate(text) for _ in range(2 if character > "\uffff" else 1)]
        last = len(points)
        points.append(len(text))
        return [(points[min(start, last)], points[min(end, last)], bounds) for start, end, bounds in lines]

    def area(self, bounds: list[float], origin: tuple[float, float]) -> Area:
        left, top = bounds[0] + origin[0], bounds[1] + origin[1]
        return Area(left, top, left + bounds[2], top + bounds[3])


@dataclass(frozen=True, slots=True)
class SnapshotElement:
    document: FrameSnapshot
    node: int

    @property
    def tag(self) -> str:
        return self.document.tag(self.node)

    @property
    def attributes(self) -> dict[str, str]:
        return self.document.attributes(self.node)

    def children(self) -> Iterator["SnapshotElement | str"]:
        document = self.document
        return (
            document.data(child) if document.types[child] == TEXT else SnapshotElement(document, child)
            for child in document.children(self.node)
            if document.types[child] in (TEXT, ELEMENT) and not document.tag(child).startswith("::")
        )
