"""The methods for asking about current values, checking answers and tracing them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from recorder.archive.base import ArchiveBase, several

if TYPE_CHECKING:
    from recorder.model.answers import Answer, Superseded, Trace
    from recorder.model.evidence import Capture
    from recorder.model.freshness import Decision, Search
    from recorder.model.moments import Moment


class AnsweringMethods(ArchiveBase):
    def ask(
        self,
        names: Sequence[str] | str,
        type: str,
        pages: Sequence[str] | str = (),
        policy: str = "live_value",
        last_change: Moment | None = None,
        primary: Sequence[str] | str = (),
        secondary: Sequence[str] | str = (),
        search: Search | None = None,
        attempt: int = 1,
        at: Moment | None = None,
        policies: str | Path | None = None,
        audience: str | None = None,
        jurisdiction: str | None = None,
        **shape: Any,
    ) -> Decision:
        """Decides whether pages are fresh and reliable enough to state a current value, and stores the
        decision. If its action is `confirm`, choose among its candidates with `confirm`.

        :param names: What pages call the value.
        :param type: money, number, range, percentage, date, duration, text, vocabulary or list.
        :param pages: Candidate URLs or capture IDs. A URL with no recent capture is captured now.
        :param policy: live_value, scheduled_value, officeholder, stable_fact, or one of your own.
        :param last_change: When the value could last change.
        :param primary: Hosts that set or publish the value.
        :param secondary: Reputable hosts that report it.
        :param search: Finds more pages. It gets the words, the earliest date and the domains, and gives URLs.
        :param attempt: How often the question has been asked. The third time ends it.
        :param at: Capture nothing, and use what was on record then.
        :param policies: A TOML file of policies and tiers. Default: `policies.toml` in the settings folder.
        :param audience: Whom the value is for.
        :param jurisdiction: Where it is to apply.
        :param shape: `unit`, `vocabulary` and `pattern`, which narrow the value that is looked for.
        """
        from recorder.ask import policies as rules
        from recorder.ask.inquiry import Inquiry
        from recorder.ask.trust import Trust, registered
        from recorder.claims.judge.judge import installed_judge
        from recorder.facts.conditions import plain_conditions
        from recorder.model.freshness import Question
        from recorder.model.moments import up_to
        from recorder.model.validation import validated

        fields = {
            "names": names,
            "type": type,
            "policy": policy,
            "last_change": last_change and str(last_change),
            "conditions": plain_conditions({"audience": audience, "jurisdiction": jurisdiction}),
        }
        question = validated(Question, fields | shape, "The question")
        settings = rules.load(Path(policies) if policies else None)
        trust = Trust(
            registered(self._catalogue),
            [*settings.primary, *several(primary)],
            [*settings.secondary, *several(secondary)],
        )
        chosen = rules.named(settings, question.policy)

        def entails(claim: str, passages: Sequence[str]) -> bool:
            judge = installed_judge("en")
            return judge is not None and judge.weigh(claim, passages).status == "supported"

        inquiry = Inquiry(
            self._tracker, question, chosen, trust, self._recent, up_to(at) if at else None, entails
        )
        decision, entries = inquiry.run(several(pages), search, attempt)
        self._record(entries)
        return decision

    def confirm(
        self,
        decision_id: str,
        passage_ids: Sequence[str] | str,
        value: str | None = None,
        conditions: Mapping[str, str] | None = None,
        reason: str | None = None,
        chosen_by: str | None = None,
    ) -> Decision:
        """Chooses a decision's value, and stores a new decision that holds it to the same freshness and
        corroboration. A choice that its passages do not bear out is an `InputError`.

        :param decision_id: The ID of the decision that `ask` or an earlier `confirm` gave.
        :param passage_ids: A candidate's passage, or any passage or chunk of a page that was read. Then any
            that state its conditions.
        :param value: Which value, if the passage has several.
        :param conditions: Whom and where it is for, as in `{"audience": "students"}`.
        :param reason: Why it is the value. It is stored with the choice.
        :param chosen_by: Who chose. Default: `RECORDER_ACTOR`, else the user's login name.
        """
        from recorder.ask.confirming import confirm
        from recorder.facts.conditions import plain_conditions
        from recorder.model.freshness import Decision

        decision, entries = confirm(
            self._tracker,
            self._catalogue.one(decision_id, Decision),
            several(passage_ids),
            None if value is None else str(value),
            plain_conditions(conditions),
            chosen_by,
            reason,
        )
        self._record(entries)
        return decision

    def _recent(self, urls: Sequence[str], max_age: timedelta, is_public_only: bool = False) -> list[Capture]:
        from recorder.watch.recent import recent_captures

        return recent_captures(self._catalogue, self._run_captures, urls, max_age, is_public_only)

    def check(self, answer: Mapping[str, Any] | str | Path | BinaryIO) -> Answer:
        """Stores an answer with the verdict on each of its claims.

        :param answer: A dictionary or a JSON file with `claims`, each with `text` and `passage_ids` or
            `fact_ids`.
        """
        from recorder.claims.checking import Checker, submitted

        checked, entries = Checker(self._tracker).check(submitted(answer))
        self._record(entries)
        return checked

    def render(self, answer_id: str, format: str = "markdown") -> str:
        """Returns a checked answer for its reader, without its unsupported claims.

        :param answer_id: The answer's ID.
        :param format: `markdown` or `html`.
        """
        from recorder.model.answers import Answer

        return self._rendered(self._catalogue.one(answer_id, Answer), format)

    def trace(self, id: str) -> Trace:
        """Returns what a record rests on, and what rests on it.

        :param id: Any record's ID.
        """
        from recorder.provenance.trace import trace

        return trace(self._catalogue, id)

    def prov(self, id: str) -> dict[str, Any]:
        """Returns a record's trace as PROV-O in JSON-LD.

        :param id: Any record's ID.
        """
        from recorder.provenance.prov import as_prov

        return as_prov(self.trace(id))

    def superseded(self) -> list[Superseded]:
        """Returns the claims and decisions whose evidence no longer holds, newest first."""
        from recorder.provenance.superseded import superseded

        self._catalogue.store.require_archive()
        return [*superseded(self._tracker)]
