"""What is wrong with a value, how it differs from the last one, and whether a person must look. Pure."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from recorder.facts.found_values import FoundValue
from recorder.facts.statements import Statement
from recorder.language.values import is_same
from recorder.language.words import affirms, mentions
from recorder.model.facts import Fact, FactChange, FamilySettings

_DOUBTS_NAMED = 4


def faults(
    family: FamilySettings,
    found: FoundValue,
    conditions: Mapping[str, str],
    known: Mapping[str, set[str]],
    today: date,
) -> Iterator[str]:
    """Reasons to reject a value. `known` holds the values that each condition has anywhere in the family."""
    if family.deadline and date.fromisoformat(found.value.text) < today:
        yield f"The deadline {found.value} is already past."
    yield from condition_faults(found.statement, conditions, known)


def condition_faults(
    statement: Statement, conditions: Mapping[str, str], known: Mapping[str, set[str]]
) -> Iterator[str]:
    # The nearest words decide: a row for children may stand under a heading for adults and children.
    nearest_first = (statement.words, "\n".join(statement.own_labels), *reversed(statement.headings))
    for name, value in conditions.items():
        for words in nearest_first:
            if affirms(words, value):
                break
            if other := next((rival for rival in sorted(known.get(name, ())) if affirms(words, rival)), None):
                yield f"Conditions are mixed: the page states this for the {name} {other!r}, not {value!r}."
                break
            if any(mentions(words, value)):
                yield f"The page leaves out the {name} {value!r} here."
                break


def change_from(
    previous: Fact | None, found: FoundValue, conditions: Mapping[str, str], rivals: Sequence[Fact]
) -> FactChange:
    """How a value differs from the last. `rivals` are other pages' standing facts with another value."""
    if previous and previous.value and is_same(previous.value, found.value):
        was = previous.wording_sha256, previous.conditions, previous.effective_from, previous.effective_until
        if was != (found.wording, conditions, found.effective_from, found.effective_until):
            return "applicability_changed"
        return "unchanged" if previous.written == found.written else "formatting_only"
    if rivals:
        return "source_conflict"
    return "value_changed" if previous and previous.value else "new"


def why_review(
    family: FamilySettings, change: FactChange, found: FoundValue, doubts: Sequence[str]
) -> str | None:
    """Why a person must review a value that a rule has read. None if it may be accepted as it is."""
    if found.is_machine_read:
        return "It is machine-read from a picture: check it against the proof."
    if change in ("unchanged", "formatting_only"):
        return None
    return " ".join([*filter(None, [_by_impact(family, change)]), *doubts[:_DOUBTS_NAMED]]) or None


def _by_impact(family: FamilySettings, change: FactChange) -> str | None:
    if change == "source_conflict":
        return "Another source states another value."
    if change == "applicability_changed":
        return "The value is the same, but the words around it, its labels or its dates are not."
    if change == "value_changed" and (
        family.consequence != "low" or family.type not in ("text", "vocabulary")
    ):
        return "A change of this value is high impact."
    if family.consequence == "high":
        return "It is the first value of a high-consequence fact."
    return None
