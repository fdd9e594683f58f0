"""The methods for finding and reading what is stored."""

from __future__ import annotations

import builtins
from pathlib import Path
from typing import TYPE_CHECKING

from recorder.archive.base import ArchiveBase, selection_of

if TYPE_CHECKING:
    from recorder.catalogue import Found
    from recorder.model.audit import FileHash
    from recorder.model.evidence import CaptureSummary
    from recorder.model.moments import Moment
    from recorder.model.text import Chunk, Hit, SearchPage, TextView


class ReadingMethods(ArchiveBase):
    def get(self, id: str) -> Found:
        """Returns any record.

        :param id: An ID, a unique prefix of one, or a URL, which means its latest capture.
        """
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
        """Returns a summary of each capture, newest first.

        :param url: Only captures that asked for this URL or ended at it; `*` stands for any characters.
        :param site: Only this host and its subdomains.
        :param since: Only captures from this day or time on, in UTC.
        :param until: Only captures up to and including this day or time.
        :param case: Only captures with this case label.
        :param limit: Only the newest so many.
        """
        return self._catalogue.summaries(selection_of((), url, site, since, until, case), limit)

    def text(self, id: str, main: bool = False, markdown: bool = False) -> str:
        """Returns a stored text. For a capture, that is the rendered text if it has one.

        :param id: A capture, a URL, or the ID of one piece of evidence, text or chunk.
        :param main: Leave out menus, footers and banners.
        :param markdown: Write headings, lists, tables and links as Markdown.
        """
        return self.text_view(id, main, markdown).text

    def text_view(
        self, id: str, main: bool = False, markdown: bool = False, numbered: bool = False
    ) -> TextView:
        """Returns a text with its hash, and where each of its blocks stands in the stored text.

        :param id: A capture, a URL, or the ID of one piece of evidence, text or chunk.
        :param main: Leave out menus, footers and banners.
        :param markdown: Write headings, lists, tables and links as Markdown.
        :param numbered: Put each chunk's number before it in the Markdown.
        """
        from recorder.quoting.views import view

        return view(self._catalogue, id, main, markdown, numbered)

    def chunks(self, id: str) -> builtins.list[Chunk]:
        """Returns a text's paragraphs, headings, items and cells, each with an ID that can be cited.

        :param id: A capture, a URL, or the ID of one piece of evidence, text or chunk.
        """
        from recorder.quoting.views import chunks

        return chunks(self._catalogue, id)

    def content(self, id: str) -> bytes:
        """Returns the bytes of a file or picture.

        :param id: Evidence gives its file, a capture its screenshot or else its file, and a passage its proof
            picture.
        """
        from recorder.quoting.views import file_of

        return file_of(self._catalogue, id)

    def file_hash(self, id: str) -> FileHash:
        """Returns the SHA-256 of what `content` returns, and what it is the hash of.

        :param id: As for `content`.
        """
        from recorder.quoting.views import file_hash

        return file_hash(self._catalogue, id)

    def save(self, id: str, output: str | Path) -> FileHash:
        """Writes what `content` returns to a file, or a checked answer for its reader.

        :param id: As for `content`, or an answer's ID.
        :param output: The file to write. For an answer, it ends in `.md` or `.html`.
        :return: The file's hash.
        """
        from recorder.model.answers import Answer
        from recorder.quoting.hashes import made_file_hash
        from recorder.quoting.views import file_hash

        if isinstance(found := self.get(id), Answer):
            self._write(output, file := self._rendered(found, Path(output).suffix).encode())
            return made_file_hash(file, "the checked answer, as written for its reader")
        self._write(output, file := self.content(id))
        return file_hash(self._catalogue, id, file)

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
        offset: int = 0,
    ) -> builtins.list[Hit]:
        """Returns the chunks that match keywords or a question, best first.

        :param query: Keywords, which must all be there in some form, or a question. No character is an
            operator.
        :param url: Only captures that asked for this URL or ended at it; `*` stands for any characters.
        :param site: Only this host and its subdomains.
        :param since: Only captures from this day or time on, in UTC.
        :param until: Only captures up to and including this day or time.
        :param case: Only captures with this case label.
        :param limit: The most hits to return.
        :param current: Only the current versions of registered sources that were checked recently.
        :param offset: How many of the best hits to pass over.
        """
        return [*self.search_page(query, url, site, since, until, case, limit, current, offset).hits]

    def search_page(
        self,
        query: str,
        url: str | None = None,
        site: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        case: str | None = None,
        limit: int = 20,
        current: bool = False,
        offset: int = 0,
    ) -> SearchPage:
        """Returns the hits of `search`, with their total and the offset of the next ones.

        Its parameters are those of `search`.
        """
        from recorder.model.text import SearchPage
        from recorder.search.search import query_words, search_page

        words, ids = query_words(query), []
        if current:
            from recorder.watch.versions import current_versions

            if not (ids := [version.capture_id for version in current_versions(self._catalogue)]):
                return SearchPage()
        selection = selection_of(ids, url, site, since, until, case)
        return search_page(self._catalogue, words, selection, limit, offset)
