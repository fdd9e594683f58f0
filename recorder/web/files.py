"""Downloads and pictures. An ID only ever selects a record; no part of a request becomes a path."""

import mimetypes
import re
from pathlib import Path

from datasette.utils.asgi import Response

from recorder.files.templates import jpeg
from recorder.model.errors import NotFoundError
from recorder.model.evidence import Evidence
from recorder.quoting.content import picture
from recorder.web.context import Visit, file_response

THUMBNAIL = (480, 300)
_ASSETS = {"style.css": "text/css; charset=utf-8", "script.js": "text/javascript; charset=utf-8"}


def _evidence(visit: Visit) -> Evidence:
    if not isinstance(found := visit.catalogue.get(visit.request.url_vars["id"]), Evidence):
        raise NotFoundError("That is not the ID of a piece of evidence.")
    return found


def attachment(
    visit: Visit, evidence: Evidence, media_type: str, status: int = 200, **headers: str
) -> Response:
    """A browser saves it and never shows it, since even a sandboxed page may open connections."""
    ending = mimetypes.guess_extension(evidence.media_type or "") or ".bin"
    # Opened from disk, a page or a program would run. As text, it can still be read and hashed.
    is_inert = re.fullmatch(r"\.(?:png|jpg|gif|webp|pdf|txt|csv|json|bin)", ending)
    name = f"{evidence.evidence_id}{ending}{'' if is_inert else '.txt'}"
    headers["Content-Disposition"] = f'attachment; filename="{name}"'
    return file_response(visit.archive.content(evidence.evidence_id), media_type, headers, status)


def download(visit: Visit) -> Response:
    return attachment(visit, _evidence(visit), "application/octet-stream")


def text(visit: Visit) -> Response:
    return file_response(
        visit.archive.text(_evidence(visit).evidence_id).encode(), "text/plain; charset=utf-8"
    )


def tile(visit: Visit) -> Response:
    evidence, number = _evidence(visit), int(visit.request.url_vars["number"])
    if not evidence.picture or not 1 <= number <= len(evidence.parts):
        raise NotFoundError(f"{evidence.evidence_id} has no such picture.")
    return file_response(visit.catalogue.store.payload(evidence.parts[number - 1]), "image/png")


def thumbnail(visit: Visit) -> Response:
    if (evidence := _evidence(visit)).picture is None:
        raise NotFoundError(f"{evidence.evidence_id} is no picture.")
    width = evidence.picture.width
    top = picture(visit.catalogue.store, evidence, (0, 0, width, width * THUMBNAIL[1] // THUMBNAIL[0]))
    return file_response(jpeg(top.resize(THUMBNAIL, reducing_gap=1)), "image/jpeg")


def proof(visit: Visit) -> Response:
    return file_response(
        visit.archive.content(visit.catalogue.passage(visit.request.url_vars["id"]).id), "image/png"
    )


def asset(visit: Visit) -> Response:
    name = visit.request.url_vars["name"]
    return file_response((Path(__file__).with_name("assets") / name).read_bytes(), _ASSETS[name])
