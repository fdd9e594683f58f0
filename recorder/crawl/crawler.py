"""Captures what a frontier holds, follows links, and notes each page that it leaves out."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from recorder.capture.pool.engine import Engine
from recorder.capture.pool.workers import Captured
from recorder.capture.request import CaptureOptions, CaptureRequest
from recorder.capture.secrets.redaction import Redactor
from recorder.crawl.checkpoints import Checkpoint, with_checkpoint
from recorder.crawl.frontier import Frontier, QueuedPage
from recorder.crawl.links import has_secret, links_of
from recorder.crawl.logins import Logins, signs_in, signs_out
from recorder.crawl.scope import Scope
from recorder.model.batch import Crawl, Skipped
from recorder.model.errors import InputError, LimitError
from recorder.model.evidence import Capture
from recorder.model.records import Draft
from recorder.store.store import Store

if TYPE_CHECKING:
    from recorder.crawl.robots import Robots

LINKED_PAGES = 1000
# Links beyond the page limit are kept to be named in the summary, up to this many.
MAX_SPARE_LINKS = 20_000


@dataclass(frozen=True)
class Listeners:
    capture: Callable[[Capture], None]
    progress: Callable[[int, int], None]
    note: Callable[[str], None]


class Crawler:
    def __init__(
        self,
        store: Store,
        engine: Engine,
        options: CaptureOptions,
        crawl: Crawl,
        batch_id: str | None,
        logins: Logins,
        frontier: Frontier,
    ) -> None:
        """The frontier holds the listed pages, and no link yet. A single page has no `batch_id`."""
        self._store, self._engine, self._options, self._crawl = store, engine, options, crawl
        self._batch_id, self._logins, self._frontier = batch_id, logins, frontier
        starts = [page.url for page in frontier.waiting.values()]
        self._scope = Scope(crawl.scope, starts if crawl.depth else (), crawl.exclude)
        self._limit = crawl.max_pages or len(starts) + LINKED_PAGES
        self.skipped: list[Skipped] = []

    @cached_property
    def _robots(self) -> "Robots":
        from recorder.crawl.robots import Robots

        return Robots(self._engine)

    def note(self, capture: Capture, checkpoint: Checkpoint, is_earlier: bool = False) -> None:
        """Takes in a capture of this run or an earlier one."""
        self._frontier.apply(capture, checkpoint, is_earlier)
        self.skipped += (
            Skipped(url=capture.url, reason=reason, is_gap=True) for reason in checkpoint.problems
        )

    def run(self, listeners: Listeners) -> None:
        frontier = self._frontier
        while frontier.waiting:
            planned = self._plan(frontier.next_level())
            self._report_progress(listeners)
            with closing(self._engine.run(request for _, request in planned)) as running:
                for batch in running:
                    results = [(at, self._store.with_banded_pictures(draft)) for at, draft in batch]
                    self._store.commit([self._with_links(planned[at][0], draft) for at, draft in results])
                    for _, draft in results:
                        listeners.capture(draft.entry)
                    self._report_progress(listeners)

    def _report_progress(self, listeners: Listeners) -> None:
        done = len(self._frontier.done)
        listeners.progress(done, min(done + len(self._frontier.waiting), self._limit))

    def _skip(self, page: QueuedPage, reason: str | None, is_gap: bool = True) -> None:
        del self._frontier.waiting[page.key]
        if reason:
            self.skipped.append(Skipped(url=Redactor().url(page.url), reason=reason, is_gap=is_gap))

    def _plan(self, level: list[QueuedPage]) -> list[tuple[QueuedPage, CaptureRequest]]:
        room = self._limit - len(self._frontier.done)
        planned = [(page, request) for page in level if (request := self._request_or_skip(page))]
        if room > 0 and not self._crawl.ignore_robots and any(page.reach is not None for page in level):
            planned = self._allowed_by_robots(planned)
        for page, _ in planned[room:]:
            self._skip(page, f"the limit of {self._limit:,} pages was reached")
        return planned[:room]

    def _request_or_skip(self, page: QueuedPage) -> CaptureRequest | None:
        url = page.url if page.reach is None else self._logins.applied(page.url)
        request = self._options.request_for(page.typed_url, url)
        request = replace(request, reach=page.reach, pause=self._crawl.delay, batch_id=self._batch_id)
        if self._scope.excludes(page.url):
            self._skip(page, "it is excluded", is_gap=False)
        elif page.reach is None:
            return request
        elif self._frontier.was_reached_by_redirect(page):
            self._skip(page, None)
        elif objection := self._logins.objection(page.url):
            self._skip(page, objection)
        else:
            try:
                is_logged_in = self._engine.admit(request).credentials.logged_in
            except InputError as error:  # what a site names must not end the batch
                self._skip(page, str(error))
                return None
            if not (is_logged_in and signs_out(page.url)):
                return request
            self._skip(page, "it would end the login", is_gap=False)
        return None

    def _allowed_by_robots(
        self, planned: list[tuple[QueuedPage, CaptureRequest]]
    ) -> list[tuple[QueuedPage, CaptureRequest]]:
        """Skips the pages that robots.txt forbids. Those that the user named are always captured."""
        self._robots.read_for(request for page, request in planned if page.reach is not None)
        allowed = []
        for page, request in planned:
            if page.reach is None:
                allowed.append((page, request))
            elif objection := self._robots.objection(request):
                is_forbidden_link = page.depth > 0 and self._robots.has_rules_for(request)
                self._skip(page, objection, is_gap=not is_forbidden_link)
            else:
                allowed.append((page, self._robots.paced(request)))
        return allowed

    def _with_links(self, page: QueuedPage, draft: Captured) -> Draft:
        capture, links, problems = draft.entry, [], []
        if page.depth < self._crawl.depth and capture.final_url and (capture.status or 0) < 400:
            try:
                links = self._frontier.new_among(
                    filter(self._scope.holds, links_of(draft, self._options.profile.limits))
                )
            except LimitError as error:
                problems.append(f"its links were not read: {error}")
            if any(has_secret(link) and not (signs_in(link) or signs_out(link)) for link in links):
                problems.append("some of its links hold a key or a token, and were not followed")
            links = [link for link in links if not has_secret(link)]
            if not page.depth and not self._scope.holds(capture.final_url):
                problems.append(
                    f"it leads out of the scope, to {capture.final_url}, where no link is followed"
                )
        room = max(self._limit + MAX_SPARE_LINKS - len(self._frontier.done) - len(self._frontier.waiting), 0)
        if len(links) > room:
            problems.append(
                "some of its links were dropped, since far more pages were waiting than the limit"
            )
        checkpoint = Checkpoint(page.key, dict.fromkeys(links[:room], draft.reach.name.lower()), problems)
        self.note(capture, checkpoint)
        return with_checkpoint(draft, checkpoint) if self._batch_id else draft
