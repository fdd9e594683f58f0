"""An event loop on a thread of its own, so that callers need none and may have their own."""

import asyncio
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

Result = TypeVar("Result")


def _new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        # Jupyter sets a policy whose loops cannot start a process, and so cannot start the browser.
        return asyncio.ProactorEventLoop()
    return asyncio.new_event_loop()


class Background:
    def __init__(self) -> None:
        self._loop = _new_loop()
        self._loop.set_exception_handler(_report)
        self._thread = threading.Thread(target=self._loop.run_forever, name="recorder", daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        """False once it is closed, and in a forked process, which does not inherit the thread."""
        return self._thread.is_alive()

    def submit(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def call(self, function: Callable[..., None], *arguments: object) -> None:
        self._loop.call_soon_threadsafe(function, *arguments)

    def close(self) -> None:
        self.submit(_cancel_others()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


async def _cancel_others() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    if others:
        await asyncio.wait(others, timeout=2)


def is_driver_death(error: object) -> bool:
    """Whether Playwright's driver has died, for which Playwright raises a bare Exception."""
    return type(error) is Exception and "reading from the driver" in str(error)


def _report(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    # Calls abandoned along with a closed tab or connection fail later, with nobody left to tell.
    error = context.get("exception")
    if not (
        isinstance(error, OSError)
        or type(error).__module__.startswith("playwright")
        or is_driver_death(error)
    ):
        loop.default_exception_handler(context)
