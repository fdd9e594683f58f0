"""Checks an archive folder: every commit, the chain between them, and the index."""

from itertools import islice
from pathlib import Path

from recorder.model.audit import Finding
from recorder.model.errors import DamageError, NotFoundError
from recorder.store.chain import is_replaced
from recorder.store.copies import index_is_copied
from recorder.store.files import Folder
from recorder.store.index_reader import IndexReader, read_index
from recorder.store.payloads import payload_at
from recorder.verification.commit_check import (
    check_commits,
    check_link,
    commit_name,
    indexed_captures,
    resolve_references,
)
from recorder.verification.erasure_check import not_carried_out, require_tombstones
from recorder.verification.events import FileSummary
from recorder.verification.index_check import INDEX_FILE, blocks_agree
from recorder.verification.ledger import Ledger

_GAPS_LISTED = 1000


def check_folder(path: Path, ledger: Ledger) -> str | None:
    """Returns the last seal."""
    folder = Folder(path)
    if not any(part.exists() for part in (folder.commits, folder.index, folder.lock)):
        raise NotFoundError(f"There is no archive at {path}: it has no commits folder.")
    index_time, is_copy = _index_time(folder), index_is_copied(folder)
    # The index first: a commit made meanwhile then looks like a lagging index, never like a missing file.
    index_head = _index_head(folder, ledger)
    numbers = folder.numbers()
    last = max(numbers, default=0)
    previous = _check_chain(folder, numbers, index_head, None, ledger)
    # An erasure that began meanwhile has its tombstone in a commit that was not there at the start.
    if ledger.rewritten and (later := folder.numbers(after=last)):
        previous = _check_chain(folder, later, index_head, previous, ledger)
        numbers, last = [*numbers, *later], later[-1]
    with read_index(folder.index) as index:
        _check_gaps(folder, numbers, last if is_copy else max(last, index_head), index, ledger)
        _check_added_files(folder, ledger)
        require_tombstones(ledger)
        resolve_references(folder, ledger)
        if index_head:
            _check_rest_of_index(folder, index, ledger, is_level=index_head >= last)
        _check_erasures_done(folder, index_head, last, ledger)
        if is_copy:
            _weigh_copied_index(folder, index, index_head, last, ledger)
        elif index_time != _index_time(folder) and _withdraw_index_faults(ledger):
            ledger.cannot_check(INDEX_FILE, "it was being written meanwhile; verify again to compare it")
    return previous.seal if previous else None


def _check_chain(
    folder: Folder, numbers: list[int], index_head: int, previous: FileSummary | None, ledger: Ledger
) -> FileSummary | None:
    """Returns the last commit's summary."""
    for events in check_commits(folder, numbers, index_head):
        summary = ledger.add(events)
        if previous and summary:
            ledger.add(check_link(previous, summary))
        previous = summary
    return previous


def _check_erasures_done(folder: Folder, index_head: int, last: int, ledger: Ledger) -> None:
    """An erasure is done once the index has its tombstone. Nothing can be committed before that."""
    under_way = {
        erasure.id
        for summary in ledger.erasing
        for erasure in summary.erasures
        if (summary.commit or 0) > (index_head or last - 1)
    }
    if under_way and _withdraw_index_faults(ledger):
        ledger.cannot_check(INDEX_FILE, "it is from before an erasure, and is rebuilt when next opened")
    faulty = {fault.file for fault in ledger.faults}
    for rewrite in not_carried_out(ledger):
        name, problem = (
            commit_name(folder, rewrite.commit),
            f"it holds records that {rewrite.erasure_id} erased",
        )
        if rewrite.erasure_id in under_way:
            ledger.cannot_check(name, f"{problem}; they go when the archive is next opened")
        elif name not in faulty:
            ledger.fault(name, f"{problem}, as a file from a backup would; `recorder reindex` removes them")


def _index_time(folder: Folder) -> int | None:
    return folder.index.stat().st_mtime_ns if folder.index.exists() else None


