"""Packs a bundle as a signed WACZ 1.1.1."""

import hashlib
import io
import json
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import IO, Any, BinaryIO, cast

from recorder.catalogue import Catalogue
from recorder.export.bundle import Bundle, Stamper
from recorder.export.cdxj import index_entry
from recorder.export.report import report
from recorder.model.base import iso, now, sha256
from recorder.model.evidence import Capture
from recorder.model.version import ARCHIVE_FORMAT, SOFTWARE, VERSION
from recorder.quoting.annotations import to_annotation
from recorder.quoting.views import text_of
from recorder.store.keys import SigningKey, public_pem
from recorder.store.reader import block_start
from recorder.store.scratch import CdxjLines
from recorder.store.warc import Stored
from recorder.verification.file_bytes import digest_of
from recorder.verification.wacz_check import (
    COMMENT_LENGTH,
    COMMENT_START,
    MANIFEST,
    MANIFEST_DIGEST,
    PAGES,
    container_statement,
)

_WARC = "data.warc.gz"
_SEARCHABLE_LENGTH = 200_000


def write_wacz(output: BinaryIO, catalogue: Catalogue, bundle: Bundle, stamp: Stamper | None) -> None:
    key, capture_ids = catalogue.store.key, bundle.capture_ids
    with zipfile.ZipFile(output, "w") as zip_file, tempfile.TemporaryFile() as warc, CdxjLines() as lines:
        package = _DataPackage(zip_file)
        bundle.write(
            cast(BinaryIO, warc), stamp, partial(index_entry, lines, _WARC, partial(_with_block, warc))
        )
        is_large = warc.tell() > zipfile.ZIP64_LIMIT // 2
        warc.seek(0)
        package.add(f"archive/{_WARC}", iter(partial(warc.read, 1 << 20), b""), is_large)
        package.add("indexes/index.cdx", (line.encode() for line in lines.in_order()))
        package.add(PAGES, _json_lines(_pages(catalogue, capture_ids)))
        package.add("evidence/annotations.jsonl", _json_lines(_annotations(catalogue, capture_ids)))
        package.add("evidence/report.html", report(catalogue, bundle), is_large)
        package.add("evidence/public-key.pem", [public_pem(key.public).encode()])
        package.sign(f"Web evidence {bundle.export_id}", key)
        zip_file.comment = b" " * COMMENT_LENGTH
    signature = key.sign(container_statement(digest_of(output, output.tell() - COMMENT_LENGTH)))
    output.seek(-COMMENT_LENGTH, io.SEEK_END)
    output.write(COMMENT_START + signature.encode())


class _DataPackage:
    """Writes files into the ZIP, and last the signed manifest that lists them."""

    def __init__(self, zip_file: zipfile.ZipFile) -> None:
        self._zip_file = zip_file
        self._created = now()
        self._resources: list[dict[str, Any]] = []

    def add(self, path: str, pieces: Iterable[bytes], is_large: bool = False) -> None:
        member, digest = self._member(path), hashlib.sha256()
        with self._zip_file.open(member, "w", force_zip64=is_large) as file:
            for piece in pieces:
                digest.update(piece)
                file.write(piece)
        resource = {
            "name": path.rpartition("/")[2],
            "path": path,
            "type": "file",
            "hash": f"sha256:{digest.hexdigest()}",
            "bytes": member.file_size,
        }
        self._resources.append(resource)

    def sign(self, title: str, key: SigningKey) -> None:
        manifest = {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "title": title,
            "created": iso(self._created),
            "software": SOFTWARE,
            "recorder_format": ARCHIVE_FORMAT,
            "resources": self._resources,
        }
        manifest_json = json.dumps(manifest, indent=1).encode()
        digest = f"sha256:{sha256(manifest_json)}"
        signed_data = {
            "hash": digest,
            "created": iso(self._created),
            "software": SOFTWARE,
            "version": VERSION,
            "signature": key.sign(digest.encode()),
            "publicKey": key.public,
        }
        digest_json = json.dumps({"path": MANIFEST, "hash": digest, "signedData": signed_data}, indent=1)
        self._zip_file.writestr(self._member(MANIFEST), manifest_json)
        self._zip_file.writestr(self._member(MANIFEST_DIGEST), digest_json)

    def _member(self, path: str) -> zipfile.ZipInfo:
        member = zipfile.ZipInfo(path, self._created.timetuple()[:6])
        member.external_attr = 0o644 << 16
        member.compress_type = zipfile.ZIP_STORED if path.endswith(".gz") else zipfile.ZIP_DEFLATED
        return member


def _with_block(warc: IO[bytes], record: Stored) -> Stored:
    """Reads back the beginning of a record's block from the file that is being written."""
    end = warc.tell()
    block = block_start(warc, record.offset, record.length)
    warc.seek(end)
    return replace(record, block=block)


def _json_lines(rows: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    return (f"{json.dumps(row)}\n".encode() for row in rows)


def _pages(catalogue: Catalogue, capture_ids: Sequence[str]) -> Iterator[dict[str, Any]]:
    yield {"format": "json-pages-1.0", "id": "pages", "title": "All Pages", "hasText": True}
    for capture_id in capture_ids:
        capture, text = catalogue.one(capture_id, Capture), ""
        if not capture.final_url:
            continue
        if any(evidence.text for evidence in capture.evidence.values()):
            text = catalogue.store.payload(text_of(catalogue, capture_id).content).decode()
        yield {
            "id": capture_id,
            "url": capture.final_url,
            "ts": iso(capture.started_at),
            "title": capture.title or capture.final_url,
            "text": text[:_SEARCHABLE_LENGTH],
        }


def _annotations(catalogue: Catalogue, capture_ids: Sequence[str]) -> Iterator[dict[str, Any]]:
    for capture_id in capture_ids:
        for passage in catalogue.passages(capture_id):
            yield to_annotation(catalogue, passage)
