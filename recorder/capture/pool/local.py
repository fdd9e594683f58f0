"""The worker in this process: one browser, and the code that captures a page wherever it runs."""

from __future__ import annotations

from typing import TYPE_CHECKING

# The rest loads late, while the browser is already starting.
if TYPE_CHECKING:
    from recorder.capture.browser.chromium import Chromium
    from recorder.capture.browser.tabs import Tabs
    from recorder.capture.browser.window import Window
    from recorder.capture.http.guard import Network
    from recorder.capture.page import PageCapture
    from recorder.capture.pool.hosts import Host
    from recorder.capture.pool.workers import Assignment, Captured


class LocalWorker:
    def __init__(self, tabs: int, network: Network | None = None) -> None:
        self.tabs, self.load = tabs, 0
        self.chromium: Chromium | None = None
        self._network = network
        self._tabs: Tabs | None = None

    def browser(self) -> Chromium:
        from recorder.capture.browser.chromium import Chromium

        self.chromium = self.chromium or Chromium()
        return self.chromium

    async def capture(self, assignment: Assignment, host: Host) -> Captured:
        tabs = self._open_tabs() if assignment.request.wants_browser else None
        return await page_capture(assignment, host, tabs, self._network).run()

    def _open_tabs(self) -> Tabs:
        from recorder.capture.browser.tabs import Tabs

        self._tabs = self._tabs or Tabs(self.browser(), most_idle=self.tabs)
        return self._tabs

    async def close(self) -> None:
        if self._tabs:
            await self._tabs.close()
        if self.chromium:
            await self.chromium.close()


def page_capture(
    assignment: Assignment,
    host: Host,
    tabs: Tabs | None = None,
    network: Network | None = None,
    window: Window | None = None,
) -> PageCapture:
    from recorder.capture.http.guard import Guard, Network
    from recorder.capture.http.route import Route
    from recorder.capture.job import Job, clock
    from recorder.capture.page import PageCapture
    from recorder.model.urls import without_userinfo

    request, credentials = assignment.request, assignment.credentials
    credentials.learn_proxies()
    guard = Guard(request.url, network or Network(), request.reach)
    route = Route(guard, assignment.authorities, request.profile.accept_bad_certificate)
    job = Job(
        url=without_userinfo(request.url),
        profile=request.profile,
        modes=request.modes,
        allowed_hosts=request.allowed_hosts,
        validators=request.validators,
        credentials=credentials,
        route=route,
        deadline=clock() + request.profile.limits.seconds,
        run_id=assignment.run_id,
        linked_documents=request.linked_documents,
    )
    return PageCapture(request, job, host, tabs, window)
