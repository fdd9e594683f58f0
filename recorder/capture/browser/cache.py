"""What a tab's HTTP cache may carry from one page of a batch to the next.

Only scripts, styles, fonts and images that the server declares to be the same for everyone, for an hour
or more. If anything else could have been stored, the whole cache is emptied.
"""

import re
from dataclasses import replace

from recorder.capture.http.exchange import Exchange
from recorder.capture.job import Job, clock
from recorder.model.base import now

MAX_SECONDS = 60
MAX_BYTES = 30_000_000
_LEAST_LIFETIME = 3600
_SAME_DATE_SECONDS = 1.2
_STATIC = ("Script", "Stylesheet", "Font", "Image")
_KEPT_FOR_GOOD = (300, 301, 308, 410)


def _is_shareable(exchange: Exchange, kind: str) -> bool:
    control = (exchange.header("cache-control") or "").lower()
    lifetime = re.search(r"(?<!-)max-age=(\d{1,12})", control)
    is_for_everyone = re.search("public|immutable", control) and not re.search("private|no-", control)
    is_whole = (exchange.method, exchange.status, exchange.truncated) == ("GET", 200, None)
    is_plain = exchange.header("date") and not exchange.header("set-cookie")
    return bool(
        kind in _STATIC
        and is_whole
        and is_plain
        and is_for_everyone
        and lifetime
        and int(lifetime[1]) >= _LEAST_LIFETIME
    )


def _may_be_stored(exchange: Exchange) -> bool:
    control = (exchange.header("cache-control") or "").lower()
    has_hint = "max-age" in control or any(map(exchange.header, ("expires", "etag", "last-modified")))
    return "no-store" not in control and (has_hint or exchange.status in _KEPT_FOR_GOOD)


class Cache:
    def __init__(self, job: Job) -> None:
        self._run_id, self._started = job.run_id, clock()
        self._pages: set[str] = set()
        self._originals: dict[str, Exchange] = {}
        self._is_spoiled = False

    def may_serve(self, job: Job) -> bool:
        """A page captured a second time gets everything anew, since that is how changes are seen."""
        size = sum(len(original.body) for original in self._originals.values())
        is_recent = self._run_id == job.run_id and clock() - self._started < MAX_SECONDS
        return is_recent and not self._is_spoiled and job.url not in self._pages and size < MAX_BYTES

    def learn(self, page: str, responses: list[tuple[Exchange, str]]) -> None:
        """Notes what the browser may have cached. Takes each response of a finished visit, with its kind."""
        self._pages.add(page)
        for exchange, kind in responses:
            if not _is_shareable(exchange, kind):
                self._is_spoiled |= _may_be_stored(exchange)
            elif exchange.first_fetched is None:
                self._originals[exchange.url] = exchange

    def answers(self, exchange: Exchange) -> Exchange | None:
        """The earlier response that this is a cached copy of, told by equal headers with an old Date."""
        copy = self.copy_of(exchange.url)
        if copy is None or copy.first_fetched is None or copy.headers != exchange.headers:
            return None
        return copy if (copy.date - copy.first_fetched).total_seconds() > _SAME_DATE_SECONDS else None

    def copy_of(self, url: str) -> Exchange | None:
        original = self._originals.get(url)
        return original and replace(original, date=now(), first_fetched=original.date)
