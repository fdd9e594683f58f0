"""The methods for asking about current values, checking answers and tracing them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from recorder.archive.base import several
from recorder.archive.watching import WatchingMethods

if TYPE_CHECKING:
    from recorder.model.answers import Answer, Superseded, Trace
    from recorder.model.evidence import Capture
    from recorder.model.freshness import Decision, Search
    from recorder.model.moments import Moment


class AnsweringMethods(WatchingMethods):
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
        **shape: Any,
    ) -> Decision:
        """Decides whether the pages settle a current value. `shape` takes unit, vocabulary and pattern."""
        from recorder.ask import policies as rules
        from recorder.ask.inquiry import Inquiry
        from recorder.ask.trust import Trust, registered
        from recorder.model.freshness import Question
        from recorder.model.moments import up_to
        from recorder.model.validation import validated

        fields = {
            "names": names,
            "type": type,
            "policy": policy,
            "last_change": last_change and str(last_change),
        }
        question = validated(Question, fields | shape, "The question")
        settings = rules.load(Path(policies) if policies else None)
        trust = Trust(
            registered(self._catalogue),
            [*settings.primary, *several(primary)],
            [*settings.secondary, *several(secondary)],
        )
        chosen = rules.named(settings, question.policy)
        inquiry = Inquiry(self._attacher, question, chosen, trust, self._recent, up_to(at) if at else None)
        decision, entries = inquiry.run(several(pages), search, attempt)
        self._record(entries)
        return decision

    def _recent(self, urls: Sequence[str], max_age: timedelta, is_public_only: bool = False) -> list[Capture]:
        """For each URL a capture no older than that, made now if there is none."""
        from recorder.capture.http.guard import Zone
        from recorder.capture.request import requests_for
        from recorder.model.base import MODES, now
        from recorder.model.evidence import Capture
        from recorder.model.urls import normalise
        from recorder.watch.registry import source_of
        from recorder.watch.versions import recent

        found, orders = dict[str, Capture | None](), []
        for url in map(normalise, urls):
            # A watched page is captured as its source says, or its facts would seem to have changed.
            source = source_of(self._catalogue, url, now())
            modes = MODES if not source or source.settings.render else MODES[:1]
            found[url] = recent(self._catalogue, url, now() - max_age, modes)
            if found[url] is None:
                (order,) = requests_for([url], modes, source.settings.profile if source else None, {}, None)
                orders.append(replace(order, reach=Zone.PUBLIC) if is_public_only else order)
        for position, capture in self._run_captures(orders):
            found[orders[position].url] = capture
        return [capture for capture in found.values() if capture]

    def check(self, answer: Mapping[str, Any] | str | Path | BinaryIO) -> Answer:
        """Stores an answer, given as a dictionary or a JSON file, with the verdict on each claim."""
        from recorder.claims.checking import Checker, submitted
        from recorder.model.base import now

        checked, entries = Checker(self._tracker, now()).check(submitted(answer))
        self._record(entries)
        return checked

    def render(self, answer_id: str, format: str = "markdown") -> str:
        """A checked answer for its reader, as Markdown or HTML, without its unsupported claims."""
        from recorder.claims.rendering import render
        from recorder.model.answers import Answer

        return render(self._catalogue.one(answer_id, Answer), format)

    def trace(self, id: str) -> Trace:
        from recorder.provenance.trace import trace

        return trace(self._catalogue, id)

    def prov(self, id: str) -> dict[str, Any]:
        """The trace as PROV-O in JSON-LD."""
        from recorder.provenance.trace import as_prov

        return as_prov(self.trace(id))

    def superseded(self) -> list[Superseded]:
        """The claims and decisions that rest on evidence that no longer holds."""
        from recorder.model.base import now
        from recorder.provenance.trace import superseded

        self._catalogue.store.require_archive()
        return [*superseded(self._tracker, now())]
