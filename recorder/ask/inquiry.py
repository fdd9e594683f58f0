"""Reads the candidate pages, and searches again, each time more narrowly, until a question is settled."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import islice

from recorder.ask.candidates import CandidateReader
from recorder.ask.decision import decide, decision_from
from recorder.ask.judging import Entails
from recorder.ask.trust import Trust
from recorder.catalogue import is_id
from recorder.facts.patterns import compiled
from recorder.history.pages import PageHistory
from recorder.language.values import check_unit
from recorder.model import base
from recorder.model.advice import advice
from recorder.model.audit import Selection
from recorder.model.base import Entry
from recorder.model.errors import ErasedError, InputError, LimitError
from recorder.model.evidence import Capture
from recorder.model.freshness import Candidate, Decision, Policy, Question, Retry, Search
from recorder.model.moments import interval_of, moment
from recorder.model.urls import host_rule, is_allowed, normalise, page_address, without_userinfo
from recorder.quoting.pinning import Pins
from recorder.quoting.tracking import QuoteTracker
from recorder.search.search import query_words
from recorder.search.search import search as search_archive

MAX_ATTEMPTS = 3
MAX_CANDIDATES = 50
PAGES_A_SEARCH = 5
Fetch = Callable[[Sequence[str], timedelta, bool], list[Capture]]
"""Takes URLs, how old a capture may be, and whether only public addresses may be reached."""


@dataclass
class Inquiry:
    tracker: QuoteTracker
    question: Question
    policy: Policy
    trust: Trust
    fetch: Fetch
    at: datetime | None
    """If given, only what was on record then is read, and nothing is captured."""
    entails: Entails | None = None
    _read: dict[str, list[Candidate]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        question = self.question
        check_unit(question)
        if question.pattern:
            compiled(question.pattern)
        if not self.policy.dated_within and not question.last_change:
            raise InputError(
                f"The policy {question.policy} needs the last change point: when the value could last change."
            )
        self._changed_at = moment(question.last_change)
        if self._changed_at and self._changed_at > self._now + timedelta(days=1):
            raise InputError("The last change point is in the future.")
        self._pins, self._catalogue = Pins(self.tracker.attacher), self.tracker.catalogue
        self._reader = CandidateReader(
            self.tracker, self._pins, question, self.policy, self.trust.of, self.at, self.entails
        )

    @property
    def _now(self) -> datetime:
        return self.at or base.now()

    @property
    def _candidates(self) -> list[Candidate]:
        return [candidate for page in self._read.values() for candidate in page]

    def run(self, pages: Sequence[str], search: Search | None, attempt: int) -> tuple[Decision, list[Entry]]:
        """The decision, and all that is to be stored."""
        if len(pages) > MAX_CANDIDATES:
            raise LimitError(f"A question takes at most {MAX_CANDIDATES} candidate pages.")
        self._consider(pages or self._reader.reviews.pages()[:MAX_CANDIDATES], is_found=False)
        searches = list[Retry]()
        while (outcome := decide(self._candidates)).action != "answer" and len(searches) < MAX_ATTEMPTS - 1:
            searches.append(retry := self._retry(len(searches) + 1))
            found = search(retry.query, retry.after, retry.domains) if search else self._search_archive()
            self._consider([*islice(self._new_addresses(found, retry), PAGES_A_SEARCH)], is_found=True)
        # The archive knows nothing new, so the caller is told what to try until its attempts run out.
        following = None if search or attempt >= MAX_ATTEMPTS else self._retry(attempt)
        decision = decision_from(
            outcome, self.question, self.policy, self._now, self._candidates, searches, following
        )
        if outcome.action != "answer" and not self.trust.domains("primary", "secondary"):
            decision = decision.model_copy(update={"reasons": (*decision.reasons, _no_tiers())})
        return decision, [*self._pins.take_new(), decision]

    def _retry(self, number: int) -> Retry:
        within = self.policy.dated_within
        days = [self._changed_at, self._now - interval_of(within) if within else None]
        after: date = max(filter(None, days)).date()
        domains = self.trust.domains("primary") if number > 1 else ()
        where = (
            " on the primary sources' own sites"
            if domains
            else ", from a primary source or two secondary sites"
        )
        hint = f"Look for pages dated {after} or later{where}."
        return Retry(query=self.question.names[0], after=after, domains=domains, advice=hint)

    def _search_archive(self) -> list[str]:
        """Pages of sites without a tier could settle nothing."""
        selection = Selection(until=self.at)
        hits = (
            hit
            for name in self.question.names
            for hit in search_archive(self._catalogue, query_words(name), selection, 100)
        )
        return [hit.url for hit in hits if self.trust.of(hit.url)[0] != "other"]

    def _new_addresses(self, found: Iterable[str], retry: Retry) -> Iterable[str]:
        rules = [host_rule(prefix + domain) for domain in retry.domains for prefix in ("", "*.")]
        urls: dict[str, None] = {}
        for typed in islice(found, 1000):
            try:
                urls[without_userinfo(normalise(str(typed)))] = None
            except InputError:  # a search engine's stray result is no fault of the caller's
                continue
        return (
            url
            for url in urls
            if page_address(url) not in self._read and (not rules or is_allowed(url, rules))
        )

    def _consider(self, pages: Sequence[str], is_found: bool) -> None:
        captures = [self._catalogue.capture(page) for page in pages if is_id(page)]
        urls = [*dict.fromkeys(normalise(page) for page in pages if not is_id(page))]
        if self.at:
            captures += filter(None, map(self._on_record, urls))
        else:
            age = interval_of(self.policy.checked_within)
            age = min(age, self._now - self._changed_at) if self._changed_at else age
            # A search result may not lead to a private address, unless the user has given its site a tier.
            strangers = [url for url in urls if is_found and self.trust.of(url)[0] == "other"]
            captures += self.fetch([url for url in urls if url not in strangers], age, False)
            captures += self.fetch(strangers, age, True)
            captures = [*map(self._readable, captures)]
        for capture in captures:
            self._read[page_address(capture.url)] = self._reader.read(capture.id)

    def _readable(self, capture: Capture) -> Capture:
        """If the page cannot be read now, its last version may still give a dated fallback."""
        is_version = self._catalogue.observation(capture.id).is_version
        return capture if is_version else self._on_record(capture.url) or capture

    def _on_record(self, url: str) -> Capture | None:
        history = PageHistory(self._catalogue.store, without_userinfo(url))
        reason = f"No version of {history.page} was on record at {base.iso(self._now)}."
        try:
            if version := history.current(self.at):
                return self._catalogue.capture(version.capture_id)
        except ErasedError as error:
            reason = str(error)
        self._read[history.page] = [self._reader.unread(history.page, None, reason)]
        return None


def _no_tiers() -> str:
    return advice(
        "No site has a tier yet. Give tiers in the registry or policies.toml, or with --primary.",
        for_agent="No site has a tier yet, and only the operator can give one.",
    )
