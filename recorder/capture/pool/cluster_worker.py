"""What runs on a Dask worker. Its browsers stay warm from page to page and from batch to batch."""

import pickle
import threading
from dataclasses import dataclass, field
from typing import Any

from recorder.capture.pool.background import Background
from recorder.capture.pool.hosts import Host
from recorder.capture.pool.machine import Machine
from recorder.capture.pool.resources import size_for, usable_cores, usable_memory
from recorder.capture.pool.workers import Assignment, Captured, WorkerLost
from recorder.model.errors import RecorderError

_starting = threading.Lock()
_crews: dict[str, tuple[Background, Machine]] = {}


@dataclass(frozen=True)
class Parcel:
    """Dask shows a task's arguments in its logs and dashboard, and these may hold a login."""

    data: bytes = field(repr=False)


def _crew(worker: Any) -> tuple[Background, Machine]:
    with _starting:
        if worker.id not in _crews:
            cores = min(worker.state.nthreads, usable_cores())
            memory = min(worker.memory_manager.memory_limit or usable_memory(), usable_memory())
            _crews[worker.id] = Background(), Machine(size_for(cores, memory))
        return _crews[worker.id]


def tabs(dask_worker: Any) -> int:
    return _crew(dask_worker)[1].most_tabs


async def _capture(machine: Machine, assignment: Assignment, host: Host) -> Captured:
    machine.grow(assignment.order.wants_browser)
    return await machine.capture(assignment, host)


def capture(parcel: Parcel) -> bytes:
    """Returns the page or the error, and for how long the host asked to be left alone."""
    import distributed

    dask: Any = distributed
    worker = dask.get_worker()
    key = worker.get_current_task()
    # The page takes a tab, not one of Dask's threads.
    dask.secede()
    assignment, closed_for, topic = pickle.loads(parcel.data)
    host = Host(closed_for, lambda seconds: worker.log_event(topic, (key, seconds)))
    background, machine = _crew(worker)
    result: Captured | Exception
    try:
        result = background.submit(_capture(machine, assignment, host)).result()
    except (RecorderError, WorkerLost) as error:
        result = error
    return pickle.dumps((result, host.closed_for()))
