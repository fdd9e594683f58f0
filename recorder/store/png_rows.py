"""Packs the rows of our own PNG pictures anew.

They are copied, not decoded, so every pixel stays as it was, and it is several times as quick.
"""

import io
import struct
from collections.abc import Iterable, Iterator

from zlib_ng import zlib_ng

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_ROWS_IN_BAND = 8
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
"""By PNG's colour type."""
_RGB, _RGB_BYTES = 2, 3
_NONE, _SUB, _UP, _AVERAGE, _PAETH = range(5)


def in_bands(png: bytes) -> bytes:
    """Packs a picture so that a change to a few pixels changes only a few of its bytes."""
    chunks = list(_chunks(png))
    width, _, depth, colour_type = struct.unpack_from(">IIBB", chunks[0][1])
    band_size = _ROWS_IN_BAND * (1 + (width * depth * _CHANNELS[colour_type] + 7) // 8)
    rows = _rows(chunks)
    packer, bands = zlib_ng.compressobj(3), []
    for start in range(0, len(rows), band_size):
        # After a full flush, nothing refers back to the rows before.
        bands.append(packer.compress(rows[start : start + band_size]) + packer.flush(zlib_ng.Z_FULL_FLUSH))
    first = next(position for position, (kind, _) in enumerate(chunks) if kind == b"IDAT")
    others = [chunk for chunk in chunks if chunk[0] != b"IDAT"]
    ordered = [*others[:first], (b"IDAT", b"".join([*bands, packer.flush()])), *others[first:]]
    return _SIGNATURE + b"".join(_chunk(kind, data) for kind, data in ordered)


def joined(tiles: Iterable[bytes]) -> bytes:
    """One picture of tiles that are equally wide, the first on top."""
    packer, packed, width, height = zlib_ng.compressobj(2), [], 0, 0
    for tile in tiles:
        chunks = list(_chunks(_in_rgb(tile)))
        width, tile_height = struct.unpack_from(">II", chunks[0][1])
        rows, row_size = _rows(chunks), 1 + _RGB_BYTES * width
        packed += [packer.compress(_standing_alone(rows[:row_size])), packer.compress(rows[row_size:])]
        height += tile_height
    header = struct.pack(">IIBB3x", width, height, 8, _RGB)
    parts = (b"IHDR", header), (b"IDAT", b"".join([*packed, packer.flush()])), (b"IEND", b"")
    return _SIGNATURE + b"".join(_chunk(kind, data) for kind, data in parts)


def _in_rgb(png: bytes) -> bytes:
    if next(_chunks(png))[1][8:] == bytes([8, _RGB, 0, 0, 0]):
        return png
    from PIL import Image

    Image.open(io.BytesIO(png)).convert("RGB").save(converted := io.BytesIO(), "PNG", compress_level=0)
    return converted.getvalue()


def _standing_alone(first_row: memoryview) -> bytearray:
    """A tile's first row is filtered against a row of zeros, which it will no longer have above it."""
    row = bytearray(first_row)
    if row[0] == _AVERAGE:
        for position in range(1 + _RGB_BYTES, len(row)):
            row[position] = (row[position] + row[position - _RGB_BYTES] // 2) % 256
    row[0] = _SUB if row[0] in (_SUB, _PAETH) else _NONE
    return row


def _rows(chunks: list[tuple[bytes, bytes]]) -> memoryview:
    return memoryview(zlib_ng.decompress(b"".join(data for kind, data in chunks if kind == b"IDAT")))


def _chunks(png: bytes) -> Iterator[tuple[bytes, bytes]]:
    position = len(_SIGNATURE)
    while position < len(png):
        length, kind = struct.unpack_from(">I4s", png, position)
        yield kind, png[position + 8 : position + 8 + length]
        position += length + 12


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib_ng.crc32(kind + data))
