"""The pages of a fact and of an answer."""

from datasette.utils.asgi import Response

from recorder.facts.lineages import reviewed
from recorder.model.answers import Answer
from recorder.model.base import now
from recorder.model.facts import Fact
from recorder.model.freshness import Decision
from recorder.provenance.trace import inputs_of, superseded
from recorder.store.rows import conditions_key
from recorder.web.captures import uses
from recorder.web.context import Context

MOST_VERSIONS = 50
_LINE = (
    "SELECT fact_id FROM facts WHERE field = ? AND url IS ? AND conditions = ? ORDER BY rowid DESC LIMIT ?"
)


def fact(context: Context) -> Response:
    catalogue = context.catalogue
    shown = catalogue.one(context.request.url_vars["id"], Fact)
    ids = catalogue.ids(_LINE, shown.field, shown.url, conditions_key(shown.conditions), MOST_VERSIONS)
    passage = catalogue.passage(shown.passage_id) if shown.passage_id else None
    return context.page(
        "fact.html",
        fact=reviewed(catalogue, shown),
        # A rejected proposal may name conditions that the family does not have.
        served=context.archive.fact(shown.field, shown.conditions)
        if shown.review_state != "rejected"
        else None,
        versions=[reviewed(catalogue, catalogue.one(each, Fact)) for each in ids],
        has_picture=bool(passage and any(each.boxes for each in passage.attachments.values())),
        uses=uses(context, "fact_id", shown.id),
    )


def answer(context: Context) -> Response:
    catalogue, reference = context.catalogue, context.request.url_vars["id"]
    shown = (
        catalogue.one(reference, Decision)
        if reference.startswith("dec_")
        else catalogue.one(reference, Answer)
    )
    lost = {each.passage_id: each.reason for each in superseded(context.archive.tracker, now(), shown.id)}
    if isinstance(shown, Decision):
        return context.page("decision.html", decision=shown, lost=lost)
    starts = {each.fact_id or each.passage_id for claim in shown.claims for each in claim.citations}
    return context.page(
        "answer.html", answer=shown, lost=lost, chains={each: inputs_of(catalogue, each) for each in starts}
    )
