"""WARC records before they are written: what `capture` hands to `store`."""

import uuid
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Literal

from recorder.model.base import Content, Entry, sha256

Headers = tuple[tuple[str, str], ...]


def new_record_id() -> str:
    return f"<urn:uuid:{uuid.uuid4()}>"


@dataclass(frozen=True)
class Record:
    type: Literal["warcinfo", "request", "response", "resource", "metadata", "revisit"]
    uri: str | None
    date: datetime
    content_type: str
    payload: bytes
    http_head: bytes = b""
    fields: Headers = ()
    id: str = field(default_factory=new_record_id)

    @cached_property
    def digest(self) -> str:
        return sha256(self.payload)

    @property
    def content(self) -> Content:
        return Content(record_id=self.id, uri=self.uri or "", sha256=self.digest, size=len(self.payload))


@dataclass(frozen=True)
class Draft:
    """An entry and the records it describes, stored together or not at all."""

    entry: Entry
    records: tuple[Record, ...] = ()


def header(headers: Headers, name: str) -> str | None:
    """A header's value, with repeats joined as HTTP joins them. `name` is in lower case."""
    values = [value for key, value in headers if key.lower() == name]
    return ", ".join(values) if values else None


@dataclass(frozen=True)
class ForeignResponse:
    """A response that another tool recorded."""

    url: str
    date: str
    status: int
    headers: Headers
    body: bytes
    peer: str | None
    is_truncated: bool
