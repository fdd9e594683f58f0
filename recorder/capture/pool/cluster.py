"""A Dask cluster and its workers, as the caller sees them."""

from __future__ import annotations

import asyncio
import pickle
import re
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

from recorder.capture.job import clock
from recorder.capture.pool import cluster_worker
from recorder.capture.pool.hosts import Host, ResizableSemaphore
from recorder.capture.pool.resources import FETCHES
from recorder.capture.pool.workers import Assignment, Captured, WorkerLost, on_least_loaded
from recorder.capture.request import CaptureRequest
from recorder.model.base import new_id
from recorder.model.errors import InputError
from recorder.model.urls import without_userinfo

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 5
# Long enough for Dask to restart a worker that died.
NEXT_WORKER_SECONDS = 60
_POLL_SECONDS = 0.5
_MUST_MATCH = {"recorder": "evidence-recorder", "distributed": "Dask"}
_KEPT = "Everything reported so far is stored."


class DaskWorker:
    def __init__(self, cluster: Cluster, address: str, name: str, tabs: int) -> None:
        self.tabs, self.load = tabs, 0
        self.gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._cluster, self._address = cluster, address
        self._name = address if name == address else f"{name} ({address})"

    async def capture(self, assignment: Assignment, host: Host) -> Captured:
        cluster, key = self._cluster, new_id("capture").replace("_", "-")
        # As bytes, which the scheduler has no need to open. Pinned, so that it goes to no unchecked worker.
        arguments = cluster_worker.TaskArguments(pickle.dumps((assignment, host.closed_for(), cluster.topic)))
        task = cluster.client.submit(cluster_worker.capture, arguments, key=key, workers=[self._address])
        cluster.hosts[key], answer = host, asyncio.ensure_future(task)
        try:
            ends: list[asyncio.Future[Any]] = [answer, self.gone]
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            if not answer.done() or answer.cancelled() or answer.exception():
                raise WorkerLost
        finally:
            answer.cancel()
            task.release()
            del cluster.hosts[key]
        result, closed_for = pickle.loads(answer.result())
        host.close_for(closed_for)
        if isinstance(result, Exception):
            raise type(result)(f"On the worker {self._name}: {result}")
        assert isinstance(result, Captured)
        return replace(result, entry=result.entry.model_copy(update={"worker": self._name}))


