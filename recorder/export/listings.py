"""Captures as CSV and JSON Lines."""

import csv
import io
import json
from collections.abc import Iterator, Sequence

from recorder.catalogue import Catalogue
from recorder.files.spreadsheets import inert
from recorder.model.base import MODES, iso
from recorder.model.evidence import Capture

_COLUMNS = (
    "capture_id",
    "captured_at",
    "url",
    "final_url",
    "outcome",
    "reasons",
    "status",
    "title",
    "case",
    "actor",
)


def _csv_line(values: Sequence[object]) -> bytes:
    # All quoted, so that a spreadsheet that splits at semicolons finds no new cell inside a value.
    csv.writer(line := io.StringIO(), quoting=csv.QUOTE_ALL).writerow(map(inert, values))
    return line.getvalue().encode()


def as_csv(catalogue: Catalogue, capture_ids: Sequence[str]) -> Iterator[bytes]:
    per_mode = [f"{mode}_{detail}" for mode in MODES for detail in ("id", "sha256")]
    yield b"\xef\xbb\xbf" + _csv_line([*_COLUMNS, *per_mode, "quotes"])  # the mark tells Excel it is UTF-8
    for capture_id in capture_ids:
        capture = catalogue.one(capture_id, Capture)
        special = {"captured_at": iso(capture.started_at), "reasons": "; ".join(capture.reasons)}
        row: list[object] = [
            special[name] if name in special else getattr(capture, name) for name in _COLUMNS
        ]
        for mode in MODES:
            evidence = capture.evidence.get(mode)
            row += (
                [evidence.evidence_id, " ".join(part.sha256 for part in evidence.parts)]
                if evidence
                else [None, None]
            )
        yield _csv_line([*row, "\n".join(inert(passage.exact) for passage in catalogue.passages(capture_id))])


def as_json_lines(catalogue: Catalogue, capture_ids: Sequence[str]) -> Iterator[bytes]:
    for capture_id in capture_ids:
        passages = [passage.model_dump(mode="json") for passage in catalogue.passages(capture_id)]
        row = catalogue.one(capture_id, Capture).model_dump(mode="json") | {"passages": passages}
        yield f"{json.dumps(row)}\n".encode()
