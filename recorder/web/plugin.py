"""The hooks. Every Datasette on the machine loads this file, so it does nothing for other databases."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from datasette import hookimpl
from datasette.utils import actor_matches_allow

from recorder.store.identify import is_index_or_dataset

if TYPE_CHECKING:
    from recorder.web.context import Viewer

_found: WeakKeyDictionary[Any, dict[str, Path]] = WeakKeyDictionary()
_viewers: WeakKeyDictionary[Any, dict[str, "Viewer"]] = WeakKeyDictionary()


def ours(datasette: Any) -> dict[str, Path]:
    """The indexes and datasets among its databases, by name."""
    if datasette not in _found:
        files = {name: Path(database.path) for name, database in datasette.databases.items() if database.path}
        _found[datasette] = {
            name: file.resolve() for name, file in files.items() if is_index_or_dataset(file)
        }
    return _found[datasette]


def viewer(datasette: Any, name: str) -> "Viewer":
    """One for each database, shared by our pages and by the views."""
    from recorder.web.context import Viewer

    return _viewers.setdefault(datasette, {}).setdefault(name, Viewer(ours(datasette)[name]))


@hookimpl  # type: ignore[untyped-decorator]
def prepare_connection(conn: Any, database: str, datasette: Any) -> None:
    if database in ours(datasette):
        from recorder.web.views import rows_as_json

        conn.create_function("recorder_rows", 1, partial(rows_as_json, viewer(datasette, database)))


@hookimpl  # type: ignore[untyped-decorator]
def register_routes(datasette: Any) -> list[tuple[str, Callable[..., Any]]]:
    if not ours(datasette):
        return []
    from recorder.web.routes import routes

    is_alone = len([name for name in datasette.databases if name != "_internal"]) == 1
    return [
        route
        for name in ours(datasette)
        for route in routes(datasette, name, viewer(datasette, name), is_alone)
    ]


@hookimpl  # type: ignore[untyped-decorator]
def asgi_wrapper(datasette: Any) -> Callable[[Any], Any]:
    if not ours(datasette):
        return lambda application: application
    from datasette import handle_exception

    from recorder.web.safety import guarded

    # With rich, Datasette prints a traceback and its variables for each 404, and turns some into a 500.
    handle_exception.rich = None
    hosts = (datasette.plugin_config("recorder") or {}).get("hosts", ())
    names = [hosts] if isinstance(hosts, str) else hosts
    return lambda application: guarded(application, names, datasette)


@hookimpl  # type: ignore[untyped-decorator]
def get_metadata(datasette: Any) -> dict[str, Any]:
    from recorder.web.tables import described

    return {"databases": {name: described() for name in ours(datasette)}} if ours(datasette) else {}


@hookimpl  # type: ignore[untyped-decorator]
def menu_links(datasette: Any, actor: Any) -> Callable[[], Any]:
    async def visible() -> list[dict[str, str]]:
        return [
            {"href": f"{datasette.urls.database(name)}/-/home", "label": f"Evidence in {name}"}
            for name in ours(datasette)
            if (
                await datasette.check_visibility(
                    actor, permissions=[("view-database", name), "view-instance"]
                )
            )[0]
        ]

    return visible


@hookimpl  # type: ignore[untyped-decorator]
def render_cell(row: Any, value: Any, column: str, table: str | None, database: str, datasette: Any) -> Any:
    if database not in ours(datasette):
        return None
    from recorder.web.tables import linked, tile_of

    base = f"{datasette.urls.database(database)}/-"
    if table == "pictures" and isinstance(value, bytes):
        return tile_of(row, base) if {"evidence_id", "tile"} <= {*row.keys()} else "PNG"
    return linked(value, column, base)


@hookimpl  # type: ignore[untyped-decorator]
def permission_allowed(datasette: Any, actor: Any, action: str, resource: Any) -> bool | None:
    """Grants `recorder-act` to those whom the plugin's setting `allow_actions` matches."""
    if action != "recorder-act":
        return None
    allow = (datasette.plugin_config("recorder", database=resource) or {}).get("allow_actions")
    return None if allow is None else bool(actor_matches_allow(actor, allow))
