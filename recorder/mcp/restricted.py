"""An archive that captures only what the operator lets an agent reach."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any, NoReturn

from recorder.archive import Archive
from recorder.archive.base import several
from recorder.capture import profiles
from recorder.capture.http.guard import Zone
from recorder.capture.request import CaptureRequest
from recorder.capture.secrets.credentials import gather
from recorder.model.errors import InputError
from recorder.model.evidence import Capture
from recorder.model.profile import Profile
from recorder.model.text import Block, Text
from recorder.model.url_secrets import PLACEHOLDER
from recorder.model.urls import normalise
from recorder.model.validation import suggestion
from recorder.model.watch import Source
from recorder.text.page import PageText


class AgentArchive(Archive):
    def __init__(self, path: str | Path | None, allowed: frozenset[str]) -> None:
        super().__init__(path)
        self.allowed = allowed

    def capture_now(
        self, urls: Sequence[str], profile: str | None, open_sections: bool | None = None
    ) -> list[Capture]:
        settings: dict[str, Any] = {} if open_sections is None else {"open_sections": open_sections}
        return self.capture_many(urls, profile=_named(profile), **settings)

    def no_older_than(self, url: str, max_age: timedelta) -> Capture:
        return self._recent([url], max_age)[0]

    def readable_text(self, id: str, main: bool) -> tuple[Text, PageText, Sequence[Block]]:
        """A text, and those of its blocks that are asked for."""
        view = self.text_view(id, main)
        text = self._catalogue.text_named(view.text_id)
        page, starts = self._catalogue.page(text), {start for start, _ in view.spans}
        return text, page, [block for block in page.blocks if block.start in starts]

    def capture_of(self, id: str) -> Capture:
        return self._catalogue.capture(id)

    def holder_of(self, id: str) -> Capture:
        """The capture whose evidence is read for this one, or for one of its parts."""
        return self._catalogue.readable_capture(id)

    def add_source(self, name: str, urls: Iterable[str] | str, **settings: Any) -> Source:
        addresses = list(map(normalise, several(urls)))
        # It would send a variable to a host of the agent's choice.
        if any(map(PLACEHOLDER.search, addresses)):
            raise InputError("Only the operator may register a URL that reads the environment.")
        return super().add_source(name, addresses, **settings)

    def erase(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError("Only a person may erase, and no option allows an agent to.")

    def hold(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError("Only a person may hold a case or release it.")

    def _run_captures(self, requests: Sequence[CaptureRequest]) -> Iterator[tuple[int, Capture]]:
        return super()._run_captures([self._restricted(request) for request in requests])

    def _restricted(self, request: CaptureRequest) -> CaptureRequest:
        if "login" not in self.allowed and gather(request.url, request.profile).logged_in:
            raise InputError("That would use a login, which the operator has not allowed.")
        # Not even `private` opens the link-local addresses, where clouds keep their credentials.
        most = Zone.LOOPBACK if "private" in self.allowed else Zone.PUBLIC
        return replace(request, reach=most if request.reach is None else min(request.reach, most))


def _named(profile: str | None) -> Profile:
    """Loads a profile by its name only, since a path would let an agent read any file."""
    known = profiles.available()
    if profile and profile.lower() not in known:
        raise InputError(f"There is no profile {profile!r}.{suggestion(profile, known)}")
    return profiles.load(profile)
