"""Turns the IDs that an agent cites, and the places where values are found, into passages."""

import re

from recorder.catalogue import Found
from recorder.history.shows import what_stood_in
from recorder.model.errors import ErasedError, NotFoundError
from recorder.model.evidence import Capture
from recorder.model.passage import Passage
from recorder.model.text import Chunk, Text
from recorder.quoting.anchoring import Attacher, Place
from recorder.quoting.cite import Citer
from recorder.store.queries import passages

# With fewer digits, an invented ID could happen to begin a real one.
_LONG_ENOUGH = re.compile(r"(?:[a-z]{2,3}_)?[0-9a-f]{8,}(?:\.\d+\.\d+)?")


class Pins:
    """Finds the passage at a place, or makes one. The caller stores those that are new."""

    def __init__(self, attacher: Attacher) -> None:
        self._attacher, self._catalogue = attacher, attacher.catalogue
        self._made: dict[tuple[str, int, int], Passage] = {}

    def take_new(self) -> list[Passage]:
        made, self._made = self._made, {}
        return list(made.values())

    def at(self, text: Text, start: int, end: int) -> Passage:
        place = text.text_id, start, end
        if known := passages.at_place(self._catalogue.index, *place):
            return self._catalogue.passage(known)
        if place not in self._made:
            citer = Citer(self._attacher, text.text_id)
            self._made[place] = citer.passage(Place(next(iter(citer.sources)), text, (start, end)))
        return self._made[place]

    def find(self, reference: str) -> Found | None:
        try:
            return (
                self._catalogue.get(reference) if _LONG_ENOUGH.fullmatch(reference.strip().lower()) else None
            )
        except ErasedError:
            raise
        except NotFoundError:
            return None

    def cited(self, reference: str) -> Passage | None:
        """The passage with that ID, or the one that a chunk stands for."""
        found = self.find(reference)
        if isinstance(found, Chunk):
            return self.at(self._catalogue.text_named(found.text_id), found.start, found.end)
        return found if isinstance(found, Passage) else None


def why_not_the_page(capture: Capture, passage: Passage) -> str | None:
    """Why a passage quotes something that stood in for the page."""
    quoted = next(
        evidence for evidence in capture.all_evidence() if evidence.evidence_id == passage.evidence_id
    )
    stand_in = what_stood_in(quoted) or what_stood_in(capture.document or quoted)
    return stand_in and f"{passage.id} quotes {stand_in}."
