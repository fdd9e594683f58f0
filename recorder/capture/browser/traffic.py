"""Records every response the browser gets, with the bytes as served, and knows which are still to come."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urljoin, urlsplit

import pybase64
from playwright.async_api import Error

from recorder.capture.browser.requests import DATA, Request, shape_of
from recorder.capture.browser.shared_workers import watch_shared_workers
from recorder.capture.browser.tab import Event, Send, Tab
from recorder.capture.http.exchange import Exchange, learn_secrets
from recorder.capture.http.guard import Refused
from recorder.capture.job import Job, clock
from recorder.capture.log import Cause
from recorder.model.records import Headers
from recorder.model.urls import endpoint, origin

_CONTENT = ("Document", "Script", "Stylesheet", "XHR", "Fetch")
_POLL_INTERVAL = 3.0
_READ_SIZE = 1 << 20
_LONGEST_TRANSIT = 5.0
_LOST_CONNECTION = re.compile(
    r"net::ERR_(\w+_RESET|CONNECTION_CLOSED|EMPTY_RESPONSE|NETWORK_CHANGED)|Connection(Reset|Closed)$"
)


def cause_of_load_error(error: str) -> Cause:
    """Classifies one of Chromium's network error codes.

    The Network domain says net::ERR_CONNECTION_RESET where the Fetch domain says ConnectionReset.
    """
    return Cause.CONNECTION_LOST if _LOST_CONNECTION.match(error) else Cause.LOAD_FAILED


class Traffic:
    def __init__(self, tab: Tab, job: Job, never_ends: bool) -> None:
        """`never_ends` says that the page's own HTML is known never to end."""
        self._tab, self._job, self._never_ends = tab, job, never_ends
        self._shapes: set[str] = set()
        self._stopped: set[str] = set()
        self._count = self._bytes = 0
        self._responses: list[tuple[Exchange, str]] = []
        self._announced: dict[str, Request] = {}
        """What the page says that it has asked for, until it says that the response has reached it."""
        self.documents: list[Exchange] = []
        """The main frame's responses, redirects included."""
        self.open: dict[str, Request] = {}
        self.last_progress = clock()
        """When a request that was not a poll last ended."""
        self.events = 0
        self._watches_workers = False
        self.had_event = asyncio.Event()
        self.untrusted_certificate = False
        self._failing: dict[str, Request] = {}
        """Failed requests, until the Network domain says why. The Fetch domain often does not."""
        self._sockets: set[str] = set()
        self._last_poll = -_POLL_INTERVAL
        self.lost_data = False
        """A data request failed or a socket was closed, on whatever site."""
        tab.listeners |= {
            "Fetch.requestPaused": lambda event: tab.spawn(self._paused(event, tab.send)),
            "Network.requestWillBeSent": self._announce,
            "Network.requestServedFromCache": self._served_from_memory,
            "Network.responseReceived": self._delivered,
            "Network.dataReceived": self._received,
            "Network.loadingFinished": self._finished,
            "Network.loadingFailed": self._failed,
            "Network.webSocketCreated": lambda event: self._sockets.add(event["requestId"]),
            "Network.webSocketClosed": self._socket_closed,
        }

    def _is_page(self, request: Request) -> bool:
        return request.kind == "Document" and request.frame == self._tab.main_frame

    def in_flight(self) -> list[Request]:
        """The open requests, and those on their way between the page and us.

        On a busy machine that way can take a second, in which the page looks idle.
        """
        recent = clock() - _LONGEST_TRANSIT
        requests = {key: request for key, request in self._announced.items() if request.started > recent}
        for key, request in self.open.items():
            is_undelivered = request.kind in DATA and key in self._announced
            if is_undelivered and request.handed_over is not None and request.handed_over > recent:
                request = replace(request, handed_over=None)
            requests[key] = request
        return list(requests.values())

    @property
    def is_busy(self) -> bool:
        """Whether the page is still waiting for any response."""
        return any(request.handed_over is None for request in self.in_flight())

    @property
    def expects_data(self) -> bool:
        """Whether a WebSocket, an event stream or a data request is open."""
        return bool(self._sockets) or any(
            request.kind in (*DATA, "EventSource") and request.handed_over is None
            for request in self.in_flight()
        )

    @property
    def is_polling(self) -> bool:
        return clock() - self._last_poll < _POLL_INTERVAL

    def _socket_closed(self, event: Event) -> None:
        self._sockets.discard(event["requestId"])
        self.lost_data = True

    def note_event(self) -> None:
        self.events += 1
        self.had_event.set()

    async def _paused(self, event: Event, send: Send) -> None:
        key = event.get("networkId") or event["requestId"]
        with suppress(Error):  # the page gave the request up, or is gone
            if "responseStatusCode" in event and key in self.open:
                await self._answered(event, key, send)
            elif "responseStatusCode" in event or "responseErrorReason" in event:
                # Ended first: a font that misses the cache is asked for again at once, under the same ID.
                if "networkId" not in event or event["resourceType"] != "Document":
                    if "networkId" in event and key in self.open:
                        self._failing[key] = self.open[key]
                    self._end(key, failure=event.get("responseErrorReason"))
                await send("Fetch.continueRequest", requestId=event["requestId"])
            else:
                await self._asked(event, key, send)

    def _request(self, exchange: Exchange, kind: str, frame: str) -> Request:
        is_repeated = shape_of(exchange) in self._shapes
        return Request(exchange, kind, frame, not is_repeated or kind not in (*DATA, "Other"), is_repeated)

    async def _asked(self, event: Event, key: str, send: Send) -> None:
        job, sent = self._job, event["request"]
        url, limit = sent["url"], job.profile.limits.requests
        extra = job.credentials.headers_for(url)
        replaced = {name.lower() for name, _ in extra}
        headers = (*((k, v) for k, v in sent["headers"].items() if k.lower() not in replaced), *extra)
        body = b"".join(pybase64.b64decode(part.get("bytes", "")) for part in sent.get("postDataEntries", ()))
        request = self._request(
            Exchange(url, sent["method"], headers, body, is_decoded=True),
            event["resourceType"],
            event["frameId"],
        )
        request.is_first |= key in self.open and self.open[key].is_first  # a redirect's next hop
        self._shapes.add(shape_of(request.exchange))
        if not request.is_first:
            self._last_poll = clock()
        self.open[key] = request
        self._count += 1
        self.note_event()
        if event["resourceType"] == "Other" and not self._watches_workers:  # perhaps a shared worker's script
            self._watches_workers = True
            await watch_shared_workers(self._tab, self._paused)
        if self._count > limit:
            reason = f"the page made more than {limit:,} requests; the rest were not sent"
            job.log.fell_short(Cause.SIZE_LIMIT, reason)
        if self._count > limit or await self._is_refused(url, self._is_page(request)):
            self._end(key)
            await send("Fetch.failRequest", requestId=event["requestId"], errorReason="AccessDenied")
        elif extra:  # these headers do not follow a redirect, whose next hop comes through here again
            await send("Fetch.continueRequest", requestId=event["requestId"], headers=_entries(headers))
        else:
            await send("Fetch.continueRequest", requestId=event["requestId"])

    async def _is_refused(self, url: str, is_page: bool) -> bool:
        """Asks the guard about each request, since the tunnel sees only new connections."""
        try:
            if is_page:
                self._job.require_allowed(url)
            await self._job.route.guard.addresses(*endpoint(url))
        except (OSError, UnicodeError) as error:
            return isinstance(error, Refused)
        return False

    async def _answered(self, event: Event, key: str, send: Send) -> None:
        request, job = self.open[key], self._job
        exchange = request.exchange
        exchange.status, exchange.reason = event["responseStatusCode"], event.get("responseStatusText", "")
        exchange.headers = tuple(
            (entry["name"], entry["value"]) for entry in event.get("responseHeaders", ())
        )
        exchange.peer = job.route.peers.get(endpoint(exchange.url))
        job.credentials.learn_session(exchange.headers)
        if copy := self._tab.cache.answers(exchange):
            request.exchange = exchange = copy
        self._responses.append((exchange, request.kind))
        self._tab.reusable &= not exchange.header("accept-ch")  # the context would remember it
        is_page = self._is_page(request)
        if is_page:
            self.documents.append(exchange)
            self._sockets.clear()
            self._announced.clear()
            job.route.guard.arrived_at(exchange.url)
        elif exchange.status >= 500 or exchange.status == 429 or self._refuses_login(request):
            self._note_failure(request, f"HTTP {exchange.status}")
        if exchange.location is not None:
            with suppress(ValueError):
                target = urljoin(exchange.url, exchange.location)
                if urlsplit(target).scheme not in ("http", "https"):
                    job.route.guard.refuse(f"a redirect to {target[:200]} was not followed: it is not HTTP")
        elif is_page and self._never_ends:
            exchange.truncated = "time"
        elif exchange.status in (204, 205, 304) or exchange.method == "HEAD":
            request.handed_over = clock()
        elif not (exchange.first_fetched or await self._tap(event, request) or request.is_stream):
            await self._read_and_hand_over(event, request, send)
            return
        await send("Fetch.continueRequest", requestId=event["requestId"])

    def _refuses_login(self, request: Request) -> bool:
        """Without a login, a 401 only tells the page that its visitor is anonymous."""
        return request.exchange.status == 401 and self._job.credentials.logged_in

    async def _tap(self, event: Event, request: Request) -> bool:
        """Has the body copied to us as the page reads it, where the browser can do that."""
        # A page may leave a reply unread, and then no copy would come.
        may_go_unread = request.kind in ("Fetch", "XHR") and request.exchange.header("content-length")
        if request.kind == "Document" or may_go_unread or "networkId" not in event:
            return False
        request.exchange.truncated = "unspecified"  # until its end is seen
        try:
            await self._tab.send("Network.streamResourceContent", requestId=event["networkId"])
        except Error:  # a worker's request
            return False
        request.pieces = []
        return True

    async def _read_and_hand_over(self, event: Event, request: Request, send: Send) -> None:
        exchange = request.exchange
        exchange.truncated, request.pieces = "time", []
        stream = (await send("Fetch.takeResponseBodyAsStream", requestId=event["requestId"]))["stream"]
        try:
            while exchange.truncated == "time":
                piece = await send("IO.read", handle=stream, size=_READ_SIZE)
                data = (
                    pybase64.b64decode(piece["data"])
                    if piece.get("base64Encoded")
                    else piece["data"].encode()
                )
                if self._keep(request, data) and piece["eof"]:
                    exchange.truncated = None
        except Error:
            exchange.truncated = "disconnect"
            self._note_failure(request, "the connection broke")
        exchange.body, request.pieces = b"".join(request.pieces), None
        request.handed_over = clock()
        if exchange.truncated and request.kind != "Document":
            await send("Fetch.failRequest", requestId=event["requestId"], errorReason="Failed")
        else:
            await send(
                "Fetch.fulfillRequest",
                requestId=event["requestId"],
                responseCode=exchange.status,
                responsePhrase=exchange.reason or "OK",
                responseHeaders=_entries(exchange.headers),
                body=pybase64.b64encode_as_string(exchange.body),
            )
        if request.is_progress:
            self.last_progress = clock()
        self.note_event()
        await send("IO.close", handle=stream)

    def _keep(self, request: Request, data: bytes) -> bool:
        limits = self._job.profile.limits
        room = max(min(limits.body_bytes - request.size, limits.decoded_bytes - self._bytes), 0)
        if request.pieces is not None:
            request.pieces.append(data[:room])
        request.size += min(len(data), room)
        self._bytes += min(len(data), room)
        if len(data) > room and request.exchange.truncated != "length":
            request.exchange.truncated = "length"
            if request.kind != "Media":
                self._job.log.fell_short(
                    Cause.SIZE_LIMIT, f"{request.exchange.url} was cut at the size limit"
                )
        return len(data) <= room

    def note_stopped(self, sent: Event) -> None:
        """A page may repeat a request that it is never allowed, and must not be waited for meanwhile."""
        self._stopped.add(shape_of(Exchange(sent["url"], sent["method"])))

    def _announce(self, event: Event) -> None:
        sent = event["request"]
        exchange = Exchange(sent["url"], sent["method"])
        if exchange.url.startswith(("http:", "https:")) and shape_of(exchange) not in self._stopped:
            self._announced[event["requestId"]] = self._request(
                exchange, event.get("type", ""), event.get("frameId", "")
            )
            self.note_event()

    def _served_from_memory(self, event: Event) -> None:
        """Records a hit in the renderer's memory cache, which never reaches the network layer."""
        request = self._announced.get(event["requestId"])
        if request and (copy := self._tab.cache.copy_of(request.exchange.url)):
            self._responses.append((copy, request.kind))
            self.note_event()

    def _forget_announcement(self, event: Event) -> None:
        if self._announced.pop(event["requestId"], None):
            self.note_event()

    def _finished(self, event: Event) -> None:
        self._forget_announcement(event)
        self._end(event["requestId"])

    def _delivered(self, event: Event) -> None:
        self._forget_announcement(event)
        request = self.open.get(event["requestId"])
        if request and request.handed_over is not None:
            request.handed_over = clock()
        if request and event["response"].get("fromDiskCache"):
            copy = self._tab.cache.copy_of(request.exchange.url)
            request.exchange.first_fetched = copy.first_fetched if copy else None
        elif request and request.exchange.first_fetched:
            exchange = request.exchange
            exchange.body, exchange.truncated, exchange.first_fetched = b"", "unspecified", None
            reason = f"{exchange.url} was served again, and its body was not recorded"
            self._job.log.fell_short(Cause.LOAD_FAILED, reason)

    def _received(self, event: Event) -> None:
        request = self.open.get(event["requestId"])
        if request and "data" in event and not self._keep(request, pybase64.b64decode(event["data"])):
            self._end(event["requestId"])
            self._tab.reusable = False
            self._tab.spawn(self._stop_loading())

    async def _stop_loading(self) -> None:
        """Nothing but stopping the whole page's loading ends a body that is already flowing."""
        with suppress(Error):
            await self._tab.send("Page.stopLoading")

    def _failed(self, event: Event) -> None:
        self._forget_announcement(event)
        self.untrusted_certificate |= "ERR_CERT_AUTHORITY_INVALID" in event["errorText"]
        request = self._failing.pop(event["requestId"], None)
        if request and cause_of_load_error(event["errorText"]) is Cause.CONNECTION_LOST:
            self._note_failure(request, event["errorText"])
        self._end(event["requestId"], failure="Aborted" if event.get("canceled") else event["errorText"])

    def _end(self, key: str, failure: str | None = None) -> None:
        if (request := self.open.pop(key, None)) is None:
            return
        if request.pieces is not None:
            request.exchange.body = b"".join(request.pieces)
            if request.exchange.truncated == "unspecified":
                request.exchange.truncated = "disconnect" if failure else None
        if failure is not None and failure != "Aborted" and not self._is_page(request):
            self._note_failure(request, failure)
        if request.is_progress and not request.is_stream:
            self.last_progress = clock()
        self.note_event()

    def _note_failure(self, request: Request, error: str) -> None:
        """Logs a failed request for the page's own code or data. Other sites' trackers fail all the time."""
        self.lost_data |= request.kind in (*DATA, "EventSource")
        page = self.documents[-1].url if self.documents else self._job.url
        if request.kind in _CONTENT and request.is_first and origin(request.exchange.url) == origin(page):
            reason = f"part of the page did not load: {request.exchange.url} ({error})"
            self._job.log.fell_short(cause_of_load_error(error), reason)

    @property
    def exchanges(self) -> list[Exchange]:
        return [exchange for exchange, _ in self._responses]

    def learn_secrets(self) -> None:
        """Learns from all that the page has sent and got so far, since it may be showing any of it."""
        unfinished = [
            replace(request.exchange, body=b"".join(request.pieces or ())) for request in self.open.values()
        ]
        learn_secrets(self.exchanges + unfinished, self._job.redactor, self._job.profile.limits.decoded_bytes)

    def forget_earlier_pages(self) -> None:
        """Keeps only the last document, its redirects and what came after. Limits begin anew."""
        self.learn_secrets()
        first = len(self.documents) - 1
        while first and self.documents[first - 1].location is not None:
            first -= 1
        del self.documents[:first]
        start = next(n for n, exchange in enumerate(self.exchanges) if exchange is self.documents[0])
        del self._responses[:start]
        self._shapes.clear()
        self._count = self._bytes = 0
        self.lost_data = False

    def finish(self) -> list[Exchange]:
        """Every exchange so far. Bodies still arriving are kept as far as they got."""
        for request in self.open.values():
            if request.pieces is not None:
                request.exchange.body = b"".join(request.pieces)
                request.exchange.truncated = "time"
            # A late answer could set a cookie after the tab was wiped.
            self._tab.reusable &= request.handed_over is not None
        self._tab.cache.learn(self._job.url, self._responses)
        exchanges = self.exchanges
        if cached := sum(bool(exchange.first_fetched) for exchange in exchanges):
            self._job.log.did(
                "cache",
                (
                    f"reused {cached} public scripts, styles, fonts or images fetched for an earlier page "
                    "of this batch"
                ),
            )
        return exchanges


def _entries(headers: Headers) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers]
