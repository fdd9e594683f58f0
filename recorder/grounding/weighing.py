"""How far passages support a claim, by the scores of any entailment model."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from recorder.grounding.clauses import clauses

ACCEPTED_FROM = 0.97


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
    evidence = "\n".join(passages)
    if not claim.strip() or not evidence.strip() or not scorer.fits(evidence, claim):
        return Weighing("unsupported", 0.0, (claim,))
    score = scorer.entailment(evidence, claim)
    if score >= ACCEPTED_FROM:
        return Weighing("supported", score, ())
    parts = clauses(claim)
    failed = tuple(part for part in parts if scorer.entailment(evidence, part) < ACCEPTED_FROM)
    if 0 < len(failed) < len(parts):
        return Weighing("partially_supported", score, failed)
    return Weighing("unsupported", score, (claim,))
