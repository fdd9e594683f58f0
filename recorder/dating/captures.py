"""A capture's dates, and passages for those that a reader can see."""

from recorder.catalogue import Catalogue
from recorder.dating.page import Observed, dates_of
from recorder.history.shows import what_stood_in
from recorder.model.dates import Dates, PageDate
from recorder.model.errors import LimitError
from recorder.model.evidence import Capture
from recorder.model.passage import Passage
from recorder.quoting.anchoring import TEXT_MODES, Attacher
from recorder.quoting.content import markup
from recorder.quoting.pinning import Pins


def page_dates(catalogue: Catalogue, capture: Capture) -> Dates:
    taken = [capture.evidence[mode] for mode in TEXT_MODES if mode in capture.evidence]
    usable = [evidence for evidence in taken if not what_stood_in(evidence)]
    url = capture.final_url or capture.url

    def undated(why: str) -> Dates:
        notes = (f"The page could not be dated: {why}.",)
        return Dates(capture_id=capture.capture_id, url=url, retrieved=capture.started_at, notes=notes)

    if not usable:
        stand_in = f"it is {what_stood_in(taken[0])}" if taken else "it is only a picture"
        return undated("; ".join(capture.reasons) or stand_in)
    texts = [
        (evidence, text) for evidence in usable for text in catalogue.texts(evidence)[-1:] if text.length
    ]
    evidence, text = texts[0] if texts else (usable[0], None)
    page = catalogue.page(text) if text else None
    observed = Observed(
        capture_id=capture.capture_id,
        url=url,
        retrieved=evidence.captured_at,
        text=page.text if page else "",
        blocks=page.blocks if page else (),
        text_id=text.text_id if text else None,
        language=text.language if text else None,
        html=markup(catalogue.store, evidence),
        headers=next((fetch.http.response_headers for fetch in usable if fetch.http), ()),
    )
    try:
        return dates_of(observed)
    except LimitError as error:
        return undated(str(error))


def pinned(attacher: Attacher, capture: Capture) -> tuple[Dates, list[Passage]]:
    """The dates, with a passage for each visible one; and those passages that are new and must be stored."""
    dates = page_dates(attacher.catalogue, capture)
    pins = Pins(attacher)

    def with_passage(date: PageDate | None) -> PageDate | None:
        if date is None or date.text_id is None or date.start is None or date.end is None:
            return date
        passage = pins.at(attacher.catalogue.text_named(date.text_id), date.start, date.end)
        return date.model_copy(update={"passage_id": passage.id})

    update = {"published": with_passage(dates.published), "updated": with_passage(dates.updated)}
    return dates.model_copy(update=update), pins.take_new()
