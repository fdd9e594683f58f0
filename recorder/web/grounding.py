"""The pages of a fact and of an answer."""

from datasette.utils.asgi import Response

from recorder.claims.citations import with_contexts
from recorder.facts.lineages import reviewed
from recorder.model.answers import Answer
from recorder.model.facts import Fact
from recorder.model.freshness import Decision
from recorder.model.passage import Passage
from recorder.provenance.superseded import superseded
from recorder.provenance.trace import inputs_of
from recorder.store.queries.facts import lineage_ids, version_ids
from recorder.web.captures import uses
from recorder.web.context import Context

MOST_VERSIONS = 50


def fact(context: Context) -> Response:
    catalogue = context.catalogue
    shown = catalogue.one(context.request.url_vars["id"], Fact)
    ids = lineage_ids(context.index, shown.field, shown.url, shown.conditions, MOST_VERSIONS)
    previous = next(catalogue.sound(filter(None, [shown.predecessor_id]), Fact), None)
    return context.page(
        "fact.html",
        fact=reviewed(catalogue, shown),
        # A rejected proposal may name conditions that the family does not have.
        served=context.archive.fact(shown.field, shown.conditions)
        if shown.review_state != "rejected"
        else None,
        versions=[reviewed(catalogue, catalogue.one(fact_id, Fact)) for fact_id in ids],
        previous=previous,
        pictured={version.id for version in (previous, shown) if version and _has_picture(context, version)},
        subjects=[shown.id],
        uses=uses(context, "fact_id", shown.id),
    )


def _has_picture(context: Context, version: Fact) -> bool:
    passages = context.catalogue.sound(filter(None, [version.passage_id]), Passage)
    return any(place.boxes for passage in passages for place in passage.attachments.values())


def all_facts(context: Context) -> Response:
    catalogue, end = context.catalogue, context.start + MOST_VERSIONS
    ids = version_ids(context.index, None, only_pending=False)[::-1]
    listed = [reviewed(catalogue, fact) for fact in catalogue.sound(ids[context.start : end], Fact)]
    return context.page("facts.html", facts=listed, older=end if len(ids) > end else None)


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
