"""Cookies along one chain of redirects, starting from a saved login if there is one."""

import re
from email.message import Message
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from types import SimpleNamespace
from typing import Any
from urllib.request import Request

from recorder.model.records import Headers


class Cookies:
    def __init__(self, storage_state: dict[str, Any] | None) -> None:
        # A cookie set without a Domain goes back to that very host alone, as in a browser.
        self._jar = CookieJar(DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))
        for saved in (storage_state or {}).get("cookies", []):
            domain, expires = saved["domain"], saved.get("expires", -1)
            shared = domain.startswith(".")
            self._jar.set_cookie(
                Cookie(
                    version=0,
                    name=saved["name"],
                    value=saved["value"],
                    port=None,
                    port_specified=False,
                    domain=domain if "." in domain else f"{domain}.local",  # the jar's name for a bare host
                    domain_specified=shared,
                    domain_initial_dot=shared,
                    path=saved.get("path", "/"),
                    path_specified=True,
                    secure=saved.get("secure", False),
                    expires=int(expires) if expires > 0 else None,
                    discard=False,
                    comment=None,
                    comment_url=None,
                    rest={"SameSite": saved.get("sameSite", "Lax")},
                )
            )

    def saved(self) -> list[dict[str, Any]]:
        """In the form of a saved login."""
        return [
            {
                "name": cookie.name,
                "value": cookie.value,
                "domain": re.sub(r"^([^.]+)\.local$", r"\1", cookie.domain),
                "path": cookie.path,
                "secure": cookie.secure,
                "sameSite": (cookie.get_nonstandard_attr("SameSite") or "Lax").capitalize(),
            }
            for cookie in self._jar
        ]

    def headers_for(self, url: str) -> Headers:
        self._jar.add_cookie_header(request := Request(url))
        return tuple(request.header_items())

    def receive(self, url: str, headers: Headers) -> None:
        message = Message()
        for name, value in headers:
            message[name] = value
        response: Any = SimpleNamespace(info=lambda: message)
        self._jar.extract_cookies(response, Request(url))
