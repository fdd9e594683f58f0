"""Signs that a page shows a PDF through pdf.js, and the file if it came as text within something else."""

import base64
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from recorder.capture.http.exchange import Exchange

# "%PDF-" in Base64. JSON may put a backslash before a slash.
_BASE64_PDF = re.compile(rb"JVBERi[0-3][A-Za-z0-9+/\\]{100,}+={0,2}")


def has_started(html: str, traffic: Sequence[Exchange]) -> bool:
    """pdf.js loads its worker only to open a file. A page that names the worker itself loads it anyway."""
    if "<canvas" not in html:
        return False
    workers = (
        exchange for exchange in traffic if b"pdfjsWorker" in exchange.body and b"startxref" in exchange.body
    )
    names = (re.escape(urlsplit(worker.url).path.rpartition("/")[2]) for worker in workers)
    return any(not re.search(rf'\s(?:src|href)="[^"]{{0,2000}}{name}', html) for name in names)


def files_in_base64(bodies: Iterable[bytes]) -> list[str]:
    """Each whole PDF in these pages, scripts and replies, as a data: URL."""
    urls = []
    for body in bodies:
        for found in _BASE64_PDF.findall(body):
            encoded = found.replace(b"\\", b"")
            with suppress(ValueError):
                if b"%%EOF" in base64.b64decode(encoded)[-1024:]:
                    urls.append(f"data:application/pdf;base64,{encoded.decode()}")
    return list(dict.fromkeys(urls))
