"""Checks an archive folder: every commit, the chain between them, and the index."""

import sqlite3
from contextlib import closing
from pathlib import Path

from recorder.model.errors import DamageError, NotFoundError
from recorder.store.commits import read_record
from recorder.store.files import Folder
from recorder.verification.index_check import IndexReader
from recorder.verification.ledger import Ledger
from recorder.verification.observations import Summary
from recorder.verification.workers import check_commits

_INDEX = "index.db"
_GAPS_LISTED = 1000


def check_folder(path: Path, ledger: Ledger) -> str | None:
    """Returns the last seal."""
    folder = Folder(path)
    if not any(each.exists() for each in (folder.commits, folder.index, folder.lock)):
        raise NotFoundError(f"There is no archive at {path}: it has no commits folder.")
    state = _index_state(folder)
    # The index first: a commit made meanwhile then looks like a lagging index, never like a missing file.
    index_head = _index_head(folder, ledger)
    numbers = folder.numbers()
    previous: Summary | None = None
    for number, facts in zip(numbers, check_commits(folder, numbers, index_head), strict=True):
        summary = ledger.add(facts)
        assert summary
        _check_link(summary, number, previous if previous and previous.commit == number - 1 else None, ledger)
        previous = summary
    _check_names(folder, numbers, index_head, ledger)

    def read(file: str, offset: int) -> bytes:
        return read_record(path / file, offset).payload

    ledger.resolve(read, is_whole=True)
    if index_head:
        _check_rest_of_index(folder, ledger, is_level=index_head >= max(numbers, default=0))
    if state != _index_state(folder) and any(fault.file == _INDEX for fault in ledger.faults):
        ledger.faults[:] = [fault for fault in ledger.faults if fault.file != _INDEX]
        ledger.cannot_check(_INDEX, "it was being written meanwhile; verify again to compare it")
    return previous.seal if previous else None


def _index_state(folder: Folder) -> int | None:
    return folder.index.stat().st_mtime_ns if folder.index.exists() else None


def _index_head(folder: Folder, ledger: Ledger) -> int:
    head = None
    if folder.index.exists():
        try:
            index = IndexReader(folder.index)
            with closing(index.connection):
                head = index.head()
        except sqlite3.Error as error:
            ledger.fault(_INDEX, f"it cannot be read ({error}); `recorder reindex` rebuilds it")
            return 0
    if head is None:
        ledger.cannot_check(
            _INDEX, "there is no current index, so only --head could show that the last commits are gone"
        )
    return head or 0


def _check_link(summary: Summary, number: int, previous: Summary | None, ledger: Ledger) -> None:
    if summary.seal is None:
        return
    if summary.commit != number:
        problem = (
            f"it was sealed as {'an export' if summary.commit is None else f'commit {summary.commit}'}, not "
            f"as commit {number}"
        )
        ledger.fault(summary.file, problem, captures=summary.capture_ids)
    elif (previous and summary.previous != previous.seal) or (number == 1 and summary.previous):
        captures = (*(previous.capture_ids if previous else ()), *summary.capture_ids)
        ledger.fault(
            summary.file,
            "the chain is broken: the commit before is not the one it was sealed after",
            captures=captures,
        )


def _check_names(folder: Folder, numbers: list[int], index_head: int, ledger: Ledger) -> None:
    def name(file: Path) -> str:
        return file.relative_to(folder.path).as_posix()

    present, listed = set(numbers), 0
    for number in range(1, max(index_head, *numbers, 0) + 1):
        if number not in present:
            captures = []
            if number <= index_head:
                index = IndexReader(folder.index)
                with closing(index.connection):
                    captures = index.captures_of(number)
            ledger.fault(name(folder.commit(number)), f"commit {number} is missing", captures=captures)
            if (listed := listed + 1) >= _GAPS_LISTED:
                break
    for file in folder.commits.rglob("*.warc*"):
        number = int(stem) if (stem := file.name.partition(".")[0]).isdecimal() else 0
        if not number or file != folder.commit(number):
            ledger.fault(name(file), "this file was added: it is not part of the chain")


def _check_rest_of_index(folder: Folder, ledger: Ledger, is_level: bool) -> None:
    if not is_level:
        ledger.cannot_check(_INDEX, "it lags behind the last commits, and catches up when next opened")
    try:
        index = IndexReader(folder.index)
        with closing(index.connection):
            wrong = list(index.strays())
            for body, *places in ledger.uncompared_texts() if is_level and not ledger.faults else ():
                words, outline = (read_record(folder.path / file, offset).payload for file, offset in places)
                wrong += [] if index.blocks_agree(body, words, outline) else ["blocks"]
    except (sqlite3.Error, DamageError) as error:
        ledger.fault(_INDEX, f"it cannot be compared ({error}); `recorder reindex` rebuilds it")
        return
    if wrong:
        ledger.fault(
            _INDEX, f"it has rows that no record stands for (tables: {', '.join(sorted(set(wrong)))})"
        )
