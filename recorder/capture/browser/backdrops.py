"""Finds the modal dialogs that dim or blur a page. A snapshot leaves their `::backdrop` out."""

from collections.abc import Sequence

from recorder.capture.browser.tab import Tab
from recorder.text.html.snapshot import FrameSnapshot
from recorder.text.html.style import is_backdrop

_BACKDROP_STYLE = """function () {
  if (!this.matches(":modal")) return null;
  const style = getComputedStyle(this, "::backdrop");
  return [style.backgroundColor, style.backdropFilter, Number(style.opacity)];
}"""
_MOST_DIALOGS = 20


async def find_backdrops(tab: Tab, documents: Sequence[FrameSnapshot]) -> None:
    for document in documents:
        for node in [node for node in document.elements("dialog") if node in document.boxes][:_MOST_DIALOGS]:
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
            if (style := reply["result"].get("value")) and is_backdrop(*style):
                document.backdrops.add(node)
