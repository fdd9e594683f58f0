"""Checks an archive's commits on every core.

It uses loky, whose workers, unlike those of `multiprocessing`, do not run the caller's script again.
"""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from recorder.model.errors import StorageError
from recorder.store.files import Folder
from recorder.store.index_reader import read_index
from recorder.verification.commit_check import check_commit
from recorder.verification.events import CheckEvent

# Below these, starting processes costs more than it saves.
_COMMITS_WORTH_WORKERS = 150
_BYTES_WORTH_WORKERS = 60_000_000
MAX_WORKERS = 16
_MOST_COMMITS_IN_A_TASK = 50
_TASKS_AHEAD_PER_WORKER = 3
# Without it, a new Python process imports from the working folder, which may be a stranger's archive.
_SAFE_PATH = "PYTHONSAFEPATH"


def check_commits(folder: Folder, numbers: Sequence[int], index_head: int) -> Iterator[list[CheckEvent]]:
    """The events of each commit, in order. `index_head` is the last one to compare with the index."""
    workers = min(os.cpu_count() or 1, MAX_WORKERS)
    sizes = (folder.commit(number).lstat().st_size for number in numbers)
    if workers == 1 or (len(numbers) < _COMMITS_WORTH_WORKERS and sum(sizes) < _BYTES_WORTH_WORKERS):
        return _check_here(folder, numbers, index_head)
    return _check_in_workers(folder, numbers, index_head, workers)


def _check_here(folder: Folder, numbers: Sequence[int], index_head: int) -> Iterator[list[CheckEvent]]:
    with read_index(folder.index) as index:
        for number in numbers:
            yield check_commit(folder, number, index if number <= index_head else None)


def _run_task(path: Path, numbers: Sequence[int], index_head: int) -> list[list[CheckEvent]]:
    return list(_check_here(Folder(path), numbers, index_head))


def _check_in_workers(
    folder: Folder, numbers: Sequence[int], index_head: int, workers: int
) -> Iterator[list[CheckEvent]]:
    from loky import BrokenProcessPool, ProcessPoolExecutor

    # Few commits make small tasks, so that every worker gets some.
    size = min(len(numbers) // (8 * workers) + 1, _MOST_COMMITS_IN_A_TASK)
    tasks = (numbers[start : start + size] for start in range(0, len(numbers), size))
    with _safe_path():
        pool = ProcessPoolExecutor(
            workers, initializer=_start_worker, initargs=(os.getpid(),), env={_SAFE_PATH: "1"}
        )
    # Tasks are handed out only as results are taken, so memory does not grow with the archive.
    submitted = (pool.submit(_run_task, folder.path, task, index_head) for task in tasks)
    try:
        with _safe_path():
            running = deque(islice(submitted, workers * _TASKS_AHEAD_PER_WORKER))
        while running:
            yield from running.popleft().result()
            running.extend(islice(submitted, 1))
    except BrokenProcessPool:
        raise StorageError("A process that was checking the archive ended early.") from None
    finally:
        pool.shutdown()


@contextmanager
def _safe_path() -> Iterator[None]:
    """For loky's resource trackers, which its `env` option does not reach."""
    was_set = bool(os.environ.get(_SAFE_PATH))
    if not was_set:
        os.environ[_SAFE_PATH] = "1"
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop(_SAFE_PATH, None)


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    if os.name == "posix":
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A worker whose parent was killed would wait for tasks for ever."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
