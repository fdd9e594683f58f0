"""The public face of an archive. Each method loads only the modules that do its work."""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from recorder.model.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from recorder.capture.engine import Engine
    from recorder.model.audit import Export, Imported, Reindexed, Selection, Timestamp, Verification
    from recorder.model.base import Entry
    from recorder.model.evidence import Capture, CaptureSummary, Extraction
    from recorder.model.moments import Moment
    from recorder.model.passage import History, ImportedAnnotation, Passage, Reattachment
    from recorder.model.profile import Profile
    from recorder.model.text import Chunk, Hit, TextView
    from recorder.model.watch import AsOf, CheckReport, Diff, Source
    from recorder.quoting.standing import Attacher
    from recorder.store.catalogue import Catalogue, Found


class Archive:
    """A folder of evidence. Use it in a `with` block, or call `close`, to end its browser."""

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path or os.environ.get("RECORDER_ARCHIVE") or "captures").expanduser()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if engine := vars(self).pop("_engine", None):
            engine.close()
        if "_catalogue" in vars(self):
            self._catalogue.store.close()

    @cached_property
    def _engine(self) -> Engine:
        from recorder.capture.engine import Engine

        return Engine()

    @cached_property
    def _catalogue(self) -> Catalogue:
        from recorder.store.catalogue import Catalogue
        from recorder.store.store import Store

        return Catalogue(Store(self.path))

    @cached_property
    def _attacher(self) -> Attacher:
        from recorder.quoting.standing import Attacher

        return Attacher(self._catalogue)

    def _record(self, entries: Iterable[Entry]) -> None:
        from recorder.model.records import Draft

        self._catalogue.store.commit([Draft(entry) for entry in entries])

    # Capturing

    def capture(
        self,
        url: str,
        modes: Iterable[str] | None = None,
        profile: Profile | str | Path | None = None,
        case: str | None = None,
        **settings: Any,
    ) -> Capture:
        """Captures one page. `settings` override the profile's fields."""
        return self.capture_many([url], modes, profile, case, **settings)[0]

    def capture_many(
        self,
        urls: Iterable[str],
        modes: Iterable[str] | None = None,
        profile: Profile | str | Path | None = None,
        case: str | None = None,
        on_capture: Callable[[Capture], None] | None = None,
        **settings: Any,
    ) -> builtins.list[Capture]:
        """Captures several at once, and returns them in the order given.

        `on_capture` gets each one as soon as it is on disk.
        """
        done = {}
        for position, capture in self.capture_each(urls, modes, profile, case, **settings):
            done[position] = capture
            if on_capture:
                on_capture(capture)
        return [done[position] for position in sorted(done)]

    def capture_each(
        self,
        urls: Iterable[str],
        modes: Iterable[str] | None = None,
        profile: Profile | str | Path | None = None,
        case: str | None = None,
        **settings: Any,
    ) -> Iterator[tuple[int, Capture]]:
        """Yields each capture once it is on disk, with its URL's position, and keeps none."""
        chosen = _modes(modes)
        if chosen != ("http_fetch",):
            self._engine.start_browser()
        from recorder.capture.orders import orders_for
        from recorder.model.evidence import Capture

        orders = orders_for([urls] if isinstance(urls, str) else urls, chosen, profile, settings, case)
        batches = self._engine.run(orders)
        self._catalogue.store.check_writable()
        for batch in batches:
            self._catalogue.store.commit([draft for _, draft in batch])
            yield from (
                (position, draft.entry) for position, draft in batch if isinstance(draft.entry, Capture)
            )

    def profiles(self) -> builtins.list[Profile]:
        from recorder.capture import profiles

        return [profiles.load(name) for name in profiles.available()]

    def login(self, profile: str, url: str, is_done: Callable[[], bool] = bool) -> Path:
        """Opens a window, and saves the login for the profile once it is closed or `is_done`."""
        from recorder.capture import profiles
        from recorder.model.urls import normalise

        address = normalise(url)
        profiles.ensure(profile)
        return self._engine.log_in(profiles.load(profile), address, is_done)

    # Reading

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
        return self._catalogue.summaries(_selection((), url, site, since, until, case), limit)

    def text(self, id: str, main: bool = False, markdown: bool = False) -> str:
        return self.text_view(id, main, markdown).text

    def text_view(self, id: str, main: bool = False, markdown: bool = False) -> TextView:
        """The text with its hash, and where each of its blocks stands in the stored text."""
        from recorder.quoting.views import view

        return view(self._catalogue, id, main, markdown)

    def chunks(self, id: str) -> builtins.list[Chunk]:
        from recorder.quoting.views import text_of

        catalogue = self._catalogue
        text = text_of(catalogue, id)
        capture_id = catalogue.evidence(text.evidence_id).capture_id
        return [catalogue.chunk(capture_id, text, n + 1) for n in range(len(catalogue.page(text).blocks))]

    def content(self, id: str) -> bytes:
        """An evidence's file, or a passage's proof picture."""
        from recorder.quoting.views import file_of

        return file_of(self._catalogue, id)

    def save(self, id: str, output: str | Path) -> None:
        """Writes `content` to a file."""
        self._write(output, self.content(id))

    def _write(self, output: str | Path, data: bytes) -> None:
        from recorder.store.files import new_file

        self._catalogue.store.folder.refuse_as_output(Path(output))
        with new_file(Path(output)) as file:
            file.write(data)

    def search(
        self,
        query: str,
        url: str | None = None,
        site: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        case: str | None = None,
        limit: int = 20,
    ) -> builtins.list[Hit]:
        from recorder.store.search import search

        return search(self._catalogue, query, _selection((), url, site, since, until, case), limit)

    # Quoting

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

    def cite_many(self, capture_id: str, quotes: Iterable[str]) -> builtins.list[Passage]:
        """All in one commit, or none if any cannot be pinned."""
        from recorder.quoting.cite import Citer, Wanted

        citer = Citer(self._attacher, capture_id)
        passages = [citer.cite(Wanted(quote)) for quote in quotes]
        self._record(passages)
        return passages

    def reattach(self, passage_id: str, capture_id: str | None = None) -> Reattachment:
        """How a passage stands in a capture, by default the latest of its page."""
        return self.reattach_many([passage_id], capture_id)[0]

    def reattach_many(
        self, passage_ids: Iterable[str], capture_id: str | None = None
    ) -> builtins.list[Reattachment]:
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

    def import_annotations(
        self, file: str | Path, capture_id: str | None = None
    ) -> builtins.list[ImportedAnnotation]:
        """Attaches other tools' annotations, each to the given capture or the latest of its own URL."""
        from recorder.quoting.foreign import attach_annotations

        results = attach_annotations(self._attacher, Path(file), capture_id)
        self._record(result.passage for result in results if result.passage)
        return results

    def reextract(self) -> builtins.list[Extraction]:
        """Adds the current extractor's text to older evidence, and re-attaches its passages."""
        from recorder.quoting.reextract import new_texts

        done = []
        for extraction, draft in new_texts(self._catalogue):
            self._catalogue.store.commit([draft])
            passages = self._catalogue.passages(extraction.capture_id)
            self.reattach_many([passage.passage_id for passage in passages], extraction.capture_id)
            done.append(extraction)
        return done

    # Watching

    def add_source(self, name: str, urls: Iterable[str] | str, **settings: Any) -> Source:
        """Registers a source, or replaces the one of that name."""
        from recorder.watch import registry

        fields = {"name": name, "urls": urls if isinstance(urls, str) else [*urls]} | settings
        return registry.register(self._catalogue, [registry.settings_from(fields, "The source")])[0]

    def import_sources(self, file: str | Path) -> builtins.list[Source]:
        from recorder.watch import registry

        return registry.register(self._catalogue, registry.read_registry(Path(file)))

    def sources(self, retired: bool = False) -> builtins.list[Source]:
        from recorder.watch import registry

        return registry.sources(self._catalogue, retired)

    def retire_source(self, name: str) -> Source:
        from recorder.watch import registry

        return registry.retire(self._catalogue, name)

    def recrawl(
        self,
        names: Sequence[str] | str = (),
        force: bool = False,
        now: Moment | None = None,
        feed: str | Path | None = None,
    ) -> builtins.list[CheckReport]:
        """Checks what is due at `now`. Alerts wait for `deliver_alerts`."""
        from recorder.model import base, moments
        from recorder.watch import alerts
        from recorder.watch.recrawl import Recrawl

        run = Recrawl(
            self._attacher, self._engine, moments.moment(now) or base.now(), tuple(alerts.targets())
        )
        reports = run.run([names] if isinstance(names, str) else names, force)
        if feed:
            alerts.write_feed(self._catalogue, Path(feed))
        return reports

    def deliver_alerts(self) -> int:
        """Sends pending alerts to the addresses in RECORDER_NOTIFY. Returns how many are still pending."""
        from recorder.watch import alerts

        return alerts.deliver(self._catalogue, alerts.targets())

    def diff(self, old_id: str, new_id: str | None = None, output: str | Path | None = None) -> Diff:
        """Compares two captures, or one with the capture before it. `output` is an HTML file to write."""
        from recorder.watch.diff import compare

        result = compare(self._catalogue, old_id, new_id)
        if output:
            from recorder.watch.comparison import comparison

            self._write(output, comparison(self._catalogue, result))
        return result

    def as_of(self, url: str, at: Moment) -> AsOf:
        """The version on record at a time, or at the end of a day, and how old the last look then was."""
        from recorder.model import base, moments
        from recorder.watch.versions import as_of

        return as_of(self._catalogue, url, moments.moment(at, end_of_day=True) or base.now())

    # Auditing

    def verify(self, **requirements: Any) -> Verification:
        """Takes the options of `recorder.verify`."""
        from recorder.audit.verify import verify

        return verify(self.path, **requirements)

    def reindex(self) -> Reindexed:
        return self._catalogue.store.reindex()

    def head(self) -> str:
        """The last seal. Keep it elsewhere, and give it to `verify` later."""
        if (seal := self._catalogue.store.index.head()[1]) is None:
            raise NotFoundError(f"{self.path} has no sealed commit yet.")
        return seal

    def timestamp(self, authority: str) -> Timestamp:
        """Has an RFC 3161 authority stamp the last seal, and so everything stored so far."""
        from recorder.audit.timestamps import request_timestamp

        self._record([stamp := request_timestamp(authority, self.head())])
        return stamp

    def export(
        self,
        ids: Sequence[str] | str = (),
        output: str | Path | None = None,
        url: str | None = None,
        site: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        case: str | None = None,
        authority: str | None = None,
    ) -> Export:
        """Writes the chosen captures, or all, in the format that the ending of `output` names."""
        from recorder.audit.export import export

        if output is None:
            raise InputError("Name the file to write, as in export(output='bundle.wacz').")
        selection = _selection([ids] if isinstance(ids, str) else ids, url, site, since, until, case)
        return export(
            self._catalogue, selection, Path(output), authority, lambda page: self._engine.print_pdf(page)
        )

    def import_archive(self, file: str | Path, case: str | None = None) -> Imported:
        """Brings in the pages of another tool's WARC or WACZ, marked as imported."""
        from recorder.importing import import_archive

        return import_archive(self._catalogue.store, Path(file), case)


def _modes(modes: Iterable[str] | None) -> tuple[Any, ...]:
    known = ("http_fetch", "rendered_dom", "screenshot")
    asked = [modes] if isinstance(modes, str) else [*(modes or known)]
    if unknown := [mode for mode in asked if mode not in known]:
        raise InputError(f"There is no mode {unknown[0]!r}. Choose from: {', '.join(known)}.")
    return tuple(mode for mode in known if mode in asked)


def _selection(
    ids: Iterable[str],
    url: str | None,
    site: str | None,
    since: Moment | None,
    until: Moment | None,
    case: str | None,
) -> Selection:
    from recorder.model.audit import Selection
    from recorder.model.moments import moment

    return Selection(
        ids=tuple(ids), url=url, site=site, since=moment(since), until=moment(until, True), case=case
    )
