"""Finds a page's consent banner, declines or hides it, and logs no more than there is evidence for."""

import asyncio
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from playwright.async_api import Error, Frame, JSHandle

from recorder.capture.browser.tab import Tab
from recorder.capture.browser.wait import Settler
from recorder.capture.job import Job, clock
from recorder.capture.log import Cause

_HERE = Path(__file__).parent
_MOST_RULES = 3
_MOST_FRAMES = 12
_FINDING_SECONDS, _DECLINING_SECONDS = 5, 10


@cache
def _script() -> str:
    library, rules, driver = (
        (_HERE / name).read_text(encoding="utf-8")
        for name in ("autoconsent/autoconsent.cjs.js", "autoconsent/compact-rules.json", "consent.js")
    )
    return f"() => {{ const module = {{}};\n{library}\nreturn ({driver})({rules}); }}"


class _Banner(NamedTuple):
    rule: str
    frame: Frame
    driver: JSHandle

    def __str__(self) -> str:
        return f"the banner (rule: {self.rule})"


async def handle_consent(tab: Tab, settler: Settler, job: Job) -> None:
    if not job.profile.javascript:
        job.log.did("consent", "did not look for a banner, since that needs JavaScript")
        return
    try:
        await (_hide if job.profile.consent == "hide" else _decline)(tab, settler, job)
    except (Error, TimeoutError):
        job.log.fell_short(Cause.STEP_FAILED, "the page did not answer while its consent banner was handled")


async def _call(driver: JSHandle, method: str, *arguments: object, seconds: float = _FINDING_SECONDS) -> Any:
    call = driver.evaluate(f"(driver, values) => driver.{method}(...values)", list(arguments))
    return await asyncio.wait_for(call, seconds)


async def _driver(frame: Frame) -> JSHandle:
    return await asyncio.wait_for(frame.evaluate_handle(_script()), _FINDING_SECONDS)


async def _find(tab: Tab, tried: list[str]) -> _Banner | None:
    async def in_frame(frame: Frame) -> _Banner | None:
        driver = await _driver(frame)
        rule = await _call(driver, "find", tried)
        return _Banner(rule, frame, driver) if rule else None

    async def in_child(frame: Frame) -> _Banner | None:
        with suppress(Error, TimeoutError):  # it went away, or may run no scripts
            if await (await frame.frame_element()).is_visible():
                return await in_frame(frame)
        return None

    if banner := await in_frame(tab.page.main_frame):
        return banner
    found = await asyncio.gather(*map(in_child, tab.page.frames[1 : 1 + _MOST_FRAMES]))
    return next(filter(None, found), None)


async def _hide(tab: Tab, _: Settler, job: Job) -> None:
    banner = await _find(tab, [])
    if banner and banner.frame.parent_frame:
        frame = await banner.frame.frame_element()
        await frame.evaluate("(frame) => frame.style.setProperty('display', 'none', 'important')")
    elif not await _call(banner.driver if banner else await _driver(tab.page.main_frame), "hide"):
        job.log.did("consent", f"could not hide {banner}" if banner else "found no banner to hide")
        return
    job.log.did("consent", f"hid {banner or 'a banner'} without answering it")


async def _decline(tab: Tab, settler: Settler, job: Job) -> None:
    tried: list[str] = []
    answered = None
    while len(tried) < _MOST_RULES and (banner := await _find(tab, tried)):
        tried.append(banner.rule)
        done = await _run_rule(banner, min(_DECLINING_SECONDS, max(settler.deadline - clock(), 1)))
        steps = [f"pressed {label[:60]!r}" for label in done["pressed"][:8]]
        steps += ["ran the rule until the page moved on"] if done.get("wasCutShort") else []
        steps += ["called its manager's script"] if done["calledManager"] else []
        if not steps:
            continue
        await settler.settle()
        evidence = None if done.get("isIntermediate") else await _evidence_of_refusal(banner, done)
        if evidence:
            job.log.did("consent", f"declined on {banner}: {', '.join(steps)}; {evidence}")
            return
        job.log.did("consent", f"{', '.join(steps)} on {banner}")
        answered = banner
    if answered:
        job.log.fell_short(Cause.STEP_FAILED, f"nothing shows that consent was refused on {answered}")
    elif tried or await _call(await _driver(tab.page.main_frame), "showsUnknownBanner"):
        job.log.did("consent", "left the banner unanswered, having found no way to refuse")
    else:
        job.log.did("consent", "found no banner to answer")


async def _run_rule(banner: _Banner, seconds: float) -> dict[str, Any]:
    done: dict[str, Any]
    try:
        done = await _call(banner.driver, "decline", seconds=seconds)
    except TimeoutError:
        done = await _call(banner.driver, "stop")
    except Error:  # the answer took the document away before the rule had ended
        done = {"pressed": [], "pressedRefusal": False, "calledManager": False, "wasCutShort": True}
    return done


async def _evidence_of_refusal(banner: _Banner, done: dict[str, Any]) -> str | None:
    """The banner must be gone. Then its rule's test decides, or without one the button that was pressed."""
    if banner.frame.is_detached():
        found = {"isGone": True, "confirmed": None}
    else:
        try:
            found = await _call(banner.driver, "verify", banner.rule)
        except Error:  # the answer made the page load again
            found = await _call(await _driver(banner.frame), "verify", banner.rule)
    if not found["isGone"] or found["confirmed"] is False:
        return None
    if found["confirmed"]:
        return "it closed, and the rule's test of the stored choice passed"
    return "it closed after its button for refusing was pressed" if done["pressedRefusal"] else None
