"""Judges a response: is it a page, and is it worth another try?"""

import re
from email.utils import parsedate_to_datetime

from recorder.capture.http.exchange import Exchange
from recorder.model.base import now
from recorder.text.served import format_of

TRANSIENT_STATUSES = (408, 429, 502, 503, 504)


def is_page(exchange: Exchange, body: bytes) -> bool:
    """Whether a browser would show it as a web page, so that the browser modes apply."""
    is_download = (exchange.header("content-disposition") or "").lower().startswith("attachment")
    is_html = format_of(body, exchange.header("content-type")) == "html"
    is_bare_error = exchange.status >= 400 and not body and not exchange.truncated
    return is_html and not is_download and exchange.status not in (204, 205, 304) and not is_bare_error


def is_part(exchange: Exchange) -> bool:
    """The recorder asks for no range, so a 206 is whole only if it says so and has that many bytes."""
    stated = re.fullmatch(r"bytes[ =]0-(\d{1,18})/(\d{1,18})", exchange.header("content-range") or "", re.I)
    is_whole = stated is not None and int(stated[1]) + 1 == int(stated[2])
    # A body that was decoded or masked no longer has the length that was sent.
    is_as_sent = not (exchange.masked or (exchange.is_decoded and exchange.header("content-encoding")))
    if stated and is_as_sent:
        is_whole &= len(exchange.body) == int(stated[2])
    return exchange.status == 206 and not is_whole


def status_fault(exchange: Exchange) -> str | None:
    """Why the status rules out that this is the server's whole answer."""
    if not 200 <= exchange.status <= 599:
        return f"the server answered with the status {exchange.status}, which no final HTTP response has"
    if is_part(exchange):
        return "the server sent only a part (HTTP 206), though the whole was asked for"
    return None


def may_hide_a_cut(exchange: Exchange) -> bool:
    """Chromium decompresses a cut body without complaint, if only the connection's end marked its end."""
    is_framed = exchange.header("content-length") or exchange.header("transfer-encoding")
    is_http1 = exchange.url.startswith("http:") or exchange.header("connection")
    return bool(exchange.header("content-encoding") and is_http1 and not is_framed)


def retry_after(exchange: Exchange) -> float | None:
    value = (exchange.header("retry-after") or "").strip()
    try:
        return (
            float(value)
            if value.isdecimal()
            else max((parsedate_to_datetime(value) - now()).total_seconds(), 0)
        )
    except (ValueError, TypeError):
        return None
