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
        """Captures one page and stores it.

            capture = archive.capture("https://example.org", quotes="Example Domain", locale="fr-FR")

        :param url: The page's address. Without a scheme it gets `https://`.
        :param modes: Any of `http_fetch`, `rendered_dom` and `screenshot`. The default is all three.
        :param profile: A `Profile`, or the name or path of one. The default is `desktop`.
        :param case: A label to select the capture by later.
        :param quotes: Words to cite in the capture.
        :param settings: Fields of the profile to override, such as `locale="fr-FR"`.
        :return: The capture. A page that could not be captured raises nothing: see its `outcome`. With
            `quotes` it is a `QuotedCapture`, which also has `passages` and `quote_errors`.
        """
        return self._quoted(self.capture_many([url], modes, profile, case, **settings)[0], several(quotes))

    def capture_interactively(
        self,
        url: str,
        is_done: Callable[[], bool],
        profile: Profile | str | Path | None = None,
        case: str | None = None,
        quotes: Iterable[str] | str = (),
        **settings: Any,
    ) -> Capture:
        """Opens a window for the user to log in and browse in, and captures the page that they stop at.

        :param url: The address to begin at.
        :param is_done: Polled while the window is open. The page is recorded when this returns true.
        :param profile: A `Profile`, or the name or path of one. The default is `desktop`.
        :param case: A label to select the capture by later.
        :param quotes: Words to cite in the capture.
        :param settings: Fields of the profile to override. `open_sections` is false unless it is given here.
        :return: The capture, which has no raw fetch. If the window is closed first, raises `BrowserError`.
        """
        from recorder.capture.request import requests_for

        modes = _modes(("rendered_dom", "screenshot"))
        (request,) = requests_for([url], modes, profile, {"open_sections": False} | settings, case)
        self._catalogue.store.check_writable()
        draft = self._engine.capture_interactively(request, is_done)
        self._catalogue.store.commit([draft])
        return self._quoted(draft.entry, several(quotes))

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
        """Cites the quotes that a capture lacks, as when a batch was stopped between storing and citing."""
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
        """Captures several pages at once and stores them.

        :param urls: The pages' addresses. One that is given twice is captured twice.
        :param modes: Any of `http_fetch`, `rendered_dom` and `screenshot`. The default is all three.
        :param profile: A `Profile`, or the name or path of one. The default is `desktop`.
        :param case: A label to select the captures by later.
        :param on_capture: Called with each capture as soon as it is on disk.
        :param settings: Fields of the profile to override, such as `locale="fr-FR"`.
        :return: The captures, in the order of `urls`.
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
        """Captures several pages at once, without keeping the results in memory.

        :param urls: The pages' addresses. One that is given twice is captured twice.
        :param modes: Any of `http_fetch`, `rendered_dom` and `screenshot`. The default is all three.
        :param profile: A `Profile`, or the name or path of one. The default is `desktop`.
        :param case: A label to select the captures by later.
        :param settings: Fields of the profile to override, such as `locale="fr-FR"`.
        :return: An iterator that gives the position in `urls` and the capture, as each reaches the disk.
        """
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
        """Captures each page of a list or a site once, as a batch that can be resumed.

            summary = archive.capture_batch("https://example.org/permits", depth=2, scope="path")

        :param urls: The addresses of pages.
        :param modes: Any of `http_fetch`, `rendered_dom` and `screenshot`. The default is all three.
        :param profile: A `Profile`, or the name or path of one. The default is `desktop`.
        :param case: A label to select the captures by later.
        :param lists: Files or URLs of lists, CSV files and sitemaps. `-` is standard input.
        :param quotes: Words to cite in each capture.
        :param depth: How many links away from the listed pages to go.
        :param scope: Which links to follow: those on the same `host`, `path` or `domain`.
        :param exclude: Leave out URLs that hold this text, or that match it whole if it has a `*`.
        :param max_pages: The most pages in all. The default is every listed page and 1,000 more.
        :param ignore_robots: Do not read robots.txt.
        :param delay: Take each host's pages one by one, this many seconds apart.
        :param resume: True goes on with the latest batch of the same request, and an ID with that batch.
        :param output: A file to write the summary to, as JSON.
        :param on_capture: Called with each capture as soon as it is on disk.
        :param on_progress: Called with the numbers of pages done and known.
        :param on_note: Called with each message about a bad line or about resuming.
        :param settings: Fields of the profile to override, such as `locale="fr-FR"`.
        :return: The pages captured, those left out, and the lines and sitemaps that could not be read.
        """
        chosen = _modes(modes)
        self._engine.warm_up(wants_browser=chosen != ("http_fetch",))
        from recorder.capture.request import CaptureOptions, checked_profile
        from recorder.crawl.batch import BatchRun
        from recorder.crawl.crawler import Listeners
        from recorder.model.batch import Crawl
        from recorder.model.validation import validated

        rules = {
            "depth": depth,
            "scope": scope,
            "exclude": several(exclude),
            "max_pages": max_pages,
            "ignore_robots": ignore_robots,
            "delay": delay,
        }
        crawl = validated(Crawl, rules, "An option")
        options = CaptureOptions(checked_profile(profile, settings), chosen, case)
        if output:
            self._catalogue.store.folder.require_usable_output(Path(output))
        wanted, quote_errors = several(quotes), list[str]()

        def note_errors(capture: Capture) -> Capture:
            quote_errors.extend(f"{capture.url}: {error}" for error in getattr(capture, "quote_errors", ()))
            return capture

        listeners = Listeners(
            lambda capture: on_capture(note_errors(self._quoted(capture, wanted))), on_progress, on_note
        )
        run = BatchRun(self._catalogue, self._engine, options, crawl, listeners)
        summary = run.run(several(urls), several(lists), resume)
        for page in summary.pages:
            if wanted and page.is_from_earlier_run:
                note_errors(self._with_quotes_left(page.capture_id, wanted))
        summary = summary.model_copy(update={"quote_errors": tuple(quote_errors)})
        if output:
            self._write(output, summary.model_dump_json().encode())
        return summary

    def profiles(self) -> list[Profile]:
        """Lists the capture profiles.

        :return: The built-in profiles, the user's, and those in `./profiles`.
        """
        from recorder.capture import profiles

        return [profiles.load(name) for name in profiles.available()]

    def login(self, profile: str, url: str, is_done: Callable[[], bool] = lambda: False) -> Path:
        """Opens a browser window for the user to log in, and saves the login for a profile.

        :param profile: The profile's name. It is made, with default settings, if there is none.
        :param url: The address of the login page.
        :param is_done: Polled while the window is open. The login is saved when this returns true, or when
            the window is closed.
        :return: The file that holds the login, which only its owner can read.
        """
        from recorder.capture import profiles
        from recorder.model.urls import normalise

        address = normalise(url)
        profiles.ensure(profile)
        return self._engine.log_in(profiles.load(profile), address, is_done)


def _modes(modes: Iterable[str] | None) -> tuple[Any, ...]:
    # Not `MODES`: importing the models here would delay the start of the browser.
    known = ("http_fetch", "rendered_dom", "screenshot")
    asked = [modes] if isinstance(modes, str) else [*(modes or known)]
    if unknown := [mode for mode in asked if mode not in known]:
        raise InputError(f"There is no mode {unknown[0]!r}. Choose from: {', '.join(known)}.")
    return tuple(mode for mode in known if mode in asked)
