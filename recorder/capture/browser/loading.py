"""Judges whether a page still waits for its content, from what it shows and what could still reach it."""

from typing import Any, NamedTuple

from recorder.capture.browser.tab import Tab
from recorder.capture.browser.traffic import Traffic


class LoadingSign(NamedTuple):
    description: str
    may_end: bool
    """Something could still bring the content in time, so the page is worth waiting for."""


async def loading_sign(
    tab: Tab, traffic: Traffic, seconds_left: float, unseen_too: bool = False
) -> LoadingSign | None:
    """`unseen_too` includes the signs below the screen that scrolling has yet to set off."""
    frames = await tab.ask_all("loadingSigns", unseen_too)
    signs = (_judge(frame, traffic, seconds_left) for frame in frames.values() if frame)
    return max(filter(None, signs), key=lambda sign: sign.may_end, default=None)


def _judge(frame: dict[str, Any], traffic: Traffic, seconds_left: float) -> LoadingSign | None:
    kind, has_timer = frame["kind"], frame["nextTimerIn"] is not None
    if kind is None:
        is_waiting = frame["isEmpty"] and traffic.expects_data
        return LoadingSign("no content", may_end=True) if is_waiting else None
    timer_is_in_time = has_timer and frame["nextTimerIn"] / 1000 < seconds_left
    may_end = traffic.expects_data or traffic.is_polling or timer_is_in_time
    if frame["isDeclared"] or frame["isEmpty"]:
        return LoadingSign(kind, may_end or frame["hasWorkDue"])
    # Beside content, what only looks like a spinner is an ornament, unless data is to come or was lost.
    return LoadingSign(kind, may_end) if may_end or has_timer or traffic.lost_data else None
