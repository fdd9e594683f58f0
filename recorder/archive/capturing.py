"""The methods for capturing pages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recorder.archive.base import Base
from recorder.model.errors import InputError

if TYPE_CHECKING:
    from recorder.model.evidence import Capture
    from recorder.model.profile import Profile


class Capturing(Base):
    def capture(
        self,
        url: str,
        modes: Iterable[str] | None = None,
        profile: Profile | str | Path | None = None,
        case: str | None = None,
        **settings: Any,
    ) -> Capture:
        """Captures one page. `settings` override the profile's fields."""
        return self.capture_many([url], modes, profile, case, **settings)[0]

    def capture_many(
        self,
        urls: Iterable[str],
        modes: Iterable[str] | None = None,
        profile: Profile | str | Path | None = None,
        case: str | None = None,
        on_capture: Callable[[Capture], None] | None = None,
        **settings: Any,
    ) -> list[Capture]:
        """Captures several at once, and returns them in the order given.

        `on_capture` gets each one as soon as it is on disk.
        """
        done = {}
        for position, capture in self.capture_each(urls, modes, profile, case, **settings):
            done[position] = capture
            if on_capture:
                on_capture(capture)
        return [done[position] for position in sorted(done)]

    def capture_each(
        self,
        urls: Iterable[str],
        modes: Iterable[str] | None = None,
        profile: Profile | str | Path | None = None,
        case: str | None = None,
        **settings: Any,
    ) -> Iterator[tuple[int, Capture]]:
        """Yields each capture once it is on disk, with its URL's position, and keeps none."""
        chosen = _modes(modes)
        if chosen != ("http_fetch",):
            self._engine.start_browser()
        from recorder.capture.orders import orders_for
        from recorder.model.evidence import Capture

        orders = orders_for([urls] if isinstance(urls, str) else urls, chosen, profile, settings, case)
        batches = self._engine.run(orders)
        self._catalogue.store.check_writable()
        for batch in batches:
            self._catalogue.store.commit([draft for _, draft in batch])
            yield from (
                (position, draft.entry) for position, draft in batch if isinstance(draft.entry, Capture)
            )

    def profiles(self) -> list[Profile]:
        from recorder.capture import profiles

        return [profiles.load(name) for name in profiles.available()]

    def login(self, profile: str, url: str, is_done: Callable[[], bool] = bool) -> Path:
        """Opens a window, and saves the login for the profile once it is closed or `is_done`."""
        from recorder.capture import profiles
        from recorder.model.urls import normalise

        address = normalise(url)
        profiles.ensure(profile)
        return self._engine.log_in(profiles.load(profile), address, is_done)


def _modes(modes: Iterable[str] | None) -> tuple[Any, ...]:
    known = ("http_fetch", "rendered_dom", "screenshot")
    asked = [modes] if isinstance(modes, str) else [*(modes or known)]
    if unknown := [mode for mode in asked if mode not in known]:
        raise InputError(f"There is no mode {unknown[0]!r}. Choose from: {', '.join(known)}.")
    return tuple(mode for mode in known if mode in asked)
