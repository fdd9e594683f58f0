"""What the user must be told even though nothing failed."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_told = ContextVar("told", default=frozenset[str]())


def notify(message: str) -> None:
    """Prints to standard error, since logging and warnings may be off and standard output may be JSON."""
    # Without standard error, `print` would fall back to standard output.
    if sys.stderr is not None and message not in _told.get():
        print(message, file=sys.stderr, flush=True)


@contextmanager
def not_repeating(messages: Iterable[str]) -> Iterator[None]:
    """Leaves out what the user has just been shown."""
    token = _told.set(frozenset(messages))
    try:
        yield
    finally:
        _told.reset(token)
