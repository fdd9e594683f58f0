"""An evidence's content, put back together from its records."""

import io
from typing import TYPE_CHECKING

from recorder.model.evidence import Evidence
from recorder.model.profile import MEGABYTE
from recorder.store.png_rows import joined
from recorder.store.store import Store

if TYPE_CHECKING:
    from PIL.Image import Image

_DECODED_LIMIT = 1000 * MEGABYTE


def content(store: Store, evidence: Evidence) -> bytes:
    """The file a reader would save: a body without its content coding, a screenshot as one PNG."""
    if evidence.picture and len(evidence.parts) > 1:
        return joined(map(store.payload, evidence.parts))
    payload = store.payload(evidence.parts[0])
    if evidence.http and evidence.http.content_encoding:
        from recorder.text.codings import decompress

        limit = 30 * MEGABYTE if evidence.http.decoded_sha256 is None else _DECODED_LIMIT
        return decompress(payload, evidence.http.content_encoding, limit)[0]
    return payload


def picture(store: Store, screenshot: Evidence, area: tuple[int, int, int, int]) -> "Image":
    """Part of a screenshot. Only the tiles it touches are decoded."""
    from PIL import Image

    left, top, right, bottom = area
    result, tile_top = Image.new("RGB", (right - left, bottom - top), "white"), 0
    for part in screenshot.parts:
        if tile_top >= bottom:
            break
        tile = Image.open(io.BytesIO(store.payload(part)))
        if tile_top + tile.height > top:
            result.paste(tile, (-left, tile_top - top))
        tile_top += tile.height
    return result


def markup(store: Store, evidence: Evidence) -> str | None:
    """The HTML that a text was made from, if it was HTML."""
    from recorder.text.served import decode, format_of

    if evidence.mode == "rendered_dom":
        return content(store, evidence).decode("utf-8-sig")
    if evidence.http is None:
        return None
    body = content(store, evidence)
    is_html = format_of(body, evidence.http.content_type) == "html"
    return decode(body, evidence.http.content_type) if is_html else None