class Cluster:
    def __init__(self, address: str) -> None:
        self.address = address.strip()
        self.topic = new_id("recorder")
        self.hosts: dict[str, Host] = {}
        """The host of each page that is now on a worker, by the key of its task."""
        self.client: Any = None
        self._workers: dict[str, DaskWorker] = {}
        self._failure: InputError | None = None
        self._seen_at = 0.0
        self._slots = {True: ResizableSemaphore(), False: ResizableSemaphore()}
        self._watching: asyncio.Task[None] | None = None

    @property
    def tabs(self) -> int:
        return sum(worker.tabs for worker in [*self._workers.values()])

    @property
    def _uses_tls(self) -> bool:
        return self.address.startswith("tls://")

    def expect(self, pages: int, wants_browser: bool) -> None:
        """Does nothing, since each Dask worker adds processes as its own load grows."""

    def slot(self, request: CaptureRequest) -> AbstractAsyncContextManager[None]:
        least = 1 if request.wants_browser else FETCHES
        return self._slots[request.wants_browser].acquired(lambda: max(self.tabs, least))

    def admit(self, assignment: Assignment) -> None:
        if assignment.holds_secrets and not self._uses_tls:
            url = assignment.credentials.redactor.url(assignment.request.url)
            raise InputError(
                f"Capturing {url[:200]} takes a login, a password or a typed value, and {self.address} is "
                "not encrypted. Start the cluster with TLS and give its tls:// address."
            )

    async def connect(self) -> None:
        """Raises InputError unless there is a worker to capture on. Connects anew after a failure."""
        if self._failure or not self.client:
            await self.close()
            await self._open()
        self._watching = self._watching or asyncio.create_task(self._watch())
        await self._wait_for_a_worker(FIRST_WORKER_SECONDS)

    async def _open(self) -> None:
        if not re.fullmatch(r"((tcp|tls)://)?[\w.:\[\]-]+", self.address):
            shown = without_userinfo(self.address)
            raise InputError(f"{shown!r} is not a Dask scheduler's address, such as tls://scheduler:8786.")
        try:
            import distributed
        except ImportError:
            raise InputError("A cluster needs Dask: pip install 'evidence-recorder[cluster]'") from None
        dask: Any = distributed
        try:
            self.client = dask.Client(
                self.address, timeout=CONNECT_SECONDS, asynchronous=True, set_as_default=False
            )
            await self.client
        except Exception as error:  # what is raised depends on what answers there
            cause = re.sub(r"in <.*?>: ", "", str(error.__cause__ or error)) or "it did not answer"
            await self.close()
            advice = " For TLS, name your certificates in Dask's configuration." if self._uses_tls else ""
            raise InputError(f"Cannot reach a Dask scheduler at {self.address}: {cause}.{advice}") from None
        self.client.subscribe_topic(self.topic, self._on_retry_after)
        self._failure = InputError(f"The scheduler at {self.address} has not been checked.")
        await self._require_same_versions(f"The scheduler at {self.address}", self.client.run_on_scheduler)
        self._failure = None

    def _on_retry_after(self, event: tuple[float, tuple[str, float]]) -> None:
        key, seconds = event[1]
        if host := self.hosts.get(key):
            host.close_for(seconds)

    async def _require_same_versions(self, who: str, run: Any) -> None:
        for package, name in _MUST_MATCH.items():
            ours = resolve_name(f"{package}:__version__")
            try:
                theirs = await run(resolve_name, f"{package}:__version__")
            except (ImportError, AttributeError):
                theirs = None
            if theirs != ours:
                theirs = f"version {theirs}" if theirs else "no version"
                raise InputError(
                    f"{who} runs {theirs} of {name}, and this is {ours}. Install the same on all."
                )

    async def _checked_worker(self, address: str, name: str) -> DaskWorker | None:
        async def run(*call: object) -> Any:
            return (await self.client.run(*call, workers=[address]))[address]

        if self._uses_tls and not address.startswith("tls://"):
            raise InputError(f"The scheduler uses TLS, but its worker {address} does not.")
        with suppress(OSError, KeyError):  # it is just leaving, or not yet listening
            async with asyncio.timeout(3 * CONNECT_SECONDS):
                await self._require_same_versions(f"The worker {address}", run)
                return DaskWorker(self, address, name, await run(cluster_worker.tabs))
        return None

    async def _refresh_workers(self) -> None:
        began = clock()
        try:
            async with asyncio.timeout(3 * CONNECT_SECONDS):
                if self.client.status != "running":
                    raise ConnectionError
                known = (await self.client.scheduler.identity(n_workers=-1))["workers"]
        except OSError:
            raise InputError(f"The Dask scheduler at {self.address} is gone. {_KEPT}") from None
        # One that is paused for want of memory, or is retiring, would keep its pages waiting.
        present = {address: about for address, about in known.items() if about["status"] == "running"}
        for address in self._workers.keys() - present.keys():
            self._workers.pop(address).gone.set_result(None)
        new = sorted(present.keys() - self._workers.keys())
        met = await asyncio.gather(
            *(self._checked_worker(address, str(present[address]["name"])) for address in new)
        )
        self._workers |= {address: worker for address, worker in zip(new, met, strict=True) if worker}
        self._seen_at = began

    async def _watch(self) -> None:
        try:
            while True:
                await self._refresh_workers()
                await asyncio.sleep(_POLL_SECONDS)
        except Exception as error:  # with nobody watching, pages would wait for ever on a dead worker
            is_ours = isinstance(error, InputError)
            self._failure = InputError(str(error) if is_ours else f"The cluster failed: {error!r}. {_KEPT}")
            while self._workers:
                self._workers.popitem()[1].gone.set_result(None)

    async def _wait_for_a_worker(self, seconds: float) -> None:
        deadline = clock() + seconds
        while True:
            if self._failure:
                raise self._failure
            if self._workers:
                return
            if self._seen_at > deadline:
                advice = f"Start one: dask worker {self.address}"
                raise InputError(f"The Dask scheduler at {self.address} has no workers. {advice}")
            await asyncio.sleep(_POLL_SECONDS / 5)

    async def capture(self, assignment: Assignment, host: Host) -> Captured:
        await self._wait_for_a_worker(NEXT_WORKER_SECONDS)
        try:
            return await on_least_loaded([*self._workers.values()], assignment, host)
        except WorkerLost:
            # By then it is known what is gone, so the page is not sent there again or blamed for it.
            await asyncio.sleep(2 * _POLL_SECONDS)
            await self._wait_for_a_worker(NEXT_WORKER_SECONDS)
            raise

    async def close(self) -> None:
        if self._watching:
            self._watching.cancel()
        if self.client is not None:
            with suppress(OSError):
                await asyncio.wait_for(self.client.close(), CONNECT_SECONDS)
        self.client, self._watching, self._workers = None, None, {}
