"""Numbers, dates and negations in which a claim departs from its evidence. No judge overrules these. Pure."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from recorder.language.dates import WrittenDate, dates_in, days_in
from recorder.language.quantities import Quantity, quantities
from recorder.language.units import Unit, could_be, in_smallest_unit
from recorder.language.words import NEGATION, content_words

_CLAUSE_END = re.compile(
    r"[,;:.!?()\n](?!\d)|\b(?:but|and|while|although|unless|if|because|aber|mais|pero)\b", re.I
)
_LEADS_IN = re.compile(rf"({NEGATION.pattern}):", re.I)
_FILLERS = frozenset(content_words("longer more yet ever any also even always need to"))


class Words(NamedTuple):
    """One sentence or row of the evidence."""

    text: str
    language: str | None


class Figures(NamedTuple):
    dates: list[WrittenDate]
    quantities: list[Quantity]


def figures(text: str, language: str | None) -> Figures:
    dates = sorted([*dates_in(text, language), *days_in(text, language)])
    return Figures(dates, quantities(text, language, [each[:2] for each in dates]))


def mismatches(claim: str, evidence: Sequence[Words], context: Sequence[Words]) -> list[str]:
    """`context`, such as headings, may supply a figure."""
    stated = [figures(*words) for words in dict.fromkeys((*evidence, *context))]
    return [*dict.fromkeys((*_figures_missing(claim, stated), *_negations(claim, evidence)))]


def _figures_missing(claim: str, stated: list[Figures]) -> Iterator[str]:
    # The claim's language is not known, so any of a figure's readings may be the one meant.
    claimed = figures(claim, None)
    days = [day for each in stated for date in each.dates for day in (*date.readings, date.until) if day]
    found = [each for one in stated for each in one.quantities]
    years = {Decimal(day[:4]) for day in days if not day.startswith("--")}
    years |= {reading for each in found if not each.unit for reading in each.readings}
    for date in claimed.dates:
        wanted = [date.readings, *([(date.until,)] if date.until else [])]
        if not all(any(_states(day, one, years) for day in days for one in ones) for ones in wanted):
            yield f"The date {claim[date.start : date.end]!r} is not in the cited passages."
    for quantity in claimed.quantities:
        written = claim[quantity.start : quantity.end]
        if written.lower() == "one" or not quantity.readings:  # "one of the fees" counts nothing
            continue
        is_a_year = not quantity.unit and all(years & {*end} for end in _ends(quantity))
        if not is_a_year and not is_among(quantity, found):
            yield f"The number {written!r} is not in the cited passages."


def _states(day: str, claimed: str, years: set[Decimal]) -> bool:
    """Either may lack its year. The claim's year must then stand somewhere else in the evidence."""
    if claimed.startswith("--"):
        return claimed[1:] == (day[1:] if day.startswith("--") else day[4:10])
    if day.startswith("--"):
        return day[1:].startswith(claimed[4:10]) and Decimal(claimed[:4]) in years
    return day.startswith(claimed[: len("2000-01-01T00:00")])


def _ends(quantity: Quantity) -> list[tuple[Decimal, ...]]:
    return [quantity.readings, *([quantity.upper] if quantity.upper else [])]


def is_among(claimed: Quantity, found: Sequence[Quantity]) -> bool:
    """A range may be put together from two numbers, but one end of a range of amounts is not the value."""
    if claimed.upper and any(
        each.upper
        and all(
            _agree(a, claimed.unit, b, each.unit) for a, b in zip(_ends(claimed), _ends(each), strict=True)
        )
        for each in found
    ):
        return True
    alone = [(end, each.unit) for each in found if not each.upper or not each.unit for end in _ends(each)]
    return all(any(_agree(end, claimed.unit, *other) for other in alone) for end in _ends(claimed))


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
    """Each of the claim's sentences is compared with the sentence most like it."""
    stated = [({*content_words(words.text)}, words.text) for words in evidence]
    for sentence in re.split(r"(?<=[.;])\s+(?=[A-Z])", claim) if stated else ():
        own, (denied, asserted) = {*content_words(sentence)}, _polarities(sentence)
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
