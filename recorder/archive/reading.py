"""The methods for finding and reading what is stored."""

from __future__ import annotations

import builtins
from pathlib import Path
from typing import TYPE_CHECKING

from recorder.archive.base import ArchiveBase, selection_of

if TYPE_CHECKING:
    from recorder.catalogue import Found
    from recorder.model.evidence import CaptureSummary
    from recorder.model.moments import Moment
    from recorder.model.text import Chunk, Hit, TextView


class ReadingMethods(ArchiveBase):
    def get(self, id: str) -> Found:
        """Any record, by its ID, a unique prefix of one, or a URL, which means its latest capture."""
        return self._catalogue.get(id)

    def list(
        self,
        url: str | None = None,
        site: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        case: str | None = None,
        limit: int | None = None,
    ) -> builtins.list[CaptureSummary]:
        """Newest first."""
        return self._catalogue.summaries(selection_of((), url, site, since, until, case), limit)

    def text(self, id: str, main: bool = False, markdown: bool = False) -> str:
        return self.text_view(id, main, markdown).text

    def text_view(
        self, id: str, main: bool = False, markdown: bool = False, numbered: bool = False
    ) -> TextView:
        """The text with its hash, and where each of its blocks stands in the stored text.

        `numbered` puts each chunk's number before it in the Markdown.
        """
        from recorder.quoting.views import view

        return view(self._catalogue, id, main, markdown, numbered)

    def chunks(self, id: str) -> builtins.list[Chunk]:
        from recorder.quoting.views import chunks

        return chunks(self._catalogue, id)

    def content(self, id: str) -> bytes:
        """An evidence's file, or a passage's proof picture."""
        from recorder.quoting.views import file_of

        return file_of(self._catalogue, id)

    def save(self, id: str, output: str | Path) -> None:
        """Writes `content` to a file, or a checked answer in the format that the file's ending names."""
        from recorder.model.answers import Answer

        if isinstance(found := self.get(id), Answer):
            from recorder.claims.rendering import render

            self._write(output, render(found, Path(output).suffix).encode())
        else:
            self._write(output, self.content(id))

    def search(
        self,
        query: str,
        url: str | None = None,
        site: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        case: str | None = None,
        limit: int = 20,
        current: bool = False,
    ) -> builtins.list[Hit]:
        """`current` keeps to registered sources, as they were last seen and recently checked."""
        from recorder.search.search import search

        return search(self._catalogue, query, selection_of((), url, site, since, until, case), limit, current)
