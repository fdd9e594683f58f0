"""Captures many pages at once, within each host's limits, and hands each over as soon as it is done."""

from __future__ import annotations

import asyncio
import atexit
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from recorder.capture.pool.background import Background
from recorder.capture.pool.hosts import Host
from recorder.capture.pool.local import page_capture
from recorder.capture.pool.machine import Machine
from recorder.capture.pool.resources import usable_cores, usable_memory
from recorder.model.errors import InputError

# The rest loads late, while the browser is already starting.
if TYPE_CHECKING:
    from recorder.capture.browser.chromium import Chromium
    from recorder.capture.http.guard import Network
    from recorder.capture.pool.cluster import Cluster
    from recorder.capture.pool.host_queue import HostQueue
    from recorder.capture.pool.workers import Assignment, Captured, Pool
    from recorder.capture.request import CaptureRequest
    from recorder.model.profile import Profile

_QUEUED = 200
_MOST_IN_ONE_COMMIT = 50
# A page may be what kills its worker, so it is not handed on for ever.
MAX_WORKERS_LOST = 3


class Engine:
    def __init__(self, network: Network | None = None, cluster: str | None = None) -> None:
        self._machine = Machine(usable_cores(), usable_memory(), network)
        self._network = network
        self._cluster: Cluster | None = None
        if cluster is not None:
            from recorder.capture.pool.cluster import Cluster

            self._cluster = Cluster(cluster)
        self._pool: Pool = self._cluster or self._machine
        self._background = Background()
        self._hosts: dict[tuple[str, int], Host] = defaultdict(Host)
        self._chromium: Chromium | None = None
        atexit.register(self.close)  # so that no browser or temporary folder outlives a program that forgets

    def warm_up(self, wants_browser: bool) -> None:
        """Starts what the pages will need. Raises now if a cluster is of no use."""
        if self._cluster:
            self._background.submit(self._cluster.connect()).result()
        elif wants_browser:
            self._start_browser()

    def _start_browser(self) -> Chromium:
        """Starts the browser without waiting for it, so that our own imports go on meanwhile."""
        if self._chromium is None:
            self._chromium = self._machine.own.browser()
            self._background.submit(self._chromium.start())
        return self._chromium

    def admit(self, request: CaptureRequest, run_id: str = "") -> Assignment:
        """Raises InputError if the request's login cannot be loaded, or cannot be sent safely."""
        from recorder.capture.http.tls import read_authorities
        from recorder.capture.pool.workers import Assignment
        from recorder.capture.secrets.credentials import gather

        authorities = read_authorities(request.profile.ca_file)
        assignment = Assignment(
            request, gather(request.url, request.profile, request.url_values), authorities, run_id
        )
        if request.profile.accept_bad_certificate and assignment.credentials.logged_in:
            raise InputError(
                "A login is never sent to a server whose certificate is bad. "
                "Name the server's CA in ca_file, in place of accept_bad_certificate."
            )
        self._pool.admit(assignment)
        return assignment

    def require_admitted(self, requests: Iterable[CaptureRequest]) -> None:
        """Raises before a batch begins if a page would be refused. Without a cluster, the first tells."""
        for request in requests if self._cluster else islice(requests, 1):
            self.admit(request)

    def run(self, requests: Iterable[CaptureRequest]) -> Generator[list[tuple[int, Captured]], None, None]:
        """Captures the pages. Yields those that are done, each with the position of its request."""
        from recorder.capture.pool.host_queue import HostQueue

        if not (requests := list(requests)):
            return
        self.warm_up(any(request.wants_browser for request in requests))
        if self._cluster:
            self.require_admitted(requests)
        yield from self.drain(HostQueue(requests))

    def drain(self, queue: HostQueue) -> Generator[list[tuple[int, Captured]], None, None]:
        """Like `run`, after `warm_up`, for a caller that adds pages to the queue as it sees the results."""
        running: dict[Future[Captured], int] = {}
        expected = 0
        try:
            while True:
                if expected < len(queue.requests):
                    expected = len(queue.requests)
                    for wants_browser in (True, False):
                        self._background.call(
                            self._pool.expect, queue.unfinished[wants_browser], wants_browser
                        )
                for position in queue.take(max(_QUEUED, 3 * self._pool.tabs) - len(running)):
                    capturing = self._capture(queue.requests[position], queue.run_id(position))
                    running[self._background.submit(capturing)] = position
                if not running:
                    return
                done = sorted(wait(running, return_when=FIRST_COMPLETED).done, key=running.__getitem__)
                good = [future for future in done if not future.exception()][:_MOST_IN_ONE_COMMIT]
                # A page that was captured is handed over before another page's error ends the batch.
                results = [(running.pop(future), future.result()) for future in good or done]
                for position, _ in results:
                    queue.finished(position)
                yield results
        finally:
            for future in running:
                future.cancel()

    async def _capture(self, request: CaptureRequest, run_id: str) -> Captured:
        from recorder.capture.pool.workers import WorkerLost
        from recorder.model.base import current_actor
        from recorder.model.urls import endpoint

        host = self._hosts[endpoint(request.url)]
        limits = request.profile.limits
        async with host.slot(limits.pages_per_host, request.pause):
            # A page that waits out a Retry-After leaves its tab to other hosts meanwhile.
            if 0 < (closed_for := host.closed_for()) <= limits.seconds:
                await asyncio.sleep(closed_for)
            async with self._pool.slot(request):
                assignment = self.admit(request, run_id)
                for _ in range(MAX_WORKERS_LOST):
                    with suppress(WorkerLost):
                        draft = await self._pool.capture(assignment, host)
                        break
                else:
                    reason = f"{MAX_WORKERS_LOST} workers in turn ended while they were capturing this page"
                    draft = page_capture(assignment, host).failed(reason)
        caller = {"actor": current_actor(), "batch_id": request.batch_id}
        return replace(draft, entry=draft.entry.model_copy(update=caller))

    def print_pdf(self, page: Path) -> bytes:
        """Prints a file of our own, with no scripts and no network."""
        return self._background.submit(self._start_browser().print_pdf(page)).result()

    def log_in(self, profile: Profile, url: str, is_done: Callable[[], bool]) -> Path:
        from recorder.capture.secrets.login import log_in

        return self._background.submit(log_in(profile, url, is_done)).result()

    def capture_interactively(self, request: CaptureRequest, is_done: Callable[[], bool]) -> Captured:
        from recorder.capture.interactive import capture_interactively

        if self._cluster:
            raise InputError("An interactive capture opens a window on this machine, so it takes no cluster.")
        running = self._background.submit(capture_interactively(self.admit(request), is_done, self._network))
        try:
            return running.result()
        finally:
            running.cancel()

    def close(self) -> None:
        atexit.unregister(self.close)
        if not self._background.is_running:
            return
        with suppress(KeyboardInterrupt):  # a second Ctrl-C: the driver then closes the browser by itself
            if self._cluster:
                self._background.submit(self._cluster.close()).result()
            self._background.submit(self._machine.close()).result()
            self._background.close()
