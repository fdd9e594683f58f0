"""Downloads and pictures. An ID only ever selects a record; no part of a request becomes a path."""

import mimetypes
import re
from pathlib import Path

from datasette.utils.asgi import Response

from recorder.files.templates import jpeg
from recorder.model.errors import NotFoundError
from recorder.model.evidence import Evidence
from recorder.quoting.content import picture
from recorder.web.context import Context, file_response

THUMBNAIL = (480, 300)
_ASSETS = {"style.css": "text/css; charset=utf-8", "script.js": "text/javascript; charset=utf-8"}


def _evidence(context: Context) -> Evidence:
    if not isinstance(found := context.catalogue.get(context.request.url_vars["id"]), Evidence):
        raise NotFoundError("That is not the ID of a piece of evidence.")
    return found


def attachment(
    context: Context, evidence: Evidence, media_type: str, status: int = 200, **headers: str
) -> Response:
    """A browser saves it and never shows it, since even a sandboxed page may open connections."""
    ending = mimetypes.guess_extension(evidence.media_type or "") or ".bin"
    # Opened from disk, a page or a program would run. As text, it can still be read and hashed.
    is_inert = re.fullmatch(r"\.(?:png|jpg|gif|webp|pdf|txt|csv|json|bin)", ending)
    name = f"{evidence.evidence_id}{ending}{'' if is_inert else '.txt'}"
    headers["Content-Disposition"] = f'attachment; filename="{name}"'
    return file_response(context.archive.content(evidence.evidence_id), media_type, headers, status)


def download(context: Context) -> Response:
    return attachment(context, _evidence(context), "application/octet-stream")


def text(context: Context) -> Response:
    return file_response(
        context.archive.text(_evidence(context).evidence_id).encode(), "text/plain; charset=utf-8"
    )


def tile(context: Context) -> Response:
    evidence, number = _evidence(context), int(context.request.url_vars["number"])
    if not evidence.picture or not 1 <= number <= len(evidence.parts):
        raise NotFoundError(f"{evidence.evidence_id} has no such picture.")
    return file_response(context.catalogue.store.payload(evidence.parts[number - 1]), "image/png")


def thumbnail(context: Context) -> Response:
    if (evidence := _evidence(context)).picture is None:
        raise NotFoundError(f"{evidence.evidence_id} is no picture.")
    width = evidence.picture.width
    top = picture(context.catalogue.store, evidence, (0, 0, width, width * THUMBNAIL[1] // THUMBNAIL[0]))
    return file_response(jpeg(top.resize(THUMBNAIL, reducing_gap=1)), "image/jpeg")


def proof(context: Context) -> Response:
    return file_response(
        context.archive.content(context.catalogue.passage(context.request.url_vars["id"]).id), "image/png"
    )


def asset(context: Context) -> Response:
    name = context.request.url_vars["name"]
    return file_response((Path(__file__).with_name("assets") / name).read_bytes(), _ASSETS[name])
