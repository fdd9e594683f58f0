"""Patterns that are compiled at their first use. A long word list takes tens of milliseconds to compile."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)
        return value


def lazy_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`. Call the pattern's own methods, since functions such as `re.sub` do not take it."""
    return cast(re.Pattern[str], _LazyPattern(source, flags))
