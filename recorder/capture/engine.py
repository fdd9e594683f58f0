"""Captures many pages at once, and hands each over as soon as it is done."""

from __future__ import annotations

import asyncio
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from recorder.capture.background import Background
from recorder.capture.hosts import Host

# The rest loads late, while the browser is already starting.
if TYPE_CHECKING:
    from recorder.capture.browser import Chromium
    from recorder.capture.guard import Network
    from recorder.capture.orders import Order
    from recorder.capture.tabs import Tabs
    from recorder.model.profile import Profile
    from recorder.model.records import Draft

# Pages spend much of their time waiting, so there are more of them than cores.
TABS = min(4 * (os.cpu_count() or 1), 48)
FETCHES = 32
_QUEUED = 200
_MOST_IN_ONE_COMMIT = 50


class Engine:
    def __init__(self, network: Network | None = None) -> None:
        self._network = network
        self._background = Background()
        self._hosts: dict[tuple[str, int], Host] = defaultdict(Host)
        self._lanes = {True: asyncio.Semaphore(TABS), False: asyncio.Semaphore(FETCHES)}
        self._chromium: Chromium | None = None
        self._tabs: Tabs | None = None

    def start_browser(self) -> Chromium:
        """Returns at once. The browser starts in another process while this one loads the rest."""
        if self._chromium is None:
            from recorder.capture.browser import Chromium

            self._chromium = Chromium()
            self._background.submit(self._chromium.start())
        return self._chromium

    def run(self, orders: Iterable[Order]) -> Iterator[list[tuple[int, Draft]]]:
        """Yields whatever is done, each draft with its order's position."""
        waiting, batch = enumerate(orders), object()
        running: dict[Future[Draft], int] = {}
        try:
            while True:
                for position, order in islice(waiting, _QUEUED - len(running)):
                    running[self._background.submit(self._capture(order, batch))] = position
                if not running:
                    return
                done = sorted(wait(running, return_when=FIRST_COMPLETED).done, key=running.__getitem__)
                good = [future for future in done if not future.exception()][:_MOST_IN_ONE_COMMIT]
                # A page that was captured is handed over before another page's error ends the batch.
                yield [(running.pop(future), future.result()) for future in good or done]
        finally:
            for future in running:
                future.cancel()

    async def _capture(self, order: Order, batch: object) -> Draft:
        from recorder.capture.credentials import gather
        from recorder.capture.guard import Guard, Network
        from recorder.capture.job import Job, clock
        from recorder.capture.page import PageCapture
        from recorder.capture.route import Route
        from recorder.model.urls import endpoint, with_scheme, without_userinfo

        profile, url = order.profile, order.url
        tabs = self._open_tabs() if order.modes != ("http_fetch",) else None
        host = self._hosts[endpoint(url)]
        async with host.turn(profile.limits.pages_per_host, order.pause), self._lanes[tabs is not None]:
            route = Route(Guard(url, self._network or Network()), profile.ca_file)
            credentials, deadline = gather(url, profile), clock() + profile.limits.seconds
            job = Job(without_userinfo(url), profile, order.modes, credentials, route, deadline, batch)
            job.allowed_hosts, job.validators = order.allowed_hosts, order.validators
            return await PageCapture(job, host, tabs).run(with_scheme(order.typed_url), order.case)

    def _open_tabs(self) -> Tabs:
        from recorder.capture.tabs import Tabs

        self._tabs = self._tabs or Tabs(self.start_browser(), most_idle=TABS)
        return self._tabs

    def print_pdf(self, page: Path) -> bytes:
        """Prints a file of our own, with no scripts and no network."""
        return self._background.submit(self.start_browser().print_pdf(page)).result()

    def log_in(self, profile: Profile, url: str, is_done: Callable[[], bool]) -> Path:
        from recorder.capture.login import log_in

        return self._background.submit(log_in(profile, url, is_done)).result()

    def close(self) -> None:
        with suppress(KeyboardInterrupt):  # a second Ctrl-C: the driver then closes the browser by itself
            if self._tabs:
                self._background.submit(self._tabs.close()).result()
            if self._chromium:
                self._background.submit(self._chromium.close()).result()
            self._background.close()
