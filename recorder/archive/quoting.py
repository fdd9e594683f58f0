"""The methods for pinning quotes and attaching them again."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recorder.archive.base import ArchiveBase

if TYPE_CHECKING:
    from recorder.model.evidence import Extraction
    from recorder.model.passage import History, ImportedAnnotation, Passage, Reattachment


class QuotingMethods(ArchiveBase):
    def cite(
        self,
        capture_id: str,
        quote: str | None = None,
        prefix: str | None = None,
        suffix: str | None = None,
        selector: str | None = None,
        occurrence: int | None = None,
    ) -> Passage:
        """Pins a quote. With a chunk's ID or a CSS selector, the quote may be left out."""
        from recorder.quoting.cite import Citer, Wanted

        passage = Citer(self._attacher, capture_id).cite(
            Wanted(quote, prefix or "", suffix or "", selector, occurrence)
        )
        self._record([passage])
        return passage

    def cite_many(self, capture_id: str, quotes: Iterable[str]) -> list[Passage]:
        """All in one commit, or none if any cannot be pinned."""
        from recorder.quoting.cite import Citer, Wanted

        citer = Citer(self._attacher, capture_id)
        passages = [citer.cite(Wanted(quote)) for quote in quotes]
        self._record(passages)
        return passages

    def reattach(self, passage_id: str, capture_id: str | None = None) -> Reattachment:
        """How a passage stands in a capture, by default the latest of its page."""
        return self.reattach_many([passage_id], capture_id)[0]

    def reattach_many(self, passage_ids: Iterable[str], capture_id: str | None = None) -> list[Reattachment]:
        results = [self._attacher.reattachment(passage_id, capture_id) for passage_id in passage_ids]
        self._record(results)
        return results

    def _passage(self, passage_id: str) -> Passage:
        from recorder.model.passage import Passage

        return self._catalogue.one(passage_id, Passage)

    def history(self, passage_id: str) -> History:
        from recorder.quoting.history import history

        return history(self._attacher, self._passage(passage_id))

    def annotation(self, passage_id: str) -> dict[str, Any]:
        """The passage as a W3C Web Annotation."""
        from recorder.quoting.annotations import to_annotation

        return to_annotation(self._catalogue, self._passage(passage_id))

    def link(self, passage_id: str) -> str:
        from recorder.quoting.links import to_link

        return to_link(self._catalogue, self._passage(passage_id))

    def import_annotations(self, file: str | Path, capture_id: str | None = None) -> list[ImportedAnnotation]:
        """Attaches other tools' annotations, each to the given capture or the latest of its own URL."""
        from recorder.quoting.foreign import attach_annotations

        results = attach_annotations(self._attacher, Path(file), capture_id)
        self._record(result.passage for result in results if result.passage)
        return results

    def reextract(self) -> list[Extraction]:
        """Adds the current extractor's text to older evidence, and re-attaches its passages."""
        from recorder.quoting.reextract import new_texts

        done = []
        for extraction, draft in new_texts(self._catalogue):
            self._catalogue.store.commit([draft])
            passages = self._catalogue.passages(extraction.capture_id)
            self.reattach_many([passage.passage_id for passage in passages], extraction.capture_id)
            done.append(extraction)
        return done
