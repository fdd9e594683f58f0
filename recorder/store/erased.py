"""Says that something was erased, and keeps anything new from resting on it."""

from collections.abc import Iterable

from recorder.model.base import Entry
from recorder.model.errors import ErasedError
from recorder.store.dependence import rests_on
from recorder.store.index import Index
from recorder.store.queries import IndexRow, erasures


def how_erased(row: IndexRow) -> str:
    """It reads on from a subject, as in "The capture was erased on ..."."""
    who = f" by {row['actor']}" if row["actor"] else ""
    return f"was erased on {row['erased_at'][:10]}{who} ({row['erasure_id']})"


def erasure_notice(row: IndexRow) -> str:
    with_what = ", with the evidence that it rested on" if row["rested_on"] else ""
    return f"The {row['kind']} {row['id']} {how_erased(row)}{with_what}."


def refuse_if_erased(index: Index, prefix: str) -> None:
    """Call it for an ID, or the beginning of one, that names nothing."""
    if row := erasures.beginning(index, prefix):
        error = ErasedError(erasure_notice(row))
        error.record_id = row["id"]
        raise error


def refuse_resting_on_erased(index: Index, entries: Iterable[Entry]) -> None:
    """What a writer read before an erasure must not bring the erased words back after it."""
    ids = (name for entry in entries for name in (entry.id, *rests_on(entry)))
    if row := erasures.first_among(index, ids):
        raise ErasedError(f"{erasure_notice(row)} Nothing that rests on it can be stored.")
