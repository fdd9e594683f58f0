"""Unpacks a bundle into a temporary archive, for reading it without keeping it."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from recorder.importing.archives import import_archive
from recorder.model.audit import Imported
from recorder.store.keys import throwaway_key
from recorder.store.store import Store


@contextmanager
def as_archive(file: Path) -> Iterator[tuple[Path, Imported]]:
    """It is read-only, since whatever was added to it would be lost. It needs no key of the user's."""
    with tempfile.TemporaryDirectory(prefix="recorder-bundle-") as temporary:
        folder = Path(temporary, "bundle")
        with closing(Store(folder)) as store:
            store.key = throwaway_key()
            store.create()
            imported = import_archive(store, file, None)
        for path in (*folder.rglob("*"), folder):
            path.chmod(0o500 if path.is_dir() else 0o400)
        yield folder, imported
