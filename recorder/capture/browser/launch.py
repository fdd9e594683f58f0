"""Starts the first browser that works, with its sandbox wherever the system can provide one."""

import os
import shutil
import weakref
from pathlib import Path
from typing import NamedTuple

from playwright.async_api import Browser, Error, Playwright

from recorder.capture.browser.download import download_chromium
from recorder.capture.browser.programs import BrowserProgram, playwright_program, system_programs
from recorder.capture.browser.scratch import ScratchFolder
from recorder.capture.browser.start_failures import StartFailure, StartProblem, diagnose
from recorder.capture.browser.switches import added_switches, dropped_switches
from recorder.capture.browser.worker_identity import WorkerIdentities
from recorder.model.errors import BrowserError

# Chromium now and then crashes as it starts.
RESTARTS = 2
_ADVICE = (
    "Install one: `python -m playwright install chromium`, or `apt-get install chromium-headless-shell` "
    "on Debian, or set RECORDER_BROWSER to a Chromium or Chrome program. `--mode http_fetch` needs none."
)


class Launched(NamedTuple):
    browser: Browser
    build: str
    sandbox: bool
    has_windows: bool
    workers: WorkerIdentities


async def launch(playwright: Playwright, headless: bool = True) -> Launched:
    """Starts the browser that RECORDER_BROWSER names, or else the first that works.

    Playwright's own is tried first, then the system's. If none works, Playwright's is downloaded.
    """
    launcher = _Launcher(playwright, headless)
    if setting := os.environ.get("RECORDER_BROWSER"):
        launched = await launcher.start_first([_named_program(setting)])
    else:
        own = launcher.playwright_programs()
        launched = await launcher.start_first([*own, *system_programs(headless)])
        if not launched and not own:
            launched = await launcher.download_and_start()
    if not launched:
        raise BrowserError("\n".join(["No browser could be started.", *launcher.problems, _ADVICE]))
    return launched


def _named_program(setting: str) -> BrowserProgram:
    found = shutil.which(setting)
    if not found:
        raise BrowserError(f"RECORDER_BROWSER names {setting}, which is not a program. {_ADVICE}")
    return BrowserProgram(Path(found).absolute(), Path(found).name)


def _is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


class _Launcher:
    def __init__(self, playwright: Playwright, headless: bool) -> None:
        self._chromium, self._headless = playwright.chromium, headless
        self.problems: list[str] = []
        """Why each browser did not start, and what would mend it."""

    def playwright_programs(self) -> list[BrowserProgram]:
        program = playwright_program(self._chromium.executable_path, self._headless)
        return [program] if program else []

    async def download_and_start(self) -> Launched | None:
        if error := await download_chromium(self._headless):
            self.problems.append(f"Playwright's Chromium could not be downloaded: {error}")
            return None
        programs = self.playwright_programs()
        if not programs:
            self.problems.append("Playwright's installer reported success, but its Chromium is not there.")
        return await self.start_first(programs)

    async def start_first(self, programs: list[BrowserProgram]) -> Launched | None:
        """Goes without the sandbox only for root, or when no browser starts with it and one says why.

        A system may allow the sandbox to some programs only, as Ubuntu does, so all are tried with it first.
        """
        attempts = [(program, not _is_root()) for program in programs]  # Chromium has no sandbox for root
        while attempts:
            program, sandbox = attempts.pop(0)
            result = await self._start(program, sandbox)
            if isinstance(result, Launched):
                return result
            if result.problem is StartProblem.NO_DISPLAY:
                raise BrowserError("The browser needs a screen to open a window on, and there is none.")
            if result.problem is StartProblem.NO_SANDBOX and sandbox:
                attempts.append((program, False))
            else:
                self.problems.append(str(result))
        return None

    async def _start(self, program: BrowserProgram, sandbox: bool) -> Launched | StartFailure:
        for _ in range(1 + RESTARTS):
            try:
                browser = await self._launch(program, sandbox)
                workers = await WorkerIdentities.watch(browser)
            except Error as error:
                failure = diagnose(program.path, error.message)
                if failure.problem is not StartProblem.CRASHED:
                    break
            else:
                build = f"{program.name} {browser.version}"
                return Launched(browser, build, sandbox, not self._headless, workers)
        return failure

    async def _launch(self, program: BrowserProgram, sandbox: bool) -> Browser:
        scratch = ScratchFolder()
        try:
            browser = await self._chromium.launch(
                executable_path=program.path,
                headless=self._headless,
                args=added_switches(self._headless, sandbox),
                ignore_default_args=dropped_switches(),
                env={**scratch.environment()},
                chromium_sandbox=sandbox,
                handle_sigint=False,
            )
        except BaseException:
            scratch.close()
            raise
        browser.once("disconnected", lambda _: scratch.close())
        # That event does not come if Playwright is stopped first, or if its driver dies.
        weakref.finalize(browser, scratch.close).atexit = False
        return browser
