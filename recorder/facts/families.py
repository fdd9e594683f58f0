"""The fact families in force."""

from collections.abc import Sequence
from datetime import datetime

from recorder.catalogue import Catalogue
from recorder.model.base import iso, new_id
from recorder.model.errors import InputError, NotFoundError
from recorder.model.facts import Family, FamilySettings, identifier
from recorder.model.validation import suggestion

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
