"""Where the states of a rendered page's ticks, radio buttons and switches are read."""

from collections import defaultdict

from recorder.text.html.control_states import control_state, role_state
from recorder.text.html.elements import inner_elements
from recorder.text.html.snapshot import FrameSnapshot, SnapshotElement


class Controls:
    """A control's state stands before its label. Libraries hide the input itself, and draw on the label."""

    def __init__(self, document: FrameSnapshot) -> None:
        self._document = document
        self._by_label: dict[int, int] = {}
        labels = [label for label in document.elements("label") if self._is_drawn(label)]
        by_id: dict[str, list[int]] = defaultdict(list)
        for node in (*document.elements("input", "button"), *document.states) if labels else ():
            by_id[document.attributes(node).get("id", "")].append(node)
        self._labelled: set[int] = set()
        for label in labels:
            if name := document.attributes(label).get("for"):
                # Each shadow tree may use the same ID.
                candidates = sorted(by_id.get(name, ()), key=lambda node: abs(node - label))[:1]
            else:
                inner = inner_elements(SnapshotElement(document, label))
                candidates = [element.node for element in inner if isinstance(element, SnapshotElement)]
            control = next((node for node in candidates if self._state(node)), None)
            if control is not None and control not in self._labelled:
                self._by_label[label] = control
                self._labelled.add(control)

    def _is_drawn(self, label: int) -> bool:
        document = self._document
        if label not in document.boxes:
            return False
        box = document.boxes[label][0]
        style = document.style(box)
        return bool(style and style.visible and not style.hides_content and max(document.bounds(box)[2:]) > 1)

    def _state(self, node: int) -> str | None:
        if asked := self._document.states.get(node):
            return role_state(*asked)
        return control_state(SnapshotElement(self._document, node), self._document.is_chosen(node))

    def state_at(self, node: int) -> tuple[str, int] | None:
        """The state that is read at an element, and the control that has it."""
        control = self._by_label.get(node, node)
        state = None if node in self._labelled else self._state(control)
        return (state, control) if state else None
