"""What a profile asks to be done to a page. Each act is logged."""

from contextlib import suppress

from playwright.async_api import Error, Locator

from recorder.capture.browser.consent.banners import handle_consent
from recorder.capture.browser.tab import Tab
from recorder.capture.browser.wait import Settler
from recorder.capture.job import Job, clock
from recorder.capture.log import Cause
from recorder.model.profile import Step
from recorder.model.secrets import REDACTED
from recorder.model.urls import origin

_STEP_SECONDS = 10


async def interact(tab: Tab, settler: Settler, job: Job) -> None:
    profile = job.profile
    tab.reusable = False
    if profile.consent != "leave":
        await handle_consent(tab, settler, job)
        await settler.settle()
    for number, step in enumerate(profile.steps, 1):
        try:
            await _run(step, tab, job, max(min(_STEP_SECONDS, settler.deadline - clock()), 0.1))
        except (Error, PermissionError) as error:
            cause = str(error).splitlines()[0].rpartition(": ")[2]
            job.log.fell_short(
                Cause.STEP_FAILED, f"step {number} ({step.action} {step.selector}) failed: {cause}"
            )
            return
        await settler.settle()


async def _visible(tab: Tab, selector: str) -> Locator | None:
    for frame in tab.page.frames:
        with suppress(Error):
            if await (matches := frame.locator(selector).filter(visible=True)).count():
                return matches.first
    return None


async def _run(step: Step, tab: Tab, job: Job, seconds: float) -> None:
    target = await _visible(tab, step.selector) or tab.page.locator(step.selector).first
    timeout = seconds * 1000
    value = job.credentials.step_values[step.value_env] if step.value_env else step.value or ""
    is_secret = bool(step.value_env)
    if step.action == "click":
        await target.click(timeout=timeout)
    elif step.action == "wait":
        await target.wait_for(timeout=timeout)
    elif step.action == "select":
        await target.select_option(value, timeout=timeout)
    else:
        is_secret |= (await target.get_attribute("type", timeout=timeout) or "").lower() == "password"
        if is_secret:
            job.redactor.learn(value)
            job.credentials.typed_secret = job.redactor.is_private = True
            await _require_own_origin(target, job)
        await target.fill(value, timeout=timeout)
    shown_value = REDACTED if is_secret else repr(value)
    job.log.did(step.action, f"{step.selector} with {shown_value}" if value else step.selector)


async def _require_own_origin(field: Locator, job: Job) -> None:
    frame = await (await field.element_handle()).owner_frame()
    allowed = {origin(job.url), (job.profile.login.origin or "").rstrip("/")}
    if frame is None or origin(frame.url) not in allowed:
        raise PermissionError("a secret is typed only on the page's own origin, or on login.origin")
