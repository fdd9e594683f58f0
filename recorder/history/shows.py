"""What a capture, or one piece of its evidence, shows of its page. Pure."""

from enum import Enum
from typing import NamedTuple

from recorder.model.evidence import Capture, Evidence

_GONE_STATUSES = (404, 410)


class Shows(Enum):
    PAGE = "the whole page"
    GONE = "that the page is gone"
    PART = "part of the page"
    """Words that it has were on the page. Words that it lacks may have been there too."""
    NOTHING = "nothing of the page"


class Showing(NamedTuple):
    shows: Shows
    reason: str | None = None
    """Why it is not a version of the page."""

    @property
    def is_version(self) -> bool:
        return self.shows in (Shows.PAGE, Shows.GONE)


def classify(outcome: str, status: int | None, has_content: bool, reasons: str) -> Showing:
    by_status = _by_status(status)
    if outcome != "complete":
        is_part = outcome == "partial" and by_status is not Shows.NOTHING and has_content
        return Showing(Shows.PART if is_part else Shows.NOTHING, f"the capture is {outcome}: {reasons}")
    if by_status is Shows.NOTHING:
        return Showing(Shows.NOTHING, f"the server answered HTTP {status}")
    if by_status is Shows.PAGE and not has_content:
        return Showing(Shows.NOTHING, "the page has no text")
    return Showing(by_status)


def _by_status(status: int | None) -> Shows:
    if status in _GONE_STATUSES:
        return Shows.GONE
    return Shows.PAGE if status is None or 200 <= status < 300 else Shows.NOTHING


def capture_showing(capture: Capture) -> Showing:
    """For a capture that is not stored yet. `observe` also knows what a recrawl made of a stored one."""
    return classify(capture.outcome, capture.status, capture.has_content, "; ".join(capture.reasons))


def evidence_shows(evidence: Evidence) -> Shows:
    """Modes can differ: a server may challenge the raw fetch and let the browser in."""
    return Shows.NOTHING if evidence.blocked else _by_status(evidence.status)


def what_stood_in(evidence: Evidence) -> str | None:
    """What the evidence shows in place of the page, whose words and dates are not the page's."""
    if evidence.blocked:
        return f"what was shown instead of the page: {evidence.blocked}"
    return {
        Shows.GONE: f"the notice that the page is gone (HTTP {evidence.status})",
        Shows.NOTHING: f"an error page (HTTP {evidence.status})",
    }.get(evidence_shows(evidence))
