"""Captures as CSV and JSON Lines."""

import codecs
import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence

from recorder.catalogue import Catalogue
from recorder.files.spreadsheets import inert
from recorder.model.base import MODES, iso
from recorder.model.evidence import Capture
from recorder.quoting.hashes import saved_file_hash

_COLUMNS = (
    *"capture_id captured_at url final_url outcome reasons status title case actor".split(),
    *(f"{mode}_{detail}" for mode in MODES for detail in ("id", "sha256")),
    "quotes",
    *(f"{mode}_{detail}" for mode in MODES for detail in ("file_sha256", "file_sha256_of")),
)


def as_csv(catalogue: Catalogue, captures: Iterable[Capture]) -> Iterator[bytes]:
    yield codecs.BOM_UTF8 + _csv_line(_COLUMNS)  # the mark tells Excel that it is UTF-8
    for capture in captures:
        row = _csv_row(catalogue, capture)
        yield _csv_line([row.get(column) for column in _COLUMNS])


def _csv_row(catalogue: Catalogue, capture: Capture) -> dict[str, object]:
    row = capture.model_dump(include=set(_COLUMNS))
    row["captured_at"] = iso(capture.started_at)
    row["reasons"] = "; ".join(capture.reasons)
    row["quotes"] = "\n".join(inert(passage.exact) for passage in catalogue.passages(capture.id))
    for mode in MODES:
        if evidence := capture.evidence.get(mode):
            saved = saved_file_hash(catalogue.store, evidence)
            row[f"{mode}_id"] = evidence.evidence_id
            row[f"{mode}_sha256"] = " ".join(part.sha256 for part in evidence.parts)
            row[f"{mode}_file_sha256"] = saved.sha256
            row[f"{mode}_file_sha256_of"] = saved.description
    return row


def _csv_line(values: Sequence[object]) -> bytes:
    line = io.StringIO()
    # All quoted, so that a spreadsheet that splits at semicolons finds no new cell inside a value.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(inert, values))
    return line.getvalue().encode()


def as_json_lines(catalogue: Catalogue, captures: Iterable[Capture]) -> Iterator[bytes]:
    for capture in captures:
        row = capture.model_dump(mode="json")
        row["passages"] = [passage.model_dump(mode="json") for passage in catalogue.passages(capture.id)]
        row["files"] = {
            evidence.evidence_id: saved_file_hash(catalogue.store, evidence).model_dump()
            for evidence in capture.all_evidence()
        }
        yield f"{json.dumps(row)}\n".encode()
