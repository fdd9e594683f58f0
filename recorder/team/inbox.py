"""What needs a person. Every verdict here is another module's; this one only tells occurrences apart.

An item's ID names one occurrence. It stays the same while the trouble lasts, and is another when the trouble
comes back, so that an acknowledgement never silences what nobody has seen.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property

from recorder.catalogue import UNREADABLE
from recorder.facts.families import families
from recorder.facts.lineages import lineages, versions
from recorder.facts.serving import serve
from recorder.facts.versions import fact_status
from recorder.history import clocks
from recorder.model.answers import Superseded
from recorder.model.base import now, sha256
from recorder.model.facts import Fact, FamilySettings, ServedFact
from recorder.model.moments import interval_of
from recorder.model.passage import HOLDING
from recorder.model.team import InboxItem
from recorder.model.urls import page_address
from recorder.model.watch import Check
from recorder.provenance.superseded import superseded
from recorder.quoting.losses import Loss, Losses
from recorder.quoting.tracking import QuoteTracker
from recorder.store.queries import IndexRow, erasures, sources
from recorder.store.queries import inbox as queries
from recorder.watch.schedule import INTERVALS_BEFORE_ALARM

CHANGES_IN_DETAIL = 20
"""Reading a check's record takes longer than listing it, so only the newest changes come with details."""

_QUOTE_LOSSES = {
    "changed": "The words have changed.",
    "context_changed": "The words stand, but their context has changed.",
    "missing": "The words are no longer on the page.",
    "ambiguous": "The words now stand in several places.",
}


