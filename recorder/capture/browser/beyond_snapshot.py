"""Asks the browser for what a snapshot leaves out: dialogs' backdrops and some controls' states."""

import re
from collections.abc import Sequence
from typing import Any

from recorder.capture.browser.tab import Tab
from recorder.text.html.control_states import is_tick_box
from recorder.text.html.elements import inner_elements
from recorder.text.html.snapshot import FrameSnapshot, SnapshotElement
from recorder.text.html.style import is_backdrop

_BACKDROP_STYLE = """function () {
  if (!this.matches(":modal")) return null;
  const style = getComputedStyle(this, "::backdrop");
  return [style.backgroundColor, style.backdropFilter, Number(style.opacity)];
}"""
_MIXED_BOXES = """() => {
  const roots = [document];
  for (const root of roots) {
    for (const { shadowRoot } of root.querySelectorAll("*")) if (shadowRoot) roots.push(shadowRoot);
  }
  return roots.flatMap((root) => [...root.querySelectorAll("input[type=checkbox]:indeterminate")]);
}"""
_CUSTOM_CONTROL = re.compile(r".+-(?:radio|radio-button|checkbox|switch|toggle)")
_MOST_ASKED = 200


async def complete_snapshot(tab: Tab, documents: Sequence[FrameSnapshot]) -> None:
    """A page with no dialog and no tick box costs no message."""
    for document in documents:
        for node in [node for node in document.elements("dialog") if node in document.boxes][:_MOST_ASKED]:
            if await _has_backdrop(tab, document, node):
                document.backdrops.add(node)
        if any(is_tick_box("input", document.attributes(node)) for node in document.elements("input")):
            await _find_mixed_boxes(tab, document)
        for node in [node for node in _custom_controls(document) if node in document.boxes][:_MOST_ASKED]:
            await _ask_state(tab, document, node)


async def _has_backdrop(tab: Tab, document: FrameSnapshot, node: int) -> bool:
    context, _ = await tab.world(document.frame_id)
    dialog = await tab.send(
        "DOM.resolveNode", backendNodeId=document.backend_ids[node], executionContextId=context
    )
    reply = await tab.send(
        "Runtime.callFunctionOn",
        functionDeclaration=_BACKDROP_STYLE,
        objectId=dialog["object"]["objectId"],
        returnByValue=True,
    )
    style = reply["result"].get("value")
    return bool(style and is_backdrop(*style))


async def _find_mixed_boxes(tab: Tab, document: FrameSnapshot) -> None:
    context, _ = await tab.world(document.frame_id)
    reply = await tab.send(
        "Runtime.callFunctionOn",
        functionDeclaration=_MIXED_BOXES,
        executionContextId=context,
        serializationOptions={"serialization": "deep", "maxDepth": 1},
    )
    boxes = reply["result"].get("deepSerializedValue", {}).get("value", ())
    mixed = {box["value"]["backendNodeId"] for box in boxes}
    for node in document.elements("input"):
        if document.backend_ids[node] in mixed:
            document.states[node] = "checkbox", "mixed"


def _custom_controls(document: FrameSnapshot) -> list[int]:
    """Components that may give their state through `ElementInternals`, since their markup has none."""

    def declares_state(node: int) -> bool:
        whole = SnapshotElement(document, node)
        parts = (whole, *inner_elements(whole))
        return any(part.tag == "input" or "aria-checked" in part.attributes for part in parts)

    candidates = document.elements(*filter(_CUSTOM_CONTROL.fullmatch, document.tags))
    return [node for node in candidates if not declares_state(node)]


async def _ask_state(tab: Tab, document: FrameSnapshot, node: int) -> None:
    reply = await tab.send(
        "Accessibility.getPartialAXTree", backendNodeId=document.backend_ids[node], fetchRelatives=False
    )
    accessible: dict[str, Any] = next(iter(reply["nodes"]), {})
    for found in accessible.get("properties", ()):
        if found["name"] == "checked":
            document.states[node] = accessible["role"]["value"], found["value"]["value"]
