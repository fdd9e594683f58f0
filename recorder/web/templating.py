"""The templates of our pages, and the filters that they use."""

import shlex
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from jinja2 import Environment

from recorder.files.sizes import size
from recorder.files.templates import environment
from recorder.model.text import Box
from recorder.model.urls import endpoint

_MODES = {
    "http_fetch": "Raw fetch",
    "rendered_dom": "Rendered page",
    "screenshot": "Screenshot",
    "print_pdf": "Print PDF",
}
_GOOD = {"complete", "exact", "moved", "fresh", "accepted", "supported", "answer", "intact"}
_BAD = {
    "context_changed",
    "failed",
    "blocked",
    "changed",
    "missing",
    "rejected",
    "unsupported",
    "damaged",
    "content_changed",
}
_QUIET = {
    "superseded",
    "uncited",
    "identical",
    "formatting_only",
    "unchanged",
    "not_modified",
    "first",
    "imported",
}


def _tone(state: str | None) -> str:
    tones = {"good": _GOOD, "bad": _BAD, "quiet": _QUIET}
    return next((tone for tone, states in tones.items() if state in states), "open")


def _on_picture(boxes: tuple[Box, ...], state: int | None = None) -> list[Box]:
    return [box for box in boxes if box.page is None and box.state == state]


@cache
def page_templates() -> Environment:
    templates = environment(Path(__file__).with_name("templates"))
    templates.auto_reload = False
    templates.filters |= {"tone": _tone, "size": size, "mode": _MODES.get, "on_picture": _on_picture}
    templates.filters["file_name"] = lambda url: unquote(url.partition("?")[0].rpartition("/")[2])
    templates.filters["shell"] = shlex.quote
    templates.filters["host"] = lambda url: endpoint(url)[0]
    return templates
