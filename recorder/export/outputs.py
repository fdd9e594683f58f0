"""Keeps an export from replacing a file that is there already."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from recorder.model.errors import InputError


def refuse_existing(target: Path) -> None:
    """Raises before the work begins. Only `reserve` can rule out a file that appears meanwhile."""
    if os.path.lexists(target):
        raise _exists(target)


@contextmanager
def reserve(target: Path) -> Iterator[None]:
    """Takes the name with an empty file, for the finished one to replace. An error gives it up again.

    A hard link would need no such step, but the file systems of many memory sticks have none.
    """
    try:
        target.touch(exist_ok=False)
    except FileExistsError:
        raise _exists(target) from None
    try:
        yield
    except BaseException:
        with suppress(OSError):
            target.unlink()
        raise


def _exists(target: Path) -> InputError:
    return InputError(
        f"{target} exists already. Choose another name, or replace it with --force (force=True)."
    )
