"""The methods for defining, proposing, reviewing and serving facts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from recorder.archive.base import several
from recorder.archive.watching import WatchingMethods

if TYPE_CHECKING:
    from recorder.model.facts import FactVersion, Family, ServedFact
    from recorder.model.moments import Moment


class FactMethods(WatchingMethods):
    def define_fact(self, field: str, type: str, **settings: Any) -> Family:
        """Registers a fact family, or replaces the one for that field."""
        return self._register([], [("The fact", {"field": field, "type": type} | settings)])[1][0]

    def families(self) -> list[Family]:
        from recorder.facts.families import families

        return families(self._catalogue)

    def fact(
        self,
        field: str,
        conditions: Mapping[str, str] | None = None,
        at: Moment | None = None,
        refresh: bool = False,
    ) -> ServedFact:
        """The accepted value now, or as of a time. `refresh` checks its sources unless it is fresh."""
        from recorder.facts.conditions import plain_conditions
        from recorder.facts.serving import serve
        from recorder.model.base import now
        from recorder.model.moments import up_to
        from recorder.watch.registry import source_of

        asked = plain_conditions(conditions)
        served = serve(self._tracker, field, asked, up_to(at))
        if not refresh or at or served.status == "fresh":
            return served
        sources = (source_of(self._catalogue, url, now()) for url in served.official_links)
        names = [source.settings.name for source in sources if source]
        names = names or [
            rule.source
            for each in self.families()
            if each.settings.field == served.field
            for rule in each.settings.rules
        ]
        if names:
            self.recrawl(names, force=True)
        return serve(self._tracker, field, asked, now())

    def fact_versions(self, field: str | None = None, pending: bool = False) -> list[FactVersion]:
        """Oldest first. With `pending`, the review queue."""
        from recorder.facts.families import family_of
        from recorder.facts.lineages import versions
        from recorder.model.base import now

        self._catalogue.store.require_archive()
        return versions(
            self._catalogue, field and family_of(self._catalogue, field, now()).settings.field, pending
        )

    def propose_fact(
        self,
        field: str,
        value: str,
        passage_ids: Sequence[str] | str = (),
        conditions: Mapping[str, str] | None = None,
    ) -> FactVersion:
        """The first passage or chunk states the value; others may state its conditions."""
        return self._propose(
            field,
            str(value),
            several(passage_ids),
            conditions,
            "proposal",
        )

    def propose_facts_with(self, model: str, field: str, capture_id: str) -> list[FactVersion]:
        """Has a model of the `llm` library read one capture's chunks."""
        from recorder.facts.families import family_of
        from recorder.facts.language_models import PROMPT_VERSION, proposals
        from recorder.model.base import now
        from recorder.quoting.views import chunks

        family = family_of(self._catalogue, field, now()).settings
        return [
            self._propose(
                field,
                each.value,
                [each.chunk_id] if each.chunk_id else [],
                {
                    condition.name: condition.value
                    for condition in each.conditions
                    if condition.name and condition.value
                },
                f"llm {model}, {PROMPT_VERSION}",
            )
            for each in proposals(model, family, chunks(self._catalogue, capture_id))
        ]

    def _propose(
        self, field: str, value: str, cited: Sequence[str], conditions: Mapping[str, str] | None, how: str
    ) -> FactVersion:
        from recorder.facts.conditions import plain_conditions
        from recorder.facts.families import family_of
        from recorder.facts.lineages import reviewed
        from recorder.facts.proposals import propose
        from recorder.model.base import now

        family = family_of(self._catalogue, field, now())
        fact = propose(
            self._tracker, family, value, cited, plain_conditions(conditions), now(), extraction_version=how
        )
        return reviewed(self._catalogue, fact)

    def review_fact(
        self, fact_id: str, accept: bool, reason: str, reviewer: str | None = None
    ) -> FactVersion:
        """Accepts or rejects a version. Rejecting an accepted one withdraws it from then on."""
        from recorder.facts.lineages import reviewed
        from recorder.facts.review import review
        from recorder.model.base import now
        from recorder.model.facts import Fact

        fact = self._catalogue.one(fact_id, Fact)
        self._record([review(self._tracker, fact, accept, reason, reviewer, now())])
        return reviewed(self._catalogue, fact)
