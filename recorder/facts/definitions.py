"""Reads a fact family as users write it."""

from collections.abc import Mapping, Sequence
from typing import Any

from recorder.facts.conditions import conditions_of, contradictions
from recorder.facts.patterns import compiled
from recorder.language.values import check_unit
from recorder.model.errors import InputError
from recorder.model.facts import FamilySettings, Rule, identifier
from recorder.model.url_secrets import without_secrets
from recorder.model.urls import normalise
from recorder.model.validation import suggestion, validated
from recorder.model.watch import SourceSettings
from recorder.text.html.markup import select

_ALIASES = {"rule": "rules", "name": "field", "source_hierarchy": "hierarchy", "condition": "conditions"}


def settings_from(fields: Mapping[str, Any], where: str, sources: Sequence[SourceSettings]) -> FamilySettings:
    named = _keyed(fields)
    if isinstance(rules := named.get("rules"), dict | list | tuple):
        named["rules"] = [_keyed(rule) for rule in ([rules] if isinstance(rules, dict) else rules)]
    settings = validated(FamilySettings, named, where)
    by_name = {source.name.casefold(): source for source in sources}
    try:
        check_unit(settings)
        for name in (*settings.hierarchy, *(rule.source for rule in settings.rules)):
            if name.casefold() not in by_name:
                raise InputError(
                    f"There is no source named {name!r}.{suggestion(name, by_name) if by_name else ''}"
                )
        for rule in settings.rules:
            _check_rule(rule, settings, by_name[rule.source.casefold()])
    except InputError as error:
        raise InputError(f"{where} is not valid. {error}") from None
    return settings


def _keyed(fields: Any) -> Any:
    if not isinstance(fields, Mapping):
        return fields
    return {
        _ALIASES.get(identifier(key), identifier(key)): value
        for key, value in fields.items()
        if value is not None
    }


def _check_rule(rule: Rule, family: FamilySettings, source: SourceSettings) -> None:
    if rule.selector:
        select("", rule.selector)
    if rule.pattern:
        compiled(rule.pattern)
    if rule.url and normalise(rule.url) not in map(without_secrets, source.urls):
        raise InputError(f"{rule.url} is not a URL of the source {source.name!r}.")
    own = conditions_of(source)
    for name in contradictions(rule.conditions, own):
        raise InputError(
            f"A rule has the {name} {rule.conditions[name]!r}, but its source is for {own[name]!r}."
        )
    for name in sorted({*family.applicability} - {*own, *rule.conditions}):
        raise InputError(f"The rule for {source.name!r} must say which {name} it is for, under `conditions`.")
