"""The `http_fetch` mode: our own HTTP/1.1 requests, with every hop kept."""

import asyncio
import ssl
import sys
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, urldefrag, urljoin, urlsplit

import h11

from recorder.capture.http.cookies import Cookies
from recorder.capture.http.exchange import Exchange
from recorder.capture.http.guard import Refused
from recorder.capture.http.route import Connection, connection_failure
from recorder.capture.job import Job, clock
from recorder.capture.log import Cause, Shortfall
from recorder.model.errors import InputError
from recorder.model.evidence import Tls
from recorder.model.records import Headers
from recorder.model.urls import endpoint, normalise, origin, without_userinfo
from recorder.model.version import SOFTWARE
from recorder.text.served import media_type

MAX_REDIRECTS = 20
MAX_HEADER_BYTES = 262_144
USER_AGENT = f"Mozilla/5.0 (compatible; {SOFTWARE})"
_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"


@dataclass
class Fetched:
    exchanges: list[Exchange] = field(default_factory=list)
    failure: Shortfall | None = None
    """Why there is no final response."""

    @property
    def final(self) -> Exchange | None:
        return None if self.failure else self.exchanges[-1]


async def fetch(job: Job, answered: asyncio.Event) -> Fetched:
    """Requests the page and follows its redirects. Sets `answered` once the final response has begun."""
    job = replace(job, route=job.route.fork())
    result, url, jar = Fetched(), job.url, Cookies(job.credentials.storage_state)
    try:
        while len(result.exchanges) <= MAX_REDIRECTS:
            exchange = await _exchange(job, url, jar, answered)
            result.exchanges.append(exchange)
            job.credentials.learn_session(exchange.headers)
            job.route.guard.arrived_at(url)
            if exchange.location is None:
                return result
            url = _next_url(job, url, exchange.location)
        reason = f"redirect loop: stopped after {MAX_REDIRECTS} redirects"
        result.failure = Shortfall(Cause.REDIRECT_LOOP, reason)
    except TimeoutError:
        result.failure = Shortfall(Cause.TIME_LIMIT, "the server did not answer in time")
    except h11.ProtocolError as error:
        # h11 has one class for all of a peer's faults, and tells them apart only in the message.
        if "ConnectionClosed" in str(error) or "without sending" in str(error):
            result.failure = Shortfall(Cause.CONNECTION_LOST, "the server hung up without an answer")
        else:
            result.failure = Shortfall(Cause.NOT_HTTP, f"the answer is not HTTP ({error})")
    except (OSError, UnicodeError) as error:
        result.failure = connection_failure(error)
    return result


def _next_url(job: Job, url: str, location: str) -> str:
    # Servers put raw UTF-8 in Location; its bytes came to us as Latin-1.
    escaped = quote(location.encode("latin-1"), safe=bytes(range(0x21, 0x7F)))
    try:
        target = urljoin(url, escaped)
        if urlsplit(target).scheme not in ("http", "https"):
            raise job.route.guard.refuse(f"a redirect to {target[:200]} was not followed: it is not HTTP")
        target = without_userinfo(normalise(target))
    except (InputError, ValueError):
        raise Refused(f"the redirect to {escaped[:200]} is not a valid URL") from None
    job.require_allowed(target)
    fragment = urldefrag(url).fragment
    return f"{target}#{fragment}" if fragment and "#" not in target else target


