"""An element as both readers of HTML see it."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Protocol

from recorder.language.normalise import normalise

Attributes = Mapping[str, str | None]

# Questions about an element's content are asked of small things, such as an icon or a label.
_NODES_SEARCHED = 200


class Element(Protocol):
    @property
    def tag(self) -> str: ...
    @property
    def attributes(self) -> Attributes: ...
    def children(self) -> Iterator["Element | str"]: ...


def descendants(element: Element, limit: int | None = _NODES_SEARCHED) -> Iterator[Element | str]:
    """In document order."""

    def walk() -> Iterator[Element | str]:
        stack = [element.children()]
        while stack:
            if (node := next(stack[-1], None)) is None:
                stack.pop()
                continue
            yield node
            if not isinstance(node, str) and node.tag not in ("style", "script"):
                stack.append(node.children())

    return islice(walk(), limit)


def child_elements(element: Element) -> list[Element]:
    return [child for child in element.children() if not isinstance(child, str)]


def inner_elements(element: Element) -> Iterator[Element]:
    return (node for node in descendants(element) if not isinstance(node, str))


def text_of(element: Element) -> str:
    return normalise("".join(node for node in descendants(element) if isinstance(node, str)))


def classes(attributes: Attributes) -> list[str]:
    return (attributes.get("class") or "").split()
