"""The methods for capturing pages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recorder.archive.base import ArchiveBase, several
from recorder.model.errors import InputError, QuoteError

if TYPE_CHECKING:
    from recorder.model.batch import BatchSummary
    from recorder.model.evidence import Capture
    from recorder.model.profile import Profile


class CapturingMethods(ArchiveBase):
    def capture(
        self,
        url: str,
        modes: Iterable[str] | None = None,
        profile: Profile | str | Path | None = None,
        case: str | None = None,
        quotes: Iterable[str] | str = (),
        **settings: Any,
    ) -> Capture:
        """Captures one page. `settings` override the profile's fields.

        With `quotes`, the result is a `QuotedCapture`, which also has `passages` and `quote_errors`.
        """
        return self._quoted(self.capture_many([url], modes, profile, case, **settings)[0], several(quotes))

    def _quoted(self, capture: Capture, quotes: list[str]) -> Capture:
        if not quotes:
            return capture
        from recorder.model.passage import QuotedCapture
        from recorder.quoting.cite import Citer, Wanted

        passages, errors = [], []
        for quote in quotes:
            try:
                passages.append(Citer(self._attacher, capture.id).cite(Wanted(quote)))
            except (QuoteError, InputError) as error:
                errors.append(f"{quote!r}: {error}")
        self._record(passages)
        return QuotedCapture(**dict(capture), passages=tuple(passages), quote_errors=tuple(errors))

    def _with_quotes_left(self, capture_id: str, quotes: list[str]) -> Capture:
        """An interruption may have come between storing a page and citing it."""
        from recorder.language.normalise import normalise

        cited = {passage.exact for passage in self._catalogue.passages(capture_id)}
        left = [quote for quote in quotes if normalise(quote) not in cited]
        return self._quoted(self._catalogue.capture(capture_id), left)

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
        self._engine.warm_up(wants_browser=chosen != ("http_fetch",))
        from recorder.capture.request import requests_for

        yield from self._run_captures(requests_for(several(urls), chosen, profile, settings, case))

    def capture_batch(
        self,
        urls: Iterable[str] | str = (),
        modes: Iterable[str] | None = None,
        profile: Profile | str | Path | None = None,
        case: str | None = None,
        *,
        lists: Iterable[str | Path] | str | Path = (),
        quotes: Iterable[str] | str = (),
        depth: int = 0,
        scope: str = "host",
        exclude: Iterable[str] | str = (),
        max_pages: int | None = None,
        ignore_robots: bool = False,
        delay: float = 0,
        resume: bool | str = False,
        output: str | Path | None = None,
        on_capture: Callable[[Capture], None] = lambda _: None,
        on_progress: Callable[[int, int], None] = lambda *_: None,
        on_note: Callable[[str], None] = lambda _: None,
        **settings: Any,
    ) -> BatchSummary:
        """Captures each page once: `urls`, those in `lists` and sitemaps, and links up to `depth` away.

        `resume` goes on with the latest batch of the same request, or with the one of that ID. `output` is a
        file for the summary. `on_note` hears of bad lines and of resuming, and `on_progress` gets the numbers
        of pages done and known.
        """
        chosen = _modes(modes)
        self._engine.warm_up(wants_browser=chosen != ("http_fetch",))
        from recorder.capture.request import CaptureRequest, checked_profile
        from recorder.crawl.batch import BatchRun
        from recorder.crawl.crawler import Listeners
        from recorder.model.batch import Crawl
        from recorder.model.validation import validated

        rules = {"depth": depth, "scope": scope, "exclude": several(exclude), "max_pages": max_pages}
        crawl = validated(Crawl, rules | {"ignore_robots": ignore_robots, "delay": delay}, "An option")
        like = CaptureRequest("", "", checked_profile(profile, settings), chosen, case)
        if output:
            self._catalogue.store.folder.require_usable_output(Path(output))
        wanted, quote_errors = several(quotes), list[str]()

        def note_errors(capture: Capture) -> Capture:
            quote_errors.extend(f"{capture.url}: {error}" for error in getattr(capture, "quote_errors", ()))
            return capture

        listeners = Listeners(
            lambda capture: on_capture(note_errors(self._quoted(capture, wanted))), on_progress, on_note
        )
        run = BatchRun(self._catalogue, self._engine, like, crawl, listeners)
        summary = run.run(several(urls), several(lists), resume)
        for page in (page for page in summary.pages if wanted and page.is_from_earlier_run):
            note_errors(self._with_quotes_left(page.capture_id, wanted))
        summary = summary.model_copy(update={"quote_errors": tuple(quote_errors)})
        if output:
            self._write(output, summary.model_dump_json().encode())
        return summary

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
