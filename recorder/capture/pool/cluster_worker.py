"""What runs on a Dask worker. Its browsers stay warm from page to page and from batch to batch."""

import pickle
import threading
from dataclasses import dataclass, field
from typing import Any

from recorder.capture.pool.background import Background
from recorder.capture.pool.hosts import Host
from recorder.capture.pool.machine import Machine
from recorder.capture.pool.resources import usable_cores, usable_memory
from recorder.capture.pool.workers import Assignment, Captured, WorkerLost
from recorder.model.errors import RecorderError

_starting = threading.Lock()
_machines: dict[str, tuple[Background, Machine]] = {}


@dataclass(frozen=True)
class TaskArguments:
    """Hides a task's arguments, which may hold a login, from Dask's logs and dashboard."""

    data: bytes = field(repr=False)


def _machine_of(worker: Any) -> tuple[Background, Machine]:
    with _starting:
        if worker.id not in _machines:
            cores = min(worker.state.nthreads, usable_cores())
            memory = min(worker.memory_manager.memory_limit or usable_memory(), usable_memory())
            _machines[worker.id] = Background(), Machine(cores, memory)
        return _machines[worker.id]


def tabs(dask_worker: Any) -> int:
    return _machine_of(dask_worker)[1].tabs_of_all_processes


async def _capture(machine: Machine, assignment: Assignment, host: Host) -> Captured:
    machine.grow(assignment.request.wants_browser)
    async with machine.slot(assignment.request):
        return await machine.capture(assignment, host)


def capture(arguments: TaskArguments) -> bytes:
    """Returns the page or the error, and for how long the host asked to be left alone."""
    import distributed

    dask: Any = distributed
    worker = dask.get_worker()
    key = worker.get_current_task()
    # The page takes a tab, not one of Dask's threads.
    dask.secede()
    assignment, closed_for, topic = pickle.loads(arguments.data)
    host = Host(closed_for, lambda seconds: worker.log_event(topic, (key, seconds)))
    background, machine = _machine_of(worker)
    result: Captured | Exception
    try:
        result = background.submit(_capture(machine, assignment, host)).result()
    except (RecorderError, WorkerLost) as error:
        result = error
    return pickle.dumps((result, host.closed_for()))
