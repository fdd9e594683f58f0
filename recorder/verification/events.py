"""What checking one file yields. The ledger weighs the events of all files together."""

from typing import NamedTuple

from recorder.model.audit import Finding
from recorder.model.erasure import Erasure, Rewrite
from recorder.store.references import ReferenceRow


class Fault(NamedTuple):
    finding: Finding


class Unchecked(NamedTuple):
    finding: Finding


class TimestampToken(NamedTuple):
    token: str
    covers: str
    file: str
    offset: int | None
    certificates: str | None = None
    """In PEM, where another tool keeps them beside the token."""
    is_ours: bool = True


class FileSummary(NamedTuple):
    """The last event of each file."""

    file: str
    is_ours: bool
    records: int = 0
    captures: int = 0
    concerned: tuple[str, ...] = ()
    """The captures that damage to the whole file would touch."""
    seal: str | None = None
    commit: int | None = None
    previous: str | None = None
    signer: str | None = None
    """Only if the signature is valid."""
    rewrite: Rewrite | None = None
    """Which of its sealed records the file says were erased."""
    erasures: tuple[Erasure, ...] = ()
    """The tombstones that its seal vouches for."""


CheckEvent = Fault | Unchecked | TimestampToken | FileSummary | ReferenceRow


def payload_name(uri: str, digest: str) -> str:
    """What references call one of our payloads. They call an entry by its ID, and a seal by its digest."""
    return f"{digest} {uri}"
