"""Where a capture's entries lie, for exporting and checking them."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from recorder.model.audit import Custody
from recorder.store.index import Index
from recorder.store.queries import IndexRow, first_column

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
# It matches `subjects_of`, which says the same of the records that came in bundles.
_ABOUT = """
WITH subjects AS (SELECT value FROM json_each(?))
SELECT id, kind, commit_number, offset FROM entries WHERE id IN (
    SELECT check_id FROM checks WHERE new_capture_id IN subjects
    UNION SELECT check_id FROM checks WHERE version_id IN subjects AND new_capture_id IS NULL
    UNION SELECT check_id FROM checks WHERE url IN subjects AND coalesce(new_capture_id, version_id) IS NULL
    UNION SELECT fact_id FROM facts WHERE capture_id IN subjects
    UNION SELECT review_id FROM reviews WHERE fact_id IN subjects
    UNION SELECT coalesce(answer_id, cited_by) FROM citations LEFT JOIN claims ON claim_id = cited_by
          WHERE passage_id IN subjects
    UNION SELECT answer_id FROM pages_asked WHERE capture_id IN subjects
    UNION SELECT acknowledgement_id FROM acknowledgements
          WHERE substr(subject_id, 1, instr(subject_id || '-', '-') - 1) IN subjects
    UNION SELECT note_id FROM notes WHERE subject_id IN subjects
    UNION SELECT label_id FROM labels WHERE capture_id IN subjects
    UNION SELECT entry_id FROM received_records WHERE subject IN subjects
)
"""


def exported_entries(index: Index, capture_ids: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The commits and IDs of these captures, their texts and their quotes, in order."""
    return index.stream(_EXPORTED, {"ids": json.dumps(capture_ids)})


def records_about(index: Index, subjects: Collection[str]) -> list[IndexRow]:
    """The checks, facts, reviews, answers, acknowledgements, notes and labels on these IDs or URLs."""
    return index.query(_ABOUT, (json.dumps([*subjects]),))


def sources_of_case(index: Index, case: str | None) -> set[tuple[str, str]]:
    """The names and URLs of the sources that carry a case, retired or not."""
    sql = """
    SELECT name, url FROM sources JOIN source_urls USING (source_id)
    WHERE case_label = ?
        AND sources.rowid = (SELECT max(rowid) FROM sources AS same WHERE same.name = sources.name)
    """
    return {(row["name"], row["url"]) for row in index.query(sql, (case,))}


def registrations(index: Index, case: str | None) -> list[str]:
    """The IDs of the versions of sources that carried a case, or of all."""
    return first_column(index, "SELECT source_id FROM sources WHERE ?1 IS NULL OR case_label = ?1", (case,))


def made_for_another_case(index: Index, capture_ids: Sequence[str], case: str) -> list[str]:
    sql = """
    SELECT capture_id FROM captures WHERE capture_id IN (SELECT value FROM json_each(?)) AND case_label != ?
    """
    return first_column(index, sql, (json.dumps([*capture_ids]), case))


def checks_between(index: Index, url: str, check_ids: Sequence[str]) -> list[IndexRow]:
    """All checks of a URL from the first of these to the last, in order."""
    sql = """
    WITH given AS (
        SELECT rowid AS position FROM checks
        WHERE url = :url AND check_id IN (SELECT value FROM json_each(:ids))
    )
    SELECT check_id, checked_at FROM checks
    WHERE url = :url AND rowid BETWEEN (SELECT min(position) FROM given) AND (SELECT max(position) FROM given)
    ORDER BY rowid
    """
    return index.query(sql, {"url": url, "ids": json.dumps([*check_ids])})


def related_commits(index: Index, capture_ids: Sequence[str]) -> list[int]:
    """The commits that hold these captures, their texts, their passages and any re-attachment of either."""
    return sorted({number for number, _ in index.stream(_RELATED, {"ids": json.dumps(capture_ids)})})


def custody_of(index: Index, entries: Iterable[tuple[int, str]]) -> Iterator[Custody]:
    """How the commits of these entries were sealed. One that was indexed without a valid seal is left out."""
    sql = "SELECT seal, sealed_at, signer FROM commits WHERE number = ? AND seal IS NOT NULL"
    for number, own in groupby(entries, itemgetter(0)):
        for row in index.query(sql, (number,)):
            yield Custody(commit=number, entry_ids=tuple(entry_id for _, entry_id in own), **row)


def entry_heads(index: Index, commit: int) -> set[str]:
    """The digests of the WARC headers of a commit's entries."""
    rows = index.query("SELECT head_digest FROM entries WHERE commit_number = ?", (commit,))
    return {row["head_digest"] for row in rows}


def reattachments_to(index: Index, capture_id: str) -> list[str]:
    """The IDs of the re-attachments that were tried on a capture, oldest first."""
    sql = "SELECT entry_id FROM anchorings WHERE capture_id = ? AND entry_id != passage_id ORDER BY rowid"
    return [row["entry_id"] for row in index.query(sql, (capture_id,))]
