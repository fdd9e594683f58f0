"""What passes between the engine and a worker that captures pages: this process, a child or Dask."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from recorder.model.records import Draft

if TYPE_CHECKING:
    from recorder.capture.http.guard import Zone
    from recorder.capture.pool.hosts import Host
    from recorder.capture.request import CaptureRequest
    from recorder.capture.secrets.credentials import Credentials
    from recorder.model.evidence import Capture


@dataclass(frozen=True)
class Assignment:
    """A request, with all that it needs from the caller's files and environment."""

    request: CaptureRequest
    credentials: Credentials
    authorities: str | None
    """More CA certificates to trust, in PEM."""
    run_id: str
    """Shared by all pages that were asked for in one call."""

    @property
    def holds_secrets(self) -> bool:
        redactor, request = self.credentials.redactor, self.request
        # Only the page can tell whether a field is for a password.
        fills_a_field = any(step.action == "fill" for step in request.profile.steps)
        is_in_url = redactor.prose(request.url) != request.url
        return self.credentials.logged_in or redactor.knows_secrets or fills_a_field or is_in_url


@dataclass(frozen=True)
class Captured(Draft):
    entry: Capture
    reach: Zone = field(kw_only=True)
    """How far the addresses that this page names may go."""


class WorkerLost(Exception):
    """The worker ended before it handed the page back."""


class Worker(Protocol):
    tabs: int
    load: int

    async def capture(self, assignment: Assignment, host: Host) -> Captured: ...


class Pool(Protocol):
    """A set of workers among which pages are shared out."""

    @property
    def tabs(self) -> int: ...

    def expect(self, pages: int, wants_browser: bool) -> None:
        """Gets ready for that many pages. Called on the event loop."""

    def admit(self, assignment: Assignment) -> None:
        """Raises InputError if the assignment may not go to these workers."""

    def slot(self, request: CaptureRequest) -> AbstractAsyncContextManager[None]:
        """Waits until a worker has room, so that no page queues behind a slow one."""

    async def capture(self, assignment: Assignment, host: Host) -> Captured: ...

    async def close(self) -> None: ...


async def on_least_loaded(workers: Sequence[Worker], assignment: Assignment, host: Host) -> Captured:
    worker = min(workers, key=lambda candidate: candidate.load / candidate.tabs)
    worker.load += 1
    try:
        return await worker.capture(assignment, host)
    finally:
        worker.load -= 1
