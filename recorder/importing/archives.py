"""Brings a WARC or WACZ into the archive: verified first, and marked as imported."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from recorder.capture.evidence.imported import imported_draft, is_document
from recorder.importing.bundles import import_bundle
from recorder.importing.foreign import responses
from recorder.model.audit import Imported
from recorder.model.errors import DamageError, InputError
from recorder.model.records import Draft
from recorder.store.queries.imports import has_response
from recorder.store.store import Store
from recorder.verification.verify import verify

_MOST_IN_ONE_COMMIT = 50
_BYTES_IN_ONE_COMMIT = 20_000_000


def import_archive(store: Store, file: Path, case: str | None, trust: Sequence[str | Path] = ()) -> Imported:
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name a .warc, .warc.gz or .wacz file.")
    verified = verify(file, trust=trust)
    if faults := verified.faults:
        raise DamageError(f"{file} was not imported ({faults[0]}). `recorder verify` lists every fault.")
    with file.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    if verified.head:  # only our own files have a seal
        return import_bundle(store, file, digest, verified, case)
    return _import_pages(store, file, f"{file.name} (sha256:{digest})", case)


def _import_pages(store: Store, file: Path, source: str, case: str | None) -> Imported:
    ids, skipped, waiting, size = [], [], list[Draft](), 0
    for response in responses(file):
        if isinstance(response, str):
            skipped.append(response)
            continue
        if not is_document(response):
            continue
        try:
            capture, draft = imported_draft(response, source, case)
        except InputError as error:
            skipped.append(f"{response.url}: {error}")
            continue
        digest = capture.evidence["http_fetch"].parts[0].sha256
        if has_response(store.index, capture.url, capture.started_at, digest):
            skipped.append(f"{capture.url}: already in the archive")
            continue
        ids.append(capture.capture_id)
        waiting.append(draft)
        size += len(response.body)
        if size > _BYTES_IN_ONE_COMMIT or len(waiting) >= _MOST_IN_ONE_COMMIT:
            store.commit(waiting)
            waiting, size = [], 0
    store.commit(waiting)
    return Imported(file=str(file), capture_ids=tuple(ids), skipped=tuple(skipped))
