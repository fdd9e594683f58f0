"""The pages of a fact and of an answer."""

from datasette.utils.asgi import Response

from recorder.facts.lineages import reviewed
from recorder.model.answers import Answer
from recorder.model.facts import Fact
from recorder.model.freshness import Decision
from recorder.provenance.superseded import superseded
from recorder.provenance.trace import inputs_of
from recorder.store.queries.facts import lineage_ids
from recorder.web.captures import uses
from recorder.web.context import Context

MOST_VERSIONS = 50


def fact(context: Context) -> Response:
    catalogue = context.catalogue
    shown = catalogue.one(context.request.url_vars["id"], Fact)
    ids = lineage_ids(context.index, shown.field, shown.url, shown.conditions, MOST_VERSIONS)
    passage = catalogue.passage(shown.passage_id) if shown.passage_id else None
    return context.page(
        "fact.html",
        fact=reviewed(catalogue, shown),
        # A rejected proposal may name conditions that the family does not have.
        served=context.archive.fact(shown.field, shown.conditions)
        if shown.review_state != "rejected"
        else None,
        versions=[reviewed(catalogue, catalogue.one(fact_id, Fact)) for fact_id in ids],
        has_picture=bool(passage and any(place.boxes for place in passage.attachments.values())),
        uses=uses(context, "fact_id", shown.id),
    )


def answer(context: Context) -> Response:
    catalogue, reference = context.catalogue, context.request.url_vars["id"]
    shown = (
        catalogue.one(reference, Decision)
        if reference.startswith("dec_")
        else catalogue.one(reference, Answer)
    )
    lost = {
        citation.passage_id: citation.reason for citation in superseded(context.archive.tracker, shown.id)
    }
    if isinstance(shown, Decision):
        return context.page("decision.html", decision=shown, lost=lost)
    starts = {
        citation.fact_id or citation.passage_id for claim in shown.claims for citation in claim.citations
    }
    return context.page(
        "answer.html",
        answer=shown,
        lost=lost,
        chains={start: inputs_of(catalogue, start) for start in starts},
    )
