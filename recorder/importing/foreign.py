"""Reads the responses out of another tool's WARC or WACZ, with warcio."""

import gzip
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParser

from recorder.model.errors import InputError
from recorder.model.profile import MEGABYTE
from recorder.model.records import ForeignResponse, header
from recorder.store.warc import GZIP_HEADER
from recorder.verification.digests import dechunked
from recorder.verification.package import is_package, open_package, open_warc, warc_names

MAX_IMPORTED_BYTES = 100 * MEGABYTE


class _HttpParser(StatusAndHeadersParser):  # type: ignore[misc]
    @staticmethod
    def decode_header(line: bytes) -> str:
        """warcio tries UTF-8 first. Latin-1 keeps the bytes, as our own captures do."""
        return line.decode("latin-1")


class _Original(NamedTuple):
    """A record that a revisit refers to, and where its block lies in the temporary file."""

    warc_headers: Any
    start: int
    length: int


def responses(path: Path) -> Iterator[ForeignResponse | str]:
    """Each HTTP response of a file, or the reason for leaving one out.

    Verify the file first: warcio passes over damage, and has no limit on bombs.
    """
    try:
        if is_package(path):
            with open_package(path) as package:
                for name in warc_names(package):
                    with open_warc(package, name, path) as file:
                        yield from _responses(file)
        else:
            with path.open("rb") as file:
                yield from _responses(file)
    except (ArchiveLoadFailed, gzip.BadGzipFile) as error:
        raise InputError(f"Cannot import the rest of {path}: {str(error).strip()}.") from None


def _responses(file: IO[bytes]) -> Iterator[ForeignResponse | str]:
    revisited = {_payload_digest(record) for record in _records(file) if record.rec_type == "revisit"}
    originals: dict[str | None, _Original] = {}
    with tempfile.TemporaryFile() as blocks:
        for record in _records(file):
            warc_headers, digest = record.rec_headers, _payload_digest(record)
            url = warc_headers["WARC-Target-URI"]
            if record.length > MAX_IMPORTED_BYTES:
                yield f"{url}: larger than {MAX_IMPORTED_BYTES:,} bytes"
            elif record.rec_type != "revisit":
                block = record.raw_stream.read()
                if digest and digest in revisited:
                    originals[digest] = _Original(warc_headers, blocks.seek(0, io.SEEK_END), len(block))
                    blocks.write(block)
                yield _response(block, original=warc_headers, visit=warc_headers)
            elif original := originals.get(digest):
                blocks.seek(original.start)
                yield _response(blocks.read(original.length), original.warc_headers, visit=warc_headers)
            else:
                yield f"{url}: a revisit whose original is not in this file"


def _records(file: IO[bytes]) -> Iterator[Any]:
    """The records that hold or repeat a web response, from the start of the file."""
    file.seek(0)
    is_gzip = file.read(2) == GZIP_HEADER[:2]
    file.seek(0)
    # warcio's own decompression refuses a file that was compressed as a whole, not record by record.
    stream = gzip.GzipFile(fileobj=file, mode="rb") if is_gzip else file
    for record in WARCIterator(stream, no_record_parse=True):
        is_web = record.rec_headers.get_header("WARC-Target-URI", "").startswith(("http://", "https://"))
        if record.rec_type in ("response", "resource", "revisit") and is_web:
            yield record


def _payload_digest(record: Any) -> str | None:
    digest: str | None = record.rec_headers["WARC-Payload-Digest"] or record.rec_headers["WARC-Block-Digest"]
    return digest


def _response(block: bytes, original: Any, visit: Any) -> ForeignResponse:
    """`original` and `visit` are the WARC headers of the block's record, and of the one that dates it."""
    content_type, stream = original.get_header("Content-Type", ""), io.BytesIO(block)
    if block and content_type.startswith("application/http"):
        http = _HttpParser([], verify=False).parse(stream)
        code = http.get_statuscode()
        status, headers = int(code) if code.isdecimal() else 0, tuple(http.headers)
    else:
        status, headers = 200, (("Content-Type", content_type),)
    body = stream.read()
    if "chunked" in (header(headers, "transfer-encoding") or "").lower():
        # warcio's reader would leave the last chunk's line and any trailers in the body.
        body = dechunked(body)
    return ForeignResponse(
        url=visit["WARC-Target-URI"],
        date=visit["WARC-Date"],
        status=status,
        headers=headers,
        body=body,
        peer=visit["WARC-IP-Address"],
        is_truncated=original["WARC-Truncated"] is not None,
    )
