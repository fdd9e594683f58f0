"""What a reader needs beside a citation's exact words."""

from recorder.catalogue import UNREADABLE, Catalogue
from recorder.model.answers import Answer, Citation
from recorder.text.context.parts import context_of


def with_context(citation: Citation, catalogue: Catalogue) -> Citation:
    """Adds the whole sentences or rows that it touches, and their context."""
    passage = catalogue.passage(citation.passage_id)
    page = catalogue.page(catalogue.text_named(passage.text_id))
    units = (page.units[number] for number in page.units_of(passage.start, passage.end) if page.units)
    statement = " ".join(
        " | ".join(page.marked(cell.start, cell.end) for cell in unit.cells) or page.labelled_words(unit)
        for unit in units
    )
    context = tuple(part.as_model() for part in context_of(page, passage.start, passage.end))
    return citation.model_copy(update={"statement": statement, "context": context})


def with_contexts(answer: Answer, catalogue: Catalogue) -> Answer:
    """An answer of format 1 stored none, so they are read from its captures."""

    def completed(citation: Citation) -> Citation:
        try:
            return with_context(citation, catalogue) if citation.context is None else citation
        except UNREADABLE:  # The answer is then shown as stale, for this reason.
            return citation

    claims = (
        claim.model_copy(update={"citations": tuple(map(completed, claim.citations))})
        for claim in answer.claims
    )
    return answer.model_copy(update={"claims": tuple(claims)})
