"""Whether a change calls for a second look, and what that look showed."""

from recorder.catalogue import Catalogue
from recorder.history.shows import Shows, capture_showing
from recorder.model.base import Content
from recorder.model.evidence import Capture
from recorder.model.records import Draft
from recorder.model.watch import CheckReport, SecondLook, SourceSettings, Variation
from recorder.quoting.content import markup
from recorder.text.outline import read_outline
from recorder.text.page import PageText
from recorder.watch.picture_changes import PicturedPage, has_figures, varying_pictures
from recorder.watch.pictures import Screenshot
from recorder.watch.significance import matters_even_if_live
from recorder.watch.tooltips import varying_tooltips
from recorder.watch.variations import variations


def calls_for_second_look(report: CheckReport) -> bool:
    """Only if it could show all that differs to be noise."""
    changes = report.diff.changes if report.diff else ()
    if report.broken_quotes or {change.kind for change in changes} in ({"added"}, {"removed"}, set()):
        return False
    return not any(
        change.document or matters_even_if_live(change.old or "", change.new or "", None)
        for change in changes
    )


def second_look(
    catalogue: Catalogue, source: SourceSettings, report: CheckReport, draft: Draft
) -> SecondLook | None:
    """None if the second capture, which is not stored, does not show the page."""
    second, found = draft.entry, report.diff
    assert isinstance(second, Capture) and found
    baseline, first = catalogue.readable_capture(found.old_id), catalogue.capture(found.new_id)
    if capture_showing(second).shows is not Shows.PAGE or second.final_url != first.final_url:
        return None
    records = {record.id: record for record in draft.records}

    def payload(content: Content) -> bytes:
        return records[content.record_id].payload

    words: tuple[Variation, ...] = ()
    texts = [
        own.text
        for capture in (first, second)
        for mode, own in capture.evidence.items()
        if mode == found.mode
    ]
    if len(texts) == 2 and texts[0] and texts[1]:
        later = PageText(payload(texts[1].content).decode(), read_outline(payload(texts[1].outline)))
        words = variations(catalogue.page(texts[0]), later, first.final_url or first.url)
    if found.mode == "rendered_dom" and (dom := second.evidence.get("rendered_dom")):
        first_dom = markup(catalogue.store, first.evidence["rendered_dom"]) or ""
        words += varying_tooltips(first_dom, payload(dom.parts[0]).decode("utf-8-sig"))
    pictures: tuple[str, ...] = ()
    if all(map(has_figures, (baseline, first, second))):
        pages = (PicturedPage(catalogue, capture, source) for capture in (baseline, first))
        pictures = varying_pictures(
            next(pages), next(pages), Screenshot(second.evidence["screenshot"], payload)
        )
    return SecondLook(looked_at=second.started_at, words=words, pictures=pictures)
