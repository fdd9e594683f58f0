"""A trace in the W3C provenance vocabulary."""

from typing import Any
from urllib.parse import quote

from recorder.model.answers import Trace
from recorder.model.base import iso

_ACTIVITIES = ("capture", "review")
_CONTEXT = {
    "prov": "http://www.w3.org/ns/prov#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}


def as_prov(result: Trace) -> dict[str, Any]:
    """PROV-O in JSON-LD. Its context is inline, so reading it needs no network."""
    graph: dict[str, dict[str, Any]] = {}
    for node in result.nodes:
        agents = {_iri("software", node.software): ("SoftwareAgent", node.software)}
        if node.actor:
            agents[_iri("actor", node.actor)] = "Agent", node.actor
        graph |= {
            iri: {"@id": iri, "@type": f"prov:{kind}", "rdfs:label": name}
            for iri, (kind, name) in agents.items()
        }
        is_activity = node.kind in _ACTIVITIES
        kinds = ["Activity" if is_activity else "Entity"]
        if node.kind == "answer":
            kinds.append("Collection")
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
    return {"@context": _CONTEXT, "@graph": list(graph.values())}


def _iri(kind: str, name: str) -> str:
    return f"urn:recorder:{kind}:{quote(name, safe='')}"
