"""Stops each request that could change something, or leave the page, once controls are being pressed."""

import json
import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from playwright.async_api import Error

from recorder.capture.browser.requests import DATA
from recorder.capture.browser.tab import Event, Tab
from recorder.capture.browser.traffic import Traffic

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_PAUSED = "Fetch.requestPaused"


class Setback(NamedTuple):
    """A request that the page made and got nothing from."""

    method: str
    url: str
    is_data: bool
    """A script asked for it, and may have wanted the answer."""
    failure: str | None = None
    """None if it was the guard that stopped it."""


def shape(url: str) -> str:
    """Equal for the addresses of a list's pages."""
    return re.sub(r"=[^&]*|\d+", "", url)


def _only_reads(request: Event) -> bool:
    if request["method"] in _SAFE_METHODS:
        return True
    # GraphQL reads by POST too, and declares in the body which it does.
    try:
        query = json.loads(request.get("postData", ""))["query"]
        return bool(re.match(r"\s*(query\b[^{]*)?\{\s*\w", query)) and "mutation" not in query
    except (ValueError, KeyError, TypeError, RecursionError):
        return False


class RequestGuard:
    """Stays in force until the visit ends, since a page may put off what a press set going.

    After that the tab has no listener, so whatever the page still asks for stays paused.
    """

    def __init__(self, tab: Tab, traffic: Traffic) -> None:
        self._tab, self._traffic, self._pass_on = tab, traffic, tab.listeners[_PAUSED]
        self._known = {shape(exchange.url) for exchange in traffic.exchanges}
        self.loaded_frames: set[str] = set()
        """The frames that show a document, and so may not be sent to another."""
        self.only_known = False
        """Lets through only requests like those that the page made as it loaded."""
        self.setbacks: list[Setback] = []
        tab.listeners[_PAUSED] = self._paused

    def _paused(self, event: Event) -> None:
        request, is_data = event["request"], event["resourceType"] in DATA
        status, error = event.get("responseStatusCode"), event.get("responseErrorReason")
        if status is None and error is None and not self._allows(event):
            self.setbacks.append(Setback(request["method"], request["url"], is_data))
            self._traffic.note_stopped(request)
            self._tab.spawn(self._stop(event))
            return
        if is_data and ((status or 0) >= 400 or error not in (None, "Aborted")):
            self.setbacks.append(Setback(request["method"], request["url"], True, error or f"HTTP {status}"))
        self._pass_on(event)

    def _allows(self, event: Event) -> bool:
        request, kind = event["request"], event["resourceType"]
        if kind == "Ping" or (kind == "Document" and event["frameId"] in self.loaded_frames):
            return False
        return _only_reads(request) and (not self.only_known or shape(request["url"]) in self._known)

    async def _stop(self, event: Event) -> None:
        with suppress(Error):  # "Aborted" leaves the page in place, where other reasons show an error page
            await self._tab.send("Fetch.failRequest", requestId=event["requestId"], errorReason="Aborted")


def is_same_site(url: str, page: str) -> bool:
    """Roughly: it only decides whether a request is taken for the page's own or for a tracker's."""
    first, second = ((urlsplit(address).hostname or "").split(".")[-2:] for address in (url, page))
    return first == second
