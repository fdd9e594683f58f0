"""Writes a selection of captures in the format that the file's ending names, and records that it did."""

import base64
import io
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import BinaryIO

from recorder.catalogue import Catalogue
from recorder.export.bundle import Bundle, Stamper
from recorder.export.case_records import CaseRecords
from recorder.export.outputs import refuse_existing, reserve
from recorder.export.soundness import exportable
from recorder.model.audit import Export, Selection
from recorder.model.errors import InputError, LimitError, NotFoundError
from recorder.model.records import Draft
from recorder.model.team import Label, Note
from recorder.store.exported_entries import ExportedEntries
from recorder.store.files import Folder, new_file
from recorder.store.keys import fingerprint
from recorder.verification.file_bytes import digest_of

FORMATS = ("wacz", "warc.gz", "html", "pdf", "csv", "jsonl", "db")
SEALED_FORMATS = ("wacz", "warc.gz")
MAX_CAPTURES_IN_PDF = 500
PdfPrinter = Callable[[Path], bytes]


def export(
    catalogue: Catalogue,
    selection: Selection,
    output: Path,
    *,
    stamp: Stamper | None,
    print_pdf: PdfPrinter,
    force: bool,
) -> Export:
    store, form = catalogue.store, _format_of(output)
    # A bundle carries its timestamp inside. Any other file gets one beside it.
    token_file = output.with_name(f"{output.name}.tsr") if stamp and form not in SEALED_FORMATS else None
    targets = [output, token_file] if token_file else [output]
    for target in targets:
        store.folder.refuse_as_output(target)
        if not force:
            refuse_existing(target)
    capture_ids = _selected(catalogue, selection, form)
    store.require_archive()
    is_recorded = _is_writable(store.folder)
    if is_recorded:
        store.check_writable()
    capture_ids, losses = exportable(store, capture_ids, are_named=bool(selection.ids))
    with ExportedEntries() as entries, ExitStack() as reservations, ExitStack() as files:
        bundle = Bundle(store, CaseRecords(store, selection, capture_ids, entries), capture_ids, losses)
        file = files.enter_context(new_file(output))
        _write(form, file, catalogue, bundle, stamp, token_file, print_pdf)
        size = file.seek(0, io.SEEK_END)
        digest, timestamp = digest_of(file, size), bundle.timestamp
        if stamp and token_file:
            timestamp = stamp(f"sha256:{digest}")
            files.enter_context(new_file(token_file)).write(base64.b64decode(timestamp.token))
        if not force:
            for target in targets:
                reservations.enter_context(reserve(target))
        full_ids = tuple(catalogue.capture(reference).capture_id for reference in selection.ids)
        record = Export(
            export_id=bundle.export_id,
            file=output.name,
            format=form,
            size=size,
            sha256=digest,
            selection=selection.model_copy(update={"ids": full_ids}),
            capture_ids=tuple(capture_ids),
            key=fingerprint(store.key.public),
            archive_head=store.index.head()[1],
            timestamped_at=timestamp.time if timestamp else None,
            recorded=is_recorded,
            losses=bundle.losses,
        )
        if is_recorded:
            store.commit([Draft(record)])  # before the file appears, so that a crash hides no export
    return record


def _format_of(output: Path) -> str:
    for form in FORMATS:
        if output.name.lower().endswith(f".{form}"):
            return form
    raise InputError(f"{output.name} must end in one of: {', '.join(f'.{form}' for form in FORMATS)}.")


def _selected(catalogue: Catalogue, selection: Selection, form: str) -> list[str]:
    capture_ids = catalogue.selected(selection)
    if not capture_ids:
        archive = catalogue.store.folder.path
        raise NotFoundError(f"No capture in {archive} matches, so there is nothing to export.")
    if form == "pdf" and len(capture_ids) > MAX_CAPTURES_IN_PDF:
        raise LimitError(
            f"A PDF report holds at most {MAX_CAPTURES_IN_PDF} captures. Select fewer, or use .html."
        )
    return capture_ids


def _is_writable(folder: Folder) -> bool:
    parts = (folder.path, folder.commits, folder.index, folder.lock)
    return all(os.access(part, os.W_OK) for part in parts if part.exists())


def _for_dataset(records: CaseRecords) -> Iterator[str]:
    """A dataset has no sources or families, without which its checks and facts could not be shown."""
    yield from records.entries.evidence_ids()
    yield from (label.id for label in records.all(Label))
    yield from (note.id for note in records.all(Note) if records.entries.is_evidence(note.subject_id))


def _write(
    form: str,
    file: BinaryIO,
    catalogue: Catalogue,
    bundle: Bundle,
    stamp: Stamper | None,
    token_file: Path | None,
    print_pdf: PdfPrinter,
) -> None:
    if form == "warc.gz":
        bundle.write(file, stamp)
    elif form == "wacz":
        from recorder.export.wacz import write_wacz

        write_wacz(file, catalogue, bundle, stamp)
    elif form == "db":
        from recorder.store.dataset import write_dataset

        entry_ids = partial(_for_dataset, bundle.records)
        # SQLite writes by name.
        write_dataset(catalogue.store, entry_ids, Path(file.name), bundle.records.entry)
    elif form in ("csv", "jsonl"):
        from recorder.export.listings import as_csv, as_json_lines

        listing = as_csv if form == "csv" else as_json_lines
        file.writelines(listing(catalogue, map(bundle.records.capture, bundle.capture_ids)))
    else:
        from recorder.export.report import report

        pieces = report(catalogue, bundle, token_file)
        if form == "html":
            file.writelines(pieces)
            return
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "report.html")
            with page.open("wb") as html:
                html.writelines(pieces)
            file.write(print_pdf(page))
