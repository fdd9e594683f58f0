"""Bundles as someone with a key of their own could make them."""

import json

from recorder.model.base import now
from recorder.model.records import Record
from recorder.store.keys import throwaway_key
from recorder.store.reader import scan
from recorder.store.seal import SealedWriter


def resealed(bundle, output, change=lambda entry: [entry]):
    """`change` is given each entry's JSON, and returns the entries to write in its place."""
    data = bundle.read_bytes()
    with bundle.open("rb") as source, output.open("wb") as file:
        writer = SealedWriter(file)
        for record in list(scan(source, lambda _: (None, 10**9)))[1:-1]:
            if record.kind is None:
                writer.add_member(data[record.offset : record.offset + record.length], record)
                continue
            for entry in change(json.loads(record.block)):
                kind = entry["kind"]
                uri, fields = f"urn:recorder:{kind}:{entry[f'{kind}_id']}", (("Recorder-Kind", kind),)
                writer.add(
                    Record(
                        "metadata", uri, now(), "application/json", json.dumps(entry).encode(), b"", fields
                    )
                )
        writer.seal(throwaway_key())
    return output


def with_fields(kind, **fields):
    return lambda entry: [entry | fields if entry["kind"] == kind else entry]


def with_entries(*added):
    """Adds entries, which are models, before the bundle's origin."""
    dumped = [entry.model_dump(mode="json") for entry in added]
    return lambda entry: [*dumped, entry] if entry["kind"] == "origin" else [entry]
