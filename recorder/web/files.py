"""Downloads and pictures. An ID only ever selects a record; no part of a request becomes a path."""

import mimetypes
import re
import threading
from pathlib import Path

from datasette.utils.asgi import Response

from recorder.files.templates import jpeg
from recorder.model.errors import NotFoundError
from recorder.model.evidence import Evidence
from recorder.quoting.content import content, picture
from recorder.quoting.exhibits import exhibit_kind
from recorder.text.documents.office.formats import office_format
from recorder.text.documents.previews import inert_svg, page_previews
from recorder.web.context import Context, file_response

THUMBNAIL = (480, 300)
# A browser asks for many pages at once, and each takes a process.
_DRAWING = threading.Semaphore(2)
_ASSETS = {"style.css": "text/css; charset=utf-8", "script.js": "text/javascript; charset=utf-8"}


def _evidence(context: Context) -> Evidence:
    if not isinstance(found := context.catalogue.get(context.request.url_vars["id"]), Evidence):
        raise NotFoundError("That is not the ID of a piece of evidence.")
    return found


def attachment(
    context: Context, evidence: Evidence, media_type: str, status: int = 200, **headers: str
) -> Response:
    """A browser saves it and never shows it, since even a sandboxed page may open connections."""
    data = context.archive.content(evidence.evidence_id)
    ending = mimetypes.guess_extension(evidence.media_type or "") or ".bin"
    if (form := office_format(data)) in ("docx", "xlsx"):  # under these names, Office runs no macro
        ending = f".{form}"
    # Opened from disk, a page or a program would run. As text, it can still be read and hashed.
    is_inert = re.fullmatch(r"\.(?:png|jpg|gif|webp|pdf|txt|csv|json|docx|xlsx|bin)", ending)
    name = f"{evidence.evidence_id}{ending}{'' if is_inert else '.txt'}"
    headers["Content-Disposition"] = f'attachment; filename="{name}"'
    return file_response(data, media_type, headers, status)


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


def page(context: Context) -> Response:
    """A page of a PDF, or a picture. What is sent is always our own drawing of it."""
    evidence = _evidence(context)
    data = content(context.catalogue.store, evidence)
    kind = exhibit_kind(evidence, data)
    if kind == "svg":
        policy = "sandbox; default-src 'none'; img-src data:"
        return file_response(inert_svg(data), "image/svg+xml", {"Content-Security-Policy": policy})
    if kind not in ("pdf", "picture"):
        raise NotFoundError(f"{evidence.evidence_id} has no pages.")
    with _DRAWING:
        (preview,) = page_previews(data, [int(context.request.url_vars["number"])])
    return file_response(preview, "image/jpeg")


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
