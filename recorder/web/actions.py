"""What a person can do from the pages. Each action is one call to the facade, in that person's name."""

import tempfile
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote

from datasette.utils.asgi import Response, asgi_send_file

from recorder.archive import Archive
from recorder.model.base import acting_as
from recorder.model.errors import InputError
from recorder.model.url_secrets import PLACEHOLDER
from recorder.web.context import Context
from recorder.web.tables import page_of, timeline_of

_DOWNLOADS = ("wacz", "html", "pdf")


class Form(dict[str, str]):
    def __missing__(self, name: str) -> str:
        raise InputError(f"The {name} cannot be empty.")


def act(context: Context) -> Response:
    assert context.actor
    fields = parse_qsl(context.body.decode(errors="replace"))
    form = Form((name, value.replace("\r\n", "\n").strip()) for name, value in fields if value.strip())
    # An archive of its own, so that no browser stays running and no reader waits for the action.
    with acting_as(context.actor), Archive(context.catalogue.store.folder.path) as archive:
        return ACTIONS[context.request.url_vars["action"]](archive, form, context.base)


def _see(address: str | None) -> Response:
    return Response.redirect(address, 303)


def _acknowledge(archive: Archive, form: Form, base: str) -> Response:
    archive.acknowledge(form["id"], form.get("note"))
    return _see(f"{base}/home")


def _review(archive: Archive, form: Form, base: str) -> Response:
    if form["decision"] not in ("accept", "reject"):
        raise InputError("The decision is either accept or reject.")
    fact = archive.review_fact(form["id"], form["decision"] == "accept", form["reason"])
    return _see(page_of(fact.id, base))


def _confirm(archive: Archive, form: Form, base: str) -> Response:
    conditions = {name: form[name] for name in ("audience", "jurisdiction") if name in form}
    decision = archive.confirm(form["id"], form["passage"], None, conditions, form["reason"])
    return _see(page_of(decision.id, base))


def _capture(archive: Archive, form: Form, base: str) -> Response:
    return _see(page_of(archive.capture(form["url"], case=form.get("case")).id, base))


def _watch(archive: Archive, form: Form, base: str) -> Response:
    name, url = form["name"], form["url"]
    if PLACEHOLDER.search(url):  # a visitor could otherwise have the server's secrets sent anywhere
        raise InputError("A URL that reads the environment can only be added with `recorder source add`.")
    if any(source.settings.name.casefold() == name.casefold() for source in archive.sources()):
        raise InputError(f"There is a source named {name!r} already. Choose another name.")
    source = archive.add_source(name, [url], update_pattern=form.get("every", "daily"), case=form.get("case"))
    return _see(timeline_of(source.settings.urls[0], base))


def _cite(archive: Archive, form: Form, base: str) -> Response:
    passage = archive.cite(form["id"], form["quote"], form.get("prefix"), form.get("suffix"))
    return _see(page_of(passage.id, base))


def _cite_afresh(archive: Archive, form: Form, base: str) -> Response:
    return _see(page_of(archive.cite(form["id"]).id, base))


def _note(archive: Archive, form: Form, base: str) -> Response:
    subject_id = archive.note(form["id"], form["note"]).subject_id
    return _see(f"{page_of(subject_id, base)}#notes")


def _label(archive: Archive, form: Form, base: str) -> Response:
    archive.label(form["id"], form["case"])
    return _see(f"{page_of(form['id'], base) or f'{base}/cases'}#cases")


def _export(archive: Archive, form: Form, _: str) -> Response:
    if (ending := form["format"]) not in _DOWNLOADS:
        raise InputError(f"The format is one of: {', '.join(_DOWNLOADS)}.")
    folder = tempfile.TemporaryDirectory(prefix="recorder-")
    file = Path(folder.name, f"{_file_stem(form['case'])}.{ending}")
    try:
        archive.export(output=file, case=form["case"])
    except BaseException:
        folder.cleanup()
        raise
    return _Download(file, folder.cleanup)


def _file_stem(case: str) -> str:
    """The letters and digits of any script, few enough for a file system's limit in bytes."""
    words = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in case).split()
    return "-".join(words).encode()[:160].decode(errors="ignore") or "case"


class _Download(Response):  # type: ignore[misc]
    """A file that may be too large for memory, and is removed once it is sent."""

    def __init__(self, file: Path, remove: Callable[[], None]) -> None:
        super().__init__()
        self._file, self._remove = file, remove

    async def asgi_send(self, send: Any) -> None:
        headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(self._file.name)}"}
        try:
            await asgi_send_file(send, self._file, None, "application/octet-stream", 1 << 20, headers)
        finally:
            self._remove()


ACTIONS: dict[str, Callable[[Archive, Form, str], Response]] = {
    "acknowledge": _acknowledge,
    "review": _review,
    "confirm": _confirm,
    "capture": _capture,
    "watch": _watch,
    "cite": _cite,
    "cite-afresh": _cite_afresh,
    "note": _note,
    "label": _label,
    "export": _export,
}
