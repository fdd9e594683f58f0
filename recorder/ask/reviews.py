"""What the facts read from a page mean for a question, so that asking never goes round a review."""

from collections.abc import Iterator
from datetime import datetime

from recorder.catalogue import Catalogue
from recorder.facts.conditions import contradictions
from recorder.facts.families import families
from recorder.facts.found_values import FoundValue
from recorder.facts.lineages import Lineage, lineages
from recorder.language.tokens import name_keys
from recorder.language.values import could_have_unit, is_same
from recorder.model.facts import Fact, FamilySettings
from recorder.model.freshness import Question
from recorder.model.urls import page_address


def is_asked_for(family: FamilySettings, question: Question) -> bool:
    """Whether the question uses the field's name or its description."""
    own = {name_keys(name, None) for name in (family.field, family.description) if name}
    is_named = any(name_keys(name, None) in own for name in question.names)
    return is_named and family.type == question.type and could_have_unit(family.unit, question.unit)


class Reviews:
    def __init__(self, catalogue: Catalogue, question: Question, at: datetime | None) -> None:
        self._catalogue, self._question = catalogue, question
        self._lineages = [
            (family.settings, lineage)
            for family in families(catalogue)
            if family.settings.type == question.type
            for lineage in lineages(catalogue, family.settings.field, at)
            if lineage.url
        ]

    def _on(self, url: str) -> Iterator[tuple[FamilySettings, Lineage]]:
        return (pair for pair in self._lineages if page_address(pair[1].url) == page_address(url))

    def _asked_for(self, family: FamilySettings, lineage: Lineage) -> bool:
        is_for_others = contradictions(lineage.conditions, self._question.conditions)
        return not is_for_others and is_asked_for(family, self._question)

    def pages(self) -> list[str]:
        """Those on which the question is a registered fact."""
        return [
            *dict.fromkeys(
                lineage.url for family, lineage in self._lineages if self._asked_for(family, lineage)
            )
        ]

    def field_on(self, url: str) -> str | None:
        """The fact that the question asks for, if a value of it was ever read from this page."""
        for family, lineage in self._on(url):
            if self._asked_for(family, lineage) and (
                lineage.erased or any(fact.value for fact in lineage.versions)
            ):
                return family.field
        return None

    def is_accepted(self, url: str, found: FoundValue) -> bool:
        heads = (lineage.head for _, lineage in self._on(url))
        return any(found.repeats(head) for head in heads)

    def objection(self, url: str, found: FoundValue) -> str | None:
        """Why a reading must wait for a reviewer, whatever the fact that it belongs to is called."""
        for _, lineage in self._on(url):
            if any(row["state"] != "accepted" for row in lineage.erased_since_head):
                return "A value on this page that no reviewer had accepted was erased. This may be the same."
            head = lineage.head
            is_here = [fact for fact in lineage.versions if _is_same_place(fact, found)]
            if not is_here or found.repeats(head):
                continue
            last = next((fact for fact in reversed(is_here) if is_same(fact.value, found.value)), None)
            if last and lineage.state(last) == "rejected":
                return f"This value was rejected as the fact {last.field} ({last.id})."
            if last and lineage.state(last) == "pending":
                return f"This value awaits review as the fact {last.field} ({last.id})."
            if head and head.value and _is_same_place(head, found):
                return f"The page has changed since the fact {head.field} was accepted. That needs review."
        return None


def _is_same_place(fact: Fact, found: FoundValue) -> bool:
    """The words round a value may have been edited since, so the same spelling in its section counts too."""
    is_in_section = fact.section == str(found.statement.locator) and is_same(fact.value, found.value)
    return fact.wording_sha256 == found.wording or is_in_section
