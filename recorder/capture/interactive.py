"""Captures the page that a person browses to, in a browser of its own."""

from collections.abc import Callable
from dataclasses import replace

from recorder.capture.browser.chromium import Chromium
from recorder.capture.browser.tabs import Tabs
from recorder.capture.browser.window import Window
from recorder.capture.http.guard import Network
from recorder.capture.pool.hosts import Host
from recorder.capture.pool.local import page_capture
from recorder.capture.pool.workers import Assignment, Captured
from recorder.model.base import current_actor
from recorder.model.errors import BrowserError, InputError


async def capture_interactively(
    assignment: Assignment, is_done: Callable[[], bool], network: Network | None
) -> Captured:
    profile, credentials = assignment.request.profile, assignment.credentials
    if profile.interacts:
        raise InputError(
            "You do the clicking in an interactive capture, so it takes no steps or consent setting."
        )
    if profile.accept_bad_certificate:
        raise InputError("You may log in, and a login is never sent to a server whose certificate is bad.")
    # Whether the person logs in cannot be known, so secrets are looked for as if they did.
    had_login = credentials.logged_in
    credentials.typed_secret = credentials.redactor.is_private = True
    chromium, window = Chromium(headless=False), Window(is_done)
    tabs = Tabs(chromium, most_idle=0)
    try:
        draft = await page_capture(assignment, Host(), tabs, network, window).run()
    finally:
        await tabs.close()
        await chromium.close()
    if window.url is None:
        reasons = "; ".join(draft.entry.reasons) or "the address is that of a file"
        raise BrowserError(f"Nothing was recorded: {reasons}.")
    known = {
        "actor": current_actor(),
        "logged_in": True if had_login or window.has_seen_secret else None,
        "profile": (draft.entry.profile or {}) | {"interactive": True},
    }
    return replace(draft, entry=draft.entry.model_copy(update=known))
