"""What each site's robots.txt allows, by RFC 9309."""

from collections.abc import Iterable
from dataclasses import replace
from time import monotonic

from protego import Protego

from recorder.capture.http.guard import Zone
from recorder.capture.pool.engine import Engine
from recorder.capture.pool.workers import Captured
from recorder.capture.request import CaptureRequest
from recorder.crawl.files import file_order, served_body, why_not
from recorder.model.urls import origin, without_userinfo

AGENT = "evidence-recorder"
FORBIDDEN = "robots.txt does not allow it"
MAX_CRAWL_DELAY = 60
_LONGEST = 512_000
_KEPT_SECONDS = 24 * 3600


def _rules(draft: Captured) -> Protego | str:
    """The rules, or why they are unknown, which forbids everything."""
    fetch = draft.entry.evidence.get("http_fetch")
    status = fetch.http.status if fetch and fetch.http else None
    if not fetch or not status or status >= 500 or status == 429 or fetch.truncated in ("time", "disconnect"):
        return f"robots.txt could not be read: {why_not(draft)}"
    text = served_body(draft, _LONGEST) if status < 300 else b""
    return Protego.parse(text.decode("utf-8-sig", errors="replace"))


def _site(order: CaptureRequest) -> tuple[str, Zone | None]:
    return origin(order.url), order.reach


class Robots:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._since = engine, monotonic()
        self._rules: dict[tuple[str, Zone | None], Protego | str] = {}

    def read_for(self, orders: Iterable[CaptureRequest]) -> None:
        """Reads the file of each origin among the orders, unless its rules are known."""
        if monotonic() - self._since > _KEPT_SECONDS:
            self._rules, self._since = {}, monotonic()
        unknown = {
            _site(each): each for each in orders if not isinstance(self._rules.get(_site(each)), Protego)
        }
        sites = list(unknown)
        asks = [file_order(f"{site[0]}/robots.txt", unknown[site], _LONGEST) for site in sites]
        for batch in self._engine.run(asks):
            self._rules |= {sites[position]: _rules(draft) for position, draft in batch}

    def objection(self, order: CaptureRequest) -> str | None:
        rules = self._rules[_site(order)]
        if isinstance(rules, str):
            return rules
        return None if rules.can_fetch(without_userinfo(order.url), AGENT) else FORBIDDEN

    def paced(self, order: CaptureRequest) -> CaptureRequest:
        rules = self._rules[_site(order)]
        delay = min((not isinstance(rules, str) and rules.crawl_delay(AGENT)) or 0, MAX_CRAWL_DELAY)
        return replace(order, pause=delay) if delay > order.pause else order
