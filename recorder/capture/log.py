"""What the recorder did to a page, and why its capture is not complete."""

from dataclasses import dataclass, field
from enum import Enum, auto

from recorder.model.evidence import Action


class Cause(Enum):
    """The kind of a shortfall. Decisions such as retries go by this, never by the wording."""

    BROWSER_FAULT = auto()
    """The browser or its driver failed, which is not the page's doing."""
    CONNECTION_LOST = auto()
    HOST_UNAVAILABLE = auto()
    """The host refused or aborted the connection, or its name cannot be resolved just now."""
    HOST_UNREACHABLE = auto()
    """The host has no address or route, or the guard or the proxy refused it."""
    UNTRUSTED_CERTIFICATE = auto()
    TLS_FAILED = auto()
    NOT_HTTP = auto()
    REDIRECT_LOOP = auto()
    LOAD_FAILED = auto()
    """The browser did not get the page, or a part of it, for any other reason."""
    PAGE_BEHAVIOUR = auto()
    """The page crashed its tab, or behaved so that no single view of it is whole."""
    STEP_FAILED = auto()
    SECRET_SHOWN = auto()
    TIME_LIMIT = auto()
    SIZE_LIMIT = auto()
    """A limit on bytes, pixels, requests or scrolling was reached."""


@dataclass(frozen=True)
class Shortfall:
    cause: Cause
    reason: str
    """The sentence that is stored in the capture's `reasons`."""


@dataclass
class CaptureLog:
    """Each attempt in the browser has a log of its own, which joins the page's if that attempt is kept."""

    actions: list[Action] = field(default_factory=list)
    shortfalls: list[Shortfall] = field(default_factory=list)

    def did(self, action: str, detail: str) -> None:
        self.actions.append(Action(action=action, detail=detail))

    def fell_short(self, cause: Cause, reason: str) -> None:
        if (shortfall := Shortfall(cause, reason)) not in self.shortfalls:
            self.shortfalls.append(shortfall)

    def merge(self, attempt: "CaptureLog") -> None:
        self.actions += attempt.actions
        for shortfall in attempt.shortfalls:
            self.fell_short(shortfall.cause, shortfall.reason)
