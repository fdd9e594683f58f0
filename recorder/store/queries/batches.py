"""Batches, their captures and their checkpoints."""

from typing import NamedTuple

from recorder.store.index import Index

_CHECKPOINTS = """
SELECT uri, sha256 FROM payloads
WHERE uri GLOB :pattern AND commit_number IN (
    SELECT commit_number FROM captures WHERE batch_id = :batch_id
    UNION SELECT commit_number FROM batches WHERE batch_id = :batch_id
) ORDER BY commit_number, offset
"""


class CheckpointRow(NamedTuple):
    uri: str
    sha256: str


def latest_batch_id(index: Index, request_sha256: str) -> str | None:
    sql = "SELECT batch_id FROM batches WHERE request_sha256 = ? ORDER BY commit_number DESC LIMIT 1"
    batch_id: str | None = index.value(sql, request_sha256)
    return batch_id


def has_ended(index: Index, batch_id: str) -> bool:
    return bool(index.value("SELECT 1 FROM batches WHERE batch_id = ? AND ended", batch_id))


def count_captures(index: Index, batch_id: str) -> int:
    return int(index.value("SELECT count(*) FROM captures WHERE batch_id = ?", batch_id))


def checkpoint_rows(index: Index, batch_id: str, uri_prefix: str) -> list[CheckpointRow]:
    """The payloads with that prefix in the batch's commits, in the order in which they were written."""
    rows = index.query(_CHECKPOINTS, {"batch_id": batch_id, "pattern": f"{uri_prefix}*"})
    return [CheckpointRow(row["uri"], row["sha256"]) for row in rows]
