"""What all models share: immutability, IDs, digests and provenance."""

import getpass
import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from recorder.model.version import SOFTWARE

Mode = Literal["http_fetch", "rendered_dom", "screenshot"]
MODES: tuple[Mode, ...] = ("http_fetch", "rendered_dom", "screenshot")


class Frozen(BaseModel):
    # Validators are built on first use, so a command pays only for the models it touches.
    model_config = ConfigDict(frozen=True, defer_build=True)


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(10)}"


def sha256(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()


def now() -> datetime:
    return datetime.now(UTC)


def iso(moment: datetime) -> str:
    """UTC at a fixed width, so that text order is time order."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


_acting: ContextVar[str | None] = ContextVar("acting", default=None)


@contextmanager
def acting_as(actor: str) -> Iterator[None]:
    """Names who acts in this thread or task, where one process serves several people."""
    token = _acting.set(actor)
    try:
        yield
    finally:
        _acting.reset(token)


def current_actor() -> str | None:
    try:
        return _acting.get() or os.environ.get("RECORDER_ACTOR") or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return None


class Sealing(Frozen):
    """The commit in which an archive stored something."""

    commit: int
    seal: str
    sealed_at: datetime
    signer: str


class Receipt(Frozen):
    """That an entry was imported from a bundle."""

    file: str
    sha256: str
    signer: str
    """Of the bundle. The importer verified this signature."""
    export_id: str
    sealed: Sealing | None
    """In the exporter's archive. This is the exporter's word."""
    may_be_incomplete: bool
    """The exporter said that their archive was damaged."""
    imported_at: datetime
    imported_by: str | None

    def __str__(self) -> str:
        words = (
            f"{self.imported_by or 'An unnamed user'} imported it on {self.imported_at:%Y-%m-%d %H:%M} UTC "
            f"from {self.file}, a bundle signed by {self.signer}."
        )
        if self.sealed:
            key = "the same key" if self.sealed.signer == self.signer else self.sealed.signer
            words += f" The bundle says that {key} sealed it on {self.sealed.sealed_at:%Y-%m-%d %H:%M} UTC."
        return f"{words} The bundle says that it may be incomplete." if self.may_be_incomplete else words


class Entry(Frozen):
    """A JSON document in the archive: one observation or decision, and who made it."""

    kind: str
    created_at: datetime = Field(default_factory=now)
    actor: str | None = Field(default_factory=current_actor)
    software: str = SOFTWARE
    received: tuple[Receipt, ...] = Field(default=(), exclude_if=lambda receipts: not receipts)
    """Each import that brought it here, oldest first. Empty if it was made in this archive."""
    withheld: tuple[str, ...] = Field(default=(), exclude_if=lambda names: not names)
    """The fields that an export emptied, because they tell of something outside it."""

    @property
    def id(self) -> str:
        return str(getattr(self, f"{self.kind}_id"))

    def contents(self) -> list["Content"]:
        """The stored payloads that this entry vouches for."""
        return []

    def how_received(self) -> list[str]:
        """In sentences, latest import first. Only that one was seen here."""
        latest_first = [str(receipt) for receipt in reversed(self.received)]
        return latest_first[:1] + [
            f"Before that, by the sender's account: {step}" for step in latest_first[1:]
        ]


class Content(Frozen):
    """Names a stored payload. It is found by its URI and digest, whichever record holds it."""

    record_id: str
    uri: str
    sha256: str
    size: int
