"""Walks from any record to what it rests on and to what rests on it."""

from collections.abc import Iterator
from typing import Literal

from recorder.catalogue import Catalogue
from recorder.model.answers import Answer, Claim, Edge, Node, Trace
from recorder.model.base import Entry
from recorder.model.errors import ErasedError
from recorder.model.evidence import Capture, Evidence
from recorder.model.facts import Fact, Family, Review
from recorder.model.freshness import Decision
from recorder.model.passage import Passage
from recorder.model.text import Chunk, Text
from recorder.model.watch import Source
from recorder.store.erased import erasure_notice
from recorder.store.queries import answers, captures, erasures

_LABEL_LENGTH = 200


def trace(catalogue: Catalogue, reference: str) -> Trace:
    try:
        start = _own_id(catalogue.get(reference))
    except ErasedError as erased:
        start = erased.record_id
    inputs, uses = [*_walk(catalogue, start, "id", "input_id")], [*_walk(catalogue, start, "input_id", "id")]
    ids = dict.fromkeys([start, *(edge.input_id for edge in inputs), *(edge.id for edge in uses)])
    return Trace(
        id=start,
        nodes=tuple(_node(catalogue, node_id) for node_id in ids),
        inputs=tuple(inputs),
        uses=tuple(uses),
    )


def inputs_of(catalogue: Catalogue, record_id: str) -> list[Node]:
    """A record and the evidence that it came from, nearest first, without earlier versions of it."""
    ids = [record_id]
    for known in ids:  # the list grows as it is walked
        ids += answers.made_from(catalogue.index, known)
    return [_node(catalogue, node_id) for node_id in ids]


def _own_id(found: object) -> str:
    if isinstance(found, Text | Chunk):
        return found.text_id
    if isinstance(found, Entry):
        return found.id
    assert isinstance(found, Evidence | Claim)
    return found.evidence_id if isinstance(found, Evidence) else found.claim_id


def _walk(catalogue: Catalogue, start: str, near: Literal["id", "input_id"], far: str) -> Iterator[Edge]:
    seen, waiting = {start}, [start]
    while waiting:
        rows = answers.edges(catalogue.index, near, waiting.pop())
        for row in {tuple(row.values()): row for row in rows}.values():
            yield Edge.model_validate(row)
            if row[far] not in seen:
                seen.add(row[far])
                waiting.append(row[far])


def _node(catalogue: Catalogue, record_id: str) -> Node:
    if row := erasures.first_among(catalogue.index, [record_id]):
        label, made_at = erasure_notice(row), row["made_at"]
        return Node(id=record_id, kind=row["kind"], label=label, created_at=made_at, actor=None, software="")
    found = catalogue.get(record_id)
    if isinstance(found, Text):
        owner = captures.entry_of_text(catalogue.index, record_id)
    else:
        owner = found.capture_id if isinstance(found, Evidence) else record_id.partition(".")[0]
    entry = catalogue.entry(owner)
    kind = found.kind if isinstance(found, Entry) else type(found).__name__.lower()
    about = entry.model_dump(include={"created_at", "actor", "software"})
    return Node(id=record_id, kind=kind, label=" ".join(_label(found).split())[:_LABEL_LENGTH], **about)


def _label(found: object) -> str:
    match found:
        case Capture():
            return found.url
        case Evidence():
            return found.mode
        case Text():
            return f"extractor version {found.extractor_version}"
        case Passage():
            return found.exact
        case Fact():
            return f"{found.field} = {found.value or 'no value'} ({found.extraction_version})"
        case Family():
            return found.settings.field
        case Source():
            return found.settings.name
        case Review():
            return f"{found.decision} by {found.reviewer}: {found.reason}"
        case Claim():
            return f"{found.support_status}: {found.text}"
        case Answer():
            return found.question or found.claims[0].text
        case Decision():
            chosen = "".join(f"chosen by {choice.chosen_by}: " for choice in found.choices[-1:])
            return chosen + (found.answer or f"{found.action}: {found.question.names[0]}")
    return ""
