"""When and how a URL is looked at next. Time is always passed in."""

import re
from datetime import datetime, timedelta

from recorder.model.records import Headers
from recorder.model.watch import WatchState

SHORTEST = timedelta(minutes=5)
FULL_FETCH_AFTER_LOOKS = 10
FULL_FETCH_AFTER = timedelta(days=7)
INTERVALS_BEFORE_ALARM = 2
# Anything that can put text on a page without its HTML changing.
_ACTIVE = re.compile(
    (
        r"<(?:i?frame|object|embed)\b|<script\b(?![^<>]*\bapplication/(?:ld\+)?json)"
        r"|\son(?:load|error|pageshow)\s*=|http-equiv\s*=\s*.?refresh"
    ),
    re.I,
)


def is_static(html: str | None) -> bool:
    return not _ACTIVE.search(html or "")


def may_show_pictures(html: str | None) -> bool:
    return bool(re.search(r"<img\b|url\(", html or "", re.I))


def next_interval(usual: timedelta, state: WatchState, is_eventful: bool) -> timedelta:
    """A quarter after a change, a redirect or an error; then doubling back to the usual."""
    if is_eventful:
        return min(max(usual / 4, SHORTEST), usual)
    return min(2 * timedelta(seconds=state.interval_seconds), usual) if state.interval_seconds else usual


def validators(state: WatchState, now: datetime) -> Headers:
    """The headers for a conditional request. There are none when a full fetch is due."""
    is_full_due = (
        state.conditional_looks >= FULL_FETCH_AFTER_LOOKS
        or not state.fetched_at
        or now - state.fetched_at >= FULL_FETCH_AFTER
    )
    if state.distrusts_validators or is_full_due:
        return ()
    if state.etag:
        return (("If-None-Match", state.etag),)
    return (("If-Modified-Since", state.last_modified),) if state.last_modified else ()