def _index_head(folder: Folder, ledger: Ledger) -> int:
    """The last commit that the index knows, or 0 if there is no index to compare."""
    head = None
    if folder.index.exists():
        try:
            with read_index(folder.index) as index:
                head = index.head()
        except DamageError as error:
            ledger.fault(INDEX_FILE, f"it cannot be read ({error}); `recorder reindex` rebuilds it")
            return 0
    if head is None:
        ledger.cannot_check(
            INDEX_FILE, "there is no current index, so only --head could show that the last commits are gone"
        )
    return head or 0


def _check_gaps(
    folder: Folder, numbers: list[int], expected: int, index: IndexReader, ledger: Ledger
) -> None:
    """Every commit up to `expected` must be among `numbers`."""
    present = set(numbers)
    missing = (number for number in range(1, expected + 1) if number not in present)
    for number in islice(missing, _GAPS_LISTED):
        captures = indexed_captures(index, number)
        ledger.fault(commit_name(folder, number), f"commit {number} is missing", captures=captures)


def _weigh_copied_index(
    folder: Folder, index: IndexReader, index_head: int, last: int, ledger: Ledger
) -> None:
    """A copy made during a write can have a torn index, or one that is ahead. It never has another seal."""
    if withdrawn := _withdraw_index_faults(ledger):
        problem = (
            "it was copied here and does not fit the commits, as in a backup taken during a write; it is "
            f"rebuilt when the archive is next opened (first difference: {withdrawn[0].problem})"
        )
        ledger.cannot_check(INDEX_FILE, problem)
    if index_head > last:
        problem = (
            f"this copy ends at commit {last}, but the archive had reached commit {index_head}: either it "
            "was taken during a write, or the later commits were lost; only --head can tell"
        )
        later = range(last + 1, min(index_head, last + _GAPS_LISTED) + 1)
        captures = dict.fromkeys(capture for number in later for capture in indexed_captures(index, number))
        ledger.cannot_check(commit_name(folder, last + 1), problem, captures=captures)
    number = min(index_head, last)
    seal = index.seal(number)
    if seal and is_replaced(folder.commit(number), number, seal):
        problem = (
            f"it is not the commit {number} that the index knows: it was rewritten, or is another copy's"
        )
        ledger.fault(commit_name(folder, number), problem, captures=indexed_captures(index, number))


def _withdraw_index_faults(ledger: Ledger) -> list[Finding]:
    withdrawn = [fault for fault in ledger.faults if fault.file == INDEX_FILE]
    ledger.faults = [fault for fault in ledger.faults if fault.file != INDEX_FILE]
    return withdrawn


def _check_added_files(folder: Folder, ledger: Ledger) -> None:
    for file in folder.commits.rglob("*.warc*"):
        if file.name.startswith("._"):  # macOS keeps a file's attributes in such a companion
            continue
        stem = file.name.partition(".")[0]
        if not stem.isdecimal() or not int(stem) or file != folder.commit(int(stem)):
            name = file.relative_to(folder.path).as_posix()
            ledger.fault(name, "this file was added: it is not part of the chain")


def _check_rest_of_index(folder: Folder, index: IndexReader, ledger: Ledger, is_level: bool) -> None:
    """Checks the rows that no single commit could be compared with."""
    if not is_level:
        ledger.cannot_check(INDEX_FILE, "it lags behind the last commits, and catches up when next opened")
    try:
        wrong = set(index.tables_with_strays())
        if is_level and not ledger.faults:
            for body, content_at, outline_at in ledger.references.uncompared_texts():
                content = payload_at(folder, folder.path / content_at.file, content_at.offset)
                outline = payload_at(folder, folder.path / outline_at.file, outline_at.offset)
                if not blocks_agree(index, body, content, outline):
                    wrong.add("blocks")
    except DamageError as error:
        ledger.fault(INDEX_FILE, f"it cannot be compared ({error}); `recorder reindex` rebuilds it")
        return
    if wrong:
        tables = ", ".join(sorted(wrong))
        ledger.fault(INDEX_FILE, f"it has rows that no record stands for (tables: {tables})")
