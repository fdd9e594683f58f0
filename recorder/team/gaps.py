"""What a tombstone must remember, so that nothing old passes for current once something newer is erased."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from recorder.catalogue import Catalogue
from recorder.history.observations import rank
from recorder.history.shows import Shows, classify
from recorder.model.erasure import ErasedFact, Gap
from recorder.model.facts import Fact
from recorder.model.url_secrets import without_secrets
from recorder.model.watch import Source
from recorder.store.index import Index
from recorder.store.queries import IndexRow, erasures, facts, sources


def gaps_left_by(index: Index, pages: Iterable[str], erased: Collection[str]) -> list[Gap]:
    """Each erased capture of these pages, with the capture before it that stays."""
    earlier_gaps = defaultdict(list)
    for gap in erasures.gaps_after(index, erased):
        earlier_gaps[gap["after_id"]].append(gap)
    gaps: list[Gap] = []
    for page in pages:
        before: list[str] = []
        for row in sorted(erasures.captures_of_page(index, page), key=rank):
            capture_id = row["capture_id"]
            if capture_id not in erased:
                # Any of a page's imports may be the one that counts.
                before = [*before, capture_id] if row["imported_from"] else [capture_id]
                continue
            unknown = [(gap["erased_id"], gap["seen_at"], gap["made_in"]) for gap in earlier_gaps[capture_id]]
            if _could_tell(index, row):
                unknown.append((capture_id, row["captured_at"], row["commit_number"]))
            gaps += (
                Gap(erased_id=name, after_id=after, seen_at=datetime.fromisoformat(seen_at), commit=commit)
                for name, seen_at, commit in unknown
                for after in before
            )
    return [*dict.fromkeys(gaps)]


def with_earlier_gaps(index: Index, gaps: list[Gap]) -> list[Gap]:
    """Adds the gaps that followed these erased checks, since those can mark their place no longer."""
    after = {gap.erased_id: gap.after_id for gap in gaps}
    earlier = (
        Gap(
            erased_id=row["erased_id"],
            after_id=after[row["after_id"]],
            seen_at=row["seen_at"],
            commit=row["made_in"],
        )
        for row in erasures.gaps_after(index, after)
    )
    return [*gaps, *earlier]


def _could_tell(index: Index, row: IndexRow) -> bool:
    """A failed capture says nothing of its page, unless it is why a check failed."""
    showing = classify(row["outcome"], row["status"], row["has_content"], row["reasons"])
    return showing.shows is not Shows.NOTHING or bool(sources.check_that_made(index, row["capture_id"]))


def places_of(catalogue: Catalogue, erased: Iterable[Fact]) -> Iterator[ErasedFact]:
    for fact in erased:
        source = catalogue.if_sound(fact.source_id, Source)
        urls = [*map(without_secrets, source.settings.urls)] if source else []
        was_never_offered = fact.origin == "proposal" and fact.review_state == "rejected"
        if source is None or fact.url not in urls or was_never_offered:
            continue
        review = facts.review_state(catalogue.index, fact.id)
        is_superseded = review["state"] == "pending" and review["superseded_at"]
        yield ErasedFact(
            fact_id=fact.id,
            field=fact.field,
            conditions=fact.conditions,
            source_id=source.id,
            url_number=urls.index(fact.url),
            state="rejected" if is_superseded else review["state"],
        )
