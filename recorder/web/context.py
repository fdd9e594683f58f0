"""One request for one of our pages, and the archive that it reads."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from datasette.utils.asgi import Response

from recorder.archive import Archive
from recorder.catalogue import Catalogue
from recorder.model.errors import InputError
from recorder.model.team import InboxItem
from recorder.model.version import VERSION
from recorder.quoting.tracking import QuoteTracker
from recorder.store.index import Index
from recorder.team.inbox import Inbox
from recorder.web.permission import OF_ANSWERS, OF_FACTS, OF_QUOTES, OF_SOURCES
from recorder.web.tables import page_of, timeline_of
from recorder.web.templating import page_templates

_OWN_ONLY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_TABLES_OF_ITEMS = {
    "damage": (),
    "quote": OF_QUOTES,
    "pending_fact": OF_FACTS,
    "withheld_fact": OF_FACTS,
    "stale_answer": OF_ANSWERS,
}


class Viewer(Archive):
    """The archive as the pages read it. They call none of its methods that store anything."""

    @property
    def catalogue(self) -> Catalogue:
        return self._catalogue

    @property
    def tracker(self) -> QuoteTracker:
        return self._tracker


@dataclass(frozen=True)
class Context:
    archive: Viewer
    request: Any
    database: str
    """The path of Datasette's page for it."""
    tables: frozenset[str]
    """Those that the visitor may see."""
    body: bytes
    actor: str | None
    """Who the visitor acts as. None if they may only read."""

    @property
    def base(self) -> str:
        return f"{self.database}/-"

    @property
    def catalogue(self) -> Catalogue:
        return self.archive.catalogue

    @property
    def index(self) -> Index:
        return self.catalogue.index

    def argument(self, name: str) -> str:
        if not (value := self.request.args.get(name, "").strip()):
            raise InputError(f"This page needs the parameter {name}.")
        return str(value)

    @property
    def start(self) -> int:
        """Where a long list goes on."""
        start = self.request.args.get("start", "")
        return int(start[:9]) if start.isdecimal() else 0

    def may_see(self, item_kind: str) -> bool:
        return self.tables.issuperset(_TABLES_OF_ITEMS.get(item_kind, OF_SOURCES))

    def item(self, item_id: str) -> InboxItem | None:
        """The item of the inbox with this whole ID, if it still waits."""
        items = Inbox(self.archive.tracker).items(item_id) if "_" in item_id else []
        return next((item for item in items if item.id == item_id and self.may_see(item.kind)), None)

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        links = {
            "page_of": lambda record_id: page_of(record_id, self.base),
            "timeline_of": lambda url: timeline_of(url, self.base),
        }
        shared: dict[str, object] = {
            "base": self.base,
            "database": self.database,
            "tables": self.tables,
            "version": VERSION,
            "actor": self.actor,
            "csrftoken": self.request.scope["csrftoken"],
            "notes_on": self.archive.notes,
            "cases_of": self.archive.cases,
            "item": None,
        }
        shared["damage"] = self.catalogue.store.damage().open
        # An item is offered for signing off only on the page of its own evidence.
        if subjects := values.pop("subjects", ()):
            item = self.item(values.pop("item_id", None) or self.request.args.get("item", ""))
            shared["item"] = item if item and item.subject_id in subjects else None
        html = page_templates().get_template(template).render(shared | links | values)
        return Response.html(
            html, status, {"Content-Security-Policy": _OWN_ONLY, "Cache-Control": "no-store"}
        )


def file_response(
    data: bytes, media_type: str, headers: Mapping[str, str] | None = None, status: int = 200
) -> Response:
    """Whatever it is, nothing in it runs or loads. What is stored never changes, so a browser may keep it."""
    safe = {
        "Content-Security-Policy": "sandbox; default-src 'none'",
        "Cache-Control": "private, max-age=86400",
    }
    return Response(data, status, safe | dict(headers or {}), media_type)
