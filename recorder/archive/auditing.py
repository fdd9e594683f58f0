"""The methods for verifying, exporting and importing."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from recorder.archive.base import ArchiveBase, selection_of, several
from recorder.model.errors import InputError, NotFoundError, RecorderError

if TYPE_CHECKING:
    from recorder.model.audit import Export, FileHash, Imported, Reindexed, Timestamp, Verification
    from recorder.model.moments import Moment


class AuditingMethods(ArchiveBase):
    def verify(
        self,
        *,
        trust: Sequence[str | Path] | str | Path = (),
        head: str | Path | None = None,
        timestamp_roots: Sequence[str | Path] = (),
    ) -> Verification:
        """Checks the whole archive, and lists every fault. Damage that it finds is known from then on.

        :param trust: The only keys that may have signed, as fingerprints or public key files.
        :param head: A seal that was kept elsewhere and must be here, or a file that holds it.
        :param timestamp_roots: Files of root certificates. There must be a timestamp, and each must lead
            to one of them.
        :return: The faults, what could not be checked, the signers and the timestamps. Damage raises no
            error: it makes `ok` false.
        """
        from recorder.verification.verify import verify

        result = verify(self.path, trust=trust, head=head, timestamp_roots=timestamp_roots)
        if not result.intact and self.path.is_dir():
            from recorder.verification.remembering import remember_damage

            # An archive that cannot be opened gives no verdicts, and its faults must still be listed.
            with suppress(RecorderError):
                remember_damage(self._catalogue.store, result.faults)
        return result

    def reindex(self) -> Reindexed:
        """Rebuilds index.db from the commits.

        :return: How many commits and captures were indexed, and which commits only in part.
        """
        return self._catalogue.store.reindex()

    def head(self) -> str:
        """Gives the last seal. Keep it elsewhere, and pass it to `verify` later to expose a rollback.

        :return: The seal's digest, as `sha256:` and hex.
        """
        self._catalogue.store.require_archive()
        if (seal := self._catalogue.store.index.head()[1]) is None:
            raise NotFoundError(f"{self.path} has no sealed commit yet.")
        return seal

    def timestamp(self, authority: str) -> Timestamp:
        """Has the last seal timestamped, and so everything stored so far.

        :param authority: The URL of an RFC 3161 authority. It is sent only a hash.
        :return: The authority's token and its time, which are now in the archive.
        """
        timestamp = _request_timestamp(authority, self.head())
        self._record([timestamp])
        return timestamp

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
        force: bool = False,
    ) -> Export:
        """Writes the captures that meet every condition given, or all of them, to one file.

        Raises DamageError if a fault touches any of them, or if a lost commit may have held some. Once the
        damage is acknowledged, the rest is exported, and the file says what it lacks.

        :param ids: Only these captures, each named by its ID, a prefix of that, or a URL for its latest.
        :param output: The file to write. Its ending names the format: .wacz, .warc.gz, .html, .pdf, .db,
            .csv or .jsonl.
        :param url: Only captures of this URL, in which * stands for any characters.
        :param site: Only captures of this host and its subdomains.
        :param since: Only captures made at or after this time.
        :param until: Only captures made at or before this time.
        :param case: Only captures with this label.
        :param authority: The URL of an RFC 3161 authority to timestamp the export. A bundle holds the token;
            any other file gets it beside it, with .tsr added to its name.
        :param force: Replace the file, and its token, if they exist.
        :return: The file's hash, its captures and your key's fingerprint. This is also stored in the archive,
            unless that is read-only, in which case `recorded` is false.
        """
        from recorder.export.export import export

        if output is None:
            raise InputError("Name the file to write, as in export(output='bundle.wacz').")
        return export(
            self._catalogue,
            selection_of(several(ids), url, site, since, until, case),
            Path(output),
            stamp=partial(_request_timestamp, authority) if authority else None,
            print_pdf=lambda page: self._engine.print_pdf(page),  # only a PDF starts the engine
            force=force,
        )

    def checker(self, output: str | Path = "bundle-checker.html", force: bool = False) -> FileHash:
        """Writes the web page that checks a bundle in any browser, offline. It holds nothing of the archive.

        :param output: The file to write.
        :param force: Replace the file if it exists.
        :return: The file's hash, which is the same for everyone with this release.
        """
        from recorder.export.checker import write_checker

        self._catalogue.store.folder.refuse_as_output(Path(output))
        return write_checker(Path(output), force)

    def import_archive(
        self, file: str | Path, case: str | None = None, trust: Sequence[str | Path] | str | Path = ()
    ) -> Imported:
        """Verifies a bundle or another tool's archive, and brings in what it holds, marked as imported.

        A bundle's entries keep their IDs. If one differs from what is stored under its ID, nothing is
        imported. Its checks, facts and answers are kept on record, and decide nothing here.

        :param file: A .warc, .warc.gz or .wacz file.
        :param case: A label for the imported pages.
        :param trust: The only keys that may have signed it, as fingerprints or public key files.
        :return: The IDs of the new captures, why anything was left out, and who signed a bundle.
        """
        from recorder.importing.archives import import_archive

        return import_archive(self._catalogue.store, Path(file), case, several(trust))


def _request_timestamp(authority: str, covers: str) -> Timestamp:
    """Asks with the same trust store as every other request."""
    from recorder.capture.http.tls import tls_context
    from recorder.verification.timestamps import request_timestamp

    return request_timestamp(authority, covers, tls_context(None))
