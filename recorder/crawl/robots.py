"""Reads and keeps each site's robots.txt."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from time import monotonic

from protego import Protego

from recorder.capture.http.guard import Zone
from recorder.capture.http.robots import AGENT, LONGEST, rules_in
from recorder.capture.pool.engine import Engine
from recorder.capture.pool.workers import Captured
from recorder.capture.request import CaptureRequest
from recorder.crawl.files import file_request, served_body, why_unread
from recorder.model.urls import origin, without_userinfo

MAX_CRAWL_DELAY = 60
_KEPT_SECONDS = 24 * 3600


def _rules(draft: Captured) -> Protego | str:
    """The rules, or why they are unknown, which forbids everything."""
    fetch = draft.entry.evidence.get("http_fetch")
    if fetch and fetch.http:
        rules = rules_in(fetch.http.status, fetch.truncated, served_body(draft, LONGEST))
        if rules is not None:
            return rules
    return f"robots.txt could not be read: {why_unread(draft)}"


def site_of(request: CaptureRequest) -> tuple[str, Zone | None]:
    return origin(request.url), request.reach


def robots_request(page: CaptureRequest) -> CaptureRequest:
    return file_request(f"{origin(page.url)}/robots.txt", page.profile, page.reach, LONGEST)


class Robots:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._since = engine, monotonic()
        self._rules: dict[tuple[str, Zone | None], Protego | str] = {}

    def read_for(self, requests: Iterable[CaptureRequest]) -> None:
        """Reads the file of each origin among the requests, unless its rules are known."""
        if monotonic() - self._since > _KEPT_SECONDS:
            self._rules, self._since = {}, monotonic()
        pages = [
            *{site_of(request): request for request in requests if not self.has_rules_for(request)}.values()
        ]
        for batch in self._engine.run(map(robots_request, pages)):
            for position, draft in batch:
                self.learn(pages[position], draft)

    def learn(self, page: CaptureRequest, draft: Captured) -> None:
        """Takes in what `robots_request` got for this page."""
        self._rules[site_of(page)] = _rules(draft)

    def has_rules_for(self, request: CaptureRequest) -> bool:
        """Whether the robots.txt of this page's site has been read."""
        return isinstance(self._rules.get(site_of(request)), Protego)

    def objection(self, request: CaptureRequest) -> str | None:
        rules = self._rules[site_of(request)]
        if isinstance(rules, str):
            return rules
        return (
            None if rules.can_fetch(without_userinfo(request.url), AGENT) else "robots.txt does not allow it"
        )

    def paced(self, request: CaptureRequest) -> CaptureRequest:
        rules = self._rules[site_of(request)]
        if isinstance(rules, str):
            return request
        if request.linked_documents:
            request = replace(request, robots_allow=partial(rules.can_fetch, user_agent=AGENT))
        delay = min(rules.crawl_delay(AGENT) or 0, MAX_CRAWL_DELAY)
        return replace(request, pause=delay) if delay > request.pause else request
