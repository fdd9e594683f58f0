"""Trials with kills, a full disk and bad servers. The tests run short ones, and benchmarks/faults.py long.

After each trial, everything that was reported must be stored, no page may be stored twice or lacking, nothing
that was cut may be called complete, and the archive must verify.
"""

import json
import os
import random
import resource
import signal
import socket
import struct
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from helpers import BIN
from loopback import Site

import recorder

RAW = ("--mode", "http_fetch")
LAST_WORDS = "This is the end of the page."
MISBEHAVIOURS = ("reset", "reset-midway", "hang-up-midway", "drip", "drip-headers", "endless", "silent")


def paragraphs(seed: int) -> list[str]:
    """Text that differs from page to page, so that each one takes room."""
    rng = random.Random(seed)
    return [" ".join(f"berth {rng.randint(1, 9999)}" for _ in range(30)) for _ in range(8)]


class Handler(BaseHTTPRequestHandler):
    """/tree/SIZE/N links to two more pages. /part/KIND needs a script from /KIND, which misbehaves."""

    def do_GET(self) -> None:
        kind, *rest = self.path.strip("/").split("/")
        with suppress(OSError):
            if kind in MISBEHAVIOURS:
                self.misbehave(kind)
            elif kind == "tree":
                size, number = map(int, rest[-2:])
                children = (child for child in (2 * number + 1, 2 * number + 2) if child < size)
                links = "".join(f'<a href="{child}">Next</a>' for child in children)
                self.page("".join(f"<p>{text}</p>" for text in paragraphs(number)) + links)
            elif kind == "part":
                self.page(f'<script src="/{rest[0]}/script"></script>')
            else:
                self.send_error(404)

    def page(self, body: str) -> None:
        data = f"{body}<p>{LAST_WORDS}</p>".encode()
        head = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {len(data)}\r\n"
        self.wfile.write(f"{head}Connection: close\r\n\r\n".encode() + data)

    def misbehave(self, kind: str) -> None:
        media = "javascript" if self.path.endswith("script") else "html"
        head = f"HTTP/1.1 200 OK\r\nContent-Type: text/{media}\r\n".encode()
        if kind in ("reset-midway", "hang-up-midway"):
            self.wfile.write(head + b"Content-Length: 9999\r\n\r\n// The beginning")
            time.sleep(0.1)
        if kind.startswith("reset"):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            os.close(self.connection.detach())
        elif kind == "silent":
            self.rfile.read(1)
        elif kind != "hang-up-midway":
            self.wfile.write(head + (b"X-Long: " if kind == "drip-headers" else b"\r\n// "))
            while True:
                self.wfile.write(b"more " * 20_000 if kind == "endless" else b"x")
                time.sleep(0.01 if kind == "endless" else 0.1)

    def log_message(self, *_: object) -> None:
        pass


class Writer:
    """One `recorder capture` process."""

    def __init__(self, archive: Path, *arguments: object, prepare: Callable[[], None] = lambda: None) -> None:
        def before() -> None:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job starts out ignoring it
            prepare()

        command = [BIN / "recorder", "capture", *map(str, arguments), "--json", "--archive", archive]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, preexec_fn=before)
        self.reported: list[dict] = []
        self.errors, self.has_reported = "", threading.Event()
        self._reading = threading.Thread(target=self._read)
        self._reading.start()

    def _read(self) -> None:
        for line in self.process.stdout:
            if line.endswith("\n"):
                self.reported.append(json.loads(line))
            self.has_reported.set()
        self.has_reported.set()

    def wait(self) -> int:
        with self.process:
            self.errors = self.process.stderr.read()
            self._reading.join()
        return self.process.returncode


