"""Checks an archive's commits on every core.

The workers are plain child processes. Those of `multiprocessing` would run the caller's script again.
"""

import os
import pickle
import sqlite3
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from recorder.model.audit import Finding
from recorder.model.errors import LimitError, StorageError
from recorder.store.files import Folder
from recorder.verification.index_check import CommitRows, IndexReader
from recorder.verification.observations import Fact, Fault, Summary
from recorder.verification.warc_check import WarcCheck

# Below these, starting processes costs more than it saves.
_COMMITS_WORTH_WORKERS = 150
_BYTES_WORTH_WORKERS = 60_000_000
MAX_WORKERS = 16


def _check_commits(folder: Folder, numbers: Sequence[int], index_head: int) -> Iterator[list[Fact]]:
    with ExitStack() as stack:
        index = None
        if index_head:
            with suppress(sqlite3.Error):
                index = IndexReader(folder.index)
                stack.enter_context(closing(index.connection))
        for number in numbers:
            path = folder.commit(number)
            name = path.relative_to(folder.path).as_posix()
            rows = CommitRows(index, number) if index and number <= index_head else None
            try:
                with path.open("rb") as file:
                    facts = list(WarcCheck(name, file, is_commit=True, rows=rows).run())
            except (OSError, LimitError, StorageError) as error:
                captures = tuple(rows.capture_ids()) if rows else ()
                finding = Finding(file=name, problem=f"it cannot be read: {error}", capture_ids=captures)
                facts = [Fault(finding), Summary(name, 0, (), True)]
            yield facts


def check_commits(folder: Folder, numbers: Sequence[int], index_head: int) -> Iterator[list[Fact]]:
    """The facts of each commit, in order. `index_head` is the last one to compare with the index."""
    count = min(os.cpu_count() or 1, MAX_WORKERS)
    sizes = (folder.commit(number).stat().st_size for number in numbers)
    if count == 1 or (len(numbers) < _COMMITS_WORTH_WORKERS and sum(sizes) < _BYTES_WORTH_WORKERS):
        yield from _check_commits(folder, numbers, index_head)
        return
    with ExitStack() as stack:
        workers = []
        for _ in range(count):
            command = [sys.executable, "-P", "-m", __name__]
            workers.append(
                stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            )
            stack.callback(workers[-1].kill)
        for first, worker in enumerate(workers):
            assert worker.stdin
            pickle.dump((folder.path, numbers[first::count], index_head), worker.stdin)
            worker.stdin.close()
        for position in range(len(numbers)):
            output = workers[position % count].stdout
            assert output
            try:
                yield pickle.load(output)
            except (EOFError, pickle.UnpicklingError):
                raise StorageError("A process that was checking the archive ended early.") from None


def _work(path: Path, numbers: Sequence[int], index_head: int) -> None:
    for facts in _check_commits(Folder(path), numbers, index_head):
        sys.stdout.buffer.write(pickle.dumps(facts))
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        _work(*pickle.load(sys.stdin.buffer))
