"""The values of a wanted type that some words state."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from recorder.language.dates import WrittenDate, dates_in
from recorder.language.folding import fold
from recorder.language.lexicon import lexicon
from recorder.language.negation import is_negated
from recorder.language.numerals import plain
from recorder.language.quantities import Quantity, quantities
from recorder.language.tokens import lowered, tokens
from recorder.language.units import Unit, could_be, in_smallest_unit, vocabulary
from recorder.language.words import mentions
from recorder.model.errors import InputError
from recorder.model.facts import Shape, Value

_UNIT_START = re.compile(r"(?<![^\W\d_])(?=\S)|(?=[%％€$£円元원])")
_SCALE_ON_A_UNIT = re.compile(r"(?<=[€$£])(?:k|m|bn)\b|\bT(?=EUR|€)")


class Stated(NamedTuple):
    start: int
    end: int
    readings: tuple[Value, ...]
    doubt: str | None = None
    """Why it cannot be relied on."""


def stated(
    shape: Shape, words: str, language: str | None, labels: Iterable[Sequence[str]] = ()
) -> list[Stated]:
    """The values of `shape` in `words`.

    A bare number takes its unit from the first group of `labels` that names any, such as a cell's headers.
    """
    if shape.type == "list":
        return [Stated(0, len(words), (listed(re.split(r"[;\n]", words)),))]
    if shape.type == "text":
        return [Stated(0, len(words), (Value(type="text", text=" ".join(words.split())),))]
    if shape.type == "vocabulary":
        return _terms(shape, words)
    dates = dates_in(words, language)
    if shape.type == "date":
        return [_checked(words, _stated_day(date)) for date in dates if date.precision != "month"]
    found = quantities(words, language, [(date.start, date.end) for date in dates])
    amounts = [_checked(words, amount) for amount in _amounts(shape, found, words, language, labels)]
    return amounts or ([*_free(shape, words, language)] if shape.type == "money" else [])


def listed(items: Iterable[str]) -> Value:
    kept = tuple(filter(None, (" ".join(item.split()).rstrip(".,;。") for item in items)))
    return Value(type="list", text="; ".join(kept), items=kept)


def _free(shape: Shape, words: str, language: str | None) -> Iterator[Stated]:
    """ "Free" is a price where it ends the statement, as it does not in "free for the first hour"."""
    if not lexicon(language).free.search(lowered(words)):
        return
    said = [token for token in tokens(words, language) if not token.has("stop", "mark", "is")]
    if said and (last := said[-1]).has("free") and not words[: last.start].endswith("-"):
        doubt = f"{last.text!r} is negated" if is_negated(words, last.start) else None
        yield Stated(last.start, last.end, (_value(shape, Decimal(0), None, unit_named(shape.unit)),), doubt)


def scaled(value: Value, power: int) -> Value:
    assert value.amount is not None
    upper = None if value.upper is None else value.upper.scaleb(power)
    return _value(Shape(type=value.type), value.amount.scaleb(power), upper, unit_named(value.unit))


def _stated_day(date: WrittenDate) -> Stated:
    days = tuple(Value(type="date", text=reading[:10]) for reading in date.readings)
    return Stated(date.start, date.end, days, "it is a span of days" if date.until else None)


def _checked(words: str, value: Stated) -> Stated:
    if len(value.readings) > 1:
        return value._replace(
            doubt=f"{words[value.start : value.end]!r} is ambiguous: it may be "
            + " or ".join(map(str, value.readings))
        )
    return value


def _terms(shape: Shape, words: str) -> list[Stated]:
    found: list[Stated] = []
    for term in sorted(shape.vocabulary, key=len, reverse=True):  # "not required" before "required"
        for start, end in mentions(words, term):
            if not any(start < other.end and other.start < end for other in found):
                doubt = f"{term!r} is negated" if is_negated(words, start) else None
                found.append(Stated(start, end, (Value(type="vocabulary", text=term),), doubt))
    return sorted(found, key=lambda term: term.start)


def _amounts(
    shape: Shape, found: list[Quantity], words: str, language: str | None, labels: Iterable[Sequence[str]]
) -> Iterator[Stated]:
    wanted = unit_named(shape.unit)
    for quantity in found:
        if (
            quantity.is_part_of_name
            or not quantity.readings
            or (shape.type == "range") != bool(quantity.upper)
        ):
            continue
        unit = quantity.unit
        is_bare = len(found) == 1 and not re.search(
            r"[^\W\d]", words[: quantity.start] + words[quantity.end :]
        )
        if is_bare and unit is None and shape.type != "number":
            named = next(
                filter(None, (_units_in(" ".join(group), language, shape) for group in labels)), set[Unit]()
            )
            unit = named.pop() if len(named) == 1 else None
        if unit and wanted and could_be(unit.name, wanted.name):
            unit = wanted
        if shape.type != "range" and (unit.kind if unit else "number") != shape.type:
            continue
        if wanted is None or (
            unit
            and in_smallest_unit(Decimal(1), unit.name)[1] == in_smallest_unit(Decimal(1), wanted.name)[1]
        ):
            values = (
                _value(shape, low, high, unit)
                for low in quantity.readings
                for high in quantity.upper or (None,)
            )
            yield Stated(quantity.start, quantity.end, tuple(values))


def _units_in(heading: str, language: str | None, shape: Shape) -> set[Unit]:
    words, named, position = vocabulary(language), set(), 0
    heading = _SCALE_ON_A_UNIT.sub(" ", heading)
    for edge in _UNIT_START.finditer(heading):
        if edge.start() >= position and (found := words.any_unit.match(heading, edge.start())):
            position = found.end()
            named.add(words.unit(found[0]))
    # A range headed "Rate per year" is no span of time.
    kinds = ("money", "percentage") if shape.type == "range" else (shape.type,)
    return {unit for unit in named if unit and unit.kind in kinds}


def unit_named(name: str | None) -> Unit | None:
    return (
        vocabulary(None).unit(name.strip()) or vocabulary(None).unit(name.strip().upper()) if name else None
    )


def could_have_unit(one: str | None, other: str | None) -> bool:
    """Whether two settings of `unit` allow the same values."""
    return not one or not other or unit_named(one) == unit_named(other)


def check_unit(shape: Shape) -> None:
    unit = unit_named(shape.unit)
    if shape.unit and not (unit and shape.type in (unit.kind, "range")):
        raise InputError(f"{shape.unit!r} is no unit for the type {shape.type}. Units are as EUR, % or days.")


def _value(shape: Shape, amount: Decimal, upper: Decimal | None, unit: Unit | None) -> Value:
    def spelled(number: Decimal) -> str:
        if unit is None or unit.kind == "percentage":
            return plain(number) + (unit.name if unit else "")
        if unit.kind == "money" and re.search(r"\.\d$", plain(number)):
            return f"{number:.2f} {unit.name}"
        plural = "s" if unit.kind == "duration" and number != 1 else ""
        return f"{plain(number)} {unit.name}{plural}"

    return Value(
        type=shape.type,
        text=spelled(amount) if upper is None else f"{spelled(amount)} to {spelled(upper)}",
        amount=Decimal(plain(amount)),
        upper=None if upper is None else Decimal(plain(upper)),
        unit=unit.name if unit else None,
    )


def meaning(value: Value | None) -> object:
    """A key that is equal for two spellings of one value, such as "2 weeks" and "14 days"."""
    if value and value.type == "list":
        return frozenset(fold(item).casefold() for item in value.items)
    if value and value.type == "money" and value.amount == 0:  # free in one currency is free in all
        return ((Decimal(0), "money"),)
    if value is None or value.amount is None:
        return value and fold(value.text).casefold().rstrip(".")
    return tuple(in_smallest_unit(end, value.unit) for end in (value.amount, value.upper) if end is not None)


def distinct(values: Iterable[Value]) -> list[Value]:
    kept: dict[object, Value] = {}
    for value in values:
        kept.setdefault(meaning(value), value)
    return list(kept.values())


def is_same(one: Value | None, other: Value | None) -> bool:
    return meaning(one) == meaning(other)
