"""What a message tells its reader to do depends on who reads it: an agent has tools, and no command line."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_for_agent = ContextVar("is_for_agent", default=False)


def advice(for_operator: str, *, for_agent: str) -> str:
    """Wording that names a command, an option or a setting goes through here, if an agent can meet it."""
    return for_agent if _is_for_agent.get() else for_operator


def is_for_agent() -> bool:
    return _is_for_agent.get()


@contextmanager
def addressing_an_agent() -> Iterator[None]:
    token = _is_for_agent.set(True)
    try:
        yield
    finally:
        _is_for_agent.reset(token)
