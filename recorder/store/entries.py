"""The kinds of entry an archive holds, and each as a WARC record."""

from recorder.model.answers import Answer
from recorder.model.audit import Export, Origin, Timestamp
from recorder.model.base import Entry
from recorder.model.batch import Batch, BatchEnd
from recorder.model.erasure import Erasure
from recorder.model.evidence import Capture, Extraction
from recorder.model.facts import Fact, Family, Review
from recorder.model.freshness import Decision
from recorder.model.passage import Passage, Reattachment
from recorder.model.records import Record
from recorder.model.team import Acknowledgement, Hold, Label, Note
from recorder.model.watch import Check, Delivery, Source
from recorder.store.warc import KIND_FIELD, Stored

KINDS: dict[str, type[Entry]] = {
    model.model_fields["kind"].default: model
    for model in (
        Capture,
        Extraction,
        Passage,
        Reattachment,
        Export,
        Origin,
        Timestamp,
        Source,
        Check,
        Delivery,
        Batch,
        BatchEnd,
        Family,
        Fact,
        Review,
        Answer,
        Decision,
        Acknowledgement,
        Note,
        Label,
        Hold,
        Erasure,
    )
}


def is_inert(entry: Entry) -> bool:
    """Whether it is only kept on record. Another archive's checks and decisions decide nothing here."""
    return bool(entry.received) and not isinstance(
        entry, Capture | Extraction | Passage | Reattachment | Note | Label
    )


def subjects_of(entry: Entry) -> list[str]:
    """What a check, fact, review, answer or acknowledgement is about: IDs, or else a check's URL."""
    match entry:
        case Check():
            subjects = [entry.new_capture_id or entry.state.version_id or entry.url]
        case Fact():
            subjects = [entry.capture_id] if entry.capture_id else []
        case Review():
            subjects = [entry.fact_id]
        case Answer():
            cited = (citation.passage_id for claim in entry.claims for citation in claim.citations)
            subjects = [*(entry.passage_ids or ()), *cited]
        case Decision():
            subjects = [*entry.passage_ids, *filter(None, (own.capture_id for own in entry.candidates))]
        case Acknowledgement():
            subjects = [entry.subject_id.partition("-")[0]]  # what follows names the occurrence
        case _:
            subjects = []
    return list(dict.fromkeys(subjects))


def entry_record(entry: Entry) -> Record:
    # A `urn:` target keeps replay tools from serving this JSON in place of the page.
    uri = f"urn:recorder:{entry.kind}:{entry.id}"
    fields = ((KIND_FIELD, entry.kind),)
    return Record(
        "metadata", uri, entry.created_at, "application/json", entry.model_dump_json().encode(), b"", fields
    )


def read_entry(record: Stored) -> Entry | None:
    """None for records that are not entries. Raises ValueError for an entry that is malformed."""
    model = KINDS.get(record.kind or "")
    return model.model_validate_json(record.block) if model else None
