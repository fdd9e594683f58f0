"""A worker in a child process, with a browser of its own. It ends when its standard input does.

It is a plain child process. One from `multiprocessing` would run the caller's script again.
"""

import asyncio
import gc
import itertools
import os
import pickle
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from recorder.capture.pool.background import Background
from recorder.capture.pool.hosts import Host
from recorder.capture.pool.local import LocalWorker
from recorder.capture.pool.workers import Assignment, Captured, WorkerLost
from recorder.model.errors import BrowserError, RecorderError

_LENGTH_BYTES = 8


def _framed(*message: object) -> bytes:
    data = pickle.dumps(message)
    return len(data).to_bytes(_LENGTH_BYTES) + data


class ChildWorker:
    def __init__(self, tabs: int, wants_browser: bool) -> None:
        self.tabs, self.load, self.is_ready = tabs, 0, False
        self._numbers = itertools.count()
        self._open: dict[int, tuple[asyncio.Future[Captured | RecorderError | WorkerLost], Host]] = {}
        self._requests: asyncio.StreamWriter | None = None
        self._has_started = self._is_closing = False
        self._running = asyncio.create_task(self._run_child(wants_browser))

    @property
    def has_died(self) -> bool:
        """Whether the child started and then ended. A child that could not start is not replaced."""
        return self._has_started and self._running.done()

    async def _run_child(self, wants_browser: bool) -> None:
        command = [sys.executable, "-P", "-m", __name__, str(self.tabs)]
        if wants_browser:
            command.append("browser")
        pipe = asyncio.subprocess.PIPE
        try:
            # In a session of its own, so that Ctrl-C reaches the caller alone.
            process = await asyncio.create_subprocess_exec(
                *command, stdin=pipe, stdout=pipe, limit=1 << 22, start_new_session=True
            )
        except OSError:  # the other workers do its share
            return
        assert process.stdin and process.stdout
        self._requests, replies = process.stdin, process.stdout
        with suppress(asyncio.IncompleteReadError):
            while not self._is_closing:
                length = int.from_bytes(await replies.readexactly(_LENGTH_BYTES))
                self._receive(*pickle.loads(await replies.readexactly(length)))
        self.is_ready = False
        for number in [*self._open]:
            self._receive(number, WorkerLost())
        process.stdin.close()
        await process.communicate()

    def _receive(self, number: int | None, message: Any) -> None:
        """With no page number, the child says it is ready. A float is a Retry-After; all else a result."""
        if number is None:
            self.is_ready = self._has_started = True
        elif number in self._open:
            result, host = self._open[number]
            if isinstance(message, float):
                host.close_for(message)
            elif not result.done():
                result.set_result(message)

    async def capture(self, assignment: Assignment, host: Host) -> Captured:
        assert self._requests
        number = next(self._numbers)
        self._open[number] = asyncio.get_running_loop().create_future(), host
        self._requests.write(_framed(number, assignment, host.closed_for()))
        try:
            result = await self._open[number][0]
        except asyncio.CancelledError:
            if self.is_ready:
                self._requests.write(_framed(number, None, 0))
            raise
        finally:
            del self._open[number]
        if isinstance(result, Exception):
            raise result
        return result

    async def close(self) -> None:
        self._is_closing, self.is_ready = True, False
        if self._requests:
            self._requests.close()
        await self._running


class _Service:
    def __init__(self, tabs: int) -> None:
        self._background, self._worker = Background(), LocalWorker(tabs)
        self._pages: dict[int, Future[None]] = {}
        self._reply_lock = threading.Lock()
        # Whatever else is printed must not pass for a reply.
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)

    def _reply(self, number: int | None, message: object) -> None:
        with self._reply_lock, suppress(OSError):
            self._replies.write(_framed(number, message))
            self._replies.flush()

    async def _capture(self, number: int, assignment: Assignment, closed_for: float) -> None:
        host, result = Host(closed_for, lambda seconds: self._reply(number, float(seconds))), object()
        try:
            result = await self._worker.capture(assignment, host)
        except Exception as error:
            result = error if isinstance(error, RecorderError) else WorkerLost()
        await asyncio.to_thread(self._reply, number, result)

    def run(self, wants_browser: bool) -> None:
        requests = sys.stdin.buffer
        with suppress(BrowserError, EOFError, pickle.UnpicklingError):
            if wants_browser:
                self._background.submit(self._worker.browser().running()).result()
            self._reply(None, None)
            while length := int.from_bytes(requests.read(_LENGTH_BYTES)):
                number, assignment, closed_for = pickle.loads(requests.read(length))
                self._pages = {key: page for key, page in self._pages.items() if not page.done()}
                if assignment:
                    self._pages[number] = self._background.submit(
                        self._capture(number, assignment, closed_for)
                    )
                elif number in self._pages:
                    self._pages[number].cancel()
        for page in self._pages.values():
            page.cancel()
        self._background.submit(self._worker.close()).result()
        self._background.close()
        with suppress(OSError):
            self._replies.close()


if __name__ == "__main__":
    gc.set_threshold(50_000, 1, 1)
    _Service(int(sys.argv[1])).run("browser" in sys.argv)
