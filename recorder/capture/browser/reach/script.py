"""Calls `trial.js` and `branches.js` in the frame that an element belongs to."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from recorder.capture.browser.reach.controls import MENUS
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.tab import ScriptError, Tab

_TRIAL, _BRANCHES = (
    Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("trial.js", "branches.js")
)
_SOURCE = f"""() => {{
  const trial = ({_TRIAL})();
  return {{ ...trial, ...({_BRANCHES})(trial, "{MENUS}") }};
}}"""
_ASYNCHRONOUS = ("press", "pressBeforeBranches", "openBranches", "reviewBranches")
_Argument = PageElement | float


class TrialScript:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._installed: dict[int, str] = {}
        """The script's object in each document, by the document's node."""
        self._objects: dict[int, str] = {}
        """By node."""

    async def call(self, near: PageElement, method: str, *arguments: _Argument) -> Any:
        return (await self._call(near, method, arguments, returnByValue=True)).get("value")

    async def nodes(self, near: PageElement, method: str) -> list[int]:
        """The IDs of the elements that a method returns."""
        options = {"serialization": "deep", "maxDepth": 1}
        result = await self._call(near, method, (), serializationOptions=options)
        return [node["value"]["backendNodeId"] for node in result["deepSerializedValue"]["value"]]

    async def _call(
        self, near: PageElement, method: str, arguments: Sequence[_Argument], **options: object
    ) -> dict[str, Any]:
        document = near.document.backend_ids[0]
        if document not in self._installed:
            reply = await self._tab.send(
                "Runtime.callFunctionOn", objectId=await self._object(document), functionDeclaration=_SOURCE
            )
            self._installed[document] = _result(reply)["objectId"]
        values = await asyncio.gather(*map(self._value, arguments))
        reply = await self._tab.send(
            "Runtime.callFunctionOn",
            objectId=self._installed[document],
            functionDeclaration=f"function (...values) {{ return this.{method}(...values) }}",
            arguments=values,
            awaitPromise=method in _ASYNCHRONOUS,
            **options,
        )
        return _result(reply)

    async def _value(self, argument: _Argument) -> dict[str, Any]:
        if isinstance(argument, PageElement):
            return {"objectId": await self._object(argument.id)}
        return {"value": argument}

    async def _object(self, node: int) -> str:
        if node not in self._objects:
            reply = await self._tab.send("DOM.resolveNode", backendNodeId=node)
            self._objects[node] = reply["object"]["objectId"]
        return self._objects[node]


def _result(reply: dict[str, Any]) -> dict[str, Any]:
    result: dict[str, Any] = reply["result"]
    if "exceptionDetails" in reply:
        raise ScriptError(result.get("description", "").partition("\n")[0])
    return result
