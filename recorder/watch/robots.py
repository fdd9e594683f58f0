"""What each site's robots.txt allows, by RFC 9309."""

from collections.abc import Sequence
from dataclasses import replace

from protego import Protego

from recorder.capture.engine import Engine
from recorder.capture.orders import Order
from recorder.model.evidence import Capture
from recorder.model.records import Draft
from recorder.model.urls import origin
from recorder.text.served import decompress

AGENT = "evidence-recorder"
_LONGEST = 512_000
MAX_CRAWL_DELAY = 60


def _rules(draft: Draft) -> Protego | str:
    """The rules, or why they are unknown, which forbids everything."""
    capture = draft.entry
    assert isinstance(capture, Capture)
    fetch = capture.evidence.get("http_fetch")
    if not fetch or not fetch.http or fetch.http.status >= 500 or fetch.http.status == 429:
        return f"robots.txt could not be read: {'; '.join(capture.reasons) or f'HTTP {capture.status}'}"
    body = next(record.payload for record in draft.records if record.id == fetch.parts[0].record_id)
    text = (
        decompress(body, fetch.http.content_encoding, _LONGEST)[0][:_LONGEST]
        if fetch.http.status < 300
        else b""
    )
    return Protego.parse(text.decode("utf-8-sig", errors="replace"))


class Robots:
    def __init__(self, engine: Engine, orders: Sequence[Order]) -> None:
        """Reads the file once for each origin among the orders."""
        sites = {origin(order.url): order for order in orders}
        asks = [
            Order(f"{site}/robots.txt", f"{site}/robots.txt", order.profile, ("http_fetch",), None)
            for site, order in sites.items()
        ]
        names = list(sites)
        self._rules = {
            names[position]: _rules(draft) for batch in engine.run(asks) for position, draft in batch
        }

    def objection(self, url: str) -> str | None:
        rules = self._rules[origin(url)]
        if isinstance(rules, str):
            return rules
        return None if rules.can_fetch(url, AGENT) else "robots.txt does not allow it"

    def paced(self, order: Order) -> Order:
        rules = self._rules[origin(order.url)]
        delay = None if isinstance(rules, str) else rules.crawl_delay(AGENT)
        return replace(order, pause=min(delay, MAX_CRAWL_DELAY)) if delay and delay > 0 else order
