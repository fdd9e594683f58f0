"""Checks one capture's records, without reading the rest of the archive."""

from recorder.catalogue import Catalogue
from recorder.export.bundle import Bundle
from recorder.model.audit import Custody, RecordCheck
from recorder.model.errors import DamageError
from recorder.model.evidence import Capture
from recorder.store.dataset import Dataset
from recorder.store.keys import own_fingerprints


def check_capture(catalogue: Catalogue, capture: Capture) -> RecordCheck:
    faults, custody = list[str](), tuple[Custody, ...]()
    try:
        if not isinstance(catalogue.store, Dataset):
            (bundle := Bundle(catalogue, [capture.id])).check()
            custody = tuple(bundle.custody())
    except DamageError as error:
        faults.append(str(error))
    for content in capture.contents():
        try:
            catalogue.store.payload(content)
        except DamageError as error:
            faults.append(str(error))
    is_own = bool(custody) and {each.signer for each in custody} <= own_fingerprints()
    return RecordCheck(
        ok=not faults,
        faults=tuple(dict.fromkeys(faults)),
        files=len(capture.contents()),
        custody=custody,
        is_own_key=is_own,
    )
