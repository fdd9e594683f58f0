"""Validates the value that a person or a model has chosen, and decides the question again with it."""

from collections.abc import Sequence

from recorder.ask.candidates import CandidateReader
from recorder.ask.decision import decide, decision_from
from recorder.facts.conditions import conditions_of, contradictions
from recorder.facts.decisions import condition_faults
from recorder.facts.found_values import FoundValue, found_values
from recorder.facts.validation import (
    MAX_CITED,
    MAX_VALUE_LENGTH,
    Rejected,
    cited_passages,
    require_holding,
    stating,
    unfounded,
)
from recorder.language.values import distinct, is_same
from recorder.language.words import affirms
from recorder.model.base import Entry, current_actor, now
from recorder.model.errors import InputError, LimitError
from recorder.model.evidence import Capture
from recorder.model.freshness import Choice, Decision
from recorder.model.passage import Passage
from recorder.quoting.pinning import Pins
from recorder.quoting.tracking import QuoteTracker
from recorder.watch.registry import source_of


def confirm(
    tracker: QuoteTracker,
    asked: Decision,
    cited: Sequence[str],
    value: str | None,
    conditions: dict[str, str],
    chooser: str | None,
    reason: str | None,
) -> tuple[Decision, list[Entry]]:
    """The new decision, and all that is to be stored. The same captures are read, by the present clock."""
    if len(value or "") + len(reason or "") > MAX_VALUE_LENGTH or len(cited) > MAX_CITED:
        raise LimitError(f"A choice has at most {MAX_VALUE_LENGTH:,} characters and {MAX_CITED} passages.")
    if not (chooser := (chooser or current_actor() or "").strip()):
        raise InputError("A choice says who made it: give a name.")
    pins = Pins(tracker.attacher)
    try:
        passages = cited_passages(pins, cited)
        found, conditions = _validated(tracker, asked, passages, value, conditions)
    except Rejected as rejection:
        raise InputError(f"That choice is refused. {rejection}") from None
    chief, *others = passages
    pinned = pins.at(tracker.catalogue.text_named(chief.text_id), found.start, found.end)
    choice = Choice(
        capture_id=chief.capture_id,
        passage_id=pinned.id,
        other_passage_ids=tuple(passage.id for passage in others),
        value=found.value,
        conditions=conditions,
        chosen_by=chooser,
        reason=(reason or "").strip() or None,
    )
    choices = {one.capture_id: (one, tracker.catalogue.passage(one.passage_id)) for one in asked.choices}
    choices[choice.capture_id] = choice, pinned
    tiers = {candidate.url: (candidate.tier, candidate.agency) for candidate in asked.candidates}
    reader = CandidateReader(
        tracker, pins, asked.question, asked.policy, tiers.__getitem__, None, None, choices
    )
    candidates = [candidate for candidate in asked.candidates if candidate.capture_id is None]
    for capture_id in dict.fromkeys(filter(None, (candidate.capture_id for candidate in asked.candidates))):
        candidates += reader.read(capture_id)
    (own,) = (candidate for candidate in candidates if candidate.capture_id == chief.capture_id)
    if not is_same(own.value, found.value):
        raise InputError(
            f"That choice is refused. {own.reasons[-1] if own.value is None else own.reasons[0]}"
        )
    decision = decision_from(
        decide(candidates), asked.question, asked.policy, now(), candidates, asked.searches, asked.next
    ).model_copy(update={"confirms": asked.id, "choices": tuple(one for one, _ in choices.values())})
    return decision, [*pins.take_new(), decision]


def _validated(
    tracker: QuoteTracker, asked: Decision, passages: list[Passage], value: str | None, given: dict[str, str]
) -> tuple[FoundValue, dict[str, str]]:
    """The value and all its conditions, if they pass the checks of a proposal."""
    catalogue, question, (chief, *others) = tracker.catalogue, asked.question, passages
    if chief.capture_id not in {candidate.capture_id for candidate in asked.candidates}:
        raise Rejected(f"Its passage is not from a capture that {asked.id} read. Ask again with that page.")
    capture = catalogue.one(chief.capture_id, Capture)
    require_holding(tracker, capture, passages)
    found = _value_in(tracker, asked, chief, value)
    if not found.is_in_force(now().date()):
        raise Rejected("The page says that this value is not in force today.")
    for name in contradictions(given, question.conditions):
        raise Rejected(f"The question is for the {name} {question.conditions[name]!r}, not {given[name]!r}.")
    source = source_of(catalogue, capture.url)
    registered = conditions_of(source.settings) if source else {}
    stated = {
        name: term for name, term in question.conditions.items() if affirms(found.statement.in_full, term)
    }
    faults = [
        *unfounded(catalogue, found, others, given, registered),
        *condition_faults(found.statement, question.conditions | given, {}),
    ]
    if faults:
        raise Rejected(" ".join(faults))
    return found, registered | stated | given


def _value_in(tracker: QuoteTracker, asked: Decision, passage: Passage, value: str | None) -> FoundValue:
    question, text = asked.question, tracker.catalogue.text_named(passage.text_id)
    if value is not None:
        return stating(tracker, question, passage, value)[0]
    there = [*found_values(tracker.catalogue.page(text), text.language, question, passage.start, passage.end)]
    if doubt := next((found.doubt for found in there if found.doubt), None):
        raise Rejected(f"No value could be read: {doubt}.")
    values = distinct(found.value for found in there)
    if not values:
        raise Rejected(f"No value of the type {question.type} could be read in its passage.")
    if len(values) > 1:
        raise Rejected(f"Its passage states {', '.join(map(str, values[:10]))}. Say which value.")
    return there[0]
