"""What the addresses on the way to a document say about a login."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

_LOGIN = (
    r"log[-_]?[io]n|sign[-_]?[io]n|anmeld(?:en|ung)|connexion|inloggen|iniciar[-_]sesion|accedi|entrar"
    r"|logowanie|logga[-_]in|kirjaudu"
)
_LOGIN_SERVICE = r"sso|oauth2?|oidc|openid|saml2?|idp|adfs|cas|authori[sz]e|auth|authenticate|accounts"
_NAMES_LOGIN = re.compile(rf"(?:wp-|user[-_]?|service)?(?:{_LOGIN})(?:\.\w+)?", re.I)
_NAMES_SERVICE = re.compile(_LOGIN_SERVICE, re.I)
# The parameters that start a sign-in in OAuth and OpenID Connect, SAML, and WS-Federation.
_SIGN_ON_REQUESTS = (
    {"client_id", "response_type"},
    {"client_id", "redirect_uri"},
    {"samlrequest"},
    {"wtrealm"},
)


class Journey(NamedTuple):
    was_moved: bool
    asked_for_login: bool
    ends_at_login: bool
    promises_return: bool
    """An address on the way names the one asked for, to go back to afterwards."""
    began_sign_on: bool


def journey(addresses: Sequence[str]) -> Journey:
    asked, shown = addresses[0], addresses[-1]
    was_moved = _place(asked) != _place(shown)
    later = addresses[1:] if was_moved else ()
    host, *steps = _place(asked)
    last = steps[-1] if steps else host.partition(".")[0]
    return Journey(
        was_moved=was_moved,
        asked_for_login=bool(_NAMES_LOGIN.fullmatch(last)) or _is_sign_on_request(asked),
        ends_at_login=was_moved and is_login_address(shown),
        promises_return=any(_names_for_return(address, asked) for address in later),
        began_sign_on=any(map(_is_sign_on_request, later)),
    )


def is_login_address(url: str) -> bool:
    try:
        host, *steps = _place(url)
    except ValueError:  # a link may hold anything
        return False
    names = (host.partition(".")[0], *steps)
    is_named = any(_NAMES_LOGIN.fullmatch(name) or _NAMES_SERVICE.fullmatch(name) for name in names)
    return is_named or _is_sign_on_request(url)


def _place(url: str) -> list[str]:
    """The host, then each step of the path and of an application's route in the fragment."""
    parts = urlsplit(url)
    route = parts.fragment.lstrip("!").partition("?")[0]
    path = parts.path.partition(";")[0] + (route if route.startswith("/") else "")
    return [parts.netloc.rpartition("@")[2], *filter(None, unquote(path).split("/"))]


def _parameters(url: str) -> list[tuple[str, str]]:
    parts = urlsplit(url)
    return parse_qsl(f"{parts.query}&{parts.fragment.partition('?')[2]}")


def _is_sign_on_request(url: str) -> bool:
    names = {name.lower() for name, _ in _parameters(url)}
    return any(request <= names for request in _SIGN_ON_REQUESTS)


def _names_for_return(url: str, asked: str) -> bool:
    wanted = _place(asked)[1:]
    for _, value in _parameters(url):
        if value.startswith(("/", "http://", "https://")):
            steps = [step for step in unquote(value).partition("?")[0].split("/") if step]
            if steps[-len(wanted) :] == wanted if wanted else value == "/":
                return True
    return False
