"""Judges whether a page needed something that was stopped, or that failed, to show its content."""

from recorder.capture.browser.reach.elements import PageElement, Tree
from recorder.capture.browser.reach.guard import RequestGuard, Setback, is_same_site
from recorder.capture.browser.reach.limits import NotReached
from recorder.capture.browser.reach.moments import MomentReading
from recorder.capture.browser.reach.pieces import PlacedBlock
from recorder.capture.browser.reach.script import TrialScript
from recorder.capture.log import CaptureLog, Cause

# Fewer characters than this may be no more than a page's "Loading" or "Error".
_NOTICE_LENGTH = 40
_STOPPED = {
    "form": "a form from being sent",
    "navigation": "the page from being left",
    "window": "a window from opening",
    "socket": "a WebSocket message",
}


class Setbacks:
    """Collects what the guard stopped outside the page, and what `trial.js` stopped inside it."""

    def __init__(self, guard: RequestGuard, script: TrialScript, log: CaptureLog) -> None:
        self._guard, self._script, self._log = guard, script, log
        self._acts: dict[str, None] = {}
        self._has_taken_any = False

    async def have_occurred(self, near: PageElement) -> bool:
        """At any time since the first trial."""
        self._acts |= dict.fromkeys(await self._script.call(near, "takeStopped"))
        return self._has_taken_any or bool(self._acts or self._guard.setbacks)

    async def of_trial(
        self, near: PageElement, before: MomentReading, after: MomentReading
    ) -> NotReached | None:
        is_little = sum(len(piece.text) for piece in after.picked) < _NOTICE_LENGTH
        why = await self.take(near, is_little)
        if why and after.picked and all(_was_there(piece, before.tree, after.tree) for piece in after.picked):
            return None
        return why

    async def take(self, near: PageElement, is_little: bool) -> NotReached | None:
        """Logs the new ones, and returns one that the page may have needed.

        `is_little` says that the page showed next to nothing, which makes more of them suspect.
        """
        self._has_taken_any = await self.have_occurred(near)
        requests, self._guard.setbacks = self._guard.setbacks, []
        acts, self._acts = self._acts, {}
        for request in requests[:5]:
            if request.failure is None:
                self._log.did("guard", f"stopped {request.method} {request.url[:300]}")
        for act in acts:
            self._log.did("guard", f"stopped {_STOPPED.get(act, 'an act of the page')}")
        page = near.tree.snapshot.documents[0].url
        for request in requests:
            if request.is_data and (is_little or is_same_site(request.url, page)):
                return _explain(request)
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
