"""Calls `trial.js` in the frame that an element belongs to."""

import asyncio
from pathlib import Path
from typing import Any

from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.tab import ScriptError, Tab

_SOURCE = Path(__file__).with_name("trial.js").read_text(encoding="utf-8")


class TrialScript:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._installed: dict[int, str] = {}
        """The script's object in each document, by the document's node."""

    async def call(self, near: PageElement, method: str, *arguments: PageElement | float) -> Any:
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
            returnByValue=True,
            awaitPromise=method == "press",
        )
        return _result(reply).get("value")

    async def _value(self, argument: PageElement | float) -> dict[str, Any]:
        if isinstance(argument, PageElement):
            return {"objectId": await self._object(argument.id)}
        return {"value": argument}

    async def _object(self, node: int) -> str:
        return str((await self._tab.send("DOM.resolveNode", backendNodeId=node))["object"]["objectId"])


def _result(reply: dict[str, Any]) -> dict[str, Any]:
    result: dict[str, Any] = reply["result"]
    if "exceptionDetails" in reply:
        raise ScriptError(result.get("description", "").partition("\n")[0])
    return result
