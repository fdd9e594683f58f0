"""How long the opening of a page may go on, and how much it may gather."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from recorder.capture.job import Job, clock
from recorder.capture.log import Cause

MAX_DEPTH = 8
# How long the steps take depends on what else the machine is doing, so a page that keeps answering them may
# take this many times the time limit in all.
_TIME_LIMITS = 4
# Opening stops this share of one time limit early, to leave time for ending the visit.
_SPARE = 0.05


class NotReached(Exception):
    def __init__(self, cause: Cause, why: str) -> None:
        super().__init__(why)
        self.cause, self.why = cause, why


def with_time_to_open(job: Job) -> Job:
    return job.extended_by((_TIME_LIMITS - 1) * job.profile.limits.seconds)


class Allowance:
    """Once one limit has been reached, no further step is allowed."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._states = self._rows = 0
        self.ended: NotReached | None = None

    def count_state(self, rows: int) -> None:
        limits = self._job.profile.limits
        self._states += 1
        self._rows += rows
        if self._states >= limits.states:
            self.ended = NotReached(Cause.SIZE_LIMIT, f"the limit of {limits.states:,} states was reached")
        elif self._rows >= limits.rows:
            self.ended = NotReached(Cause.SIZE_LIMIT, f"the limit of {limits.rows:,} rows was reached")

    @asynccontextmanager
    async def step(self) -> AsyncIterator[None]:
        """Raises NotReached at a limit."""
        if self.ended:
            raise self.ended
        job, seconds = self._job, self._job.profile.limits.seconds
        left = job.deadline - _SPARE * seconds - clock()
        try:
            async with asyncio.timeout(min(left, seconds)):
                yield
        except TimeoutError:
            why = f"{_TIME_LIMITS} times {job.time_limit} was reached"
            self.ended = NotReached(
                Cause.TIME_LIMIT, why if left < seconds else f"one step took all of {job.time_limit}"
            )
            raise self.ended from None
