"""A field's versions as they stood at a time, by page and conditions."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from recorder.catalogue import Catalogue
from recorder.model.base import iso, now
from recorder.model.facts import Fact, FactVersion, Review, ReviewState
from recorder.store.erased import erasure_notice
from recorder.store.queries import IndexRow, erasures, facts


@dataclass
class Lineage:
    """What one page has said of one field under one set of conditions, oldest version first."""

    catalogue: Catalogue
    at: datetime
    url: str
    conditions: dict[str, str]
    rows: list[IndexRow]
    erased: list[IndexRow] = field(default_factory=list)
    """The versions that went with their evidence."""

    def _facts(self, rows: list[IndexRow]) -> list[Fact]:
        return [self.catalogue.one(row["fact_id"], Fact) for row in rows]

    def _accepted(self, has_begun: bool) -> list[IndexRow]:
        accepted = (row for row in self.rows if row["state"] == "accepted")
        return [row for row in accepted if ((row["effective_from"] or "") <= iso(self.at)) == has_begun]

    @property
    def head(self) -> Fact | None:
        """The accepted version that took force last. It may say that the value was removed."""
        head = self._head_row()
        return self.catalogue.one(head["fact_id"], Fact) if head else None

    def _head_row(self) -> IndexRow | None:
        head, head_since, earliest = None, "", "~"
        for row in reversed(self._accepted(has_begun=True)):
            # A version was recorded no later than those after it, whatever the clock said.
            earliest = min(earliest, row["created_at"])
            if (since := max(earliest, row["effective_from"] or "")) > head_since:
                head, head_since = row, since
        return head

    @property
    def erased_since_head(self) -> list[IndexRow]:
        """The erased versions that no accepted one has followed. What they said is not known."""
        head = self._head_row() if self.erased else None
        return [row for row in self.erased if head is None or row["made_in"] >= head["commit_number"]]

    @property
    def erasure(self) -> str | None:
        """In a sentence, that the version in force, or one that awaited review, was erased."""
        standing = [row for row in self.erased_since_head if row["state"] != "rejected"]
        return erasure_notice(standing[-1]) if standing else None

    @property
    def must_be_read_anew(self) -> bool:
        """An erasure left it without a version that counts, and none has been read since."""
        last_read = max((row["commit_number"] for row in self.rows if row["origin"] != "proposal"), default=0)
        return any(row["state"] != "rejected" and row["made_in"] >= last_read for row in self.erased)

    @cached_property
    def versions(self) -> list[Fact]:
        return self._facts(self.rows)

    @property
    def was_accepted(self) -> bool:
        return any(row["state"] == "accepted" for row in self.rows)

    @property
    def announced(self) -> list[Fact]:
        """The accepted versions that have yet to take force."""
        return self._facts(self._accepted(has_begun=False))

    @property
    def pending(self) -> list[Fact]:
        return self._facts(
            [row for row in self.rows if row["state"] == "pending" and not row["is_superseded"]]
        )

    @property
    def last_read(self) -> Fact | None:
        """The last version that the recorder read from the page itself, whatever became of it."""
        read = [row for row in self.rows if row["origin"] != "proposal"]
        return self.catalogue.one(read[-1]["fact_id"], Fact) if read else None

    def state(self, fact: Fact) -> ReviewState:
        state: ReviewState = next(row["state"] for row in self.rows if row["fact_id"] == fact.id)
        return state


def lineages(catalogue: Catalogue, field: str, at: datetime | None = None) -> list[Lineage]:
    found: dict[tuple[str, str], Lineage] = {}
    moment = at or now()

    def lineage_of(row: IndexRow) -> Lineage:
        if (key := (row["url"], row["conditions"])) not in found:
            found[key] = Lineage(catalogue, moment, row["url"], json.loads(row["conditions"]), [])
        return found[key]

    for row in facts.versions_at(catalogue.index, field, at):
        lineage_of(row).rows.append(row)
    for row in erasures.facts_of(catalogue.index, field, at):
        lineage_of(row).erased.append(row)
    return [*found.values()]


def reviewed(catalogue: Catalogue, fact: Fact) -> FactVersion:
    row = facts.review_state(catalogue.index, fact.id)
    review_ids = facts.reviews_of(catalogue.index, fact.id)
    previous = catalogue.if_sound(fact.predecessor_id, Fact)
    return FactVersion(
        **dict(fact),
        state="superseded" if row["state"] == "pending" and row["superseded_at"] else row["state"],
        reviews=tuple(catalogue.sound(review_ids, Review)),
        previous_value=previous.value if previous else None,
    )


def versions(catalogue: Catalogue, field: str | None, only_pending: bool) -> list[FactVersion]:
    ids = facts.version_ids(catalogue.index, field, only_pending)
    return [reviewed(catalogue, fact) for fact in catalogue.sound(ids, Fact)]
