"""Times `verify` beside `fastwarc check -p`, whole process against whole process: `verify.py [MEGABYTES]`.

It builds two archives of that size, one of big pictures and one of many small records. Both tools then check
the same bytes: a folder's commits, which FastWARC gets joined into one file, and each bundle's WARC file.
"""

import io
import random
import shutil
import statistics
import sys
import tempfile
import time
import zipfile
from dataclasses import replace
from pathlib import Path

from timing import BIN, measure

RECORDER = BIN / "recorder"
ROUNDS = 3
PICTURE_BYTES = {"pictures": 480_000, "small-records": 60_000}
FILES_A_PAGE = {"pictures": 0, "small-records": 40}


def build(folder: Path, kind: str, megabytes: int) -> None:
    """Each capture is a commit of its own."""
    from copies import copy_of, real_capture
    from pages import Site, paragraphs
    from PIL import Image

    from recorder.model.records import Draft, Record, new_record_id
    from recorder.store.store import Store

    url, store, rng = f"{Site().origin}/page/1", Store(folder), random.Random(1)
    draft, prose = real_capture(url), " ".join(paragraphs(0, 2000)).encode()
    exchange = [record for record in draft.records if (record.uri or "").endswith("/script")]
    Image.new("1", (1280, 720), 1).save(blank := io.BytesIO(), "PNG")

    def payload_of(record: Record) -> bytes:
        is_picture = record.content_type == "image/png"
        return blank.getvalue() + rng.randbytes(PICTURE_BYTES[kind]) if is_picture else record.payload

    def small_file(address: str) -> list[Record]:
        """An image or a text of 0.5 to 16 KB, and its request."""
        size, start = int(500 * 2 ** rng.uniform(0, 5)), rng.randrange(len(prose) // 2)
        body = rng.choice([b"\x89PNG" + rng.randbytes(size), prose[start : start + size]])
        head = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(body)
        response, request = (replace(record, id=new_record_id(), uri=address) for record in exchange)
        return [replace(response, http_head=head, payload=body), request]

    count = size = seconds = 0
    while size < megabytes * 1_000_000:
        count += 1
        copy = copy_of(draft, f"{url}-{count}", payload_of)
        files = [record for n in range(FILES_A_PAGE[kind]) for record in small_file(f"{url}-{count}/{n}")]
        start = time.perf_counter()
        store.commit([Draft(copy.entry, (*files, *copy.records))])
        seconds += time.perf_counter() - start
        size += store.folder.commit(count).stat().st_size
    store.close()
    print(f"{kind}: {count:,} commits, {count / seconds:.0f} a second from one committer", file=sys.stderr)


def compare(label: str, ours: Path, theirs: Path) -> None:
    """The two take turns, so that a busy moment costs both."""
    commands = (RECORDER, "verify", ours), (BIN / "fastwarc", "check", "-p", "-q", theirs)
    our_runs, their_runs = zip(*([measure(*each) for each in commands] for _ in range(ROUNDS)), strict=True)
    seconds, memory = map(statistics.median, zip(*our_runs, strict=True))
    their_seconds = statistics.median(run[0] for run in their_runs)
    print(
        f"  {label}, {theirs.stat().st_size / 1e6:,.0f} MB: verify {seconds:.2f} s and {memory:.0f} MB, "
        f"fastwarc {their_seconds:.2f} s, {their_seconds / seconds:.2f} times its speed",
        flush=True,
    )


def export(archive: Path, bundle: Path) -> Path:
    seconds, memory = measure(RECORDER, "export", "-o", bundle, "--archive", archive)
    print(f"  export {bundle.name}: {seconds:.1f} s and {memory:.0f} MB", flush=True)
    return bundle


def race(folder: Path, kind: str, megabytes: str) -> None:
    archive, warc = folder / "archive", folder / "theirs.warc.gz"
    # In a process of its own, since a child's peak memory starts from its parent's.
    measure(sys.executable, __file__, "--build", archive, kind, megabytes)
    with warc.open("wb") as output:
        output.writelines(file.read_bytes() for file in sorted(archive.rglob("*.warc.gz")))
    compare("folder", archive, warc)
    bundle = export(archive, folder / "all.warc.gz")
    compare(bundle.name, bundle, bundle)
    bundle.unlink()
    bundle = export(archive, folder / "all.wacz")
    with zipfile.ZipFile(bundle) as package, warc.open("wb") as output:
        [name] = (name for name in package.namelist() if name.endswith(".warc.gz"))
        shutil.copyfileobj(package.open(name), output)
    compare(bundle.name, bundle, warc)


if sys.argv[1:2] == ["--build"]:
    build(Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]))
else:
    for kind in PICTURE_BYTES:
        with tempfile.TemporaryDirectory() as name:
            race(Path(name), kind, "".join(sys.argv[1:]) or "1000")
