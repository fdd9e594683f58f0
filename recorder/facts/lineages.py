"""A field's versions as they stood at a time, by page and conditions."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import groupby

from recorder.catalogue import Catalogue
from recorder.model.base import iso, now
from recorder.model.facts import Fact, FactVersion, Review, ReviewState
from recorder.store.queries import IndexRow, facts


@dataclass
class Lineage:
    """What one page has said of one field under one set of conditions, oldest version first."""

    catalogue: Catalogue
    at: datetime
    url: str
    conditions: dict[str, str]
    rows: list[IndexRow]

    def _facts(self, rows: list[IndexRow]) -> list[Fact]:
        return [self.catalogue.one(row["fact_id"], Fact) for row in rows]

    def _accepted(self, has_begun: bool) -> list[IndexRow]:
        accepted = (row for row in self.rows if row["state"] == "accepted")
        return [row for row in accepted if ((row["effective_from"] or "") <= iso(self.at)) == has_begun]

    @property
    def head(self) -> Fact | None:
        """The accepted version that took force last. It may say that the value was removed."""
        head, head_since, earliest = None, "", "~"
        for row in reversed(self._accepted(has_begun=True)):
            # A version was recorded no later than those after it, whatever the clock said.
            earliest = min(earliest, row["created_at"])
            if (since := max(earliest, row["effective_from"] or "")) > head_since:
                head, head_since = row, since
        return self.catalogue.one(head["fact_id"], Fact) if head else None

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
    groups = groupby(
        facts.versions_at(catalogue.index, field, at), lambda row: (row["url"], row["conditions"])
    )
    moment = at or now()
    return [
        Lineage(catalogue, moment, url, json.loads(conditions), [*rows]) for (url, conditions), rows in groups
    ]


def reviewed(catalogue: Catalogue, fact: Fact) -> FactVersion:
    row = facts.review_state(catalogue.index, fact.id)
    review_ids = facts.reviews_of(catalogue.index, fact.id)
    previous = next(catalogue.sound(filter(None, [fact.predecessor_id]), Fact), None)
    return FactVersion(
        **dict(fact),
        state="superseded" if row["state"] == "pending" and row["superseded_at"] else row["state"],
        reviews=tuple(catalogue.sound(review_ids, Review)),
        previous_value=previous.value if previous else None,
    )


def versions(catalogue: Catalogue, field: str | None, only_pending: bool) -> list[FactVersion]:
    ids = facts.version_ids(catalogue.index, field, only_pending)
    return [reviewed(catalogue, fact) for fact in catalogue.sound(ids, Fact)]
