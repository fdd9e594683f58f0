"""Writes a selection of captures in the format that the file's ending names, and records that it did."""

import base64
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

from recorder.catalogue import Catalogue
from recorder.export.bundle import Bundle
from recorder.model.audit import Export, Selection
from recorder.model.errors import InputError, LimitError, NotFoundError
from recorder.model.records import Draft
from recorder.store.files import new_file
from recorder.store.keys import fingerprint
from recorder.verification.warc_check import digest_of

FORMATS = ("wacz", "warc.gz", "html", "pdf", "csv", "jsonl", "db")
MAX_CAPTURES_IN_PDF = 500
_SEALED = ("wacz", "warc.gz")


def export(
    catalogue: Catalogue,
    selection: Selection,
    output: Path,
    authority: str | None,
    print_pdf: Callable[[Path], bytes],
) -> Export:
    form = next((form for form in FORMATS if output.name.lower().endswith(f".{form}")), None)
    if form is None:
        raise InputError(f"{output.name} must end in one of: {', '.join(f'.{form}' for form in FORMATS)}.")
    store = catalogue.store
    store.folder.refuse_as_output(output)
    where, values = catalogue.conditions(selection)
    rows = store.index.query(f"SELECT capture_id FROM captures WHERE {where} ORDER BY captured_at", values)
    if not (capture_ids := [row["capture_id"] for row in rows]):
        raise NotFoundError(f"No capture in {store.folder.path} matches, so there is nothing to export.")
    if form == "pdf" and len(capture_ids) > MAX_CAPTURES_IN_PDF:
        raise LimitError(
            f"A PDF report holds at most {MAX_CAPTURES_IN_PDF} captures. Select fewer, or use .html."
        )
    store.check_writable()
    bundle = Bundle(catalogue, capture_ids)
    with new_file(output) as file:
        _write(form, file, catalogue, bundle, capture_ids, authority, print_pdf)
        size = file.seek(0, 2)
        digest, timestamp = digest_of(file, size), bundle.timestamp
        if authority and form not in _SEALED:
            from recorder.verification.timestamps import request_timestamp

            timestamp = request_timestamp(authority, f"sha256:{digest}")
            with new_file(output.with_name(f"{output.name}.tsr")) as token:
                token.write(base64.b64decode(timestamp.token))
        record = Export(
            export_id=bundle.export_id,
            file=output.name,
            format=form,
            size=size,
            sha256=digest,
            selection=selection.model_copy(
                update={"ids": tuple(catalogue.capture(i).capture_id for i in selection.ids)}
            ),
            capture_ids=tuple(capture_ids),
            key=fingerprint(store.key.public),
            archive_head=store.index.head()[1],
            timestamped_at=timestamp.time if timestamp else None,
        )
        store.commit([Draft(record)])  # before the file appears, so that no export goes unrecorded
    return record


def _write(
    form: str,
    file: BinaryIO,
    catalogue: Catalogue,
    bundle: Bundle,
    capture_ids: Sequence[str],
    authority: str | None,
    print_pdf: Callable[[Path], bytes],
) -> None:
    if form == "warc.gz":
        bundle.write(file, authority)
    elif form == "wacz":
        from recorder.export.wacz import write_wacz

        write_wacz(file, catalogue, bundle, capture_ids, authority)
    elif form == "db":
        from recorder.store.dataset import write_dataset

        bundle.check()
        entry_ids = [entry_id for ids in bundle.entries.values() for entry_id in ids]
        write_dataset(catalogue.store, entry_ids, Path(file.name))  # SQLite writes by name
    elif form in ("csv", "jsonl"):
        from recorder.export.listings import as_csv, as_json_lines

        file.writelines((as_csv if form == "csv" else as_json_lines)(catalogue, capture_ids))
    else:
        from recorder.export.report import report

        bundle.check()
        if form == "html":
            file.writelines(report(catalogue, bundle, capture_ids))
            return
        with tempfile.TemporaryDirectory() as folder:
            with (page := Path(folder, "report.html")).open("wb") as html:
                html.writelines(report(catalogue, bundle, capture_ids))
            file.write(print_pdf(page))
