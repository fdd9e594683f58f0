"""Runs checks on every core.

It uses loky, whose workers, unlike those of `multiprocessing`, do not run the caller's script again.
"""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from recorder.model.errors import StorageError

if TYPE_CHECKING:
    from concurrent.futures import Executor

Result = TypeVar("Result")
# Below these, starting processes costs more than it saves.
_BYTES_WORTH_WORKERS = 60_000_000
_BYTES_WORTH_FORKING = 10_000_000
MAX_WORKERS = 16
_TASKS_AHEAD_PER_WORKER = 3
# Without it, a new Python process imports from the working folder, which may be a stranger's archive.
_SAFE_PATH = "PYTHONSAFEPATH"
_may_fork = ContextVar("may_fork", default=False)


@contextmanager
def forking() -> Iterator[None]:
    """Lets workers start as copies of this process, which spares each of them the imports.

    That is safe only on Linux, and in a process that has no other thread and no index open, as a command has.
    """
    token = _may_fork.set(sys.platform == "linux")
    try:
        yield
    finally:
        _may_fork.reset(token)


def _count() -> int:
    return min(os.cpu_count() or 1, MAX_WORKERS)


def are_worthwhile(size: int) -> bool:
    """For checking this many bytes."""
    return _count() > 1 and size >= (_BYTES_WORTH_FORKING if _may_fork.get() else _BYTES_WORTH_WORKERS)


def task_size(total: int, most: int) -> int:
    """Little work makes small tasks, so that every worker gets some."""
    return min(total // (8 * _count()) + 1, most)


def results_of(
    function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]
) -> Generator[Result, None, None]:
    """Calls the function in workers with each task's arguments, and yields the results in order."""
    from concurrent.futures import BrokenExecutor

    pool = _start_pool()
    # Tasks are handed out only as results are taken, so memory does not grow with the archive.
    submitted = (pool.submit(function, *task) for task in tasks)
    try:
        with _safe_path():
            running = deque(islice(submitted, _count() * _TASKS_AHEAD_PER_WORKER))
        while running:
            result = running.popleft().result()
            running.extend(islice(submitted, 1))
            yield result
    except BrokenExecutor:
        raise StorageError("A process that was checking the archive ended early.") from None
    finally:
        pool.shutdown()


def _start_pool() -> "Executor":
    if _may_fork.get():
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        return ProcessPoolExecutor(_count(), get_context("fork"), _start_worker, (os.getpid(),))
    import loky

    with _safe_path():
        pool: Executor = loky.ProcessPoolExecutor(
            _count(), initializer=_start_worker, initargs=(os.getpid(),), env={_SAFE_PATH: "1"}
        )
    return pool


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
