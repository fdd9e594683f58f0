"""A field's versions as they stood at a time, by page and conditions."""

import json
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any

from recorder.catalogue import Catalogue
from recorder.model.base import iso
from recorder.model.facts import Fact, FactVersion, Review

_VERSIONS = """
SELECT fact_id, url, conditions, origin, created_at, effective_from,
    iif(review_state = 'pending', superseded_at, NULL) AS superseded_at,
    coalesce(
        (SELECT decision FROM reviews WHERE reviews.fact_id = fact_versions.fact_id
            AND reviews.created_at <= :at ORDER BY rowid DESC LIMIT 1),
        review_state
    ) AS state
FROM fact_versions
WHERE field = :field AND created_at <= :at AND NOT (origin = 'proposal' AND review_state = 'rejected')
ORDER BY url, conditions, number
"""
Row = dict[str, Any]


@dataclass
class Lineage:
    """What one page has said of one field under one set of conditions."""

    catalogue: Catalogue
    at: datetime
    url: str
    conditions: dict[str, str]
    rows: list[Row]

    def _facts(self, rows: list[Row]) -> list[Fact]:
        return [self.catalogue.one(row["fact_id"], Fact) for row in rows]

    def _accepted(self, has_begun: bool) -> list[Row]:
        now = iso(self.at)
        return [
            row
            for row in self.rows
            if row["state"] == "accepted" and ((row["effective_from"] or "") <= now) == has_begun
        ]

    @property
    def head(self) -> Fact | None:
        """The accepted version that took force last. It may say that the value was removed."""
        rows = sorted(
            self._accepted(True), key=lambda row: max(row["created_at"], row["effective_from"] or "")
        )
        return next(iter(self._facts(rows[-1:])), None)

    @property
    def was_accepted(self) -> bool:
        return any(row["state"] == "accepted" for row in self.rows)

    @property
    def announced(self) -> list[Fact]:
        return self._facts(self._accepted(False))

    @property
    def pending(self) -> list[Fact]:
        now = iso(self.at)
        return self._facts(
            [row for row in self.rows if row["state"] == "pending" and (row["superseded_at"] or "~") > now]
        )

    @property
    def last_read(self) -> Fact | None:
        """The last version that the recorder read from the page itself, whatever became of it."""
        return next(iter(self._facts([row for row in self.rows if row["origin"] != "proposal"][-1:])), None)

    def state(self, fact: Fact) -> str:
        return str(next(row["state"] for row in self.rows if row["fact_id"] == fact.id))


def lineages(catalogue: Catalogue, field: str, at: datetime) -> list[Lineage]:
    rows = catalogue.store.index.query(_VERSIONS, {"field": field, "at": iso(at)})
    groups = groupby(rows, lambda row: (row["url"], row["conditions"]))
    return [
        Lineage(catalogue, at, url, json.loads(conditions), [*group]) for (url, conditions), group in groups
    ]


def reviewed(catalogue: Catalogue, fact: Fact) -> FactVersion:
    (row,) = catalogue.store.index.query(
        "SELECT state, superseded_at FROM fact_versions WHERE fact_id = ?", (fact.id,)
    )
    reviews = catalogue.ids("SELECT review_id FROM reviews WHERE fact_id = ? ORDER BY rowid", fact.id)
    return FactVersion(
        **dict(fact),
        state="superseded" if row["state"] == "pending" and row["superseded_at"] else row["state"],
        reviews=tuple(catalogue.one(review_id, Review) for review_id in reviews),
        previous_value=catalogue.one(fact.predecessor_id, Fact).value if fact.predecessor_id else None,
    )


def versions(catalogue: Catalogue, field: str | None, only_pending: bool) -> list[FactVersion]:
    table = "facts_awaiting_review" if only_pending else "facts"
    ids = catalogue.ids(
        f"SELECT fact_id FROM {table} WHERE ?1 IS NULL OR field = ?1 ORDER BY created_at", field
    )
    return [reviewed(catalogue, catalogue.one(fact_id, Fact)) for fact_id in ids]
