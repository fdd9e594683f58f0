"""Where a capture's entries lie, for exporting and checking them."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from recorder.model.audit import Custody
from recorder.store.index import Index

_CAPTURES_AND_TEXTS = """
WITH chosen AS (SELECT value FROM json_each(:ids))
SELECT commit_number, capture_id AS id FROM captures WHERE capture_id IN chosen
UNION SELECT texts.commit_number, entry_id FROM texts JOIN evidence USING (evidence_id)
      WHERE capture_id IN chosen
"""
# A re-attachment comes along only if both its captures do; otherwise it would tell of the other.
_EXPORTED = f"""
{_CAPTURES_AND_TEXTS}
UNION SELECT anchorings.commit_number, entry_id FROM anchorings JOIN passages USING (passage_id)
      WHERE anchorings.capture_id IN chosen AND passages.capture_id IN chosen
ORDER BY 1
"""
_RELATED = f"""
{_CAPTURES_AND_TEXTS}
UNION SELECT commit_number, entry_id FROM anchorings WHERE capture_id IN chosen
UNION SELECT anchorings.commit_number, entry_id FROM passages JOIN anchorings USING (passage_id)
      WHERE passages.capture_id IN chosen
"""


def exported_entries(index: Index, capture_ids: Sequence[str]) -> dict[int, list[str]]:
    """The IDs of the entries that an export of these captures holds, by commit, in order."""
    entries = defaultdict(list)
    for row in index.query(_EXPORTED, {"ids": json.dumps(list(capture_ids))}):
        entries[row["commit_number"]].append(row["id"])
    return dict(entries)


def related_commits(index: Index, capture_ids: Sequence[str]) -> list[int]:
    """The commits that hold these captures, their texts, their passages and any re-attachment of either."""
    rows = index.query(_RELATED, {"ids": json.dumps(list(capture_ids))})
    return sorted({row["commit_number"] for row in rows})


def custody_of(index: Index, entries: dict[int, list[str]]) -> Iterator[Custody]:
    """How each of these commits was sealed. One that was indexed without a valid seal is left out."""
    sql = "SELECT seal, sealed_at, signer FROM commits WHERE number = ? AND seal IS NOT NULL"
    for number, entry_ids in entries.items():
        for row in index.query(sql, (number,)):
            yield Custody(commit=number, entry_ids=tuple(entry_ids), **row)


def entry_heads(index: Index, commit: int) -> set[str]:
    """The digests of the WARC headers of a commit's entries."""
    rows = index.query("SELECT head_digest FROM entries WHERE commit_number = ?", (commit,))
    return {row["head_digest"] for row in rows}


def reattachments_to(index: Index, capture_id: str) -> list[str]:
    """The IDs of the re-attachments that were tried on a capture, oldest first."""
    sql = "SELECT entry_id FROM anchorings WHERE capture_id = ? AND entry_id != passage_id ORDER BY rowid"
    return [row["entry_id"] for row in index.query(sql, (capture_id,))]
