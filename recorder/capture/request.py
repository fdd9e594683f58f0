"""What the user asked to have captured, checked before any request is made."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recorder.capture import profiles
from recorder.capture.http.guard import Zone
from recorder.model.base import Mode
from recorder.model.profile import Profile
from recorder.model.records import Headers
from recorder.model.urls import normalise


@dataclass(frozen=True)
class CaptureRequest:
    typed_url: str
    url: str
    profile: Profile
    modes: tuple[Mode, ...]
    case: str | None
    allowed_hosts: tuple[str, ...] = ()
    """If any are given, the page may move only to these."""
    validators: Headers = ()
    pause: float = 0
    """How long the host is left alone after this page."""
    reach: Zone | None = None
    """The reach of the page or sitemap that named this address. None if the user named it."""
    batch_id: str | None = None

    @property
    def wants_browser(self) -> bool:
        return self.modes != ("http_fetch",)


@dataclass(frozen=True)
class CaptureOptions:
    """What all the pages of one call have in common."""

    profile: Profile
    modes: tuple[Mode, ...]
    case: str | None

    def request_for(self, typed_url: str, url: str) -> CaptureRequest:
        return CaptureRequest(typed_url, url, self.profile, self.modes, self.case)


def checked_profile(profile: Profile | str | Path | None, settings: Mapping[str, Any]) -> Profile:
    loaded = profiles.load(profile, settings)
    if loaded.ca_file:
        from recorder.capture.http.route import read_authorities

        read_authorities(loaded.ca_file)
    return loaded


def requests_for(
    urls: Iterable[str],
    modes: tuple[Mode, ...],
    profile: Profile | str | Path | None,
    settings: Mapping[str, Any],
    case: str | None,
) -> list[CaptureRequest]:
    options = CaptureOptions(checked_profile(profile, settings), modes, case)
    return [options.request_for(typed, normalise(typed)) for typed in urls]
