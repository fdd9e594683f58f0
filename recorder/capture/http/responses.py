"""Judges a response: is it a page, and is it worth another try?"""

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
