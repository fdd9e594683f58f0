"""A request of a page's, for as long as its response is still to come."""

import re
from dataclasses import dataclass, field

from recorder.capture.http.exchange import Exchange
from recorder.capture.job import clock

DATA = ("XHR", "Fetch")
_NEVER_AWAITED = ("Media", "EventSource", "Ping", "Prefetch", "CSPViolationReport", "Manifest")
_PIXEL_BYTES = 128  # enough for one pixel as GIF, PNG or WebP


def shape_of(exchange: Exchange) -> str:
    """Equal for the requests of one poll, and for the pages of one list."""
    return exchange.method + re.sub(r"=[^&]*|[0-9a-f-]{8,}|\d+", "", exchange.url)


@dataclass
class Request:
    exchange: Exchange
    kind: str
    frame: str
    is_first: bool
    """No earlier request had its shape, so it is not a poll."""
    is_repeated: bool
    """An earlier request had its shape, though it need not be a poll: a gallery's pictures share one."""
    started: float = field(default_factory=clock)
    pieces: list[bytes] | None = None
    """The body so far, while the page reads it too."""
    size: int = 0
    handed_over: float | None = None
    """When we passed its whole body on to the page."""

    @property
    def is_stream(self) -> bool:
        return self.kind in _NEVER_AWAITED or "event-stream" in (self.exchange.header("content-type") or "")

    @property
    def is_progress(self) -> bool:
        """Whether its end may have brought the page something new, unlike a poll's or a tracking pixel's."""
        size = max(self.size, len(self.exchange.body))  # a cached body is not read again
        is_heartbeat = self.kind == "Image" and self.is_repeated and size <= _PIXEL_BYTES
        return self.is_first and not is_heartbeat
