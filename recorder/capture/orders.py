"""What the user asked to have captured, checked before any request is made."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recorder.capture import profiles
from recorder.model.base import Mode
from recorder.model.profile import Profile
from recorder.model.records import Headers
from recorder.model.urls import normalise


@dataclass(frozen=True)
class Order:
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


def orders_for(
    urls: Iterable[str],
    modes: tuple[Mode, ...],
    profile: Profile | str | Path | None,
    settings: Mapping[str, Any],
    case: str | None,
) -> list[Order]:
    loaded = profiles.load(profile, settings)
    if loaded.ca_file:
        from recorder.capture.route import tls_context

        tls_context(loaded.ca_file)
    return [Order(typed, normalise(typed), loaded, modes, case) for typed in urls]
