"""What a paraphrase drops from its own statement. An entailment model overlooks these. Pure."""

import re
from collections.abc import Iterator

from recorder.claims.doubts import Doubt
from recorder.claims.matching import around
from recorder.claims.mismatches import is_among
from recorder.claims.spellings import SpeltStatement
from recorder.language.figures import figures
from recorder.language.framing import ALLEGED, SUPPOSED, UNTRUE
from recorder.language.topics import shared_words, unexplained

_CLAUSE_OPENS = re.compile(r"(?:^|; |, (?:and|und|et|y) |^(?:please )?note that )\Z")
_CLAUSE_CLOSES = re.compile(r"\Z|; |, (?:and|und|et|y|which) ")
_THAT = re.compile(r"\b(?:that|whether|dass|ob|que|che|dat|że|att|что)\b|\bqu['’]", re.I)
# The page vouches for what follows these.
_VOUCHES = re.compile(
    r"\b(?:note|remember|aware|ensure|sure|means?|so|confirm\w*|announc\w+|decided|ruled|provides|beachten"
    r"|bedeutet|notez|noter|recuerde|cuenta)\b",
    re.I,
)
_BOUND = re.compile(
    r"\b(?:up to|at (?:least|most)|(?:more|less|fewer) than|maximum(?: of)?|minimum(?: of)?"
    r"|as (?:little|much) as"
    r"|bis zu|mindestens|höchstens|jusqu['’]à|au moins|hasta|al menos|fino a) \Z",
    re.I,
)
_ANY_BOUND = re.compile(
    r"\b(?:up to|least|most|than|max\w*|min\w*|over|under|above|below|within|limit\w*|cap\w*|exceed\w*"
    r"|from|can|may|or (?:more|less|older)"
    r"|bis|mindestens|höchstens|jusqu|moins|plus|hasta|menos|más|fino)\b",
    re.I,
)
_MOST_OF_THE_CLAIM = 0.7


def omissions(claim: str, source: SpeltStatement) -> Iterator[Doubt]:
    text, language = source.text, source.statement.language
    distancing = [found[0] for pattern in (UNTRUE, ALLEGED) for found in pattern.finditer(text)]
    is_disowned = any(unexplained(word, claim, language) for word in distancing)
    sides = around(claim, source)
    is_cut = sides and not (_CLAUSE_OPENS.search(sides[0]) and _CLAUSE_CLOSES.match(sides[1]))
    if is_cut or is_disowned or (SUPPOSED.match(text) and not SUPPOSED.search(claim)):
        yield says_more(source, is_disowned)
    elif _is_reported(claim, text, language) or _drops_a_bound(claim, text, language):
        yield says_more(source)


def says_more(source: SpeltStatement, is_grave: bool = False) -> Doubt:
    return Doubt(f"The page says more than the claim does: {source.text[:500]!r}", is_grave)


def _is_reported(claim: str, text: str, language: str | None) -> bool:
    """Whether the claim is just the clause after "that", without the words that say who holds it, or how."""
    that = _THAT.search(text)
    if not that or _VOUCHES.search(text, 0, that.start()):
        return False
    frame, clause = text[: that.start()], text[that.end() :]
    own = {*unexplained(claim, "", language)}
    taken = shared_words(claim, clause, language)
    is_from_clause = len(taken) >= _MOST_OF_THE_CLAIM * len(own)
    return is_from_clause and not shared_words(claim, frame, language) - taken


def _drops_a_bound(claim: str, text: str, language: str | None) -> bool:
    if _ANY_BOUND.search(claim):
        return False
    stated = figures(text, language).quantities
    for claimed in figures(claim, None).quantities:
        places = [quantity.start for quantity in stated if is_among(claimed, [quantity])]
        if places and all(_BOUND.search(text, 0, start) for start in places):
            return True
    return False
