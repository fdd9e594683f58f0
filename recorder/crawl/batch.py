"""Runs one batch from the request to the summary, or goes on with one that was interrupted."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from recorder.capture.pool.engine import Engine
from recorder.capture.request import CaptureOptions
from recorder.capture.secrets.redaction import Redactor
from recorder.catalogue import Catalogue
from recorder.crawl.checkpoints import Checkpoint, checkpoints_of, with_checkpoint
from recorder.crawl.crawler import Crawler, Listeners
from recorder.crawl.frontier import Frontier
from recorder.crawl.logins import Logins
from recorder.crawl.resuming import batch_to_resume, request_digests, sole_runner
from recorder.crawl.sources import SitemapFetcher, read_local
from recorder.model.base import new_id, now
from recorder.model.batch import Batch, BatchEnd, BatchSummary, Crawl
from recorder.model.errors import InputError
from recorder.model.records import Draft
from recorder.model.urls import normalise


class BatchRun:
    def __init__(
        self,
        catalogue: Catalogue,
        engine: Engine,
        options: CaptureOptions,
        crawl: Crawl,
        listeners: Listeners,
    ) -> None:
        self._catalogue, self._store, self._engine = catalogue, catalogue.store, engine
        self._options, self._crawl, self._listeners = options, crawl, listeners
        self._problems: list[str] = []

    def run(self, urls: Iterable[str], lists: Iterable[str | Path], resume: bool | str) -> BatchSummary:
        if self._crawl.depth and self._options.modes == ("screenshot",):
            raise InputError("A screenshot has no links to follow. Add the mode http_fetch or rendered_dom.")
        named, sitemaps = self._read(urls, lists)
        logins = Logins([*named, *sitemaps], self._options.profile)
        frontier = Frontier([(typed, url) for url, typed in named.items()])
        self._engine.require_admitted(self._options.request_for(url, url) for url in [*named, *sitemaps])
        self._store.check_writable()
        if len(named) == 1 and not (sitemaps or self._crawl.depth or isinstance(resume, str)):
            return self._finish(None, self._crawler(None, logins, frontier), frontier)
        digests = request_digests([*named], sitemaps, self._options, self._crawl)
        if not (batch := batch_to_resume(self._catalogue, digests, resume, self._listeners.note)):
            start = self._fetch(sitemaps, logins, frontier)
            shown = tuple(map(Redactor().url, sitemaps))
            crawl = self._crawl.model_copy(
                update={"exclude": tuple(map(Redactor().url, self._crawl.exclude))}
            )
            batch = Batch(batch_id=new_id("bat"), request_sha256=digests[0], crawl=crawl, sitemaps=shown)
            self._store.commit([with_checkpoint(Draft(batch), start)])
        with sole_runner(self._store, batch):
            checkpoints = checkpoints_of(self._store, batch)
            _, start = next(checkpoints)
            frontier.apply(None, start)
            self._report(start.problems)
            crawler = self._crawler(batch.id, logins, frontier)
            for capture, checkpoint in checkpoints:
                assert capture
                crawler.note(capture, checkpoint, is_earlier=True)
            return self._finish(batch, crawler, frontier)

    def _crawler(self, batch_id: str | None, logins: Logins, frontier: Frontier) -> Crawler:
        return Crawler(self._store, self._engine, self._options, self._crawl, batch_id, logins, frontier)

    def _finish(self, batch: Batch | None, crawler: Crawler, frontier: Frontier) -> BatchSummary:
        started_at = batch.created_at if batch else now()
        crawler.run(self._listeners)
        summary = BatchSummary(
            batch_id=batch.id if batch else None,
            started_at=started_at,
            pages=tuple(frontier.done),
            skipped=tuple(crawler.skipped),
            problems=tuple(self._problems),
        )
        if batch:
            self._store.commit([Draft(_end_of(batch, summary))])
        return summary

    def _report(self, problems: list[str]) -> None:
        self._problems += problems
        for problem in problems:
            self._listeners.note(f"Skipped {problem}")

    def _read(self, urls: Iterable[str], lists: Iterable[str | Path]) -> tuple[dict[str, str], list[str]]:
        """The pages that the user named, each with its URL as typed, and the sitemaps to fetch."""
        typed, listing, named = list(urls), read_local(lists), dict[str, str]()
        for url in chain(typed, listing.pages):
            named.setdefault(normalise(url), url)
        self._report(listing.problems)
        if repeats := len(typed) + len(listing.pages) - len(named):
            self._listeners.note(f"Each page is captured once; repeats left out: {repeats:,}.")
        if not named and not listing.sitemaps:
            raise self._nothing_to_capture()
        return named, [*map(normalise, listing.sitemaps)]

    def _nothing_to_capture(self) -> InputError:
        cause = self._problems[0] if self._problems else "Name one, or a list with --from FILE."
        return InputError(f"There is no URL to capture. {cause}")

    def _fetch(self, sitemaps: list[str], logins: Logins, frontier: Frontier) -> Checkpoint:
        """What the sitemaps name is stored, so that a resumed batch is the same batch if they change."""
        fetched = SitemapFetcher(self._engine, self._options.profile, logins).run(sitemaps)
        if not fetched.pages and not frontier.waiting:
            self._report(fetched.problems)
            raise self._nothing_to_capture()
        found = {url: fetched.pages[url].name.lower() for url in frontier.new_among(fetched.pages)}
        return Checkpoint(None, found, fetched.problems)


def _end_of(batch: Batch, summary: BatchSummary) -> BatchEnd:
    return BatchEnd(
        batch_end_id=new_id("end"),
        batch_id=batch.id,
        outcomes=Counter(page.outcome for page in summary.pages),
        skipped=Counter(page.reason for page in summary.skipped),
        problems=len(summary.problems),
    )
