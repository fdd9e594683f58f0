"""The rows of the SQL views that give verdicts, worked out by the code that the commands use."""

from collections.abc import Callable, Iterable

from pydantic import BaseModel

from recorder.provenance.superseded import superseded
from recorder.quoting.losses import Losses
from recorder.watch.versions import current_versions
from recorder.web.context import Viewer

_VIEWS: dict[str, Callable[[Viewer], Iterable[BaseModel]]] = {
    "current_versions": lambda archive: current_versions(archive.catalogue),
    "changed_quotes": lambda archive: Losses(archive.tracker).changed_quotes(),
    "stale_answers": lambda archive: superseded(archive.tracker),
}


def rows_as_json(archive: Viewer, view: str) -> str:
    return f"[{','.join(row.model_dump_json() for row in _VIEWS[view](archive))}]"