async def _exchange(job: Job, url: str, jar: Cookies, answered: asyncio.Event) -> Exchange:
    (host, port), secure = endpoint(url), url.startswith("https:")
    language = job.profile.locale
    headers = {
        "Host": urlsplit(url).netloc,
        "User-Agent": job.profile.user_agent or USER_AGENT,
        "Accept": _ACCEPT,
        "Accept-Language": f"{language},{language.partition('-')[0]};q=0.9" if "-" in language else language,
        "Accept-Encoding": "gzip",
        "Connection": "close",
    }
    headers |= dict(job.validators + jar.headers_for(url) + job.credentials.headers_for(url))
    exchange = Exchange(url, request_headers=tuple(headers.items()))
    protocol = h11.Connection(h11.CLIENT, max_incomplete_event_size=MAX_HEADER_BYTES)
    async with asyncio.timeout_at(job.deadline):
        connection = await job.route.connect(host, port, secure, tunnel=secure)
    try:
        async with asyncio.timeout_at(job.deadline):
            if secure:
                await job.route.secure(connection, host)
                exchange.tls = _tls(connection.writer.get_extra_info("ssl_object"))
            await _send_and_read_head(connection, protocol, exchange)
        is_page = media_type(exchange.header("content-type")) in ("text/html", None)
        # HTML that never ends must leave time for the browser, unless that has already started.
        is_before_browser = is_page and job.wants_browser and not answered.is_set()
        deadline = (clock() + job.deadline) / 2 if is_before_browser else job.deadline
        if exchange.location is None:
            answered.set()
        await _read_body(connection, protocol, exchange, job.profile.limits.body_bytes, deadline)
    finally:
        connection.writer.transport.abort()
    jar.receive(url, exchange.headers)
    return exchange


async def _next_event(connection: Connection, protocol: h11.Connection) -> object:
    while (event := protocol.next_event()) is h11.NEED_DATA:
        protocol.receive_data(await connection.reader.read(1 << 20))
    return event


def _text(headers: Any) -> Headers:
    return tuple((name.decode("latin-1"), value.decode("latin-1")) for name, value in headers.raw_items())


async def _send_and_read_head(connection: Connection, protocol: h11.Connection, exchange: Exchange) -> None:
    target, headers = urldefrag(exchange.url).url, exchange.request_headers
    if connection.proxy and not exchange.tls:
        headers += connection.proxy.headers
    else:
        target = target.removeprefix(origin(target))
    encoded = [(name.encode(), value.encode("latin-1", "replace")) for name, value in headers]
    for event in (h11.Request(method="GET", target=target, headers=encoded), h11.EndOfMessage()):
        connection.writer.write(protocol.send(event) or b"")
    while not isinstance(response := await _next_event(connection, protocol), h11.Response):
        if not isinstance(response, h11.InformationalResponse):
            raise ConnectionAbortedError("the server hung up without an answer")
    exchange.status, exchange.reason = response.status_code, response.reason.decode("latin-1")
    exchange.version, exchange.headers = response.http_version.decode(), _text(response.headers)
    exchange.peer, exchange.proxy = connection.peer, str(connection.proxy) if connection.proxy else None


async def _read_body(
    connection: Connection, protocol: h11.Connection, exchange: Exchange, limit: int, deadline: float
) -> None:
    body = bytearray()
    try:
        async with asyncio.timeout_at(deadline):
            while isinstance(event := await _next_event(connection, protocol), h11.Data):
                body += event.data
                if len(body) > limit:
                    exchange.truncated = "length"
                    del body[limit:]
                    break
        if isinstance(event, h11.EndOfMessage):
            exchange.trailers = _text(event.headers)
    except TimeoutError:
        exchange.truncated = "time"
    except (OSError, h11.ProtocolError):
        exchange.truncated = "disconnect"
    exchange.body = bytes(body)


def _tls(session: Any) -> Tls:
    return Tls(
        version=session.version(), cipher=session.cipher()[0], certificates=_certificate_chain(session)
    )


def _certificate_chain(session: Any) -> tuple[str, ...]:
    """The certificates as the server sent them, in PEM."""
    if sys.version_info >= (3, 13):
        return tuple(map(ssl.DER_cert_to_PEM_cert, session.get_unverified_chain()))
    # Before 3.13 the public API gives only the first certificate. Those versions get security fixes alone,
    # so the private method will not change.
    return tuple(certificate.public_bytes() for certificate in session._sslobj.get_unverified_chain() or ())
