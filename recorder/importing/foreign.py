"""Reads the responses out of another tool's WARC or WACZ."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from recorder.model.profile import MEGABYTE
from recorder.model.records import ForeignResponse, header
from recorder.store.commits import record_at
from recorder.store.reader import scan
from recorder.store.warc import Stored
from recorder.verification.digests import Dechunker
from recorder.verification.package import is_package, open_package, open_warc, warc_names

MAX_IMPORTED_BYTES = 100 * MEGABYTE


def responses(path: Path) -> Iterator[ForeignResponse | str]:
    """Each HTTP response of a file that has been verified, or the reason for leaving one out."""
    with ExitStack() as stack:
        if is_package(path):
            package = stack.enter_context(open_package(path))
            for name in warc_names(package):
                with open_warc(package, name, path) as file, open_warc(package, name, path) as again:
                    yield from _responses(file, again)
        else:
            yield from _responses(stack.enter_context(path.open("rb")), stack.enter_context(path.open("rb")))


def _responses(file: IO[bytes], again: IO[bytes]) -> Iterator[ForeignResponse | str]:
    originals: dict[str, int] = {}
    for record in scan(
        file,
        lambda fields: (None, MAX_IMPORTED_BYTES * (int(fields["content-length"]) <= MAX_IMPORTED_BYTES)),
    ):
        if not isinstance(record, Stored) or not record.uri.startswith(("http://", "https://")):
            continue
        # In our own exports, the browser's copy of a page would only repeat the fetch's.
        if (
            record.type not in ("response", "resource", "revisit")
            or record.fields.get("recorder-mode") == "browser"
        ):
            continue
        if int(record.fields["content-length"]) > MAX_IMPORTED_BYTES:
            yield f"{record.uri}: larger than {MAX_IMPORTED_BYTES:,} bytes"
        elif record.type != "revisit":
            originals[record.payload_digest] = record.offset
            yield _parsed(record, record)
        elif (
            record.payload_digest in originals
            and (original := record_at(again, "", originals[record.payload_digest])).payload_digest
            == record.payload_digest
        ):
            yield _parsed(original, record)
        else:
            yield f"{record.uri}: a revisit whose original is not in this file"


def _parsed(record: Stored, visit: Stored) -> ForeignResponse:
    status, headers, body = 200, (("Content-Type", record.fields.get("content-type", "")),), record.payload
    lines = record.block[: record.payload_start].decode("latin-1").splitlines()
    fields = tuple(
        (name.strip(), value.strip())
        for name, colon, value in (line.partition(":") for line in lines[1:])
        if colon
    )
    if lines:
        code = [*lines[0].split(), "", ""][1]
        status = int(code) if code.isdecimal() else 0
    if "chunked" in (header(fields, "transfer-encoding") or "").lower():
        pieces: list[bytes] = []
        (dechunker := Dechunker(pieces.append)).feed(body)
        body = b"".join(pieces) if dechunker.is_valid and (pieces or dechunker.is_done) else body
    return ForeignResponse(
        url=visit.uri,
        date=visit.fields["warc-date"],
        status=status,
        headers=fields if lines else headers,
        body=body,
        peer=visit.fields.get("warc-ip-address"),
        is_truncated=record.type != "revisit" and "warc-truncated" in record.fields,
    )
