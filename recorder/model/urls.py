"""URLs as people type them and as browsers resolve them."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from pydantic_core import Url, ValidationError

from recorder.model.errors import InputError
from recorder.model.url_secrets import without_secrets

MAX_URL_LENGTH = 16_000
_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.I)
_ESCAPE = re.compile(r"%([0-9a-f]{2})", re.I)
_USERINFO = re.compile(r"^((?:[a-z][a-z0-9+.-]*:)?[/\\]*)[^/?#\\]*@", re.I)


def without_userinfo(url: str) -> str:
    return _USERINFO.sub(r"\1", url)


def with_scheme(typed: str) -> str:
    typed = typed.strip()
    return typed if _HAS_SCHEME.match(typed) else f"https://{typed}"


def normalise(typed: str) -> str:
    """The URL a browser would request for what was typed. A bare host gets https."""
    # Up to the last @, since a mistyped password may hold the very characters that end one.
    shown = re.sub(r"^(\w+://)?.*@", r"\1", without_secrets(typed.strip()[:MAX_URL_LENGTH]), flags=re.S)[:200]
    if len(typed) > MAX_URL_LENGTH:
        raise InputError(f"The URL {shown!r}... is longer than {MAX_URL_LENGTH} characters.")
    if re.search(r"[\x00-\x1f\x7f]", typed.strip()):
        raise InputError(f"{shown!r} is not a valid URL: it holds a control character.")
    try:
        url = Url(with_scheme(typed))
    except ValidationError as error:
        cause = error.errors()[0].get("ctx", {}).get("error", "it is malformed")
        raise InputError(f"{shown!r} is not a valid URL: {cause}.") from None
    if url.scheme not in ("http", "https"):
        raise InputError(f"{shown!r} is not an http or https URL.")
    named_outright = _HAS_SCHEME.match(typed.strip())
    if not named_outright and not re.match(r"localhost\b|[^/.\s]+[.:][^/\s]|\[", typed.strip()):
        raise InputError(f"{shown!r} is not a URL. Start it with https:// or http://.")
    return str(url)


def endpoint(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (443 if parts.scheme in ("https", "wss") else 80)


def origin(url: str) -> str:
    parts = urlsplit(without_userinfo(url))
    return f"{parts.scheme}://{parts.netloc}"


def site_host(site: str) -> str:
    """The host of a site named by its host or by any of its URLs."""
    return endpoint(normalise(site if "://" in site else f"https://{site}"))[0]


def rule_for(url: str) -> str:
    """A URL's host as an allowed-hosts rule: with its port, unless that is the usual one."""
    parts = urlsplit(url)
    host = (parts.hostname or "").rstrip(".")
    return (f"[{host}]" if ":" in host else host) + (
        f":{parts.port}" if parts.port not in (None, 80, 443) else ""
    )


def host_rule(typed: str) -> str:
    """In lower case and punycode. `*.` before a host means its subdomains."""
    name = typed.strip().removeprefix("*.")
    rule = rule_for(normalise(name if "://" in name else f"https://{name}"))
    return f"*.{rule}" if typed.strip().startswith("*.") else rule


def is_allowed(url: str, rules: Sequence[str]) -> bool:
    host = rule_for(url)
    return any(host.endswith(rule[1:]) if rule.startswith("*.") else host == rule for rule in rules)


def _canonical_escape(escape: re.Match[str]) -> str:
    """RFC 3986, 6.2.2: the case of an escape means nothing, and nor does escaping an unreserved character."""
    character = chr(int(escape[1], 16))
    return character if re.fullmatch(r"[A-Za-z0-9_~-]", character) else escape[0].upper()


def page_address(url: str) -> str:
    """The address of the page that a URL opens: masked, and without a fragment that is not an app's route."""
    url = _ESCAPE.sub(_canonical_escape, without_secrets(url))
    address, _, fragment = url.partition("#")
    return url if fragment.startswith(("/", "!")) else address
