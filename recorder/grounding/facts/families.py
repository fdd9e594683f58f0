"""The fact families in force."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from recorder.grounding.patterns import compiled
from recorder.grounding.values.reading import check_unit
from recorder.model.base import iso, new_id
from recorder.model.errors import InputError, NotFoundError
from recorder.model.facts import Family, FamilySettings, Rule, identifier
from recorder.model.urls import normalise
from recorder.model.validation import suggestion, validated
from recorder.model.watch import SourceSettings
from recorder.store.catalogue import Catalogue
from recorder.text.markup import select

SOURCE_CONDITIONS = ("audience", "jurisdiction")
_ALIASES = {"rule": "rules", "name": "field", "source_hierarchy": "hierarchy", "condition": "conditions"}
_LATEST = "SELECT family_id, max(rowid) FROM families GROUP BY field ORDER BY field"
_AS_OF = (
    "SELECT family_id FROM families WHERE field = ?1 ORDER BY created_at > ?2, iif(created_at > ?2, rowid, "
    "-rowid) LIMIT 1"
)


def families(catalogue: Catalogue) -> list[Family]:
    return [catalogue.one(family_id, Family) for family_id in catalogue.ids(_LATEST)]


def family_of(catalogue: Catalogue, field: str, at: datetime) -> Family:
    """As it was at that time, or as it first was."""
    if found := catalogue.ids(_AS_OF, identifier(field), iso(at)):
        return catalogue.one(found[0], Family)
    known = [family.settings.field for family in families(catalogue)]
    hint = suggestion(field, known) if known else " Define it in the registry, under [[fact]]."
    raise NotFoundError(f"There is no fact family {field!r}.{hint}")


def conditions_of(source: SourceSettings) -> dict[str, str]:
    given = {name: getattr(source, name) for name in SOURCE_CONDITIONS}
    return {name: " ".join(value.casefold().split()) for name, value in given.items() if value}


def contradictions(conditions: Mapping[str, str], others: Mapping[str, str]) -> list[str]:
    return [name for name, value in conditions.items() if others.get(name, value) != value]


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
    if rule.url and normalise(rule.url) not in source.urls:
        raise InputError(f"{rule.url} is not a URL of the source {source.name!r}.")
    own = conditions_of(source)
    for name in contradictions(rule.conditions, own):
        raise InputError(
            f"A rule has the {name} {rule.conditions[name]!r}, but its source is for {own[name]!r}."
        )
    for name in sorted({*family.applicability} - {*own, *rule.conditions}):
        raise InputError(f"The rule for {source.name!r} must say which {name} it is for, under `conditions`.")


def revised(catalogue: Catalogue, wanted: Sequence[FamilySettings]) -> tuple[list[Family], list[Family]]:
    """The families as they will be, and those of them that have yet to be stored."""
    current = {family.settings.field: family for family in families(catalogue)}
    result, new = dict[str, Family](), []
    for settings in wanted:
        if settings.field in result:
            raise InputError(
                f"The fact {settings.field!r} is defined twice. Give one [[fact]] all its rules."
            )
        old = family = current.get(settings.field)
        if family is None or family.settings != settings:
            new.append(
                family := Family(family_id=new_id("fam"), replaces=old.id if old else None, settings=settings)
            )
        result[settings.field] = family
    return list(result.values()), new
