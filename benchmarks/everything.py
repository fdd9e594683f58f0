"""Times every command, with its method, MCP tool and web page, as an archive grows.

Each figure is the median of several runs, in milliseconds. A command is a whole process. A method runs in a
warm process, on an archive that has just been opened. The MCP and web servers stay up, and keep their caches.
"""

import argparse
import io
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import httpx
import mcp
from anyio.from_thread import start_blocking_portal
from copies import fill
from operations import PAGE_SIZES, Operation, on_a_page, on_the_archive
from pages import Site
from timing import BIN, measure, peak_memory, size_of
from warcio import StatusAndHeaders, WARCWriter

from recorder import Archive

ROUNDS = 3


def milliseconds(action: Callable[[], Any], rounds: int) -> str:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return f"{1000 * statistics.median(times):,.0f}"


@contextmanager
def servers(folder: Path) -> Iterator[tuple[Callable[..., None], Callable[[str], None]]]:
    with ExitStack() as stack:
        command = [BIN / "recorder", "browse", "--port", "0", "--archive", folder]
        web = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        stack.callback(web.terminate)
        address, token = re.search(r"(http\S+)\?token=(\S+)", web.stderr.readline()).groups()
        headers = {"Authorization": f"Bearer {token}"}
        client = stack.enter_context(httpx.Client(base_url=f"{address}index/", headers=headers, timeout=600))
        arguments = ["mcp", "--allow", "private", "--archive", str(folder)]
        server = mcp.StdioServerParameters(
            command=str(BIN / "recorder"), args=arguments, env=dict(os.environ)
        )
        portal = stack.enter_context(start_blocking_portal())
        agent = stack.enter_context(portal.wrap_async_context_manager(mcp.Client(server)))

        def call(*tool: Any) -> None:
            if (reply := portal.call(agent.call_tool, *tool)).is_error:
                sys.exit(f"{tool[0]} failed: {reply.content}")

        def get(path: str) -> None:
            if client.get(path).is_error:
                sys.exit(f"{path} failed")

        yield call, get


def report(operation: Operation, label: str, folder: Path, warm: Archive, call: Any, get: Any) -> None:
    rounds, memory = 1 if operation.is_slow else ROUNDS, [0.0]

    def command() -> None:
        arguments = [BIN / "recorder", *operation.command, "--archive", folder]
        if operation.is_slow:
            memory[0] = peak_memory(*arguments)
        else:
            measure(*arguments, statuses=(0, 1), stderr=subprocess.DEVNULL)

    def method() -> None:
        if operation.name.startswith(("capture", "recrawl")):  # these keep their browser
            operation.method(warm)
            return
        with Archive(folder) as archive:
            operation.method(archive)

    ways = (
        (operation.command, command),
        (operation.method, method),
        (operation.tool, lambda: call(*operation.tool)),
        (operation.web, lambda: get(operation.web)),
    )
    cells = [milliseconds(action, rounds) if given else "" for given, action in ways]
    note = f"{memory[0]:.0f} MB" if operation.is_slow else ""
    print(f"{operation.name + label:<36}{''.join(f'{cell:>9}' for cell in cells)}  {note}", flush=True)


def write_foreign(file: Path, url: str) -> None:
    with file.open("wb") as output:
        writer, head = (
            WARCWriter(output, gzip=False),
            StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1"),
        )
        writer.write_record(
            writer.create_warc_record(url, "response", io.BytesIO(b"<p>Imported"), http_headers=head)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sizes", nargs="*", type=int, default=[100, 10_000, 100_000], help="numbers of captures"
    )
    parser.add_argument("--only", default="", help="a regular expression for the rows to time")
    parser.add_argument("--archive", type=Path, help="grow this folder and keep it")
    options, site = parser.parse_args(), Site()
    os.environ["RECORDER_JUDGE"] = "none"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        folder = options.archive or scratch / "archive"
        write_foreign(scratch / "foreign.warc", f"{site.origin}/foreign")
        for size in options.sizes:
            fill(folder, site, size)
            with Archive(folder) as warm, servers(folder) as (call, get):
                rows = [
                    (operation, f", {page}")
                    for page in PAGE_SIZES
                    for operation in on_a_page(warm, site, page, f"{page}-{time.time_ns()}", scratch)
                ]
                print(
                    f"\n{f'{size:,} captures, {size_of(folder) / 1e6:,.0f} MB':<36}  command   "
                    "method      MCP      web"
                )
                for operation, label in (*rows, *((each, "") for each in on_the_archive(site, scratch))):
                    if re.search(options.only, operation.name + label):
                        report(operation, label, folder, warm, call, get)


main()
