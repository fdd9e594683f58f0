"""Runs `recorder` commands in processes forked from one that has already imported what most of them need.

Each still has its own process, environment, folder, output and exit status. Only the imports are saved.
"""

import atexit
import gc
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from functools import cache
from importlib import import_module
from pathlib import Path

IMPORTED = (
    "recorder.cli",
    "recorder.catalogue",
    "recorder.verification.verify",
    "recorder.capture.pool.engine",
    "recorder.capture.page",
)
_busy = threading.Lock()


@cache
def _server():
    server = subprocess.Popen(
        [sys.executable, "-P", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    atexit.register(server.communicate)
    return server


def run(command, env, timeout):
    """Like `subprocess.run` with captured text and no input. One command runs at a time."""
    with _busy, tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, "stdout"), Path(folder, "stderr")]
        request = [command, env, Path.cwd(), outputs, timeout]
        print(json.dumps(request, default=str), file=_server().stdin, flush=True)
        status = int(_server().stdout.readline())
        if status == -signal.SIGALRM:
            raise subprocess.TimeoutExpired(command, timeout)
        return subprocess.CompletedProcess(command, status, *(file.read_text() for file in outputs))


def _become(command, env, folder, outputs, timeout):
    signal.alarm(timeout)
    sys.argv = command
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    for number, (file, mode) in enumerate(zip([os.devnull, *outputs], "rww", strict=True)):
        with Path(file).open(mode) as opened:
            os.dup2(opened.fileno(), number)
    sys.exit(import_module("recorder.cli").main())


if __name__ == "__main__":
    for name in IMPORTED:
        import_module(name)
    gc.freeze()
    for line in sys.stdin:
        if not (child := os.fork()):
            _become(*json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
