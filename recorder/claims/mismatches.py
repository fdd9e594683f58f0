"""Numbers, dates and negations in which a claim departs from its evidence. No judge overrules these. Pure."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from recorder.language.figures import Figures, figures
from recorder.language.negation import NEGATION
from recorder.language.quantities import Quantity
from recorder.language.sentences import split_sentences
from recorder.language.stems import content_words
from recorder.language.units import Unit, could_be, in_smallest_unit

_CLAUSE_END = re.compile(
    r"[,;:.!?()\n](?!\d)|\b(?:but|and|while|although|unless|if|because|aber|mais|pero)\b", re.I
)
_LEADS_IN = re.compile(rf"({NEGATION.pattern}):", re.I)
_FILLERS = frozenset(content_words("longer more yet ever any also even always need to"))
_PERIODS = {
    name: re.compile(rf"\b(?:{adjectives}|(?:per|a|an|each|every) {name})\b", re.I)
    for name, adjectives in {
        "hour": "hourly",
        "day": "daily",
        "week": "weekly",
        "month": "monthly",
        "year": "yearly|annual(?:ly)?|per annum",
    }.items()
}


class Words(NamedTuple):
    """One sentence or row of the evidence."""

    text: str
    language: str | None


def mismatches(claim: str, evidence: Sequence[Words], context: Sequence[Words]) -> list[str]:
    """How a claim departs from its evidence. `context`, such as headings, may supply a figure."""
    stated = [figures(*words) for words in dict.fromkeys((*evidence, *context))]
    periods = _other_period(claim, [words.text for words in (*evidence, *context)])
    return [*dict.fromkeys((*_figures_missing(claim, stated), *periods, *_negations(claim, evidence)))]


def _figures_missing(claim: str, stated: list[Figures]) -> Iterator[str]:
    # The claim's language is not known, so any of a figure's readings may be the one meant.
    claimed = figures(claim, None)
    days = [day for own in stated for date in own.dates for day in (*date.readings, date.until) if day]
    found = [quantity for own in stated for quantity in own.quantities]
    years = {Decimal(day[:4]) for day in days if not day.startswith("--")}
    years |= {reading for quantity in found if not quantity.unit for reading in quantity.readings}
    for date in claimed.dates:
        wanted = [date.readings, *([(date.until,)] if date.until else [])]
        if not all(any(_states(day, one, years) for day in days for one in ones) for ones in wanted):
            yield f"The date {claim[date.start : date.end]!r} is not in the cited passages."
    for quantity in claimed.quantities:
        written = claim[quantity.start : quantity.end]
        if written.lower() == "one" or not quantity.readings:  # "one of the fees" counts nothing
            continue
        is_a_year = not quantity.unit and all(years & {*end} for end in quantity.ends)
        if not is_a_year and not is_among(quantity, found):
            yield f"The number {written!r} is not in the cited passages."


def _other_period(claim: str, evidence: Sequence[str]) -> Iterator[str]:
    """A monthly fee is not an annual one, though the amount is the same."""
    claimed, stated = _periods(claim), _periods(" ".join(evidence))
    if claimed and stated and not claimed & stated:
        yield f"The claim counts by the {min(claimed)}, and the cited passages by the {min(stated)}."


def _periods(text: str) -> set[str]:
    return {name for name, pattern in _PERIODS.items() if pattern.search(text)}


def _states(day: str, claimed: str, years: set[Decimal]) -> bool:
    """Whether a day of the evidence is the claimed one. If it has no year, that must be among `years`."""
    if claimed.startswith("--"):
        return claimed[1:] == (day[1:] if day.startswith("--") else day[4:10])
    if day.startswith("--"):
        return day[1:].startswith(claimed[4:10]) and Decimal(claimed[:4]) in years
    return day.startswith(claimed[: len("2000-01-01T00:00")])


def is_among(claimed: Quantity, found: Sequence[Quantity]) -> bool:
    """Whether the evidence has a claimed quantity.

    Two separate numbers can support a range. One end of a range of amounts does not support a single value.
    """
    if claimed.upper and any(
        other.upper
        and all(_agree(a, claimed.unit, b, other.unit) for a, b in zip(claimed.ends, other.ends, strict=True))
        for other in found
    ):
        return True
    alone = [(end, other.unit) for other in found if not other.upper or not other.unit for end in other.ends]
    return all(any(_agree(end, claimed.unit, *single) for single in alone) for end in claimed.ends)


def _agree(
    one: Sequence[Decimal], unit: Unit | None, other: Sequence[Decimal], other_unit: Unit | None
) -> bool:
    if (
        not (unit and other_unit)
        or could_be(unit.name, other_unit.name)
        or could_be(other_unit.name, unit.name)
    ):
        return bool({*one} & {*other})
    return bool(
        {in_smallest_unit(a, unit.name) for a in one} & {in_smallest_unit(b, other_unit.name) for b in other}
    )


def _polarities(text: str) -> tuple[set[str], set[str]]:
    """The words that a negation bears on, and those that stand in no negated stretch."""
    negated, plain = set[str](), set[str]()
    for clause in _CLAUSE_END.split(_LEADS_IN.sub(r"\1", text)):
        before, *afters = (
            [w for w in content_words(part) if w not in _FILLERS] for part in NEGATION.split(clause)
        )
        for after in afters:
            negated.update(after[:1] or before[-1:])
        plain.update(before if all(afters) else before[:-1])
    return negated, plain


def _negations(claim: str, evidence: Sequence[Words]) -> Iterator[str]:
    """Compares each sentence of the claim with the sentence of the evidence that is most like it."""
    if not evidence:
        return
    stated = [({*content_words(words.text)}, words.text) for words in evidence]
    # The halves around a semicolon may come from two sentences of the evidence.
    for part in (part for sentence in split_sentences(claim) for part in sentence.split("; ")):
        own, (denied, asserted) = {*content_words(part)}, _polarities(part)
        likeness = max(len(own & words) for words, _ in stated)
        verdicts = []
        for text in (text for words, text in stated if len(own & words) == likeness):
            negated, plain = _polarities(text)
            if (denied & plain) - negated:
                verdicts.append(f"The claim negates what the passage affirms: {text[:200]!r}")
            elif (asserted & negated) - denied - plain:
                verdicts.append(f"The passage negates what the claim affirms: {text[:200]!r}")
            else:
                break
        else:
            yield verdicts[0]
