"""The pages of facts."""

from datasette.utils.asgi import Response

from recorder.facts.lineages import reviewed
from recorder.model.facts import Fact
from recorder.model.passage import Passage
from recorder.store.queries.facts import lineage_ids, version_ids
from recorder.web.captures import uses
from recorder.web.context import Context

MOST_VERSIONS = 50


def fact(context: Context) -> Response:
    catalogue = context.catalogue
    shown = catalogue.one(context.request.url_vars["id"], Fact)
    ids = lineage_ids(context.index, shown.field, shown.url, shown.conditions, MOST_VERSIONS)
    previous = catalogue.if_sound(shown.predecessor_id, Fact)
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
    passage = context.catalogue.if_sound(version.passage_id, Passage)
    return passage is not None and any(place.boxes for place in passage.attachments.values())


def all_facts(context: Context) -> Response:
    catalogue, end = context.catalogue, context.start + MOST_VERSIONS
    ids = version_ids(context.index, None, only_pending=False)[::-1]
    listed = [reviewed(catalogue, fact) for fact in catalogue.sound(ids[context.start : end], Fact)]
    return context.page("facts.html", facts=listed, older=end if len(ids) > end else None)
