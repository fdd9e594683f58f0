"""What the user asked to have captured, checked before any request is made."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from recorder.capture import profiles
from recorder.capture.http.guard import Zone
from recorder.capture.secrets.placeholders import expanded, values_for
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
    source_url: str | None = None
    """The URL as its source has it, with any placeholders. The capture is filed under it."""
    url_values: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    """What the placeholders stood for."""
    linked_documents: str | None = None
    """A CSS selector for the links whose files are stored with the page."""
    robots_allow: Callable[[str], bool] | None = field(default=None, repr=False, compare=False)
    """Whether the robots.txt of the page's site allows another of its URLs."""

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


def source_request(
    url: str, profile: Profile, modes: tuple[Mode, ...], allowed_hosts: tuple[str, ...]
) -> CaptureRequest:
    """For a URL from the registry, and no other: it may read the environment."""
    values = values_for(url)
    full = expanded(url, values)
    return CaptureRequest(full, full, profile, modes, None, allowed_hosts, source_url=url, url_values=values)


def checked_profile(profile: Profile | str | Path | None, settings: Mapping[str, Any]) -> Profile:
    loaded = profiles.load(profile, settings)
    if loaded.ca_file:
        from recorder.capture.http.tls import read_authorities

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
