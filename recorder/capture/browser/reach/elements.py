"""A snapshot of all frames as one tree of elements, with shadow DOM flattened into it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from recorder.capture.browser.snapshot import Snapshot
from recorder.text.geometry import NOWHERE, Area
from recorder.text.html.rendered import RenderedText
from recorder.text.html.snapshot import ELEMENT, TEXT, FrameSnapshot
from recorder.text.html.style import Style

_NEVER_READ = ("script", "style", "template", "noscript")


class PageElement:
    def __init__(
        self, tree: "Tree", document: FrameSnapshot, node: int, parent: "PageElement | None"
    ) -> None:
        self.tree, self.document, self.node, self.parent = tree, document, node, parent
        self.id = document.backend_ids[node]
        """The browser's name for it, which is the same in every snapshot."""
        self.tag = document.tag(node)
        self.children: list[PageElement] = []
        self.index = len(parent.children) if parent else 0
        self.lineage: tuple[int, ...] = (*parent.lineage, self.id) if parent else (self.id,)
        """The IDs from the root down to itself."""
        self.address: tuple[int, ...] = (*parent.address, self.index) if parent else (0,)
        """Its place in the tree, which outlasts a script that builds the same elements anew."""
        boxes = document.boxes.get(node)
        self._box = boxes[0] if boxes else None
        self.style: Style | None = None if self._box is None else document.style(self._box)
        self.is_folded_away: bool = bool(parent and parent.is_folded_away) or self._hides_its_content()

    def _hides_its_content(self) -> bool:
        style = self.style
        if style is None:
            return False
        is_shut = style.clips and self.tag not in ("html", "body") and min(self.size) <= 1
        return is_shut or style.hides_content or style.opacity < 0.02

    @cached_property
    def attributes(self) -> dict[str, str]:
        return self.document.attributes(self.node)

    def get(self, name: str) -> str:
        return self.attributes.get(name, "")

    @cached_property
    def role(self) -> str:
        return self.get("role")

    @cached_property
    def area(self) -> Area:
        """In its own document's coordinates."""
        return NOWHERE if self._box is None else self.document.area(self.document.bounds(self._box), (0, 0))

    @property
    def size(self) -> tuple[float, float]:
        return self.area.width, self.area.height

    @property
    def is_drawn(self) -> bool:
        return bool(self.style and self.style.visible and not self.is_folded_away and self.was_read)

    @property
    def was_read(self) -> bool:
        """False within closed details, whose content has boxes all the same."""
        return (self.document.number, self.node) in self.tree.read_nodes

    @property
    def hears_clicks(self) -> bool:
        return self.node in self.tree.snapshot.clickable[self.document.number]

    @property
    def looks_pressable(self) -> bool:
        """It hears clicks, or the pointer turns into a hand over it, as it does where an ancestor listens."""
        is_inherited = bool(self.parent and self.parent.style and self.parent.style.has_pointer)
        return self.hears_clicks or bool(self.style and self.style.has_pointer and not is_inherited)

    def ancestry(self) -> Iterator["PageElement"]:
        """Itself, and then each element around it."""
        element: PageElement | None = self
        while element:
            yield element
            element = element.parent

    def subtree(self) -> Iterator["PageElement"]:
        """Itself and all that it holds, in order."""
        stack = [self]
        while stack:
            yield (element := stack.pop())
            stack += reversed(element.children)

    def holds(self, other: "PageElement") -> bool:
        return self.id in other.lineage

    def sibling(self, step: int) -> "PageElement | None":
        """The next element, or with a step of -1 the one before, that could show something."""
        siblings = self.parent.children if self.parent else []
        others = siblings[self.index + 1 :] if step > 0 else siblings[: self.index][::-1]
        return next((other for other in others if other.tag != "br"), None)

    def texts(self) -> Iterator[tuple["PageElement", str]]:
        """Each text node, shown or not, after the element that holds it."""
        document = self.document
        stack = [(self, node) for node in reversed(document.children(self.node))]
        while stack:
            holder, node = stack.pop()
            if document.types[node] == TEXT:
                yield holder, document.data(node)
            elif child := self.tree.by_id.get(document.backend_ids[node]):
                stack += [(child, inner) for inner in reversed(document.children(node))]

    @cached_property
    def words(self) -> str:
        """All its text, shown or not."""
        return " ".join(" ".join(text for _, text in self.texts()).split())


class Tree:
    def __init__(self, snapshot: Snapshot, reading: RenderedText) -> None:
        self.snapshot = snapshot
        self.read_nodes = {(number, node) for _, number, node in reading.visited}
        self.by_id: dict[int, PageElement] = {}
        self.holders: dict[tuple[int, int], PageElement] = {}
        """By document and node: the element that a node is, or else the one that holds it."""
        documents = snapshot.documents
        self.root = PageElement(self, documents[0], 0, None)
        stack = [(documents[0], node, self.root) for node in reversed(documents[0].children(0))]
        while stack:
            document, node, holder = stack.pop()
            if document.types[node] == ELEMENT:
                tag = document.tag(node)
                if tag in _NEVER_READ:
                    continue
                if not tag.startswith("::"):
                    element = PageElement(self, document, node, holder)
                    holder.children.append(element)
                    holder = self.by_id[element.id] = element
            self.holders[document.number, node] = holder
            if node in document.frames:
                document, node = documents[document.frames[node]], 0
            stack += [(document, child, holder) for child in reversed(document.children(node))]

    @cached_property
    def _by_html_id(self) -> dict[str, list[PageElement]]:
        found = defaultdict(list)
        for element in self.by_id.values():
            found[element.get("id")].append(element)
        return found

    def named(self, html_id: str, near: PageElement) -> PageElement | None:
        """Frames and shadow roots may each use one ID, so the nearest element that has it is meant."""
        found = self._by_html_id.get(html_id, []) if html_id else []
        ancestors = set(near.lineage)
        return max(found, key=lambda element: len(ancestors.intersection(element.lineage)), default=None)

    def again(self, earlier: PageElement) -> PageElement | None:
        """An element of an earlier snapshot, or the one of its kind that now has its place."""
        if earlier.id in self.by_id:
            return self.by_id[earlier.id]
        element = self.root
        for index in earlier.address[1:]:
            if index >= len(element.children):
                return None
            element = element.children[index]
        return element if (element.tag, element.role) == (earlier.tag, earlier.role) else None


def common_ancestor(first: PageElement, last: PageElement) -> PageElement:
    return next(element for element in first.ancestry() if element.holds(last) or not element.parent)
