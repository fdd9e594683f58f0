"""Checks one commit of an archive, and its link to the commit before."""

from functools import partial
from itertools import chain

from recorder.model.audit import Finding
from recorder.model.errors import LimitError, StorageError
from recorder.store.chain import link_is_broken
from recorder.store.differences import rebuild
from recorder.store.files import Folder
from recorder.store.index_reader import IndexReader
from recorder.store.payloads import payload_at
from recorder.store.references import DamagedPlace
from recorder.verification.events import CheckEvent, Fault, FileSummary, Unchecked
from recorder.verification.index_check import CommitRows
from recorder.verification.ledger import Ledger
from recorder.verification.warc_check import WarcCheck


def commit_name(folder: Folder, number: int) -> str:
    return folder.commit(number).relative_to(folder.path).as_posix()


def indexed_captures(index: IndexReader | None, number: int) -> tuple[str, ...]:
    """The captures that a commit concerns, as far as the index knows."""
    entries = CommitRows(index, number).captures_by_entry() if index else {}
    return tuple(dict.fromkeys(chain(*entries.values())))


def check_commit(folder: Folder, number: int, index: IndexReader | None) -> list[CheckEvent]:
    """Give `index` only if it has reached this commit."""
    name = commit_name(folder, number)
    rows = CommitRows(index, number) if index else None
    try:
        with folder.commit(number).open("rb") as file:
            rebuilder = partial(rebuild, folder, folder.commit(number))
            events = list(WarcCheck(name, file, is_commit=True, rows=rows, rebuild=rebuilder).run())
    except (OSError, LimitError, StorageError) as error:
        is_missing = isinstance(error, FileNotFoundError)
        problem = f"commit {number} is missing" if is_missing else f"it cannot be read: {error}"
        summary = FileSummary(name, is_ours=True, concerned=indexed_captures(index, number))
        return [*_whole_file_fault(summary, problem), summary]
    last = events[-1]
    assert isinstance(last, FileSummary)
    if last.signer and last.commit != number:
        sealed_as = "an export" if last.commit is None else f"commit {last.commit}"
        events += _whole_file_fault(last, f"it was sealed as {sealed_as}, not as commit {number}")
    elif last.signer and number == 1 and last.previous:
        events += _whole_file_fault(last, "the chain is broken: the first commit was sealed after another")
    return events


def check_link(earlier: FileSummary, later: FileSummary) -> list[CheckEvent]:
    """For the summaries of two commits in a row.

    A commit without a valid seal for its own place has a fault already, which must not spread to its
    neighbours. When two valid seals do not link, either commit may be the one that was replaced.
    """
    if not earlier.signer or not later.signer or earlier.commit is None or later.commit != earlier.commit + 1:
        return []
    if later.previous is None:
        problem = "it is not linked to the commit before, whose seal was lost when it was written"
        return [Unchecked(Finding(file=later.file, problem=problem))]
    if not link_is_broken(later.previous, earlier.seal):
        return []
    problem = "the chain is broken: the commit before is not the one it was sealed after"
    captures = tuple(dict.fromkeys(earlier.concerned + later.concerned))
    return [
        Fault(Finding(file=later.file, problem=problem, capture_ids=captures)),
        DamagedPlace(earlier.file, None),
        DamagedPlace(later.file, None),
    ]


def resolve_references(folder: Folder, ledger: Ledger) -> None:
    ledger.resolve(lambda file, offset: payload_at(folder, folder.path / file, offset), is_whole=True)


def _whole_file_fault(summary: FileSummary, problem: str) -> list[CheckEvent]:
    finding = Finding(file=summary.file, problem=problem, capture_ids=summary.concerned)
    return [Fault(finding), DamagedPlace(summary.file, None)]
