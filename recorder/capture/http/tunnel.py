"""A SOCKS5 listener on loopback that carries all of a tab's traffic, so nothing gets past the guard."""

import asyncio
import select
import socket
import ssl
from contextlib import suppress

import h11

from recorder.capture.http.connection import Connection, authority, connection_failure
from recorder.capture.http.route import Route

_CONNECTED = b"\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00"
_TLS_HANDSHAKE = b"\x16"
_OFFERS_HTTP2 = b"\x02h2\x08http/1.1"  # in a ClientHello; Chromium leaves it out for a WebSocket
_CHUNK = 1 << 18


class Tunnel:
    def __init__(self, bridged: bool = False) -> None:
        """If `bridged`, TLS ends here and a second connection, checked against our CAs, goes on."""
        self.route: Route | None = None
        self._bridged = bridged
        self._tasks: set[asyncio.Task[None]] = set()
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self._listener.setblocking(False)
        self.address = f"socks5://127.0.0.1:{self._listener.getsockname()[1]}"
        self._accepting = asyncio.create_task(self._accept())

    def drop_connections(self) -> None:
        self.route = None
        for task in self._tasks:
            task.cancel()

    async def close(self) -> None:
        self.drop_connections()
        self._accepting.cancel()
        await asyncio.gather(self._accepting, *self._tasks, return_exceptions=True)
        self._listener.close()

    async def _accept(self) -> None:
        while True:
            client, _ = await asyncio.get_running_loop().sock_accept(self._listener)
            task = asyncio.create_task(self._serve(client, self.route))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _serve(self, client: socket.socket, route: Route | None) -> None:
        with client, suppress(OSError, IndexError, UnicodeError, h11.ProtocolError):
            if route is None:
                return
            loop = asyncio.get_running_loop()
            await loop.sock_recv(client, 257)
            await loop.sock_sendall(client, b"\x05\x00")
            request = await loop.sock_recv(client, 262)  # Chromium always sends the host as a name
            host, port = request[5 : 5 + request[4]].decode("ascii").lower(), int.from_bytes(request[-2:])
            # Only the first bytes tell whether this is TLS, which decides on the proxy.
            await loop.sock_sendall(client, _CONNECTED)
            opening = await _peek(client)
            try:
                if opening:
                    await self._carry(client, route, host, port, opening)
            except OSError as error:
                route.failures.setdefault((host, port), connection_failure(error))

    async def _carry(self, client: socket.socket, route: Route, host: str, port: int, opening: bytes) -> None:
        secure = opening.startswith(_TLS_HANDSHAKE)
        tunnel = secure or b"\r\nupgrade: websocket" in opening.lower()
        bridge = None
        if secure and self._bridged:
            from recorder.capture.http.bridge import bridge_context

            server = await route.connect_with_tls(host, port, http2=_OFFERS_HTTP2 in opening)
            bridge = bridge_context(server.is_http2)
        else:
            server = await route.connect(host, port, secure, tunnel)
        try:
            reader, writer = await _streams(client, bridge)
            try:
                upload = (
                    _copy(reader, server.writer)
                    if server.proxy_headers is None
                    else _forward_to_proxy(reader, server, authority(host, port))
                )
                directions = [asyncio.create_task(upload), asyncio.create_task(_copy(server.reader, writer))]
                try:
                    await asyncio.wait(directions, return_when=asyncio.FIRST_COMPLETED)
                finally:
                    for direction in directions:
                        direction.cancel()
            finally:
                writer.close()
        finally:
            server.close()


async def _peek(client: socket.socket) -> bytes:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    try:
        loop.add_reader(client, readable.set)
    except NotImplementedError:  # Windows' event loop
        await asyncio.to_thread(select.select, [client], [], [], 60)
    else:
        try:
            await readable.wait()
        finally:
            loop.remove_reader(client)
    return client.recv(16384, socket.MSG_PEEK)


async def _streams(
    client: socket.socket, context: ssl.SSLContext | None
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(limit=_CHUNK)
    protocol = asyncio.StreamReaderProtocol(reader)
    # A duplicate, so that the transport can finish sending after our own handle is closed.
    transport, _ = await loop.connect_accepted_socket(lambda: protocol, client.dup(), ssl=context)
    transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return reader, asyncio.StreamWriter(transport, protocol, reader, loop)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(_CHUNK):
            writer.write(data)
            await writer.drain()


async def _forward_to_proxy(reader: asyncio.StreamReader, server: Connection, target: str) -> None:
    """Rewrites plain requests to name their whole URL, since many proxies tunnel only to port 443."""
    pending = b""
    with suppress(OSError, h11.ProtocolError):
        while True:
            incoming, outgoing = h11.Connection(h11.SERVER), h11.Connection(h11.CLIENT)
            if pending:
                incoming.receive_data(pending)
            while incoming.their_state is not h11.DONE:
                event = incoming.next_event()
                if event is h11.NEED_DATA:
                    incoming.receive_data(await reader.read(_CHUNK))
                    continue
                if isinstance(event, h11.Request):
                    headers = [
                        *event.headers.raw_items(),
                        *((name.encode(), value.encode()) for name, value in server.proxy_headers or ()),
                    ]
                    url = b"http://" + target.encode() + event.target
                    event = h11.Request(method=event.method, target=url, headers=headers)
                if not isinstance(event, h11.Request | h11.Data | h11.EndOfMessage):
                    return
                server.writer.write(outgoing.send(event) or b"")
                await server.writer.drain()
            pending = incoming.trailing_data[0]
