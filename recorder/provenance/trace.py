"""Walks from any record to what it rests on and to what rests on it."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any
from urllib.parse import quote

from recorder.catalogue import Catalogue
from recorder.facts.lineages import lineages
from recorder.language.values import is_same
from recorder.model.answers import Answer, Claim, Edge, Node, Superseded, Trace
from recorder.model.base import Entry, iso
from recorder.model.evidence import Capture, Evidence
from recorder.model.facts import Fact, Family, Review
from recorder.model.freshness import Decision
from recorder.model.passage import Passage
from recorder.model.text import Chunk, Text
from recorder.model.watch import Source
from recorder.quoting.tracking import QuoteTracker

_MADE_FROM = (
    "SELECT input_id FROM provenance WHERE id = ? AND relation NOT IN ('wasRevisionOf', 'wasInfluencedBy')"
)
_LABEL_LENGTH = 200
_ACTIVITIES = ("capture", "review")
# Only a passage whose page was captured again can have been overtaken, and only a fact that has a successor.
_AT_RISK = """
SELECT DISTINCT passage_id, fact_id, passages.url, claim_id, answers.answer_id,
    coalesce(claims.text, answers.text, question, '') AS text
FROM citations JOIN passages USING (passage_id) JOIN captures USING (capture_id)
LEFT JOIN claims ON claim_id = cited_by
JOIN answers ON answers.answer_id = coalesce(claims.answer_id, cited_by)
WHERE {which} AND (
    fact_id IS NOT NULL
    OR captured_at < (SELECT max(captured_at) FROM captures AS later WHERE later.url = captures.url)
)
ORDER BY citations.rowid DESC
"""
_OF_ONE = "cited_by >= ?1 AND cited_by < ?1 || '~'"


def trace(catalogue: Catalogue, reference: str) -> Trace:
    start = _own_id(catalogue.get(reference))
    inputs, uses = [*_walk(catalogue, start, "id", "input_id")], [*_walk(catalogue, start, "input_id", "id")]
    ids = dict.fromkeys([start, *(edge.input_id for edge in inputs), *(edge.id for edge in uses)])
    return Trace(
        id=start, nodes=tuple(_node(catalogue, each) for each in ids), inputs=tuple(inputs), uses=tuple(uses)
    )


def inputs_of(catalogue: Catalogue, record_id: str) -> list[Node]:
    """A record and the evidence that it came from, nearest first, without earlier versions of it."""
    ids = [record_id]
    for each in ids:
        ids += catalogue.ids(_MADE_FROM, each)
    return [_node(catalogue, each) for each in ids]


def _own_id(found: object) -> str:
    if isinstance(found, Text | Chunk):
        return found.text_id if isinstance(found, Text) else found.chunk_id.rpartition(".")[0]
    if isinstance(found, Entry):
        return found.id
    assert isinstance(found, Evidence | Claim)
    return found.evidence_id if isinstance(found, Evidence) else found.claim_id


def _walk(catalogue: Catalogue, start: str, near: str, far: str) -> Iterator[Edge]:
    seen, waiting = {start}, [start]
    while waiting:
        rows = catalogue.store.index.query(f"SELECT * FROM provenance WHERE {near} = ?", (waiting.pop(),))
        for row in {tuple(row.values()): row for row in rows}.values():
            yield Edge.model_validate(row)
            if row[far] not in seen:
                seen.add(row[far])
                waiting.append(row[far])


def _node(catalogue: Catalogue, record_id: str) -> Node:
    found = catalogue.get(record_id)
    if isinstance(found, Text):
        (owner,) = catalogue.ids("SELECT entry_id FROM texts WHERE text_id = ?", record_id)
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
            return found.answer or f"{found.action}: {found.question.names[0]}"
    return ""


def as_prov(result: Trace) -> dict[str, Any]:
    """PROV-O in JSON-LD. Its context is inline, so reading it needs no network."""
    graph: dict[str, dict[str, Any]] = {}
    for node in result.nodes:
        agents = {_iri("software", node.software): ("SoftwareAgent", node.software)}
        agents |= {_iri("actor", node.actor): ("Agent", node.actor)} if node.actor else {}
        graph |= {
            iri: {"@id": iri, "@type": f"prov:{kind}", "rdfs:label": name}
            for iri, (kind, name) in agents.items()
        }
        is_activity = node.kind in _ACTIVITIES
        kinds = ["Activity"] if is_activity else ["Entity", *["Collection"] * (node.kind == "answer")]
        graph[node.id] = {
            "@id": _iri("record", node.id),
            "@type": [f"prov:{kind}" for kind in kinds],
            "rdfs:label": f"{node.kind}: {node.label}",
            f"prov:{'endedAtTime' if is_activity else 'generatedAtTime'}": {
                "@value": iso(node.created_at),
                "@type": "xsd:dateTime",
            },
            f"prov:{'wasAssociatedWith' if is_activity else 'wasAttributedTo'}": [
                {"@id": iri} for iri in agents
            ],
        }
    for edge in (*result.inputs, *result.uses):
        graph[edge.id].setdefault(f"prov:{edge.relation}", []).append({"@id": _iri("record", edge.input_id)})
    context = {
        "prov": "http://www.w3.org/ns/prov#",
        "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
        "xsd": "http://www.w3.org/2001/XMLSchema#",
    }
    return {"@context": context, "@graph": list(graph.values())}


def _iri(kind: str, name: str) -> str:
    return f"urn:recorder:{kind}:{quote(name, safe='')}"


def superseded(tracker: QuoteTracker, now: datetime, answer_id: str | None = None) -> Iterator[Superseded]:
    """Newest first.

    A passage that an answer was only given is listed if no claim of it cites that passage.
    """
    catalogue, listed = tracker.catalogue, set[tuple[str, str]]()
    loss = cache(lambda passage_id: tracker.present(catalogue.passage(passage_id), now).loss)
    replaced = cache(lambda fact_id: fact_id and _why_replaced(catalogue, catalogue.one(fact_id, Fact), now))
    for row in catalogue.store.index.query(
        _AT_RISK.format(which=_OF_ONE if answer_id else "?1 IS NULL"), (answer_id,)
    ):
        use = row["answer_id"], row["passage_id"]
        if (row["claim_id"] or use not in listed) and (
            reason := loss(row["passage_id"]) or replaced(row["fact_id"])
        ):
            listed.add(use)
            yield Superseded.model_validate(row | {"reason": reason})


def _why_replaced(catalogue: Catalogue, fact: Fact, now: datetime) -> str | None:
    own = (
        each
        for each in lineages(catalogue, fact.field, now)
        if (each.url, each.conditions) == (fact.url, fact.conditions)
    )
    head = next(own).head
    if head and is_same(head.value, fact.value):
        return None
    return f"The fact {fact.id} was {f'replaced by {head.id}' if head else 'withdrawn'}."