class Trials:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.rng, self.site = folder, random.Random(seed), Site(handler=Handler)
        self.faults: list[str] = []

    def require(self, holds: object, fault: str) -> None:
        if not holds:
            self.faults.append(fault)

    def crawl(self, name: str, size: int) -> tuple[tuple[object, ...], list[str]]:
        """The arguments that start or resume a crawl, and the pages it must end with."""
        urls = [f"{self.site.origin}/tree/{name}/{size}/{number}" for number in range(size)]
        return (urls[0], "--depth", 99, "--max-pages", size, "--resume"), urls

    def check(self, archive: Path, writers: list[Writer], urls: list[str]) -> None:
        self.faults += [f"verify: {fault}" for fault in recorder.verify(archive).faults]
        with recorder.Archive(archive) as opened:
            stored = opened.list(limit=None)
            for capture in stored:
                if capture.outcome == "complete":
                    self.require(
                        LAST_WORDS in opened.text(capture.capture_id), f"{capture.url} is cut, yet complete"
                    )
        lost = {capture["capture_id"] for writer in writers for capture in writer.reported}
        lost -= {capture.capture_id for capture in stored}
        self.require(not lost, f"reported but not stored: {lost}")
        counts, wanted = Counter(capture.url for capture in stored), Counter(urls)
        self.require(
            counts == wanted, f"repeated: {[*counts - wanted][:5]}; lacking: {[*wanted - counts][:5]}"
        )
        self.faults += [writer.errors for writer in writers if "Traceback" in writer.errors]

    def kills(self, count: int, size: int = 400) -> str:
        """Two writers share one archive. Each is killed, resumed and killed again until its crawl ends."""
        archive, writers, urls, landed = self.folder / "kills", [], [], []

        def keep_killing(name: str, rng: random.Random) -> None:
            while len(landed) < count:
                arguments, pages = self.crawl(f"{name}{len(urls)}", size)
                urls.extend(pages)
                while True:
                    writers.append(writer := Writer(archive, *arguments, *RAW))
                    if len(landed) < count:
                        # Some come while it starts up and mends what the last kill left.
                        is_early = rng.random() < 0.25
                        writer.has_reported.wait(rng.uniform(0.3, 1.5) if is_early else None)
                        time.sleep(rng.uniform(0, 0.15))
                        writer.process.send_signal(
                            signal.SIGINT if rng.random() < 0.1 and not is_early else 9
                        )
                    if (status := writer.wait()) not in (130, -signal.SIGINT, -signal.SIGKILL):
                        self.require(status == 0 or "nothing to resume" in writer.errors, writer.errors)
                        break
                    landed.append(status)

        rngs = {name: random.Random(self.rng.random()) for name in "ab"}
        threads = [threading.Thread(target=keep_killing, args=(name, rng)) for name, rng in rngs.items()]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.check(archive, writers, urls)
        return f"{len(landed)} kills over {len(urls):,} pages"

    def full_disk(self, rounds: int, size: int = 150) -> str:
        """The crawl runs out of room again and again, with a little more each time."""
        (arguments, urls), writers = self.crawl("disk", size), []
        with small_disk(self.folder / "disk") as (kind, limit_to):
            archive, room = self.folder / "disk" / "archive", 0
            for _ in range(rounds):
                # Small steps stop it at its first write, and large ones in full flow.
                room += self.rng.randint(1, self.rng.choice([100_000, 2_000_000]))
                writers.append(writer := Writer(archive, *arguments, *RAW, prepare=limit_to(room)))
                if writer.wait() == 0:
                    break
                self.require(
                    writer.process.returncode == 2 and "Error: Cannot" in writer.errors, writer.errors
                )
            refusals = sum(writer.process.returncode != 0 for writer in writers)
            self.require(refusals, "the disk never ran full")
            prepare = limit_to(1_000_000_000)
            if writers[-1].process.returncode:
                writers.append(writer := Writer(archive, *arguments, *RAW, prepare=prepare))
                self.require(writer.wait() == 0, writer.errors)
            self.check(archive, writers, urls)
        stored = sum(len(writer.reported) for writer in writers[:refusals])
        return f"{kind} ran full {refusals} times, with {stored} pages reported meanwhile"

    def bad_servers(self, seconds: float, *options: str) -> str:
        archive, origin = self.folder / f"servers-{len(options)}", self.site.origin
        bad = [f"{origin}/{kind}" for kind in MISBEHAVIOURS]
        if "http_fetch" not in options:  # only a browser loads a page's scripts
            bad += [f"{origin}/part/{kind}" for kind in MISBEHAVIOURS]
        self.rng.shuffle(urls := [*bad, *self.crawl("good", 3)[1]])
        began = time.monotonic()
        writer = Writer(archive, *urls, "--timeout", seconds, *options)
        self.require(writer.wait() == 1, writer.errors)
        self.require(time.monotonic() - began < 30 + 6 * seconds, "the time limit did not hold")
        for capture in writer.reported:
            is_right = (
                (capture["outcome"] == "complete") == (not capture["reasons"]) == (capture["url"] not in bad)
            )
            self.require(is_right, f"{capture['url']} is {capture['outcome']}: {capture['reasons']}")
            self.require("recorder itself" not in str(capture["reasons"]), str(capture["reasons"]))
        self.check(archive, [writer], urls)
        return str(dict(Counter(capture["outcome"] for capture in writer.reported)))


@contextmanager
def small_disk(folder: Path) -> Iterator[tuple[str, Callable[[int], Callable[[], None]]]]:
    """Gives a function that sets the room, and returns what a writer must run first.

    It is a real file system in a private mount namespace, or else a limit on the size of each file.
    """
    folder.mkdir()

    def limit_files(room: int) -> Callable[[], None]:
        return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room // 4, room // 4))

    def resize(room: int) -> Callable[[], None]:
        subprocess.run(["mount", "-o", f"remount,size={room}", folder], check=True)
        return lambda: None

    if not os.environ.get("FAULTS_MAY_MOUNT"):
        yield "a file size limit", limit_files
        return
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4k", "tmpfs", folder], check=True)
    try:
        yield "a small file system", resize
    finally:
        subprocess.run(["umount", folder], check=True)
