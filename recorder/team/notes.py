"""What a person has to say about a capture, a passage or a change."""

from recorder.catalogue import Catalogue
from recorder.model.base import new_id
from recorder.model.errors import InputError
from recorder.model.passage import Passage
from recorder.model.records import Draft
from recorder.model.team import Note
from recorder.model.watch import Check
from recorder.store.queries import cases as queries
from recorder.team.wording import storable


def note(catalogue: Catalogue, reference: str, text: str) -> Note:
    catalogue.store.require_archive()
    subject_id, capture_id = _subject(catalogue, reference)
    record = Note(
        note_id=new_id("nte"), subject_id=subject_id, capture_id=capture_id, text=storable(text, "note")
    )
    catalogue.store.commit([Draft(record)])
    return record


def notes(catalogue: Catalogue, reference: str) -> list[Note]:
    """Oldest first. A capture's include those on its passages and on the check that made it."""
    subject_id, _ = _subject(catalogue, reference)
    return [*catalogue.sound(queries.notes_on(catalogue.index, subject_id), Note)]


def _subject(catalogue: Catalogue, reference: str) -> tuple[str, str | None]:
    """What is meant, and the capture that it belongs to. A part of a capture means the capture."""
    found = catalogue.get(reference)
    if isinstance(found, Passage):
        return found.id, found.capture_id
    if isinstance(found, Check):
        return found.id, found.new_capture_id
    try:
        capture_id = catalogue.capture(reference).id
    except InputError:
        raise InputError(f"A note is on a capture, a passage or a check, and {reference} is none.") from None
    return capture_id, capture_id
