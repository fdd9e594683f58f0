"""Which of a visit's cookies a browser would send for a document of the page."""

from functools import cache
from typing import TYPE_CHECKING, Any

from recorder.capture.http.cookies import Cookies
from recorder.model.evidence import Relation
from recorder.model.urls import endpoint

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_CROSSING_SITES = {"embedded": ("None",), "linked": ("None", "Lax")}


def cookies_for(cookies: list[dict[str, Any]], page_url: str, relation: Relation) -> Cookies:
    """A page must not have a document fetched from another site under the user's login there."""
    host = endpoint(page_url)[0]
    allowed = [
        cookie
        for cookie in cookies
        if cookie.get("sameSite", "Lax") in _CROSSING_SITES[relation]
        or _is_same_site(host, cookie["domain"].removeprefix("."))
    ]
    return Cookies({"cookies": allowed})


def _is_same_site(host: str, other: str) -> bool:
    if host == other:
        return True
    is_address = ":" in host or host.rpartition(".")[2].isdecimal()
    site = None if is_address else _suffixes().privatesuffix(host)
    return site is not None and site == _suffixes().privatesuffix(other)


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
