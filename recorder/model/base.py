"""What all models share: immutability, IDs, digests and provenance."""

import getpass
import hashlib
import os
import secrets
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


def current_actor() -> str | None:
    try:
        return os.environ.get("RECORDER_ACTOR") or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return None


class Entry(Frozen):
    """A JSON document in the archive: one observation or decision, and who made it."""

    kind: str
    created_at: datetime = Field(default_factory=now)
    actor: str | None = Field(default_factory=current_actor)
    software: str = SOFTWARE

    @property
    def id(self) -> str:
        return str(getattr(self, f"{self.kind}_id"))

    def contents(self) -> list["Content"]:
        """The stored payloads that this entry vouches for."""
        return []


class Content(Frozen):
    """Names a stored payload. It is found by its URI and digest, whichever record holds it."""

    record_id: str
    uri: str
    sha256: str
    size: int
