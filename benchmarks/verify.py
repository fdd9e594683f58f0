"""Times `verify` beside `fastwarc check -p`, and exports, on a large archive: `verify.py [MEGABYTES]`.

The archive is made of one real capture's records, stored again and again with new IDs and new pictures.
"""

import random
import sys
import tempfile
from pathlib import Path

from timing import BIN, measure, median_seconds, size_of

RECORDER = BIN / "recorder"


def build(folder: str, megabytes: int) -> None:
    from dataclasses import replace

    from pages import Site

    from recorder.capture.engine import Engine
    from recorder.capture.orders import orders_for
    from recorder.model.base import MODES, new_id
    from recorder.model.evidence import Capture
    from recorder.model.records import Draft, new_record_id
    from recorder.store.store import Store

    engine, store, rng = Engine(), Store(Path(folder)), random.Random(1)
    [[(_, draft)]] = engine.run(orders_for([f"{Site().origin}/page/1"], MODES, None, {}, None))
    engine.close()
    for number in range(megabytes * 1_000_000 // 500_000):
        entry, records = draft.entry.model_dump_json(), []
        for record in draft.records:
            is_picture = record.content_type == "image/png"
            payload = record.payload[:33] + rng.randbytes(480_000) if is_picture else record.payload
            copy = replace(
                record, id=new_record_id(), uri=record.uri.replace("/1", f"/{number}!"), payload=payload
            )
            entry = entry.replace(record.content.model_dump_json(), copy.content.model_dump_json())
            records.append(copy)
        for old in (draft.entry.id, *(each.evidence_id for each in draft.entry.evidence.values())):
            entry = entry.replace(old, new_id(old.partition("_")[0]))
        store.commit([Draft(Capture.model_validate_json(entry), tuple(records))])
    store.close()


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
