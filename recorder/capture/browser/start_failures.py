"""Tells from Playwright's error why a browser did not start, and what would mend it."""

import re
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

# Playwright's message also quotes our command line, so only what the browser printed is searched.
_PRINTED = re.compile(r"\[pid=\d+\]\[(?:err|out)\] (.+)")
_EXIT = re.compile(r"<process did exit: exitCode=(\w+), signal=(\w+)>")
# Chromium says these only after it has tried both of its sandboxes: user namespaces and the setuid helper.
_NO_SANDBOX = re.compile(
    r"No usable sandbox!|The SUID sandbox helper binary was found, but is not configured correctly"
    r"|Failed to move to new namespace.*Operation not permitted"
)
_NO_DISPLAY = re.compile(r"Missing X server")
_MISSING_LIBRARY = re.compile(r"error while loading shared libraries: ([^\s:]+)")
_SNAP_STUB = re.compile(r"requires the \S+ snap to be installed")


class StartProblem(Enum):
    NO_SANDBOX = auto()
    NO_DISPLAY = auto()
    NOT_RUNNABLE = auto()
    CRASHED = auto()
    """The browser ended for no reason that we know, so a second start may work."""


class StartFailure(NamedTuple):
    program: Path
    problem: StartProblem
    explanation: str

    def __str__(self) -> str:
        return f"{self.program} {self.explanation}"


def diagnose(program: Path, playwright_error: str) -> StartFailure:
    lines = _PRINTED.findall(playwright_error)
    printed = "\n".join(lines)
    if _NO_SANDBOX.search(printed):
        return StartFailure(program, StartProblem.NO_SANDBOX, "found no sandbox on this system.")
    if _NO_DISPLAY.search(printed):
        return StartFailure(program, StartProblem.NO_DISPLAY, "found no screen to open a window on.")
    if library := _MISSING_LIBRARY.search(printed):
        mend = "Install its libraries: `python -m playwright install-deps chromium`."
        return StartFailure(program, StartProblem.NOT_RUNNABLE, f"lacks the library {library[1]}. {mend}")
    if _SNAP_STUB.search(printed):
        explanation = "is only a stub for a snap that is not installed. Install it: `snap install chromium`."
        return StartFailure(program, StartProblem.NOT_RUNNABLE, explanation)
    if ended := _EXIT.search(playwright_error):
        status, signal = ended.groups()
        how = f"with status {status}" if signal == "null" else f"by {signal}"
        said = f", saying: {_most_telling(lines)[:300]}" if lines else "."
        return StartFailure(program, StartProblem.CRASHED, f"ended {how} as it started{said}")
    first_line = playwright_error.partition("\n")[0]
    return StartFailure(program, StartProblem.NOT_RUNNABLE, f"did not start: {first_line}")


def _most_telling(lines: list[str]) -> str:
    """Chromium follows a fatal error with a stack trace, which says less."""
    return next((line for line in lines if ":FATAL:" in line), lines[-1])
