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
        """Registers a fact family, or replaces the one for that field.

        :param field: The fact's name, such as `annual_fee`.
        :param type: money, number, range, percentage, date, duration, text, vocabulary or list.
        :param settings: The other fields of `FamilySettings`, such as `rules` and `consequence`.
        """
        return self._register([], [("The fact", {"field": field, "type": type} | settings)])[1][0]

    def families(self) -> list[Family]:
        """Returns the fact families in force, by field."""
        from recorder.facts.families import families

        return families(self._catalogue)

    def fact(
        self,
        field: str,
        conditions: Mapping[str, str] | None = None,
        at: Moment | None = None,
        refresh: bool = False,
    ) -> ServedFact:
        """Returns the accepted value with its citation. State it as current only if its `status` is
        `fresh`.

        :param field: The fact's name.
        :param conditions: Whom and where it is for, as in `{"audience": "self-employed"}`.
        :param at: Answer by what was on record at this time, or at the end of this day.
        :param refresh: Check its sources first, unless it is fresh.
        """
        from recorder.facts.conditions import plain_conditions
        from recorder.facts.families import family_of
        from recorder.facts.serving import serve
        from recorder.model.moments import up_to
        from recorder.watch.registry import source_of

        asked = plain_conditions(conditions)
        served = serve(self._tracker, field, asked, up_to(at) if at else None)
        if not refresh or at or served.status == "fresh":
            return served
        sources = (source_of(self._catalogue, url) for url in served.official_links)
        names = [source.settings.name for source in sources if source]
        rules = family_of(self._catalogue, field).settings.rules
        names = names or [rule.source for rule in rules]
        if names:
            self.recrawl(names, force=True)
        return serve(self._tracker, field, asked)

    def fact_versions(self, field: str | None = None, pending: bool = False) -> list[FactVersion]:
        """Returns the versions of facts, oldest first.

        :param field: Only this fact.
        :param pending: Only those that await review.
        """
        from recorder.facts.families import family_of
        from recorder.facts.lineages import versions

        self._catalogue.store.require_archive()
        return versions(self._catalogue, field and family_of(self._catalogue, field).settings.field, pending)

    def propose_fact(
        self,
        field: str,
        value: str | Sequence[str],
        passage_ids: Sequence[str] | str = (),
        conditions: Mapping[str, str] | None = None,
    ) -> FactVersion:
        """Puts a value forward for review. The result's `state` is `rejected` if its passages do not state
        it.

        :param field: The fact's name.
        :param value: The value, in the page's spelling or any other. For a list, all its items.
        :param passage_ids: The passage or chunk that states the value, then any that state its conditions.
        :param conditions: Whom and where it is for, as in `{"audience": "self-employed"}`.
        """
        typed = "; ".join(value) if isinstance(value, list | tuple) else str(value)
        return self._propose(field, typed, several(passage_ids), conditions, "proposal")

    def propose_facts_with(self, model: str, field: str, capture_id: str) -> list[FactVersion]:
        """Has a language model read a capture's chunks, and puts each value that it finds forward for
        review.

        :param model: The name of a model of the `llm` library.
        :param field: The fact's name.
        :param capture_id: A capture's ID, a unique prefix of it, or a URL, which means its latest capture.
        """
        from recorder.facts.families import family_of
        from recorder.facts.language_models import PROMPT_VERSION, proposals
        from recorder.quoting.views import chunks

        family = family_of(self._catalogue, field).settings
        return [
            self._propose(
                field,
                proposal.value,
                [proposal.chunk_id] if proposal.chunk_id else [],
                {
                    condition.name: condition.value
                    for condition in proposal.conditions
                    if condition.name and condition.value
                },
                f"llm {model}, {PROMPT_VERSION}",
            )
            for proposal in proposals(model, family, chunks(self._catalogue, capture_id))
        ]

    def _propose(
        self, field: str, value: str, cited: Sequence[str], conditions: Mapping[str, str] | None, how: str
    ) -> FactVersion:
        from recorder.facts.conditions import plain_conditions
        from recorder.facts.families import family_of
        from recorder.facts.lineages import reviewed
        from recorder.facts.proposals import propose

        family = family_of(self._catalogue, field)
        fact = propose(self._tracker, family, value, cited, plain_conditions(conditions), how)
        return reviewed(self._catalogue, fact)

    def review_fact(
        self, fact_id: str, accept: bool, reason: str, reviewer: str | None = None
    ) -> FactVersion:
        """Accepts or rejects a version. Rejecting an accepted one withdraws it from then on.

        :param fact_id: The version's ID.
        :param accept: True to accept it, False to reject it.
        :param reason: Why. It is stored with the review.
        :param reviewer: Who decided. Default: `RECORDER_ACTOR`, else the user's login name.
        """
        from recorder.facts.lineages import reviewed
        from recorder.facts.review import review
        from recorder.model.facts import Fact

        fact = self._catalogue.one(fact_id, Fact)
        self._record([review(self._tracker, fact, accept, reason, reviewer)])
        return reviewed(self._catalogue, fact)
