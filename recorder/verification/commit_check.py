"""Checks an archive's commits one by one, and each one's link to the commit before."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, chain
from pathlib import Path

from recorder.model.audit import Finding
from recorder.model.errors import LimitError, StorageError
from recorder.store.chain import link_is_broken
from recorder.store.differences import rebuild
from recorder.store.files import Folder
from recorder.store.index_reader import IndexReader, read_index
from recorder.store.payloads import payload_at
from recorder.store.references import DamagedPlace
from recorder.verification import workers
from recorder.verification.events import CheckEvent, Fault, FileSummary, Unchecked
from recorder.verification.file_bytes import READ_BUFFER
from recorder.verification.index_check import CommitRows
from recorder.verification.ledger import Ledger
from recorder.verification.warc_check import WarcCheck

# Checking a commit, however small, takes about as long as checking this many bytes.
_BYTES_LIKE_A_COMMIT = 400_000
_MOST_COMMITS_IN_A_TASK = 50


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
        with folder.commit(number).open("rb", READ_BUFFER) as file:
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


def check_commits(folder: Folder, numbers: Sequence[int], index_head: int) -> Iterator[list[CheckEvent]]:
    """The events of each commit, in order. `index_head` is the last one to compare with the index."""
    sizes = (folder.commit(number).lstat().st_size + _BYTES_LIKE_A_COMMIT for number in numbers)
    if not any(map(workers.are_worthwhile, accumulate(sizes))):
        return _check_here(folder, numbers, index_head)
    size = workers.task_size(len(numbers), _MOST_COMMITS_IN_A_TASK)
    tasks = ((folder.path, numbers[at : at + size], index_head) for at in range(0, len(numbers), size))
    return chain.from_iterable(workers.results_of(_run_task, tasks))


def _check_here(folder: Folder, numbers: Sequence[int], index_head: int) -> Iterator[list[CheckEvent]]:
    with read_index(folder.index) as index:
        for number in numbers:
            yield check_commit(folder, number, index if number <= index_head else None)


def _run_task(path: Path, numbers: Sequence[int], index_head: int) -> list[list[CheckEvent]]:
    return list(_check_here(Folder(path), numbers, index_head))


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
