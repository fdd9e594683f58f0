"""The fact families in force."""

from collections.abc import Sequence
from datetime import datetime

from recorder.catalogue import Catalogue
from recorder.model.base import new_id
from recorder.model.errors import InputError, NotFoundError
from recorder.model.facts import Family, FamilySettings, identifier
from recorder.model.validation import suggestion
from recorder.store.queries import facts


def families(catalogue: Catalogue) -> list[Family]:
    return [*catalogue.sound(facts.latest_families(catalogue.index), Family)]


def family_of(catalogue: Catalogue, field: str, at: datetime | None = None) -> Family:
    """As it is now, or as it was at a time. Before it was defined, as it first was."""
    if family_id := facts.family_at(catalogue.index, identifier(field), at):
        return catalogue.one(family_id, Family)
    known = [family.settings.field for family in families(catalogue)]
    hint = suggestion(field, known) if known else " Define it in the registry, under [[fact]]."
    raise NotFoundError(f"There is no fact family {field!r}.{hint}")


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
            family = Family(family_id=new_id("fam"), replaces=old.id if old else None, settings=settings)
            new.append(family)
        result[settings.field] = family
    return list(result.values()), new
