"""Finds and masks the secrets in URLs. Pure.

Page identity rests on this, so a change here needs a new POLICY_VERSION and a new INDEX_VERSION.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Annotated, NamedTuple
from urllib.parse import unquote

from pydantic import AfterValidator

from recorder.model.secrets import MASK, REDACTED, SELF_EVIDENT, Kind, is_secret, kind_of, mask_for

# In a path, a browser spells the braces with percent signs.
PLACEHOLDER = re.compile(r"\$(?:\{|%7B)([A-Za-z_][A-Za-z0-9_]*)(?:\}|%7D)")
_SHORTEST_ECHO = 8


class Secret(NamedTuple):
    start: int
    end: int
    value: str
    """Without percent-encoding."""
    kind: Kind

    @property
    def mask(self) -> str:
        return mask_for(self.kind, self.value)


class _Syntax(NamedTuple):
    name: re.Pattern[str]
    value_in_url: re.Pattern[str]
    value_in_text: re.Pattern[str]


def _syntax(opener: str, equals: str, closer: str) -> _Syntax:
    return _Syntax(
        re.compile(
            rf"({opener})((?:[\w.$\[\]-]|%5[BDF]|%2[DE]|%C3%[89AB][\dA-F]){{1,80}}+){equals}", re.I | re.A
        ),
        re.compile(rf"(?:(?!{closer}|;[\w.-]+=)[^&#])*+", re.I),
        re.compile(rf"(?:(?!{closer})[\w%+/=.~:|!*-])*(?<![.:!*])", re.I | re.A),
    )


# A URL's own parameters, those of a URL inside one of them, and those of a URL inside that.
_SYNTAXES = (
    _syntax("[?&;#]", "=", "&"),
    _syntax("%(?:3F|26|3B|23)", "%3D", "%2[36]"),
    _syntax("%25(?:3F|26|3B|23)", "%253D", "%(?:25)?2[36]"),
)


def secrets_in(text: str, *, is_url: bool) -> Iterator[Secret]:
    """The text is one URL, or else prose or markup, where punctuation ends a URL."""
    for depth, syntax in enumerate(_SYNTAXES):
        value_pattern = syntax.value_in_url if is_url else syntax.value_in_text
        read = 0
        for found in syntax.name.finditer(text):
            if found.start() < read or not (kind := kind_of(unquote(found[2]))):
                continue
            spelt = value[0] if (value := value_pattern.match(text, found.end())) else ""
            if found[1] == ";" and kind is Kind.SESSION:  # a parameter of the path, which goes on after it
                spelt = re.split("[/?;]", spelt)[0]
            if secret := _secret(kind, spelt, found.end(), depth, is_url):
                yield secret
            if secret or not is_url:  # a long text is read only once
                read = found.end() + len(spelt)
    for found in SELF_EVIDENT.finditer(text):
        yield Secret(found.start(), found.end(), found[0], Kind.TOKEN)


def _secret(kind: Kind, spelt: str, start: int, depth: int, is_url: bool) -> Secret | None:
    value = spelt
    for _ in range(depth + 1):
        value = unquote(value)
    if PLACEHOLDER.search(value):
        return None
    if is_secret(kind, value, is_sent=is_url):
        return Secret(start, start + len(spelt), value, kind)
    return None


def _masked(text: str, secrets: Iterable[Secret]) -> str:
    pieces, done = [], 0
    for secret in sorted(secrets, key=lambda secret: (secret.start, -secret.end)):
        if secret.start >= done:
            pieces += [text[done : secret.start], secret.mask]
        done = max(done, secret.end)
    return "".join([*pieces, text[done:]])


def _placeholders(url: str) -> Iterator[Secret]:
    """Those that stand for a value which says who is asking, and so is no part of the page's address."""
    for found in _SYNTAXES[0].name.finditer(url):
        kind, placeholder = kind_of(unquote(found[2])), PLACEHOLDER.match(url, found.end())
        if kind and placeholder and mask_for(kind, placeholder[0]) == REDACTED:
            yield Secret(*placeholder.span(), placeholder[0], kind)


def holds_secret(url: str) -> bool:
    return any(secrets_in(url, is_url=True))


def is_masked(url: str) -> bool:
    """Whether a secret was taken out of the URL. A search for the word "[redacted]" is an ordinary URL."""
    url = unquote(url)
    names = (found[2] for found in _SYNTAXES[0].name.finditer(url) if url.startswith(REDACTED, found.end()))
    return any(map(kind_of, names)) or any(mask != REDACTED for mask in MASK.findall(url))


def without_secrets(url: str) -> str:
    """The URL as it is stored. Applying this again changes nothing."""
    secrets = list(secrets_in(url, is_url=True))
    masked = _masked(url, [*secrets, *_placeholders(url)])
    path_start = site.end() if (site := re.match(r"\w+://[^/?#]*", masked)) else 0
    for secret in secrets:
        if secret.end - secret.start >= _SHORTEST_ECHO and not secret.value.isalpha():
            echo = url[secret.start : secret.end]
            masked = masked[:path_start] + masked[path_start:].replace(echo, secret.mask)
    return masked


@lru_cache(maxsize=1024)  # most headers are the same from one response to the next
def text_without_secrets(text: str) -> str:
    """For a message or a header that may hold URLs."""
    return re.sub(r"""[^\s"<>]+""", lambda word: _word_without_secrets(word[0]), text)


def _word_without_secrets(word: str) -> str:
    url = word.rstrip(".,:;)'")
    return _masked(url, secrets_in(url, is_url=True)) + word[len(url) :]


StoredUrl = Annotated[str, AfterValidator(without_secrets)]
"""A model's field that masks what it is given, also when it is read from an entry that was not masked."""
