"""The hooks. Every Datasette on the machine loads this file, so it does nothing for other databases."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from datasette import hookimpl

from recorder.model.version import APPLICATION_ID

_found: WeakKeyDictionary[Any, dict[str, Path]] = WeakKeyDictionary()


def ours(datasette: Any) -> dict[str, Path]:
    """The indexes and datasets among its databases, by name."""
    if datasette not in _found:
        files = {name: Path(each.path) for name, each in datasette.databases.items() if each.path}
        _found[datasette] = {name: file.resolve() for name, file in files.items() if _is_ours(file)}
    return _found[datasette]


def _is_ours(file: Path) -> bool:
    for how in ("mode=ro", "immutable=1"):  # the second is for a folder that cannot be written to
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"{file.resolve().as_uri()}?{how}", uri=True)) as database,
        ):
            return bool(database.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)
    return False


@hookimpl  # type: ignore[untyped-decorator]
def register_routes(datasette: Any) -> list[tuple[str, Callable[..., Any]]]:
    if not ours(datasette):
        return []
    from recorder.web.routes import routes

    is_alone = len([name for name in datasette.databases if name != "_internal"]) == 1
    return [
        route for name, file in ours(datasette).items() for route in routes(datasette, name, file, is_alone)
    ]


@hookimpl  # type: ignore[untyped-decorator]
def asgi_wrapper(datasette: Any) -> Callable[[Any], Any]:
    if not ours(datasette):
        return lambda application: application
    from recorder.web.safety import guarded

    hosts = (datasette.plugin_config("recorder") or {}).get("hosts", ())
    return lambda application: guarded(application, [hosts] if isinstance(hosts, str) else hosts)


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
def render_cell(value: Any, column: str, database: str, datasette: Any) -> Any:
    if database not in ours(datasette):
        return None
    from recorder.web.tables import linked

    return linked(value, column, f"{datasette.urls.database(database)}/-")
