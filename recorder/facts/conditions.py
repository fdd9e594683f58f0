"""Whom and where a fact is for. Pure."""

from collections.abc import Mapping
from typing import Any

from pydantic import RootModel

from recorder.model.facts import Conditions
from recorder.model.validation import validated
from recorder.model.watch import SourceSettings

SOURCE_CONDITIONS = ("audience", "jurisdiction")


def plain_conditions(given: Mapping[str, Any] | None) -> dict[str, str]:
    stated = {name: value for name, value in (given or {}).items() if value is not None}
    return validated(RootModel[Conditions], stated, "A condition").root


def conditions_of(source: SourceSettings) -> dict[str, str]:
    given = {name: getattr(source, name) for name in SOURCE_CONDITIONS}
    return {name: " ".join(value.casefold().split()) for name, value in given.items() if value}


def contradictions(conditions: Mapping[str, str], others: Mapping[str, str]) -> list[str]:
    return [name for name, value in conditions.items() if others.get(name, value) != value]
