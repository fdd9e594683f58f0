"""Runs the reader of PDFs and pictures, within limits of time and memory."""

import marshal
import os
import subprocess
import sys
import threading
import time
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Literal

from recorder.model.errors import InputError, LimitError
from recorder.text.documents.scans import is_picture
from recorder.text.limits import check_spare_memory

FileKind = Literal["pdf", "picture", "artwork"]
MAX_READER_BYTES = 2_000_000_000
MAX_SECONDS = 180
MAX_PAGE_SECONDS = 60
MAX_SCANS = 100
# Added to MAX_SECONDS for each page that is recognised.
SCAN_SECONDS = 20
_TUNING = {
    "OPENBLAS_NUM_THREADS": "1",
    # Otherwise glibc hands each page's pictures back to the system, and asks for that memory anew.
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}
_NAMES = {"pdf": "the PDF", "picture": "the picture", "artwork": "the PDF"}


def kind_of(data: bytes) -> FileKind:
    return "picture" if is_picture(data) else "pdf"


def messages_of_reader(
    kind: FileKind, data: bytes, *pages: int, width: int = 0
) -> Generator[dict[str, Any], None, None]:
    """What reader/__main__.py writes. It ends in an error unless that program read the whole file."""
    # Without -P, the files in the current folder could be imported in place of libraries.
    program = [sys.executable, "-P", "-m", "recorder.text.documents.reader"]
    folder = str(Path(__file__).parents[3])
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([folder, *filter(None, sys.path)])}
    try:
        reader = subprocess.Popen(
            [*program, kind, str(MAX_READER_BYTES), str(MAX_SCANS), str(width), *map(str, pages)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment | _TUNING,
            start_new_session=True,  # or Ctrl-C would stop it, and be recorded as a fault of the file
        )
    except OSError as error:
        raise InputError(f"the reader of {_NAMES[kind]} could not start: {error.strerror}") from None
    with reader:
        assert reader.stdin and reader.stdout
        clock = _Clock(reader)
        try:
            with suppress(OSError), reader.stdin:  # if the reader has died, its status says so below
                reader.stdin.write(data)
            while message := _next_message(reader.stdout):
                if "error" in message:
                    refusal = LimitError if message["is_limit"] else InputError
                    raise refusal(f"{_NAMES[kind]} cannot be read: {message['error']}")
                check_spare_memory()
                clock.page_done(SCAN_SECONDS if message.get("scan") == "recognised" else 0)
                yield message
            if (status := reader.wait()) and clock.has_run_out:
                raise LimitError(
                    f"reading it took more than {MAX_SECONDS} s, or {MAX_PAGE_SECONDS} s for a page"
                )
            if status:
                raise LimitError(f"its reader stopped (status {status}), as it does without enough memory")
        finally:
            clock.stop()
            reader.kill()


def _next_message(stream: IO[bytes]) -> dict[str, Any] | None:
    """None at the end, also if the reader died while writing."""
    length = int.from_bytes(stream.read(4))
    packed = stream.read(length)
    return marshal.loads(packed) if length and len(packed) == length else None


class _Clock:
    """Kills the reader when it has spent too long on a page or on the file."""

    def __init__(self, reader: subprocess.Popen[bytes]) -> None:
        self._reader, self._stopped = reader, threading.Event()
        self._file_ends = time.monotonic() + MAX_SECONDS
        self.has_run_out = False
        self.page_done(0)
        threading.Thread(target=self._watch, daemon=True).start()

    def page_done(self, seconds_earned: float) -> None:
        self._file_ends += seconds_earned
        self._ends = min(self._file_ends, time.monotonic() + MAX_PAGE_SECONDS)

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self) -> None:
        while not self._stopped.wait(self._ends - time.monotonic()):
            if time.monotonic() >= self._ends:
                self.has_run_out = True
                self._reader.kill()
                return
