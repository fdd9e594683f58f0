"""Judges whether a page needed something that was stopped, or that failed, to show its content."""

from collections.abc import Collection, Sequence

from recorder.capture.browser.reach.elements import Tree
from recorder.capture.browser.reach.guard import Setback, is_same_site
from recorder.capture.browser.reach.limits import NotReached
from recorder.capture.browser.reach.moments import MomentReading
from recorder.capture.browser.reach.pieces import PlacedBlock
from recorder.capture.log import CaptureLog, Cause

# Fewer characters than this may be no more than a page's "Loading" or "Error".
_NOTICE_LENGTH = 40
_STOPPED = {
    "form": "a form from being sent",
    "navigation": "the page from being left",
    "window": "a window from opening",
    "socket": "a WebSocket message",
}


def log_stopped(log: CaptureLog, setbacks: Sequence[Setback], acts: Collection[str]) -> None:
    """`acts` are what `trial.js` stopped before it became a request."""
    for setback in setbacks[:5]:
        if setback.failure is None:
            log.did("guard", f"stopped {setback.method} {setback.url[:300]}")
    for act in acts:
        log.did("guard", f"stopped {_STOPPED.get(act, 'an act of the page')}")


def why_content_may_lack(
    setbacks: Sequence[Setback], acts: Collection[str], before: MomentReading, after: MomentReading
) -> NotReached | None:
    if not setbacks and not acts:
        return None
    if after.picked and all(_was_there(piece, before.tree, after.tree) for piece in after.picked):
        return None
    is_little = sum(len(piece.text) for piece in after.picked) < _NOTICE_LENGTH
    page = before.tree.snapshot.documents[0].url
    for setback in setbacks:
        if setback.is_data and (is_little or is_same_site(setback.url, page)):
            return _explain(setback)
    if is_little and "socket" in acts:
        why = "it needs a WebSocket message, which could change something and was not sent"
        return NotReached(Cause.PAGE_BEHAVIOUR, why)
    return None


def _was_there(piece: PlacedBlock, before: Tree, after: Tree) -> bool:
    """Whether the words were in the DOM already, and so came with no request."""
    old, new = (tree.by_id.get(piece.lineage[-1]) for tree in (before, after))
    return old is not None and new is not None and old.words == new.words


def _explain(setback: Setback) -> NotReached:
    if setback.failure:
        return NotReached(Cause.LOAD_FAILED, f"{setback.url[:300]} did not load ({setback.failure})")
    why = f"it needs {setback.method} {setback.url[:300]}, which could change something and was not sent"
    return NotReached(Cause.PAGE_BEHAVIOUR, why)
