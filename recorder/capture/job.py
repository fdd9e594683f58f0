"""Everything that the parts of one page's capture share."""

import asyncio
from dataclasses import dataclass, field
from datetime import datetime

from recorder.capture.http.route import Route
from recorder.capture.secrets.credentials import Credentials
from recorder.capture.secrets.redaction import Redactor
from recorder.model.base import Mode, new_id, now
from recorder.model.evidence import Action
from recorder.model.profile import Profile
from recorder.model.records import Headers
from recorder.model.urls import is_allowed


def clock() -> float:
    return asyncio.get_running_loop().time()


@dataclass
class Job:
    url: str
    profile: Profile
    modes: tuple[Mode, ...]
    credentials: Credentials
    route: Route
    deadline: float
    run: str
    """The same for all pages asked for in one call."""
    capture_id: str = field(default_factory=lambda: new_id("cap"))
    started_at: datetime = field(default_factory=now)
    allowed_hosts: tuple[str, ...] = ()
    validators: Headers = ()
    actions: list[Action] = field(default_factory=list)
    scripts: frozenset[str] = frozenset()
    """Those that the served HTML names."""
    shortfalls: list[str] = field(default_factory=list)
    """Why the capture is not complete."""

    @property
    def redactor(self) -> Redactor:
        return self.credentials.redactor

    @property
    def wants_browser(self) -> bool:
        return self.modes != ("http_fetch",)

    @property
    def time_limit(self) -> str:
        return f"the time limit of {self.profile.limits.seconds:g} s"

    def require_allowed(self, url: str) -> None:
        if self.allowed_hosts and not is_allowed(url, self.allowed_hosts):
            raise self.route.guard.refuse(
                f"a redirect to {url[:300]} was not followed: it is off the allowed hosts"
            )

    def did(self, action: str, detail: str) -> None:
        self.actions.append(Action(action=action, detail=detail))

    def fell_short(self, reason: str) -> None:
        if reason not in self.shortfalls:
            self.shortfalls.append(reason)
