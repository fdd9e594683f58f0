"""How far passages support a claim, by the scores of any entailment model. Pure but for the scorer."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from recorder.claims.judge.clauses import cuts, sentences_of
from recorder.claims.judge.conditions import dropped_conditions
from recorder.claims.judge.readings import readings

# Set for the default model, on the claims named in docs/figures.md.
ACCEPTED_FROM = 0.9
# Each clause costs a reading, so clauses are tried only against evidence of at most so many characters.
_SHORT_EVIDENCE = 300


class Weighing(NamedTuple):
    status: Literal["supported", "partially_supported", "unsupported"]
    score: float
    unsupported_parts: tuple[str, ...]


class Scorer(Protocol):
    def fits(self, evidence: str, statement: str) -> bool:
        """Whether the model can read both in full."""

    def entailment(self, evidence: str, statement: str) -> float:
        """The probability that the statement follows from the evidence. The pair must fit."""


def weigh(claim: str, passages: Sequence[str], scorer: Scorer) -> Weighing:
    """Weighs a claim whole, since true clauses can make a false sentence. They give partial support."""
    evidence = [sentence for passage in passages for sentence in sentences_of(passage)]
    score = _score(claim, evidence, scorer)
    if score is None:
        return Weighing("unsupported", 0.0, (claim,))
    if score >= ACCEPTED_FROM:
        omissions = tuple(f"leaving out “{words}”" for words in dropped_conditions(claim, evidence))
        return Weighing("partially_supported" if omissions else "supported", score, omissions)
    weighing = Weighing("unsupported", score, (claim,))
    for opening, rest in cuts(claim) if sum(map(len, evidence)) <= _SHORT_EVIDENCE else ():
        if (_score(opening, evidence, scorer) or 0.0) < ACCEPTED_FROM:
            break
        weighing = Weighing("partially_supported", score, (rest,))
    return weighing


def _score(statement: str, evidence: Sequence[str], scorer: Scorer) -> float | None:
    """The score of the first reading that fails, or else the lowest. None if the model cannot read it all."""
    if not evidence or not any(map(str.isalnum, statement)):
        return None
    scores = []
    for reading in readings(statement, evidence, lambda text: scorer.fits(text, statement)):
        scores.append(scorer.entailment(reading, statement))
        if scores[-1] < ACCEPTED_FROM:
            break
    return min(scores, default=None)
