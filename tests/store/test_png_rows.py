"""Tiles are joined without being decoded, and no pixel changes."""

import io
import struct
import zlib

from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from recorder.store.png_rows import joined

WIDTH = 4
ROW = st.tuples(st.integers(0, 4), st.binary(min_size=4 * WIDTH, max_size=4 * WIDTH))
TILE = st.tuples(st.sampled_from([(2, 3), (6, 4), (0, 1)]), st.lists(ROW, min_size=1, max_size=3))


def png(colours, rows):
    """Any bytes make a valid row, under each of the five filters."""
    colour_type, channels = colours
    data = b"".join(bytes([kind]) + row[: channels * WIDTH] for kind, row in rows)
    header = struct.pack(">IIBB3x", WIDTH, len(rows), 8, colour_type)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(data), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def pixels(file):
    return Image.open(io.BytesIO(file)).convert("RGB").tobytes()


@given(st.lists(TILE, min_size=1, max_size=3))
def test_joined_tiles_keep_every_pixel(tiles):
    files = [png(*tile) for tile in tiles]
    assert pixels(joined(files)) == b"".join(map(pixels, files))
