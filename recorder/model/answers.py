"""An agent's answer, the verdict on each claim, and where it all came from."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from recorder.model.base import Entry, Frozen
from recorder.model.context import ContextPart
from recorder.model.facts import Listed, identifier
from recorder.model.profile import Setting

MAX_CLAIMS = 1000
MAX_CLAIM_LENGTH = 5000
Support = Literal["supported", "partially_supported", "unsupported", "uncited"]
Ids = Annotated[tuple[Annotated[str, Field(max_length=200)], ...], Listed, Field(max_length=1000)]
_ALIASES = {"answer": "text", "claim": "text", "passage_id": "passage_ids", "fact_id": "fact_ids"}
# What an agent says of its own answer is not taken over.
_SELF_ASSESSED = frozenset({"answer_id", "claim_id", "evidence_ids", "support_status"})


class _Submitted(Setting):
    @model_validator(mode="before")
    @classmethod
    def _spell_keys_one_way(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        keys = {key: _ALIASES.get(identifier(key), identifier(key)) for key in data}
        if len({*keys.values()}) < len(keys):
            raise ValueError("a key is given twice, in two spellings")
        return {
            keys[k]: value for k, value in data.items() if keys[k] not in _SELF_ASSESSED and value is not None
        }


class SubmittedClaim(_Submitted):
    text: str = Field(max_length=MAX_CLAIM_LENGTH, pattern=r"\S")
    passage_ids: Ids = ()
    fact_ids: Ids = ()


class SubmittedAnswer(_Submitted):
    question: str | None = Field(None, max_length=100_000)
    text: str | None = Field(None, max_length=1_000_000)
    model: str | None = Field(None, max_length=200)
    passage_ids: Ids | None = None
    """The passages that the agent was given. If they are named, a claim may cite no others."""
    claims: tuple[SubmittedClaim, ...] = Field(min_length=1, max_length=MAX_CLAIMS)


class Citation(Frozen):
    passage_id: str
    capture_id: str
    fact_id: str | None = None
    agency: str | None
    url: str
    section: str
    exact: str
    captured_at: datetime
    verified_at: datetime
    holds: bool
    statement: str | None = None
    """The whole sentences or rows that `exact` is part of."""
    context: tuple[ContextPart, ...] | None = None
    """Both are None in an answer of format 1."""


class Claim(Frozen):
    claim_id: str
    text: str
    passage_ids: tuple[str, ...]
    fact_ids: tuple[str, ...]
    """Both as the agent gave them."""
    support_status: Support
    reasons: tuple[str, ...]
    decided_by: str
    """`checks`, `context`, `verbatim`, `fact`, or the name of the model that judged."""
    score: float | None = None
    citations: tuple[Citation, ...]


class Answer(Entry):
    kind: Literal["answer"] = "answer"
    answer_id: str
    question: str | None
    text: str | None
    model: str | None
    passage_ids: tuple[str, ...] | None
    claims: tuple[Claim, ...]


class Node(Frozen):
    id: str
    kind: str
    label: str
    created_at: datetime
    actor: str | None
    software: str


class Edge(Frozen):
    id: str
    relation: str
    """A PROV-O property, from the record to its input."""
    input_id: str


class Trace(Frozen):
    id: str
    nodes: tuple[Node, ...]
    inputs: tuple[Edge, ...]
    """What it rests on."""
    uses: tuple[Edge, ...]
    """What rests on it."""


class Superseded(Frozen):
    """An answer, a claim of one, or a decision, whose evidence has since been overtaken."""

    answer_id: str
    claim_id: str | None
    text: str
    passage_id: str
    url: str
    reason: str
