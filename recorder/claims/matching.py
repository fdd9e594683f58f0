"""Support without a judge: a claim repeats the evidence word for word, or states an accepted fact. Pure."""

import re
from collections.abc import Sequence
from typing import NamedTuple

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
# Here capitals count: 5 mW is not 5 MW, and 5 Mb is not 5 MB.
_UNIT_SIGN = re.compile(r"(\d ?[mMkKgGtTpP](?:[WVAJLlBbgm]|Hz|Wh|Pa|Sv|bps))\b")


class Verbatim(NamedTuple):
    is_whole: bool
    missing: tuple[str, ...]
    """The claim's sentences that are not statements of the evidence."""
    longer: str | None
    """A statement that has the claim's words, and goes on."""
    has_some: bool


def _key(words: str) -> str:
    parts = _UNIT_SIGN.split(" ".join(fold(words).split()))
    plain = "".join(part if n % 2 else part.casefold() for n, part in enumerate(parts)).rstrip(".。 ")
    return (plain[1:-1] if plain[:1] == plain[-1:] == '"' else plain).rstrip(".")


def verbatim(claim: str, statements: Sequence[Sequence[str]]) -> Verbatim:
    """How much of a claim the evidence says word for word.

    `statements` holds the spellings of each whole sentence or row of the evidence, in order.
    """
    keys = {_key(spelling) for spellings in statements for spelling in spellings}
    claim = " ".join(claim.split())
    parts = split_sentences(claim)
    if _key(claim) in keys or _is_run(_key(claim), statements):
        return Verbatim(True, (), None, True)
    missing = tuple(part for part in parts if _key(part) not in keys)
    inside = re.compile(rf"(?<![\w-])(?<!\d[.,]){re.escape(_key(claim))}(?![\w-]|[.,]\d)")
    longer = next(
        (spellings[0] for spellings in statements if any(map(inside.search, map(_key, spellings)))), None
    )
    # Two sentences from different places may say something else together, as "It is free." does.
    return Verbatim(False, missing, longer, len(missing) < len(parts))


def _is_run(claim: str, statements: Sequence[Sequence[str]]) -> bool:
    """Whether the claim is several statements that follow one another."""
    for first in range(len(statements)):
        rest = claim
        for spellings in statements[first:]:
            known = next((key for key in map(_key, spellings) if key and rest.startswith(key)), None)
            if known is None or rest[len(known) : len(known) + 1] not in ("", ".", "。", " "):
                break
            if not (rest := rest[len(known) :].lstrip(". 。")):
                return True
    return False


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


def _place_of(value: Value, claim: str, family: FamilySettings) -> tuple[int, int] | None:
    if family.type == "text":
        words = _key(value.text)
        return next((span for span in mentions(claim, words) if _key(claim[slice(*span)]) == words), None)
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
