"""Which links belong to the site that a batch is capturing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import translate
from urllib.parse import urlsplit

from recorder.model.batch import ScopeRule
from recorder.model.urls import rule_for


def _host(url: str) -> str:
    """The host without scheme or www, since sites move freely between those forms."""
    return rule_for(url).removeprefix("www.")


def _folder(url: str) -> str:
    """The folder of a file such as /fees/index.html. Any other path is taken for a folder itself."""
    path = urlsplit(url).path
    folder, _, name = path.rpartition("/")
    return folder if "." in name or not name else path


class Scope:
    def __init__(self, rule: ScopeRule, starts: Iterable[str], exclude: Sequence[str]) -> None:
        self._rule = rule
        self._roots = {_host(url) + (_folder(url) if rule == "path" else "") for url in starts}
        # Only * is special, as in --url: a URL's own ? and [ stand for themselves.
        globs = (pattern if "*" in pattern else f"*{pattern}*" for pattern in exclude)
        self._excluded = [re.compile(translate(re.sub(r"[?\[]", r"[\g<0>]", glob))) for glob in globs]

    def excludes(self, url: str) -> bool:
        return any(pattern.match(url) for pattern in self._excluded)

    def holds(self, url: str) -> bool:
        return not self._roots.isdisjoint(self._roots_of(url))

    def _roots_of(self, url: str) -> Iterator[str]:
        root = _host(url)
        yield root
        if self._rule == "domain":
            while root := root.partition(".")[2]:
                yield root
        elif self._rule == "path":
            for name in urlsplit(url).path.split("/")[1:]:
                root = f"{root}/{name}"
                yield root
