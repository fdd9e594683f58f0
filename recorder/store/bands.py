"""Packs a PNG again in bands of rows, so that a change to a few pixels changes only a few of its bytes.

Its rows are copied, not decoded, so every pixel stays as it was.
"""

import struct
from collections.abc import Iterator

from zlib_ng import zlib_ng

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_ROWS_IN_BAND = 8
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
"""By PNG's colour type."""


def in_bands(png: bytes) -> bytes:
    """For a picture of our own making, which is well formed."""
    chunks = list(_chunks(png))
    width, _, depth, colour_type = struct.unpack_from(">IIBB", chunks[0][1])
    band_size = _ROWS_IN_BAND * (1 + (width * depth * _CHANNELS[colour_type] + 7) // 8)
    rows = memoryview(zlib_ng.decompress(b"".join(data for kind, data in chunks if kind == b"IDAT")))
    packer, bands = zlib_ng.compressobj(3), []
    for start in range(0, len(rows), band_size):
        # After a full flush, nothing refers back to the rows before.
        bands.append(packer.compress(rows[start : start + band_size]) + packer.flush(zlib_ng.Z_FULL_FLUSH))
    first = next(position for position, (kind, _) in enumerate(chunks) if kind == b"IDAT")
    others = [chunk for chunk in chunks if chunk[0] != b"IDAT"]
    ordered = [*others[:first], (b"IDAT", b"".join([*bands, packer.flush()])), *others[first:]]
    return _SIGNATURE + b"".join(_chunk(kind, data) for kind, data in ordered)


def _chunks(png: bytes) -> Iterator[tuple[bytes, bytes]]:
    position = len(_SIGNATURE)
    while position < len(png):
        length, kind = struct.unpack_from(">I4s", png, position)
        yield kind, png[position + 8 : position + 8 + length]
        position += length + 12


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib_ng.crc32(kind + data))
