"""Record what a web page said and showed, quote it, and let a stranger check it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from recorder.model.errors import (
    AmbiguousQuoteError,
    BrowserError,
    DamageError,
    ErasedError,
    InputError,
    LimitError,
    NotFoundError,
    QuoteError,
    QuoteNotFoundError,
    RecorderError,
    StorageError,
    TimestampError,
)
from recorder.model.version import VERSION

if TYPE_CHECKING:
    from recorder.archive import Archive
    from recorder.model.profile import Profile
    from recorder.verification.verify import verify

__version__ = VERSION
__all__ = [
    "AmbiguousQuoteError",
    "Archive",
    "BrowserError",
    "DamageError",
    "ErasedError",
    "InputError",
    "LimitError",
    "NotFoundError",
    "Profile",
    "QuoteError",
    "QuoteNotFoundError",
    "RecorderError",
    "StorageError",
    "TimestampError",
    "verify",
]
# Loaded on first use, so that `recorder --help` loads none of them.
_HOMES = {
    "Archive": "recorder.archive",
    "verify": "recorder.verification.verify",
    "Profile": "recorder.model.profile",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'recorder' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
