"""Downloads Playwright's Chromium, and shows the progress on standard error."""

import asyncio
import re
import sys
from contextlib import closing, suppress

from recorder.capture.browser.scratch import ScratchFolder

INSTALLER = (sys.executable, "-P", "-m", "playwright", "install", "chromium")
_ERROR = re.compile(r"\berror\b", re.I)


async def download_chromium(headless: bool) -> str | None:
    """Returns why the download failed, or None if it did not."""
    print("No working browser was found. Downloading Playwright's Chromium, once.", file=sys.stderr)
    command = [*INSTALLER, "--only-shell" if headless else "--no-shell"]
    first_error = None
    with closing(ScratchFolder()) as scratch:
        installer = await asyncio.create_subprocess_exec(
            *command,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,  # our own standard output may be carrying JSON
            stderr=asyncio.subprocess.STDOUT,
            env=scratch.environment(),
        )
        assert installer.stdout
        try:
            async for output in installer.stdout:
                line = output.decode(errors="replace").rstrip()
                if line.lstrip().startswith("at "):  # a line of a JavaScript stack trace
                    continue
                print(line, file=sys.stderr, flush=True)
                if first_error is None and _ERROR.search(line):
                    first_error = line.strip()
            status = await installer.wait()
        except asyncio.CancelledError:
            with suppress(ProcessLookupError):
                installer.terminate()
            raise
    if status == 0:
        return None
    return first_error or f"the installer ended with status {status}"
