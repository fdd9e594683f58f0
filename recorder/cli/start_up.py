"""Spares a command work that it has no use for. The library leaves its caller's process alone."""

import atexit
import gc
import os
import sys

# Imports and snapshots make many objects and few cycles, so collect rarely. Turning the collector off would
# let a long batch grow without bound.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
# More than the imports of any command make.
_OBJECTS_BEFORE_FIRST_COLLECTION = 300_000


def tune_process() -> None:
    from recorder.model.home import cache_folder

    gc.set_threshold(_OBJECTS_BEFORE_FIRST_COLLECTION, 1, 1)
    gc.callbacks.append(_collect_more_often)
    # The archive is closed by then, and a last search for cycles would take a fifth of a short command.
    atexit.register(gc.freeze)
    # Pydantic would read the metadata of every installed package, in search of plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Playwright's driver would compile its 7 MB of JavaScript at every start.
    os.environ.setdefault("NODE_COMPILE_CACHE", str(cache_folder() / "driver"))
    sys.meta_path.insert(0, _NoArraysForSqliteUtils())


def _collect_more_often(*_: object) -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 1, 1)


class _NoArraysForSqliteUtils:
    """sqlite-utils imports NumPy and pandas if it can, to store their types, which we never give it."""

    def find_spec(self, name: str, *_: object) -> None:
        if name in ("numpy", "pandas"):
            from traceback import walk_stack

            if any(frame.f_globals.get("__name__") == "sqlite_utils.db" for frame, _ in walk_stack(None)):
                raise ModuleNotFoundError(name)
