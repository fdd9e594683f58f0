"""The `http_fetch` mode: our own requests, with every hop kept."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import ExitStack, aclosing
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import quote, urldefrag, urlsplit

from recorder.capture.http import http1
from recorder.capture.http.connection import connection_failure
from recorder.capture.http.cookies import Cookies
from recorder.capture.http.exchange import Exchange
from recorder.capture.http.guard import Refused
from recorder.capture.job import Job, clock
from recorder.capture.log import Cause, Shortfall
from recorder.model.errors import InputError
from recorder.model.records import Headers
from recorder.model.urls import endpoint, normalise, origin, without_userinfo
from recorder.model.version import SOFTWARE
from recorder.text.served import media_type

MAX_REDIRECTS = 20
USER_AGENT = f"Mozilla/5.0 (compatible; {SOFTWARE})"
_MOBILE_USER_AGENT = f"Mozilla/5.0 (Linux; Android 10; K) Mobile (compatible; {SOFTWARE})"
_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"


class Referrer(NamedTuple):
    """The page for which a document is fetched."""

    url: str
    cookies: Cookies

    def headers_for(self, url: str) -> Headers:
        """As browsers have it: another origin learns only ours, and nothing if TLS would be lost."""
        if self.url.startswith("https:") and not url.startswith("https:"):
            return ()
        is_own = origin(url) == origin(self.url)
        return (("Referer", urldefrag(self.url).url if is_own else f"{origin(self.url)}/"),)


@dataclass
class Fetched:
    exchanges: list[Exchange] = field(default_factory=list)
    failure: Shortfall | None = None
    """Why there is no final response."""
    cookies: Cookies = field(default_factory=lambda: Cookies(None))

    @property
    def final(self) -> Exchange | None:
        return None if self.failure else self.exchanges[-1]


async def fetch(job: Job, answered: asyncio.Event, referrer: Referrer | None = None) -> Fetched:
    """Requests the page and follows its redirects. Sets `answered` once the final response has begun."""
    job = replace(job, route=job.route.fork())
    jar = referrer.cookies if referrer else Cookies(job.credentials.storage_state)
    result, url = Fetched(cookies=jar), job.url
    try:
        while len(result.exchanges) <= MAX_REDIRECTS:
            exchange = await _exchange(job, url, jar, answered, referrer)
            result.exchanges.append(exchange)
            job.credentials.learn_session(exchange.headers)
            job.route.guard.arrived_at(url)
            if exchange.location is None:
                return result
            url = _next_url(job, exchange)
        reason = f"redirect loop: stopped after {MAX_REDIRECTS} redirects"
        result.failure = Shortfall(Cause.REDIRECT_LOOP, reason)
    except TimeoutError:
        result.failure = Shortfall(Cause.TIME_LIMIT, "the server did not answer in time")
    except (OSError, UnicodeError) as error:
        result.failure = connection_failure(error)
    return result


def resolve_location(redirect: Exchange) -> str | None:
    """Where a browser would go next. None if that is no URL."""
    from ada_url import join_url

    # Servers put raw UTF-8 in Location; its bytes came to us as Latin-1.
    escaped = quote((redirect.location or "").encode("latin-1", "replace"), safe=bytes(range(0x21, 0x7F)))
    try:
        return join_url(redirect.url, escaped)
    except ValueError:
        return None


def _next_url(job: Job, redirect: Exchange) -> str:
    target = resolve_location(redirect)
    if target and not target.startswith(("http:", "https:")):
        raise job.route.guard.refuse(f"a redirect to {target[:200]} was not followed: it is not HTTP")
    try:
        target = without_userinfo(normalise(target or ""))
    except InputError:
        raise Refused(f"the redirect to {(redirect.location or '')[:200]!a} is not a valid URL") from None
    job.require_allowed(target)
    fragment = urldefrag(redirect.url).fragment
    return f"{target}#{fragment}" if fragment and "#" not in target else target


async def _exchange(
    job: Job, url: str, jar: Cookies, answered: asyncio.Event, referrer: Referrer | None
) -> Exchange:
    language = job.profile.locale
    headers = {
        "Host": urlsplit(url).netloc,
        "User-Agent": job.profile.user_agent or (_MOBILE_USER_AGENT if job.profile.mobile else USER_AGENT),
        "Accept": _ACCEPT,
        "Accept-Language": f"{language},{language.partition('-')[0]};q=0.9" if "-" in language else language,
        "Accept-Encoding": "gzip",
        "Connection": "close",
    }
    headers |= dict(job.validators + jar.headers_for(url) + job.credentials.headers_for(url))
    if referrer:
        headers |= dict(referrer.headers_for(url))
    exchange = Exchange(url, request_headers=tuple(headers.items()))
    with ExitStack() as cleanup:
        async with asyncio.timeout_at(job.deadline):
            pieces = await _send(job, exchange, cleanup)
        is_page = media_type(exchange.header("content-type")) in ("text/html", None)
        # HTML that never ends must leave time for the browser, unless that has already started.
        is_before_browser = is_page and job.wants_browser and not answered.is_set()
        deadline = (clock() + job.deadline) / 2 if is_before_browser else job.deadline
        if exchange.location is None:
            answered.set()
        await _read_body(pieces, exchange, job.profile.limits.body_bytes, deadline)
    jar.receive(url, exchange.headers)
    return exchange


async def _send(
    job: Job, exchange: Exchange, cleanup: ExitStack, http2: bool = True
) -> AsyncGenerator[bytes, None]:
    """Sends the request and reads the response's head. Returns the pieces of the body."""
    host, port = endpoint(exchange.url)
    if exchange.url.startswith("https:"):
        connection = await job.route.connect_with_tls(host, port, http2)
    else:
        connection = await job.route.connect(host, port, secure=False, tunnel=False)
    cleanup.callback(connection.close)
    exchange.peer, exchange.proxy, exchange.tls = connection.peer, connection.proxy, connection.tls
    if not connection.is_http2:
        return await http1.request(connection, exchange)
    from recorder.capture.http.http2 import Http1Required, request

    try:
        return await request(connection, exchange)
    except Http1Required:
        return await _send(job, exchange, cleanup, http2=False)


async def _read_body(
    pieces: AsyncGenerator[bytes, None], exchange: Exchange, limit: int, deadline: float
) -> None:
    body = bytearray()
    try:
        async with asyncio.timeout_at(deadline), aclosing(pieces):
            async for piece in pieces:
                body += piece
                if len(body) > limit:
                    exchange.truncated = "length"
                    del body[limit:]
                    break
    except TimeoutError:
        exchange.truncated = "time"
    except OSError:
        exchange.truncated = "disconnect"
    exchange.body = bytes(body)
