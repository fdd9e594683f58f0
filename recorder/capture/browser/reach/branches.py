"""Opens a tree of like sections to its full depth within one trial.

A *branch* is a control that names no panel, comes first in its parent, and only adds to that parent when it
is pressed. Once a trial has shown that of one control, others like it are pressed as soon as they appear, and
the page is read and pictured once for all their levels. One that behaves otherwise is closed again, and so
gets a trial of its own.
"""

from recorder.capture.browser.reach.answers import AnswerWait
from recorder.capture.browser.reach.elements import PageElement
from recorder.capture.browser.reach.limits import MAX_DEPTH, NotReached
from recorder.capture.browser.reach.script import TrialScript
from recorder.capture.browser.reach.setbacks import Setbacks
from recorder.capture.job import clock
from recorder.capture.log import CaptureLog, Cause

# A tree may have no end. Past this many branches, the limits on states and rows get their say at each level.
_MOST_BRANCHES = 1000


class Branches:
    def __init__(self, script: TrialScript, wait: AnswerWait, setbacks: Setbacks, log: CaptureLog) -> None:
        self._script, self._wait, self._setbacks, self._log = script, wait, setbacks, log
        self._left = _MOST_BRANCHES
        self.opened: set[int] = set()
        """The controls that were opened here."""

    async def open_all(self, near: PageElement) -> NotReached | None:
        """Opens those that the latest press brought up. Returns why some of their content may be lacking."""
        while self._left and not await self._setbacks.have_occurred(near):
            started = clock()
            count = await self._script.call(near, "openBranches", self._left, MAX_DEPTH)
            if not count:
                break
            self._left -= count
            self._log.did("press", f"sections within those, of a kind already tried: {count}")
            late = await self._wait.settle(near, started) or await self._wait.wait_for_content(near)
            went_wrong = bool(late) or await self._setbacks.have_occurred(near)
            review = await self._script.call(near, "reviewBranches", went_wrong)
            self.opened.update(await self._script.nodes(near, "openedBranches"))
            if review["closed"]:
                self._log.did("press", f"sections among those, to close them: {review['closed']}")
                await self._wait.settle(near, clock())
            if review["hasReplaced"]:
                self._left = 0
                return NotReached(Cause.PAGE_BEHAVIOUR, "one of them took the place of words not yet read")
            if went_wrong:
                self._left = 0
                # A page may not ask a second time for what it was refused.
                return await self._setbacks.take(near, is_little=review["odd"] > 0) or late
        return None

    def is_too_deep(self, control: PageElement) -> bool:
        firsts = (outer.children[0] for outer in control.ancestry() if outer.children)
        return sum(first.id in self.opened for first in firsts) >= MAX_DEPTH
