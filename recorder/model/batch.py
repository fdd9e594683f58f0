"""A batch of captures, kept so that an interrupted one can go on."""

from typing import Literal

from recorder.model.base import Entry


class Batch(Entry):
    kind: Literal["batch"] = "batch"
    batch_id: str
    request_sha256: str
    """Equal for two batches that ask for the same pages in the same way."""


class BatchEnd(Entry):
    kind: Literal["batch_end"] = "batch_end"
    batch_end_id: str
    batch_id: str
