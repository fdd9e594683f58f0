"""Times committing, exporting, and `verify` beside `fastwarc check -p`: `verify.py [MEGABYTES]`."""

import random
import sys
import tempfile
import time
from pathlib import Path

from timing import BIN, measure, median_seconds, size_of

RECORDER = BIN / "recorder"


def build(folder: str, megabytes: int) -> None:
    from copies import copy_of, real_capture
    from pages import Site

    from recorder.store.store import Store

    url, store, rng = f"{Site().origin}/page/1", Store(Path(folder)), random.Random(1)
    draft, count, seconds = real_capture(url), megabytes * 2, 0.0

    def payload_of(record) -> bytes:
        return (
            record.payload[:33] + rng.randbytes(480_000)
            if record.content_type == "image/png"
            else record.payload
        )

    for number in range(count):
        copy, start = copy_of(draft, f"{url}-{number}", payload_of), time.perf_counter()
        store.commit([copy])
        seconds += time.perf_counter() - start
    store.close()
    print(
        f"one committer, with a commit for each capture: {count / seconds:.0f} captures a second",
        file=sys.stderr,
    )


if sys.argv[1:2] == ["--build"]:
    sys.exit(build(sys.argv[2], int(sys.argv[3])))
with tempfile.TemporaryDirectory() as name:
    archive, joined = Path(name, "archive"), Path(name, "joined.warc.gz")
    # In a process of its own, since a child's peak memory starts from its parent's.
    measure(sys.executable, __file__, "--build", archive, "".join(sys.argv[1:]) or 1000)
    with joined.open("wb") as output:
        output.writelines(file.read_bytes() for file in sorted(archive.rglob("*.warc.gz")))
    theirs = median_seconds(BIN / "fastwarc", "check", "-p", "-q", joined, rounds=3)
    ours, memory = (
        median_seconds(RECORDER, "verify", archive, rounds=3),
        measure(RECORDER, "verify", archive)[1],
    )
    print(
        f"{size_of(archive) / 1e9:.2f} GB: verify {ours:.2f} s and {memory:.0f} MB, fastwarc "
        f"{theirs:.2f} s, {theirs / ours:.2f} times its speed"
    )
    for bundle in (Path(name, "all.warc.gz"), Path(name, "all.wacz")):
        print(
            "export {}: {:.1f} s and {:.0f} MB".format(
                bundle.name, *measure(RECORDER, "export", "-o", bundle, "--archive", archive)
            )
        )
        print("verify {}: {:.1f} s and {:.0f} MB".format(bundle.name, *measure(RECORDER, "verify", bundle)))
        bundle.unlink()
