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
        """Pins a quote in a capture's texts and on its picture, and stores the passage.

        Raises `QuoteNotFoundError` or `AmbiguousQuoteError` unless the quote names exactly one place.

        :param capture_id: A capture, a URL, or the ID of one piece of evidence or chunk. A passage's ID alone
            cites its words afresh in the latest capture of its page, in the context that they have there.
        :param quote: The words. With a chunk's ID or a selector, they may be left out.
        :param prefix: Words just before the quote, to tell repeats apart.
        :param suffix: Words just after it.
        :param selector: A CSS selector: cite that element, or look for the quote only inside it.
        :param occurrence: Which of the repeats is meant, from 1.
        """
        from recorder.model.passage import Passage
        from recorder.quoting.cite import Citer, Wanted, cite_afresh

        wanted = Wanted(quote, prefix or "", suffix or "", selector, occurrence)
        if wanted == Wanted() and isinstance(earlier := self._catalogue.get(capture_id), Passage):
            from recorder.team.acknowledging import acknowledge_new_context

            passage = cite_afresh(self._attacher, earlier)
            self._record([passage])
            acknowledge_new_context(self._tracker, earlier, passage)
        else:
            passage = Citer(self._attacher, capture_id).cite(wanted)
            self._record([passage])
        return passage

    def cite_many(self, capture_id: str, quotes: Iterable[str]) -> list[Passage]:
        """Pins several quotes in one commit. If any cannot be pinned, none is stored.

        :param capture_id: A capture's ID, a unique prefix of it, or a URL, which means its latest capture.
        :param quotes: The words of each.
        """
        from recorder.quoting.cite import Citer, Wanted

        citer = Citer(self._attacher, capture_id)
        passages = [citer.cite(Wanted(quote)) for quote in quotes]
        self._record(passages)
        return passages

    def reattach(self, passage_id: str, capture_id: str | None = None) -> Reattachment:
        """Finds and stores how a passage stands in a capture. The result's `holds` is the verdict.

        :param passage_id: The passage's ID, or a unique prefix of it.
        :param capture_id: The capture to look in. Default: the latest of the passage's page.
        """
        return self.reattach_many([passage_id], capture_id)[0]

    def reattach_many(self, passage_ids: Iterable[str], capture_id: str | None = None) -> list[Reattachment]:
        """Does what `reattach` does for several passages, in one commit.

        :param passage_ids: Their IDs.
        :param capture_id: The capture to look in. Default: for each, the latest of its page.
        """
        results = self._attacher.reattachments(passage_ids, capture_id)
        self._record(results)
        return results

    def history(self, passage_id: str) -> History:
        """Returns how a passage stands in every capture of its page, oldest first.

        :param passage_id: The passage's ID, or a unique prefix of it.
        """
        from recorder.quoting.history import history

        return history(self._tracker, self._catalogue.passage(passage_id))

    def annotation(self, passage_id: str) -> dict[str, Any]:
        """Returns a passage as a W3C Web Annotation.

        :param passage_id: The passage's ID, or a unique prefix of it.
        """
        from recorder.quoting.annotations import to_annotation

        return to_annotation(self._catalogue, self._catalogue.passage(passage_id))

    def link(self, passage_id: str) -> str:
        """Returns a link that scrolls a browser to the passage on the live page.

        :param passage_id: The passage's ID, or a unique prefix of it.
        """
        from recorder.quoting.links import to_link

        return to_link(self._catalogue, self._catalogue.passage(passage_id))

    def import_annotations(self, file: str | Path, capture_id: str | None = None) -> list[ImportedAnnotation]:
        """Attaches other tools' annotations, and returns a passage or an error for each.

        :param file: W3C or Hypothesis annotations, as JSON or JSON Lines.
        :param capture_id: The capture to attach them to. Default: for each, the latest of its own URL.
        """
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