class Inbox:
    def __init__(self, tracker: QuoteTracker, at: datetime | None = None) -> None:
        """`at` is the time to take as the present, when judging what is overdue or too old to serve."""
        self._tracker, self._catalogue, self._at = tracker, tracker.catalogue, at
        self._index = self._catalogue.index
        self._acknowledged = {
            row["subject_id"]: row["commit_number"] for row in queries.last_acknowledged(self._index)
        }
        self._last_signed_off = {
            subject.partition("-")[0]: commit for subject, commit in self._acknowledged.items()
        }

    @cached_property
    def _losses(self) -> Losses:
        return Losses(self._tracker)

    @cached_property
    def _passages_of_facts(self) -> set[str | None]:
        """These are attended to through their facts, or by whoever sent those."""
        found: set[str | None] = {*queries.passages_of_facts(self._index)}
        for fact_id in queries.received_facts(self._index):
            with suppress(*UNREADABLE):
                if isinstance(fact := self._catalogue.entry(fact_id), Fact):
                    found.add(fact.passage_id)
        return found

    def items(self, prefix: str = "") -> list[InboxItem]:
        """The unacknowledged ones whose ID begins so, kind by kind."""
        finders: list[tuple[tuple[str, ...], Callable[[], Iterator[InboxItem]]]] = [
            (("dmg_",), self._damage),
            (("chk_",), self._changes),
            (("psg_",), self._quotes),
            (("fct_",), self._facts),
            (("ans_", "dec_"), self._answers),
            (("src_",), self._sources),
        ]
        return [
            item
            for starts, find in finders
            if not prefix or prefix.startswith(starts)
            for item in find()
            if item.id.startswith(prefix) and item.id not in self._acknowledged
        ]

    def _damage(self) -> Iterator[InboxItem]:
        for damage in self._catalogue.store.damage().open:
            yield InboxItem(
                id=damage.id,
                kind="damage",
                subject_id=damage.id,
                title=f"Commit {damage.number}",
                summary=damage.advice,
            )

    def _changes(self) -> Iterator[InboxItem]:
        rows = queries.unacknowledged_changes(self._index)
        newest = self._catalogue.sound((row["check_id"] for row in rows[:CHANGES_IN_DETAIL]), Check)
        alerts = {check.id: check.alert for check in newest}
        for row in rows:
            yield InboxItem(
                id=row["check_id"],
                kind="change",
                subject_id=row["check_id"],
                title=row["source"],
                summary="The page changed."
                if row["result"] == "changed"
                else "A change may have been missed.",
                details=alerts.get(row["check_id"]),
                url=row["url"],
                since=row["checked_at"],
                capture_id=row["new_capture_id"],
            )

    def _quotes(self) -> Iterator[InboxItem]:
        retired = queries.retired_pages(self._index)
        for loss in self._losses.changed():
            quote = loss.quote
            if quote.passage_id in self._passages_of_facts or self._were_acknowledged(
                quote.passage_id, [loss]
            ):
                continue
            retired_in = retired.get(page_address(quote.url)) if retired else None
            if retired_in and self._losses.has_lasted_since(loss, retired_in):
                continue
            yield InboxItem(
                id=_occurrence(quote.passage_id, quote.state, loss.mark),
                kind="quote",
                subject_id=quote.passage_id,
                title=quote.exact,
                summary=_QUOTE_LOSSES[quote.state],
                url=quote.url,
                since=loss.first_at,
                capture_id=quote.capture_id,
            )

    def _were_acknowledged(self, subject_id: str, losses: list[Loss]) -> bool:
        """A capture that nobody has compared gives a loss another mark, but does not make it a new one."""
        commit = self._last_signed_off.get(subject_id)
        return commit is not None and all(self._losses.has_lasted_since(loss, commit) for loss in losses)

    def _facts(self) -> Iterator[InboxItem]:
        in_review: set[tuple[object, ...]] = set()
        for fact in versions(self._catalogue, None, only_pending=True):
            if fact.url and not sources.owner(self._index, fact.url, None):
                continue
            name = _fact_name(fact.field, fact.conditions)
            item = InboxItem(
                id=_occurrence(fact.id, "pending"),
                kind="pending_fact",
                subject_id=fact.id,
                title=f"{name}: {fact.value or fact.written or 'no value'}",
                summary="A version of the fact awaits review.",
                details=" ".join(fact.reasons) or None,
                url=fact.url,
                since=fact.created_at,
                capture_id=fact.capture_id,
            )
            if item.id not in self._acknowledged:
                in_review.add((fact.field, *sorted(fact.conditions.items())))
            yield item
        for family in families(self._catalogue):
            yield from self._withheld(family.settings, in_review)

    def _withheld(self, family: FamilySettings, listed: set[tuple[object, ...]]) -> Iterator[InboxItem]:
        """Once for each set of conditions, and not while a review that may mend it is listed."""
        found = lineages(self._catalogue, family.field, self._at)
        for lineage in found:
            question = (family.field, *sorted(lineage.conditions.items()))
            if question in listed or not sources.owner(self._index, lineage.url, None):
                continue
            try:
                head = lineage.head
            except UNREADABLE:  # the damage is listed
                continue
            if head is None and lineage.erasure:
                listed.add(question)
                erased_id = lineage.erased[-1]["id"]
                yield InboxItem(
                    id=_occurrence(erased_id, "erased"),
                    kind="withheld_fact",
                    subject_id=erased_id,
                    title=_fact_name(family.field, lineage.conditions),
                    summary="The fact's evidence was erased.",
                    details=lineage.erasure,
                    url=lineage.url,
                )
            if head is None or head.value is None:
                continue
            listed.add(question)
            served = serve(self._tracker, family.field, lineage.conditions, self._at)
            if served.value is not None:
                continue
            latest = [
                other.rows[-1]["fact_id"]
                for other in found
                if other.rows and other.url in served.official_links
            ]
            yield InboxItem(
                id=_occurrence(head.id, *latest, self._unverified_since(family, served)),
                kind="withheld_fact",
                subject_id=head.id,
                title=_fact_name(family.field, lineage.conditions),
                summary="The fact's value is withheld.",
                details=" ".join(served.reasons),
                url=served.url or lineage.url,
                since=served.verified_at,
                capture_id=head.capture_id,
            )

    def _unverified_since(self, family: FamilySettings, served: ServedFact) -> datetime | None:
        """None while checks go on confirming the page, as they do after a deadline has passed."""
        if served.fact_id is None:
            return None
        fact = self._catalogue.one(served.fact_id, Fact)
        status = fact_status(self._tracker, fact, family, self._at)
        is_old = served.at - status.verified_at > interval_of(family.freshness_window)
        return status.verified_at if status.loss or status.failure or is_old else None

    def _answers(self) -> Iterator[InboxItem]:
        by_answer: dict[str, list[Superseded]] = {}
        for lost in superseded(self._tracker, losses=self._losses):
            by_answer.setdefault(lost.answer_id, []).append(lost)
        for answer_id, citations in by_answer.items():
            causes = [self._cause(lost) for lost in citations]
            losses = [cause for cause in causes if isinstance(cause, Loss)]
            if len(losses) == len(causes) and self._were_acknowledged(answer_id, losses):
                continue
            marks = {cause for cause in causes if isinstance(cause, str)}
            marks |= {f"{loss.quote.passage_id} {loss.quote.state} {loss.mark}" for loss in losses}
            yield InboxItem(
                id=_occurrence(answer_id, *sorted(marks)),
                kind="stale_answer",
                subject_id=answer_id,
                title=citations[0].text or "An answer",
                summary="Its evidence has been superseded.",
                details=" ".join(dict.fromkeys(lost.reason for lost in citations)),
                url=citations[0].url or None,
            )

    def _cause(self, lost: Superseded) -> Loss | str:
        """The quote's loss, or else the reason: a fact was overtaken, or evidence is damaged or erased."""
        with suppress(*UNREADABLE):
            loss = self._losses.of(lost.passage_id)
            if loss and (loss.quote.state not in HOLDING or self._has_whole_history()):
                return loss
        return f"{lost.passage_id} {lost.reason}"

    def _has_whole_history(self) -> bool:
        return not self._catalogue.store.damage().open and not erasures.has_gaps(self._index)

    def _sources(self) -> Iterator[InboxItem]:
        """One item for a URL. When that is acknowledged, its next trouble shows."""
        for row in queries.watched_urls(self._index):
            for item in self._troubles(row):
                if item.id not in self._acknowledged:
                    yield item
                    break

    def _troubles(self, row: IndexRow) -> Iterator[InboxItem]:
        source_id, url = row["source_id"], row["url"]
        about = {"subject_id": source_id, "title": row["name"], "url": url}
        if row["check_id"] is None:
            yield InboxItem(
                id=_occurrence(source_id, url),
                kind="never_checked",
                summary="The page has never been checked.",
                since=row["registered_at"],
                **about,
            )
            return
        took_new_baseline = row["version_id"] and row["version_id"] == row["new_capture_id"]
        if row["result"] == "could_not_check" and not took_new_baseline:
            failures = queries.failures_in_a_row(self._index, url)
            # Each alert is news: the failure has lasted, or another message stands in the page's place.
            alerts = [failure["check_id"] for failure in failures if failure["has_alert"]]
            yield InboxItem(
                id=_occurrence(source_id, "failing", failures[0]["check_id"], *alerts),
                kind="failing_source",
                summary="The page could not be checked.",
                details=row["reason"],
                since=failures[0]["checked_at"],
                capture_id=row["new_capture_id"],
                **about,
            )
        if summary := self._why_overdue(row):
            yield InboxItem(
                id=_occurrence(source_id, "overdue", row["check_id"]),
                kind="overdue_source",
                summary=summary,
                since=row["checked_at"],
                **about,
            )

    def _why_overdue(self, row: IndexRow) -> str | None:
        present, last = self._at or now(), datetime.fromisoformat(row["checked_at"])
        if last > present + clocks.TOLERANCE:
            last = datetime.fromisoformat(row["stored_at"])
            if last > now() + clocks.TOLERANCE:
                return "The last check was dated by a clock that was fast, so its age is not known."
        if present - last > INTERVALS_BEFORE_ALARM * timedelta(seconds=row["interval_seconds"]):
            return "The page's check is overdue. Is `recorder recrawl` still being run?"
        return None


def _occurrence(subject_id: str, *marks: object) -> str:
    return f"{subject_id}-{sha256(' '.join(map(str, marks)).encode())[:8]}"


def _fact_name(field: str, conditions: dict[str, str]) -> str:
    return f"{field} ({', '.join(conditions.values())})" if conditions else field
