"""One request in HTTP/2, on a connection of its own."""

from collections import deque
from collections.abc import AsyncGenerator, Iterable
from urllib.parse import urldefrag, urlsplit

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.exceptions import H2Error
from h2.settings import SettingCodes

from recorder.capture.http.connection import Connection, HungUp, NotHttp
from recorder.capture.http.exchange import Exchange
from recorder.capture.http.http1 import MAX_HEAD_BYTES, field_of
from recorder.model.records import Headers
from recorder.model.urls import origin

_STREAM = 1
_WINDOW = 1 << 24


class Http1Required(Exception):
    """The server asks for this request to be made again in HTTP/1.1."""


class _Protocol(H2Connection):
    def _receive_goaway_frame(self, frame):  # type: ignore[no-untyped-def]
        """A server that is closing down still finishes our stream, but h2 would accept no more of it."""
        if frame.error_code == ErrorCodes.NO_ERROR and frame.last_stream_id >= _STREAM:
            return [], []
        return super()._receive_goaway_frame(frame)


class _Stream:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._protocol = _Protocol(H2Configuration(validate_inbound_headers=False))
        self._events: deque[events.Event] = deque()

    def send(self, url: str, headers: Headers) -> None:
        protocol, target = self._protocol, urldefrag(url).url.removeprefix(origin(url))
        protocol.initiate_connection()
        protocol.update_settings(
            {
                SettingCodes.ENABLE_PUSH: 0,
                SettingCodes.INITIAL_WINDOW_SIZE: _WINDOW,
                SettingCodes.MAX_HEADER_LIST_SIZE: MAX_HEAD_BYTES,
            }
        )
        protocol.increment_flow_control_window(_WINDOW)
        start = (
            (":method", "GET"),
            (":authority", urlsplit(url).netloc),
            (":scheme", "https"),
            (":path", target),
        )
        fields = [(name.encode(), value.encode("latin-1", "replace")) for name, value in start + headers]
        protocol.send_headers(_STREAM, fields, end_stream=True)

    async def next_event(self) -> events.Event:
        """Raises if the stream ends in any way but its proper end."""
        while True:
            while not self._events:
                await self._receive()
            event = self._events.popleft()
            if getattr(event, "stream_id", _STREAM) != _STREAM:
                continue
            if not isinstance(event, events.StreamReset | events.ConnectionTerminated):
                return event
            raise Http1Required if event.error_code == ErrorCodes.HTTP_1_1_REQUIRED else HungUp

    async def _receive(self) -> None:
        self._connection.writer.write(self._protocol.data_to_send())
        if not (data := await self._connection.reader.read(1 << 16)):
            raise HungUp
        try:
            for event in self._protocol.receive_data(data):
                self._events.append(event)
                if isinstance(event, events.DataReceived):
                    self._protocol.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
        except H2Error as error:
            raise NotHttp(f"it breaks the rules of HTTP/2: {type(error).__name__}") from None


async def request(connection: Connection, exchange: Exchange) -> AsyncGenerator[bytes, None]:
    """Sends the request, and puts the response's head in `exchange`. Returns the pieces of the body."""
    sent = tuple(field for field in exchange.request_headers if field[0].lower() != "connection")
    stream = _Stream(connection)
    stream.send(exchange.url, tuple(field for field in sent if field[0].lower() != "host"))
    while not isinstance(event := await stream.next_event(), events.ResponseReceived):
        pass
    status = dict(event.headers).get(b":status", b"")
    if not status.isdigit() or len(status) > 3:
        raise NotHttp("it has no status")
    exchange.request_headers, exchange.version = sent, "2"
    exchange.status, exchange.headers = int(status), _fields(event.headers)
    return _body(stream, exchange)


async def _body(stream: _Stream, exchange: Exchange) -> AsyncGenerator[bytes, None]:
    if exchange.status in (204, 205, 304):  # their Content-Length may be that of a body that was not sent
        return
    size = 0
    try:
        while not isinstance(event := await stream.next_event(), events.StreamEnded):
            if isinstance(event, events.DataReceived):
                size += len(event.data)
                yield event.data
            elif isinstance(event, events.TrailersReceived):
                exchange.trailers = _fields(event.headers)
    except Http1Required:
        raise HungUp from None
    # h2 compares the length only if the stream ends with data.
    stated = exchange.header("content-length") or ""
    if stated.isdecimal() and stated.lstrip("0") != str(size).lstrip("0"):
        raise HungUp


def _fields(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    return tuple(
        field_of(name.decode("latin-1"), value.decode("latin-1"))
        for name, value in headers
        if not name.startswith(b":")
    )
