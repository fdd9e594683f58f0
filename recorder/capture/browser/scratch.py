"""A temporary folder for another program, which is removed however this process ends."""

import os
import shutil
import subprocess
import sys
import tempfile

_REMOVER = "import sys; sys.stdin.read(); import shutil; shutil.rmtree(sys.argv[1], ignore_errors=True)"


class ScratchFolder:
    """Chromium leaves a folder behind when it crashes, and so does an interrupted download.

    A small process removes this folder if its input ends because we were killed.
    """

    def __init__(self) -> None:
        # The name is short because Chromium makes a socket in it, whose path may have about 100 bytes.
        self._path = tempfile.mkdtemp(prefix="")
        self._remover = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _REMOVER, self._path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # out of the reach of Ctrl-C
        )

    def environment(self) -> dict[str, str]:
        """Our environment, with this folder as the temporary directory."""
        return {**os.environ, "TMPDIR": self._path, "TEMP": self._path, "TMP": self._path}

    def close(self) -> None:
        shutil.rmtree(self._path, ignore_errors=True)
        with self._remover:
            self._remover.kill()
