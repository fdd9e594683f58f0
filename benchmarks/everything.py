"""Times every command, with its method, MCP tool and web page, as an archive grows.

It prints a Markdown table for each size of archive. Each figure is the median of a few runs, in milliseconds,
for a small input and then a large one. A command is a whole process. A method runs in a warm process, on an
archive that has just been opened. The MCP and web servers stay up, and keep their caches.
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
from typing import Any, NamedTuple

import httpx
import mcp
from anyio.from_thread import start_blocking_portal
from content_operations import with_documents, with_sections
from copies import fill
from operations import PAGE_SIZES, Afresh, Operation, on_a_page, on_the_archive, unique
from pages import Site
from team_operations import erasures, on_cases, on_records
from timing import BIN, measure, peak_memory, size_of
from warcio import StatusAndHeaders, WARCWriter

from recorder import Archive

INTERFACES = {"command": "Command", "method": "Method", "tool": "MCP tool", "web": "Web page"}
POWERS = ("private", "review", "sources", "export")


class Servers(NamedTuple):
    call: Callable[..., None]
    visit: Callable[[Any], None]


@contextmanager
def servers(folder: Path) -> Iterator[Servers]:
    with ExitStack() as stack:
        command = [BIN / "recorder", "browse", "--port", "0", "--archive", folder]
        web = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        stack.callback(web.terminate)
        address, token = re.search(r"(http\S+)\?token=(\S+)", web.stderr.readline()).groups()
        headers = {"Authorization": f"Bearer {token}"}
        client = stack.enter_context(httpx.Client(base_url=f"{address}index/", headers=headers, timeout=600))
        arguments = ["mcp", *(f"--allow={power}" for power in POWERS), "--archive", str(folder)]
        server = mcp.StdioServerParameters(
            command=str(BIN / "recorder"), args=arguments, env=dict(os.environ)
        )
        portal = stack.enter_context(start_blocking_portal())
        agent = stack.enter_context(portal.wrap_async_context_manager(mcp.Client(server)))

        def call(*tool: Any) -> None:
            if (reply := portal.call(agent.call_tool, *tool)).is_error:
                raise RuntimeError(reply.content)

        def visit(page: str | tuple[str, dict[str, str]]) -> None:
            reply = (
                client.get(page) if isinstance(page, str) else client.post(f"-/act/{page[0]}", data=page[1])
            )
            if reply.is_error:
                reply.raise_for_status()

        yield Servers(call, visit)


class Timer:
    def __init__(self, warm: Archive, running: Servers, options: argparse.Namespace) -> None:
        self._warm, self._servers, self._options = warm, running, options
        self.failures = 0

    def cells(self, row: Operation | Afresh) -> dict[str, str]:
        """The figure for each interface that has this operation."""
        unused = [row] if isinstance(row, Operation) else [row.prepare(row.name)]

        def next_operation() -> Operation:
            if isinstance(row, Operation):
                return row
            return unused.pop() if unused else row.prepare(row.name)

        cells = {}
        for interface in [name for name in self._options.interfaces if getattr(unused[0], name)]:
            try:
                cells[interface] = self._cell(next_operation, interface)
            except (Exception, SystemExit) as error:  # one failure must not cost the rest of a long run
                print(f"{row.name}, as {interface}: {error!r}", file=sys.stderr)
                cells[interface], self.failures = "failed", self.failures + 1
        return cells

    def _cell(self, next_operation: Callable[[], Operation], interface: str) -> str:
        times, began = list[float](), time.perf_counter()
        while len(times) < self._options.rounds:
            operation, start = next_operation(), time.perf_counter()
            if operation.is_slow and interface == "command":
                memory = peak_memory(*self._command(operation))
                return f"{1000 * (time.perf_counter() - start):,.0f} ({memory:.0f} MB)"
            self._run(operation, interface)
            times.append(time.perf_counter() - start)
            if time.perf_counter() - began > self._options.seconds:
                break
        return f"{1000 * statistics.median_low(times):,.0f}"

    def _command(self, operation: Operation) -> list[object]:
        return [BIN / "recorder", *operation.command, "--archive", self._warm.path]

    def _run(self, operation: Operation, interface: str) -> None:
        if interface == "command":
            measure(*self._command(operation), statuses=(0, 1), stderr=subprocess.DEVNULL)
        elif interface == "tool":
            self._servers.call(*operation.tool)
        elif interface == "web":
            self._servers.visit(operation.web)
        elif operation.name.startswith(("capture", "recrawl")):  # these keep their browser
            operation.method(self._warm)
        else:
            with Archive(self._warm.path) as archive:
                operation.method(archive)


def rows(
    archive: Archive, site: Site, scratch: Path, inputs: list[str]
) -> Iterator[list[Operation | Afresh]]:
    """Each operation in the sizes that it comes in. Erasures come last, as they slow later commits."""

    def in_each_size(make: Callable[[str], list[Operation | Afresh]]) -> list[list[Operation | Afresh]]:
        by_name: dict[str, list[Operation | Afresh]] = {}
        for operation in (operation for size in inputs for operation in make(size)):
            by_name.setdefault(operation.name, []).append(operation)
        return [*by_name.values()]

    yield from in_each_size(lambda size: on_a_page(archive, site, size, f"{size}-{unique()}", scratch))
    yield from in_each_size(lambda size: with_sections(site, size))
    yield from in_each_size(lambda size: with_documents(archive, site, size))
    yield from in_each_size(lambda size: on_records(archive, site, size, scratch))
    yield from ([operation] for operation in (*on_cases(archive, site), *on_the_archive(site, scratch)))
    yield from in_each_size(lambda size: erasures(archive, site, size))


def print_table(folder: Path, site: Site, scratch: Path, options: argparse.Namespace) -> int:
    """Returns the number of failures."""
    with Archive(folder) as warm, servers(folder) as running:
        timer = Timer(warm, running, options)
        print("| Operation |", " | ".join(INTERFACES[name] for name in options.interfaces), "|")
        print("|---" * (1 + len(options.interfaces)) + "|")
        for sizes in rows(warm, site, scratch, options.inputs):
            name = sizes[0].name
            if re.search(options.only, name) and not (options.skip and re.search(options.skip, name)):
                timed = [*map(timer.cells, sizes)]
                figures = (
                    "; ".join(cells[way] for cells in timed if way in cells) for way in options.interfaces
                )
                if any(timed):
                    print(f"| {name} |", " | ".join(figures), "|", flush=True)
        return timer.failures


def write_foreign(file: Path, url: str) -> None:
    with file.open("wb") as output:
        writer, head = (
            WARCWriter(output, gzip=False),
            StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1"),
        )
        writer.write_record(
            writer.create_warc_record(url, "response", io.BytesIO(b"<p>Imported"), http_headers=head)
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sizes", nargs="*", type=int, default=[100, 10_000, 100_000], help="numbers of captures"
    )
    parser.add_argument("--only", default="", help="a regular expression for the rows to time")
    parser.add_argument("--skip", help="a regular expression for the rows to leave out")
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=[*INTERFACES])
    parser.add_argument("--inputs", nargs="+", choices=PAGE_SIZES, default=[*PAGE_SIZES])
    parser.add_argument("--rounds", type=int, default=3, help="the most runs for one figure")
    parser.add_argument(
        "--seconds", type=float, default=2, help="no run is added to a figure after this long"
    )
    parser.add_argument("--archive", type=Path, help="grow an archive in this folder, and keep it")
    options, site, failures = parser.parse_args(), Site(), 0
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        kept = options.archive or scratch
        os.environ |= {"RECORDER_JUDGE": "none", "RECORDER_HOME": str(kept / "home")}
        write_foreign(scratch / "foreign.warc", f"{site.origin}/foreign")
        for size in options.sizes:
            fill(folder := kept / "archive", site, size)
            print(f"\n{size:,} captures, {size_of(folder) / 1e6:,.0f} MB, in milliseconds:\n")
            failures += print_table(folder, site, scratch, options)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
