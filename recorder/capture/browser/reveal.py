"""Brings the whole page into view: what scrolling loads, and what scrolls inside an element."""

from contextlib import suppress

from playwright.async_api import Error

from recorder.capture.browser.tab import Tab
from recorder.capture.browser.wait import Settler
from recorder.capture.job import Job, clock
from recorder.capture.log import Cause

# A carousel drops a few slides as it turns. A list that draws only its visible rows drops many.
_SOME_DROPPED, _MANY_DROPPED = 5, 25


async def reveal(tab: Tab, settler: Settler, job: Job) -> bool:
    """Returns whether the page removed content as it scrolled."""
    main, height = tab.main_frame, job.profile.limits.height
    plans = await tab.ask_all("prepare")
    if unskipped := sum(plan["unskipped"] for plan in plans.values() if plan):
        job.log.did("style", f"made {unskipped} elements with content-visibility: auto render")
    plan = plans[main] or await tab.ask(main, "prepare")
    changed = await _grow_frames(tab, job) or unskipped
    if plan["scroll"] or (changed and (await tab.ask(main, "prepare"))["scroll"]):
        await _scroll(tab, settler, job)
        changed = await _grow_frames(tab, job) or changed
    if plan["scrollers"] and (expanded := await tab.ask(main, "expand", height)):
        job.log.did("resize", f"expanded {expanded} scrolling elements to their full height")
    if await tab.ask(main, "toTop") or changed or plan["scrollers"]:
        await settler.settle()
    dropped = await tab.ask(main, "countDropped") if plan["scroll"] else 0
    if dropped >= _MANY_DROPPED and not (job.profile.open_sections and "rendered_dom" in job.modes):
        reason = "the page removes content as it scrolls, so no one state of it holds everything"
        job.log.fell_short(Cause.PAGE_BEHAVIOUR, reason)
    return dropped >= _SOME_DROPPED


async def _scroll(tab: Tab, settler: Settler, job: Job) -> None:
    limits = job.profile.limits
    for done in range(limits.scroll_rounds + 1):
        seconds = (settler.deadline - clock()) / 2  # the other half is for the page to settle
        sweep = await tab.ask(tab.main_frame, "scroll", limits.height, seconds * 1000)
        if not sweep["moved"]:
            return
        if not done:
            job.log.did("scroll", "scrolled to the end of the page and back")
        if not sweep["finished"] or (not await settler.settle() and clock() >= settler.deadline):
            job.log.fell_short(Cause.TIME_LIMIT, f"scrolling was stopped by {job.time_limit}")
            return
    reason = f"the page kept growing; scrolling stopped at the limit of {limits.scroll_rounds} rounds"
    job.log.fell_short(Cause.SIZE_LIMIT, reason)


async def _grow_frames(tab: Tab, job: Job) -> bool:
    """A frame that fills much of the screen is the page's content, and is shown at its full height."""
    if len(tab.frames) <= 1:
        return False
    grown = 0
    for frame, height in (await tab.ask_all("overflow")).items():
        if height and frame != tab.main_frame:
            with suppress(Error):  # it went away, or it is nested in another frame
                owner = (await tab.send("DOM.getFrameOwner", frameId=frame))["backendNodeId"]
                height = min(height, job.profile.limits.height)
                grown += await tab.ask(tab.main_frame, "growFrame", height, element=owner)
    if grown:
        job.log.did("resize", f"expanded {grown} frames to their full height")
    return bool(grown)
