"""Finds the secrets that a request or a response holds, so that they can be masked wherever they appear.

What a server gives to anyone is evidence, even a key in a manual. So less is taken for a secret in an
anonymous visit than in a private one: the URLs that the page uses, and the tokens of a login.
"""

import html
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from recorder.model.secrets import REDACTED, Kind, is_secret, kind_of, looks_random, mask_for
from recorder.model.url_secrets import secrets_in

_NAME = r"(?P<name>[\w.$\[\]-]{2,80}+)"
_VALUE = r"(?:(?:Bearer|Basic|Token) )?(?P<value>[\w%+/=.~:|!*$@#^-]{8,}+)"
_QUOTED = rf"""["'`]{_VALUE}["'`]"""
_START = r"(?<![\w.$\[\]-])"
_FIELDS = tuple(
    re.compile(pattern, re.A)
    for pattern in (
        # JSON, a script's object or assignment, an attribute
        rf"""{_START}{_NAME}["']?\]?\s*+[:=]\s*+(?={_QUOTED})""",
        # "token": {"value": "..."}
        rf'"{_NAME}"\s*+:\s*+\{{(?=[^{{}}]{{0,200}}?"(?:value|raw|key|id)"\s*+:\s*+{_QUOTED})',
        # setItem("token", "...")
        rf"""\(["']{_NAME}["'],\s*+{_QUOTED}""",
        # <input>, <meta>, and {"name": "token", "value": "..."}
        rf"""(?:name|key|id)"?[=:]\s?["']?{_NAME}[^<>{{}}]{{0,200}}?(?:value|content)"?[=:]\s?["']?{_VALUE}""",
        rf"""value=["']{_VALUE}["'][^<>]{{0,200}}?name=["']{_NAME}""",
        # multipart
        rf'name="{_NAME}"\r\n(?:[^\r]++\r\n){{0,5}}\r\n{_VALUE}\r\n',
        # XML
        rf"<(?:\w+:)?{_NAME}(?:\s[^<>]{{0,200}})?>\s*+{_VALUE}\s*+</",
    )
)
_LIST = re.compile(rf'"{_NAME}"\s*+:\s*+\[([^\[\]{{}}]*+)\]', re.A)
_FORM = re.compile(r"[\w.%\[\]-]+=\S*\s*")
_SCRIPT = re.compile(r"<script\b[^<>]*+>(?:[^<]++|<(?!/script))*+", re.I)
_STYLE_OR_TAG = re.compile(r"<style\b[^<>]*+>[^<]*+|<[^<>=]*+=[^<>]*+", re.I)
_ESCAPE = re.compile(r"""\\(?<!\\\\)\\*+(?:(?:u00|x)([2-7][0-9a-fA-F])|(["'/]))""")
_ENTITY = re.compile(r"&(?:amp|quot|apos|#\d{2,3}|#x[0-9a-fA-F]{2});")
_NOT_TEXT = re.compile(r"(?:image/(?!svg)|audio/|video/|font/|application/(?:pdf|zip|wasm|font))")

_OF_LOGIN = (Kind.LOGIN_TOKEN,)
# As a field, `key`, `code` or `signature` is nearly always the page's own data.
_OF_PRIVATE_VISIT = (Kind.PASSWORD, Kind.LOGIN_TOKEN, Kind.API_KEY, Kind.SESSION, Kind.TOKEN)
_PARTS_OF_LOGIN = ("access", "refresh", "session", "sid")


class Found(NamedTuple):
    value: str
    mask: str
    shows_login: bool = False


def is_searchable(media_type: str | None, body: bytes) -> bool:
    return not (_NOT_TEXT.match(media_type or "") or b"\0" in body[:1000] or body.startswith(b"%PDF"))


def in_url(url: str) -> Iterator[Found]:
    for secret in secrets_in(url, is_url=True):
        spelt = url[secret.start : secret.end]
        if secret.kind is not Kind.PASSWORD and len(spelt) < 8:  # `api_key=demo` must not mask every "demo"
            parameter = re.split("[?&;#]", url[: secret.start])[-1]
            yield Found(parameter + spelt, parameter + secret.mask)
        else:
            yield from (Found(value, secret.mask) for value in (secret.value, spelt, unquote_plus(spelt)))


