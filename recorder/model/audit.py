"""Exports, timestamps, and what verification finds."""

from datetime import datetime
from typing import Literal

from recorder.model.base import Entry, Frozen, Sealing
from recorder.model.url_secrets import StoredUrl


class Selection(Frozen):
    """Which captures are meant. Every condition given must hold."""

    ids: tuple[str, ...] = ()
    url: StoredUrl | None = None
    """A pattern in which * stands for any characters."""
    site: StoredUrl | None = None
    """A host, with its subdomains."""
    since: datetime | None = None
    until: datetime | None = None
    case: str | None = None


class Export(Entry):
    kind: Literal["export"] = "export"
    export_id: str
    file: str
    format: str
    size: int
    sha256: str
    selection: Selection
    capture_ids: tuple[str, ...]
    key: str
    archive_head: str | None
    timestamped_at: datetime | None = None
    recorded: bool = True
    """False if the archive is read-only, so that it holds no record of this export."""
    losses: tuple[str, ...] = ()
    """Damage in the archive that the export may be incomplete for."""


class Custody(Sealing):
    """Where the exporter's archive sealed some entries."""

    entry_ids: tuple[str, ...]


class Origin(Entry):
    """In a bundle: who exported what, and the commits it came from."""

    kind: Literal["origin"] = "origin"
    origin_id: str
    export_id: str
    custody: tuple[Custody, ...]
    losses: tuple[str, ...] = ()


class Imported(Frozen):
    file: str
    capture_ids: tuple[str, ...]
    skipped: tuple[str, ...]
    signer: str | None = None
    """Of a bundle of ours. The fields below also apply only to one."""
    is_trusted: bool = False
    first_signers: tuple[str, ...] = ()
    """The keys that first sealed its entries, as the bundle says."""
    entries: int = 0
    """How many were added, captures included."""
    present: int = 0
    """How many were here already."""
    losses: tuple[str, ...] = ()
    """What its exporter says that it may lack."""


class Timestamp(Entry):
    """An authority's RFC 3161 token."""

    kind: Literal["timestamp"] = "timestamp"
    timestamp_id: str
    covers: str
    """In an archive, a seal and so everything up to it. In a bundle, all the bytes before this record."""
    authority: StoredUrl
    time: datetime
    token: str
    """The authority's whole response, in Base64."""


class FileHash(Frozen):
    """The hash of a file that a user can save."""

    sha256: str
    size: int
    description: str
    """What it is the hash of. It reads on from "SHA-256 of"."""
    is_sealed: bool
    """The file is a stored record's payload. Otherwise it is made from records each time it is saved."""


class RecordCheck(Frozen):
    """What `verify` finds about one capture."""

    ok: bool
    faults: tuple[str, ...]
    files: int
    custody: tuple[Custody, ...]
    """Empty if there are faults, or no seals, as in an exported dataset."""
    is_own_key: bool
    is_trusted: bool
    """Every commit in `custody` was signed by the user's key, or by one in the trusted folder."""


class Finding(Frozen):
    file: str
    offset: int | None = None
    problem: str
    capture_ids: tuple[str, ...] = ()

    def __str__(self) -> str:
        place = self.file if self.offset is None else f"{self.file} at byte {self.offset}"
        return f"{place}: {self.problem}" if place else self.problem


class Signer(Frozen):
    fingerprint: str
    signatures: int
    trusted: bool
    """Named with --trust; or, without that option, the user's own key or one in the trusted folder."""


class TimeProof(Frozen):
    time: datetime
    authority: str
    covers: str
    trusted: bool
    """Its certificate leads to a root the user named."""


class ErasureFound(Frozen):
    """What `verify` says of a tombstone."""

    erasure_id: str
    erased_at: datetime
    actor: str | None
    signer: str
    reason: str
    capture_ids: tuple[str, ...]


class Verification(Frozen):
    path: str
    ok: bool
    intact: bool
    """Nothing differs from what was sealed, apart from the `erasures`. Who sealed it is `trusted`."""
    trusted: bool
    faults: tuple[Finding, ...]
    unchecked: tuple[Finding, ...]
    signers: tuple[Signer, ...]
    timestamps: tuple[TimeProof, ...]
    erasures: tuple[ErasureFound, ...] = ()
    head: str | None
    """The last seal. Kept elsewhere, it lets a later check expose a rollback or a rewrite."""
    files: int
    records: int
    captures: int


class Reindexed(Frozen):
    commits: int
    captures: int
    damaged: tuple[str, ...]
    """Commits that could be indexed only in part."""
