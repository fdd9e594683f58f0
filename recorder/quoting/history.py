"""A passage across all the captures of its page."""

from recorder.model.evidence import Capture
from recorder.model.passage import History, Look, Passage
from recorder.quoting.anchoring import Attacher


def history(attacher: Attacher, passage: Passage) -> History:
    catalogue, looks, last_checked = attacher.catalogue, list[Look](), None
    for capture_id in catalogue.ids(
        "SELECT capture_id FROM captures WHERE url = ? ORDER BY captured_at", passage.url
    ):
        capture = catalogue.one(capture_id, Capture)
        anchoring, time = attacher.anchoring(passage, capture), capture.started_at
        gap = (time - last_checked).total_seconds() if last_checked else None
        looks.append(
            Look(
                capture_id=capture_id,
                captured_at=time,
                state=anchoring["state"],
                holds=anchoring["holds"],
                gap_seconds=gap,
            )
        )
        last_checked = time if anchoring["state"] else last_checked
    held = [look.captured_at for look in looks if look.holds]
    return History(
        passage_id=passage.passage_id,
        exact=passage.exact,
        first_held=min(held, default=None),
        last_held=max(held, default=None),
        looks=tuple(looks),
    )
