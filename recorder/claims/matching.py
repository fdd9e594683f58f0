"""Support without a judge: a claim repeats the evidence word for word, or states an accepted fact. Pure."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from recorder.claims.formatting import key
from recorder.claims.spellings import SpeltStatement
from recorder.language.folding import fold
from recorder.language.sentences import split_sentences
from recorder.language.stems import content_words
from recorder.language.values import is_same, stated
from recorder.language.words import affirms, mentions
from recorder.model.facts import Fact, FamilySettings, Value

_LINKS = frozenset(
    content_words("costs pay pays must amounts stands set currently current now members people")
)
# These change what is said, though they carry no content. So does any sign but plain punctuation: "< €240".
_NOT_LINKS = re.compile(r"\b(?:was|were|had|been|from|or|and|by)\b|[^\w\s.,:;=()'\"’“”。-]|\B-\B", re.I)


class Match(NamedTuple):
    source: SpeltStatement
    is_whole_row: bool


class Verbatim(NamedTuple):
    runs: list[list[Match]]
    """Each place where the claim is one statement, or several that follow one another."""
    found: list[SpeltStatement]
    """The statements that are sentences of the claim."""
    missing: list[str]
    """The claim's other sentences."""
    longer: SpeltStatement | None
    """A statement that has the claim's words, and goes on."""


def verbatim(claim: str, passages: Sequence[Sequence[SpeltStatement]]) -> Verbatim:
    """How much of a claim the evidence says word for word."""
    runs = [
        run for passage in passages for first in range(len(passage)) if (run := _run(claim, passage[first:]))
    ]
    if runs:
        return Verbatim(runs, [], [], None)
    sources, found, missing = [source for passage in passages for source in passage], [], []
    for sentence in split_sentences(claim):
        same = [source for source in sources if _run(sentence, [source])]
        found += same
        missing += [] if same else [sentence]
    return Verbatim([], found, missing, next((source for source in sources if around(claim, source)), None))


def around(claim: str, source: SpeltStatement) -> tuple[str, str] | None:
    """What a statement says before and after the claim's words, if it has them."""
    language = source.statement.language
    wanted, whole = key(claim, language), key(source.text, language)
    if wanted not in whole:
        return None
    inside = re.search(rf"(?<![\w-])(?<!\d[.,]){re.escape(wanted)}(?![\w-]|[.,]\d)", whole)
    return (whole[: inside.start()], whole[inside.end() :]) if inside else None


def _run(claim: str, sources: Sequence[SpeltStatement]) -> list[Match] | None:
    language = sources[0].statement.language
    rest, run = key(claim, language), list[Match]()
    for source in sources:
        if run and run[-1].is_whole_row and run[-1].source.statement.number == source.statement.number:
            continue
        known = [
            (len(words), spelling in source.rows)
            for spelling in (*source.spellings, *source.rows)
            if (words := key(spelling, language))
            and rest.startswith(words)
            and rest[len(words) : len(words) + 1] in ("", ".", "。", " ")
        ]
        if not known:
            return None
        length, is_whole_row = max(known)
        run.append(Match(source, is_whole_row))
        if not (rest := rest[length:].lstrip(". 。")):
            return run
    return None


def states_fact(claim: str, fact: Fact, family: FamilySettings, agency: str | None) -> bool:
    """Whether a claim names the fact's field and whom it is for, gives its value, and says nothing else."""
    if fact.value is None or (place := _place_of(fact.value, claim, family)) is None:
        return False
    rest = f"{claim[: place[0]]} {claim[place[1] :]}"
    needed = (
        value
        for name, value in fact.conditions.items()
        if name != "jurisdiction" or name in family.applicability
    )
    if not all(affirms(rest, value) for value in needed):
        return False
    for phrase in filter(None, (*fact.conditions.values(), agency)):
        rest = _without(rest, phrase)
    if family.description and affirms(rest, description := family.description.rstrip(".")):
        return not _says_more(_without(rest, description), set())
    names = {*content_words(fact.field.replace(".", " "))}
    return names <= {*content_words(rest)} and not _says_more(rest, names)


def gives_value(claim: str, fact: Fact, family: FamilySettings) -> bool:
    """Whether a claim has the fact's value, and names all whom it is for."""
    has_value = fact.value is not None and _place_of(fact.value, claim, family) is not None
    return has_value and all(affirms(claim, value) for value in fact.conditions.values())


def _place_of(value: Value, claim: str, family: FamilySettings) -> tuple[int, int] | None:
    if family.type == "text":
        words = fold(value.text).strip('".。 ')
        spans = mentions(claim, words)
        return next((span for span in spans if key(claim[slice(*span)], None) == key(words, None)), None)
    found = stated(family, claim, None)
    if len(found) != 1 or not any(is_same(reading, value) for reading in found[0].readings):
        return None
    return None if found[0].doubt and len(found[0].readings) == 1 else (found[0].start, found[0].end)


def _without(words: str, phrase: str) -> str:
    for start, end in reversed([*mentions(words, phrase)]):
        words = f"{words[:start]} {words[end:]}"
    return words


def _says_more(words: str, allowed: set[str]) -> bool:
    return bool({*content_words(words)} - allowed - _LINKS or _NOT_LINKS.search(words))
