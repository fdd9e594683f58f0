"""What every part of the facade shares: the folder, its catalogue and its browser."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from recorder.capture.pool.engine import Engine
    from recorder.capture.request import CaptureRequest
    from recorder.catalogue import Catalogue
    from recorder.model.answers import Answer
    from recorder.model.audit import Selection
    from recorder.model.base import Entry
    from recorder.model.evidence import Capture
    from recorder.model.moments import Moment
    from recorder.quoting.anchoring import Attacher
    from recorder.quoting.tracking import QuoteTracker


class ArchiveBase:
    def __init__(self, path: str | Path | None = None, cluster: str | None = None) -> None:
        """Opens an archive. Nothing is written until something is stored.

        :param path: The archive's folder, or an exported dataset. Default: `RECORDER_ARCHIVE`, else
            `./captures`.
        :param cluster: A Dask scheduler's address, to capture pages on its workers.
        """
        self.cluster = cluster
        self.path = Path(path or os.environ.get("RECORDER_ARCHIVE") or "captures").expanduser()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the browser and closes the index. Both start again if the archive is used again."""
        if engine := vars(self).pop("_engine", None):
            engine.close()
        if "_catalogue" in vars(self):
            self._catalogue.store.close()

    @cached_property
    def _engine(self) -> Engine:
        from recorder.capture.pool.engine import Engine

        return Engine(cluster=self.cluster)

    @cached_property
    def _catalogue(self) -> Catalogue:
        from recorder.catalogue import Catalogue
        from recorder.store.dataset import open_store

        return Catalogue(open_store(self.path))

    @cached_property
    def _attacher(self) -> Attacher:
        from recorder.quoting.anchoring import Attacher

        return Attacher(self._catalogue)

    @cached_property
    def _tracker(self) -> QuoteTracker:
        from recorder.quoting.tracking import QuoteTracker

        return QuoteTracker(self._attacher)

    def _record(self, entries: Iterable[Entry]) -> None:
        from recorder.model.records import Draft

        self._catalogue.store.commit([Draft(entry) for entry in entries])

    def _rendered(self, answer: Answer, format: str) -> str:
        from recorder.claims.citations import with_contexts
        from recorder.claims.rendering import render
        from recorder.provenance.superseded import superseded

        stale = {citation.passage_id: citation.reason for citation in superseded(self._tracker, answer.id)}
        return render(with_contexts(answer, self._catalogue), format, stale)

    def _run_captures(self, requests: Sequence[CaptureRequest]) -> Iterator[tuple[int, Capture]]:
        """Yields each capture once it is on disk, with its request's position."""
        store = self._catalogue.store
        if requests:
            store.check_writable()
        for batch in self._engine.run(requests):
            drafts = {position: store.with_banded_pictures(draft) for position, draft in batch}
            store.commit([*drafts.values()])
            yield from ((position, draft.entry) for position, draft in drafts.items())

    def _write(self, output: str | Path, data: bytes) -> None:
        from recorder.store.files import new_file

        self._catalogue.store.folder.refuse_as_output(Path(output))
        with new_file(Path(output)) as file:
            file.write(data)


def several(given: Iterable[Any] | str | Path) -> list[Any]:
    return [given] if isinstance(given, str | Path) else [*given]


def selection_of(
    ids: Iterable[str],
    url: str | None,
    site: str | None,
    since: Moment | None,
    until: Moment | None,
    case: str | None,
) -> Selection:
    from recorder.model.audit import Selection
    from recorder.model.moments import moment
    from recorder.model.urls import without_userinfo

    return Selection(
        ids=tuple(ids),
        url=url,
        site=site and without_userinfo(site),
        since=moment(since),
        until=moment(until, True),
        case=case,
    )
