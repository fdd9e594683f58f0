"""The settings under which one page is captured, and the log that its parts write to."""

import asyncio
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

from recorder.capture.http.route import Route
from recorder.capture.log import CaptureLog
from recorder.capture.secrets.credentials import Credentials
from recorder.capture.secrets.redaction import Redactor
from recorder.model.base import Mode, new_id, now
from recorder.model.profile import Profile
from recorder.model.records import Headers
from recorder.model.urls import is_allowed


def clock() -> float:
    return asyncio.get_running_loop().time()


@dataclass(frozen=True, kw_only=True)
class Job:
    url: str
    profile: Profile
    modes: tuple[Mode, ...]
    allowed_hosts: tuple[str, ...]
    validators: Headers
    credentials: Credentials
    route: Route
    deadline: float
    run_id: str
    """Shared by all pages that were asked for in one call."""
    linked_documents: str | None = None
    capture_id: str = field(default_factory=lambda: new_id("cap"))
    started_at: datetime = field(default_factory=now)
    log: CaptureLog = field(default_factory=CaptureLog)

    @property
    def redactor(self) -> Redactor:
        return self.credentials.redactor

    @property
    def wants_browser(self) -> bool:
        return self.modes != ("http_fetch",)

    @property
    def time_limit(self) -> str:
        return f"the time limit of {self.profile.limits.seconds:g} s"

    def extended_by(self, seconds: float) -> Self:
        """The same job with a later deadline, after a wait that should not count against the page."""
        return replace(self, deadline=self.deadline + seconds)

    def with_new_log(self) -> Self:
        return replace(self, log=CaptureLog())

    def require_allowed(self, url: str) -> None:
        if self.allowed_hosts and not is_allowed(url, self.allowed_hosts):
            raise self.route.guard.refuse(
                f"a redirect to {url[:300]} was not followed: it is off the allowed hosts"
            )
