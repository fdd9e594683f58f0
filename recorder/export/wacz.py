"""Packs a bundle as a signed WACZ 1.1.1."""

import hashlib
import json
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO, cast

from recorder.catalogue import Catalogue
from recorder.export.bundle import Bundle
from recorder.export.cdxj import ReplayIndex
from recorder.export.report import report
from recorder.model.base import iso, now, sha256
from recorder.model.evidence import Capture
from recorder.model.version import ARCHIVE_FORMAT, SOFTWARE, VERSION
from recorder.quoting.annotations import to_annotation
from recorder.quoting.views import text_of
from recorder.store.keys import public_pem
from recorder.store.reader import block_start
from recorder.store.warc import Stored
from recorder.verification.wacz_check import (
    COMMENT_LENGTH,
    COMMENT_START,
    MANIFEST,
    MANIFEST_DIGEST,
    container_statement,
)
from recorder.verification.warc_check import digest_of

_WARC = "data.warc.gz"
_SEARCHABLE_LENGTH = 200_000


def write_wacz(
    output: BinaryIO, catalogue: Catalogue, bundle: Bundle, capture_ids: Sequence[str], authority: str | None
) -> None:
    key, created, resources = catalogue.store.key, now(), list[dict[str, Any]]()
    with zipfile.ZipFile(output, "w") as package, tempfile.TemporaryFile() as warc:

        def add(path: str, pieces: Iterable[bytes], is_large: bool = False) -> dict[str, Any]:
            member, digest = zipfile.ZipInfo(path, created.timetuple()[:6]), hashlib.sha256()
            member.external_attr = 0o644 << 16
            member.compress_type = zipfile.ZIP_STORED if path.endswith(".gz") else zipfile.ZIP_DEFLATED
            with package.open(member, "w", force_zip64=is_large) as file:
                for piece in pieces:
                    digest.update(piece)
                    file.write(piece)
            about = {"name": path.rpartition("/")[2], "path": path, "type": "file"}
            return about | {"hash": f"sha256:{digest.hexdigest()}", "bytes": member.file_size}

        def read(record: Stored) -> Stored:
            end = warc.tell()
            block = block_start(warc, record.offset, record.length)
            warc.seek(end)
            return replace(record, block=block)

        index = ReplayIndex(_WARC, read)
        with closing(index.database):
            bundle.write(cast(BinaryIO, warc), authority, index.add)
            is_large = warc.tell() > zipfile.ZIP64_LIMIT // 2
            warc.seek(0)
            resources.append(add(f"archive/{_WARC}", iter(partial(warc.read, 1 << 20), b""), is_large))
            resources.append(add("indexes/index.cdx", index.lines()))
        resources += [
            add("pages/pages.jsonl", _json_lines(_pages(catalogue, capture_ids))),
            add("evidence/annotations.jsonl", _json_lines(_annotations(catalogue, capture_ids))),
            add("evidence/report.html", report(catalogue, bundle, capture_ids), is_large),
            add("evidence/public-key.pem", [public_pem(key.public).encode()]),
        ]
        about = {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "title": f"Web evidence {bundle.export_id}",
        }
        about |= {"created": iso(created), "software": SOFTWARE}
        manifest = json.dumps(
            about | {"recorder_format": ARCHIVE_FORMAT, "resources": resources}, indent=1
        ).encode()
        digest = f"sha256:{sha256(manifest)}"
        signed = {"hash": digest, "created": iso(created), "software": SOFTWARE, "version": VERSION}
        signed |= {"signature": key.sign(digest.encode()), "publicKey": key.public}
        add(MANIFEST, [manifest])
        add(
            MANIFEST_DIGEST,
            [json.dumps({"path": MANIFEST, "hash": digest, "signedData": signed}, indent=1).encode()],
        )
        package.comment = b" " * COMMENT_LENGTH
    signature = key.sign(container_statement(digest_of(output, output.tell() - COMMENT_LENGTH)))
    output.seek(-COMMENT_LENGTH, 2)
    output.write(COMMENT_START + signature.encode())


def _json_lines(objects: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    return (f"{json.dumps(each)}\n".encode() for each in objects)


def _pages(catalogue: Catalogue, capture_ids: Sequence[str]) -> Iterator[dict[str, Any]]:
    yield {"format": "json-pages-1.0", "id": "pages", "title": "All Pages", "hasText": True}
    for capture_id in capture_ids:
        capture = catalogue.one(capture_id, Capture)
        if capture.final_url:
            page = {"id": capture_id, "url": capture.final_url, "ts": iso(capture.started_at)}
            has_text = any(evidence.text for evidence in capture.evidence.values())
            text = (
                catalogue.store.payload(text_of(catalogue, capture_id).content).decode() if has_text else ""
            )
            yield page | {"title": capture.title or capture.final_url, "text": text[:_SEARCHABLE_LENGTH]}


def _annotations(catalogue: Catalogue, capture_ids: Sequence[str]) -> Iterator[dict[str, Any]]:
    for capture_id in capture_ids:
        for passage in catalogue.passages(capture_id):
            yield to_annotation(catalogue, passage)
