"""A recent capture of a page, made now if there is none."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from recorder.capture.http.guard import Zone
from recorder.capture.request import CaptureRequest, requests_for, source_request
from recorder.catalogue import Catalogue
from recorder.history.pages import PageHistory
from recorder.model.base import MODES, Mode, now
from recorder.model.evidence import Capture
from recorder.model.urls import normalise, without_userinfo
from recorder.model.watch import Source
from recorder.watch.registry import source_of, url_to_request

RunCaptures = Callable[[Sequence[CaptureRequest]], Iterator[tuple[int, Capture]]]


def recent_captures(
    catalogue: Catalogue, run: RunCaptures, urls: Sequence[str], max_age: timedelta, is_public_only: bool
) -> list[Capture]:
    """A watched page is captured as its source says, or its facts would seem to have changed."""
    found: dict[str, Capture | None] = {}
    missing, requests = [], []
    for url in map(normalise, urls):
        source = source_of(catalogue, url)
        modes: tuple[Mode, ...] = ("http_fetch",) if source and not source.settings.render else MODES
        recent = PageHistory(catalogue.store, without_userinfo(url)).recent(now() - max_age)
        capture = catalogue.readable_capture(recent.capture_id) if recent else None
        found[url] = capture if capture and {*modes} <= {*capture.modes} else None
        if found[url] is None:
            request = _request(url, modes, source)
            missing.append(url)
            requests.append(replace(request, reach=Zone.PUBLIC) if is_public_only else request)
    for position, capture in run(requests):
        found[missing[position]] = capture
    return [capture for capture in found.values() if capture]


def _request(url: str, modes: tuple[Mode, ...], source: Source | None) -> CaptureRequest:
    (request,) = requests_for([url], modes, source.settings.profile if source else None, {}, None)
    if source and (registered := url_to_request(source, url)):
        return source_request(registered, request.profile, modes, source.settings.allowed_hosts)
    return request
