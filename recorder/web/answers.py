"""The page of an answer or a decision."""

from datasette.utils.asgi import Response

from recorder.claims.citations import with_contexts
from recorder.model.answers import Answer
from recorder.model.freshness import Decision
from recorder.provenance.superseded import superseded
from recorder.provenance.trace import inputs_of
from recorder.web.context import Context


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
        return context.page("decision.html", decision=shown, lost=lost, subjects=[shown.id])
    starts = {
        citation.fact_id or citation.passage_id for claim in shown.claims for citation in claim.citations
    }
    return context.page(
        "answer.html",
        answer=with_contexts(shown, catalogue),
        subjects=[shown.id],
        lost=lost,
        chains={start: inputs_of(catalogue, start) for start in starts},
    )
