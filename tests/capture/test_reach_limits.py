"""Opening a page ends at its stated limits of time."""

import asyncio
from types import SimpleNamespace

import pytest
from helpers import in_own_thread

from recorder.capture.browser.reach.limits import Allowance, NotReached
from recorder.capture.job import clock
from recorder.model.profile import Profile


@pytest.mark.parametrize(
    ("left", "step", "why"), [(0.2, 0.01, "4 times the limit was reached"), (60, 60, "one step took all of")]
)
def test_endless_steps_and_an_endless_step_are_both_ended(left, step, why):
    async def run():
        profile = Profile(limits={"seconds": 0.5})
        allowance = Allowance(
            SimpleNamespace(profile=profile, deadline=clock() + left, time_limit="the limit")
        )
        while True:
            async with allowance.step():
                await asyncio.sleep(step)

    with pytest.raises(NotReached, match=why):
        in_own_thread(asyncio.run, run())