def in_header(name: str, value: str) -> Iterator[Found]:
    kind, token = kind_of(name), value.rpartition(" ")[2]
    if kind and kind in _OF_PRIVATE_VISIT and is_secret(kind, token, is_sent=False):
        yield Found(token, REDACTED, kind in _OF_LOGIN)


def in_cookie(set_cookie: str) -> Iterator[Found]:
    """Only a session's: other cookies may hold the ID of the very document that is shown."""
    for line in set_cookie.splitlines():
        name, _, value = line.partition(";")[0].partition("=")
        is_session = kind_of(name) or re.search(r"sess|sid\b|auth", name, re.I)
        if is_session and is_secret(Kind.SESSION, value, is_sent=False):
            yield Found(value, REDACTED)
            yield Found(unquote(value), REDACTED)


def in_request(body: str) -> Iterator[Found]:
    text = _unescaped(body)
    yield from _in_fields(text, _OF_PRIVATE_VISIT, (*_PARTS_OF_LOGIN, "code"))
    yield from _in_links(f"?{text}")
    if _FORM.fullmatch(body):  # a form's field may hold JSON
        yield from _in_fields(_unescaped(unquote(body)), _OF_PRIVATE_VISIT)


def in_response(body: str, media_type: str | None, is_private: bool) -> Iterator[Found]:
    media_type, start = media_type or "", body[:200].lstrip()
    if _FORM.fullmatch(body):
        yield from _in_fields(re.sub(r"=([^&\s]*)", r'="\1"', unquote(body)), _OF_LOGIN)
        yield from _in_links(f"?{body}")
    elif is_private and "script" in media_type:  # code is full of names such as `auth.forgot_password_link`
        text = _unescaped(body)
        secrets = (*_in_fields(text, _OF_PRIVATE_VISIT), *_in_links(text))
        yield from (found for found in secrets if looks_random(found.value))
    elif is_private:
        text = _unescaped(body)
        yield from _in_fields(text, _OF_PRIVATE_VISIT, _PARTS_OF_LOGIN)
        yield from _in_links(text)
    elif "json" in media_type or (start.startswith(("{", "[")) and "script" not in media_type):
        text = _unescaped(body)
        yield from _in_fields(text, _OF_LOGIN)
        yield from _in_links(text)
    elif "html" in media_type or (start.startswith("<") and not media_type):
        scripts = _unescaped("\n".join(_SCRIPT.findall(body)))
        yield from _in_fields(scripts, _OF_LOGIN)
        yield from _in_links(scripts)
        yield from _in_links(_unescaped("\n".join(_STYLE_OR_TAG.findall(body))))
    elif media_type == "text/css":
        yield from _in_links(body)


def _unescaped(text: str) -> str:
    """JSON inside a string or an attribute then reads as JSON."""
    text = _ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), text)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _in_links(text: str) -> Iterator[Found]:
    for secret in secrets_in(text, is_url=False):
        # A script's `a&&token==b.sha256sum` has the shape of a parameter too.
        if not re.fullmatch(r"[=!].*|[A-Za-z_]+(?:\.[A-Za-z_]+\d{0,3})+", secret.value):
            yield Found(secret.value, secret.mask)
            yield Found(text[secret.start : secret.end], secret.mask)


def _in_fields(text: str, kinds: Collection[Kind], ambiguous: Collection[str] = ()) -> Iterator[Found]:
    for name, value in _fields(text):
        kind = kind_of(name)
        if kind and (kind in kinds or name in ambiguous) and is_secret(kind, value, is_sent=False):
            yield Found(value, mask_for(kind, value), kind in _OF_LOGIN)


def _fields(text: str) -> Iterator[tuple[str, str]]:
    if not re.search("token|key|secret|pass|pwd|sess|sid|auth|bearer|jwt|code|access|refresh", text.lower()):
        return
    for pattern in _FIELDS:
        for found in pattern.finditer(text):
            yield found["name"], found["value"]
    for found in _LIST.finditer(text):
        for item in re.finditer(_QUOTED, found[2]):
            yield found["name"], item["value"]
