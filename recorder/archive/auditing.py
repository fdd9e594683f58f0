"""The methods for verifying, exporting and importing."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recorder.archive.base import ArchiveBase, selection_of, several
from recorder.model.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from recorder.model.audit import Export, Imported, Reindexed, Timestamp, Verification
    from recorder.model.moments import Moment


class AuditingMethods(ArchiveBase):
    def verify(self, **requirements: Any) -> Verification:
        """Takes the options of `recorder.verify`."""
        from recorder.verification.verify import verify

        return verify(self.path, **requirements)

    def reindex(self) -> Reindexed:
        return self._catalogue.store.reindex()

    def head(self) -> str:
        """The last seal. Keep it elsewhere, and give it to `verify` later."""
        self._catalogue.store.require_archive()
        if (seal := self._catalogue.store.index.head()[1]) is None:
            raise NotFoundError(f"{self.path} has no sealed commit yet.")
        return seal

    def timestamp(self, authority: str) -> Timestamp:
        """Has an RFC 3161 authority stamp the last seal, and so everything stored so far."""
        from recorder.verification.timestamps import request_timestamp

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
        from recorder.export.export import export

        if output is None:
            raise InputError("Name the file to write, as in export(output='bundle.wacz').")
        selection = selection_of(several(ids), url, site, since, until, case)
        return export(
            self._catalogue, selection, Path(output), authority, lambda page: self._engine.print_pdf(page)
        )

    def import_archive(self, file: str | Path, case: str | None = None) -> Imported:
        """Brings in the pages of another tool's WARC or WACZ, marked as imported."""
        from recorder.importing.archives import import_archive

        return import_archive(self._catalogue.store, Path(file), case)
