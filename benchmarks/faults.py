"""Kills, a full disk, a dying browser and bad servers: `faults.py [--kills N] [--seed N] [TRIAL...]`.

After each trial, everything that was reported must be stored, no page may be stored twice or lacking, nothing
that was cut may be called complete, and the archive must verify.
"""

import argparse
import json
import os
import random
import resource
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import psutil
from pages import Site, paragraphs
from processes import descendants, left_after
from timing import BIN

import recorder

RAW = ("--mode", "http_fetch")
PAGES_AT_ONCE = 8
LAST_WORDS = "This is the end of the page."
MISBEHAVIOURS = ("reset", "reset-midway", "hang-up-midway", "drip", "drip-headers", "endless", "silent")


class Handler(BaseHTTPRequestHandler):
    """/tree/SIZE/N links to two more pages. /part/KIND needs a script from /KIND, which misbehaves."""

    def do_GET(self) -> None:
        kind, *rest = self.path.strip("/").split("/")
        with suppress(OSError):
            if kind in MISBEHAVIOURS:
                self.misbehave(kind)
            elif kind == "tree":
                size, number = map(int, rest[-2:])
                children = (each for each in (2 * number + 1, 2 * number + 2) if each < size)
                links = "".join(f'<a href="{each}">Next</a>' for each in children)
                self.page("".join(f"<p>{text}</p>" for text in paragraphs(number, 8)) + links)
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
            self.reported += [json.loads(line)] if line.endswith("\n") else []
            self.has_reported.set()
        self.has_reported.set()

    def wait(self) -> int:
        with self.process:
            self.errors = self.process.stderr.read()
            self._reading.join()
        return self.process.returncode


class Trials:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.rng, self.site = folder, random.Random(seed), Site(Handler)
        self.faults: list[str] = []

    def require(self, holds: object, fault: str) -> None:
        self.faults += [] if holds else [fault]

    def crawl(self, name: str, size: int) -> tuple[tuple[object, ...], list[str]]:
        """The arguments that start or resume a crawl, and the pages it must end with."""
        urls = [f"{self.site.origin}/tree/{name}/{size}/{number}" for number in range(size)]
        return (urls[0], "--depth", 99, "--max-pages", size, "--resume"), urls

    def check(self, archive: Path, writers: list[Writer], urls: list[str]) -> None:
        self.faults += [f"verify: {fault}" for fault in recorder.verify(archive).faults]
        with recorder.Archive(archive) as opened:
            stored = opened.list(limit=None)
            for each in stored:
                if each.outcome == "complete":
                    self.require(
                        LAST_WORDS in opened.text(each.capture_id), f"{each.url} is cut, yet complete"
                    )
        lost = {each["capture_id"] for writer in writers for each in writer.reported}
        lost -= {each.capture_id for each in stored}
        self.require(not lost, f"reported but not stored: {lost}")
        counts, wanted = Counter(each.url for each in stored), Counter(urls)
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
        threads = [threading.Thread(target=keep_killing, args=each) for each in rngs.items()]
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

    def browser_kills(self, size: int) -> str:
        archive, (arguments, urls) = self.folder / "browser", self.crawl("browser", size)
        writer, family, killed = Writer(archive, *arguments), set[psutil.Process](), Counter[str]()
        writer.has_reported.wait()
        while writer.process.poll() is None:
            time.sleep(self.rng.uniform(0.2, 2))
            family.update(processes := descendants(writer.process.pid))
            victim = self.rng.choice(["--type=renderer", "--remote-debugging-pipe", "run-driver"])
            for process in processes:
                with suppress(psutil.Error):
                    if victim in " ".join(process.cmdline()):
                        process.kill()
                        killed[victim] += 1
                        break
        self.require(writer.wait() in (0, 1), writer.errors)
        cut = sum(each["outcome"] != "complete" for each in writer.reported)
        self.require(cut <= PAGES_AT_ONCE * killed.total(), "a kill cost more pages than were open")
        self.require(not (left := left_after(20, family)), f"processes are left: {left}")
        self.check(archive, [writer], urls)
        results = Counter("; ".join(each["reasons"]) or "complete" for each in writer.reported)
        return f"killed {dict(killed)}; {dict(results)}"

    def bad_servers(self, seconds: float, *options: str) -> str:
        archive, origin = self.folder / f"servers-{len(options)}", self.site.origin
        bad = [
            f"{origin}/{prefix}{kind}"
            for kind in MISBEHAVIOURS
            for prefix in ("", "part/")[: 2 - bool(options)]
        ]
        self.rng.shuffle(urls := [*bad, *self.crawl("good", 3)[1]])
        began = time.monotonic()
        writer = Writer(archive, *urls, "--timeout", seconds, *options)
        self.require(writer.wait() == 1, writer.errors)
        self.require(time.monotonic() - began < 30 + 6 * seconds, "the time limit did not hold")
        for each in writer.reported:
            is_right = (each["outcome"] == "complete") == (not each["reasons"]) == (each["url"] not in bad)
            self.require(is_right, f"{each['url']} is {each['outcome']}: {each['reasons']}")
            self.require("recorder itself" not in str(each["reasons"]), str(each["reasons"]))
        self.check(archive, [writer], urls)
        return str(dict(Counter(each["outcome"] for each in writer.reported)))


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


def enter_own_mount_namespace() -> None:
    unshare = ["unshare", "--map-root-user", "--mount"]
    if "FAULTS_MAY_MOUNT" not in os.environ and shutil.which("unshare"):  # noqa: SIM102
        if subprocess.run([*unshare, "true"], capture_output=True).returncode == 0:
            os.execvpe(
                "unshare", [*unshare, sys.executable, *sys.argv], os.environ | {"FAULTS_MAY_MOUNT": "1"}
            )


def main() -> int:
    plan: dict[str, Callable[[Trials], str]] = {
        "kills": lambda trials: trials.kills(arguments.kills),
        "disk": lambda trials: trials.full_disk(rounds=60, size=2500),
        "browser": lambda trials: trials.browser_kills(size=200),
        "servers": lambda trials: trials.bad_servers(seconds=20),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"of: {', '.join(plan)}")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments, faults = parser.parse_args(), 0
    if unknown := {*arguments.trials} - {*plan}:
        parser.error(f"there is no trial {unknown.pop()}")
    enter_own_mount_namespace()
    for name in arguments.trials or plan:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["RECORDER_HOME"] = f"{folder}/home"
            trials = Trials(Path(folder), arguments.seed)
            print(
                f"{name}: {plan[name](trials)}; {len(trials.faults)} faults",
                *trials.faults,
                sep="\n  ",
                flush=True,
            )
            faults += len(trials.faults)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
