"""What checking one file learns, to be weighed together with the other files."""

from typing import NamedTuple

from recorder.model.audit import Finding


class Fault(NamedTuple):
    finding: Finding


class Unchecked(NamedTuple):
    finding: Finding


class Has(NamedTuple):
    """Something that other records may rely on is here, and sound."""

    name: str
    file: str
    offset: int


class Needs(NamedTuple):
    name: str
    what: str
    file: str
    offset: int
    capture_id: str | None


class Quotes(NamedTuple):
    """A passage says that these words stand at these offsets of a text."""

    text_id: str
    start: int
    end: int
    exact: str
    file: str
    offset: int
    capture_id: str


class TextIs(NamedTuple):
    text_id: str
    payload: str
    outline: str
    body: int
    is_compared: bool
    """With the index's copy of its blocks."""


class Stamp(NamedTuple):
    token: str
    covers: str
    file: str
    offset: int
    certificates: str | None = None
    """In PEM, where another tool keeps them beside the token."""


class Summary(NamedTuple):
    file: str
    records: int
    capture_ids: tuple[str, ...]
    is_ours: bool
    seal: str | None = None
    commit: int | None = None
    previous: str | None = None
    signer: str | None = None
    """Only if the signature is valid."""


Fact = Fault | Unchecked | Has | Needs | Quotes | TextIs | Stamp | Summary


def payload_name(uri: str, digest: str) -> str:
    return f"{digest} {uri}"
