"""Which stored picture a box is on."""

from recorder.catalogue import Catalogue
from recorder.model.errors import NotFoundError
from recorder.model.evidence import Capture, Evidence
from recorder.model.text import Box


def picture_with(catalogue: Catalogue, evidence: Evidence, box: Box) -> Evidence:
    """`evidence` is that of the box's attachment. A quote can run from one state's picture into another's."""
    capture = catalogue.one(evidence.capture_id, Capture)
    if box.state is None and capture.state_with(evidence.evidence_id) is None:
        return evidence
    if (found := capture.screenshot(box.state)) is None:
        raise NotFoundError(f"{capture.id} has no picture of the state in which these words were reached.")
    return found
