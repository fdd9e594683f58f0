"""What the user's logins may do on pages that a site named, and not the user."""

import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, urlsplit

from recorder.model.profile import Profile
from recorder.model.secrets import Kind, kind_of
from recorder.model.urls import normalise, origin

_SIGNS_OUT = re.compile(
    r"(?<![a-z])(?:(?:log|sign)[-_]?(?:out|off)|abmeld|deconnexion|cerrar[-_]?sesion)", re.I
)


class Logins:
    def __init__(self, named: Iterable[str], profile: Profile) -> None:
        urls = list(named)
        self._origins = set(map(origin, urls))
        if profile.login.origin:
            self._origins.add(origin(normalise(profile.login.origin)))
        self._fills_fields = any(step.action == "fill" for step in profile.steps)
        self._userinfo: dict[str, str] = {}
        for url in urls:
            if userinfo := urlsplit(url).netloc.rpartition("@")[0]:
                self._userinfo.setdefault(origin(url), userinfo)

    def applied(self, url: str) -> str:
        """Adds the password of a URL that the user named to another URL of the same origin."""
        userinfo = "@" not in urlsplit(url).netloc and self._userinfo.get(origin(url))
        return url.replace("://", f"://{userinfo}@", 1) if userinfo else url

    def objection(self, url: str) -> str | None:
        if self._fills_fields and origin(url) not in self._origins:
            return "the profile types into fields, and you did not name this origin"
        return None


def signs_in(url: str) -> bool:
    return any(kind_of(name) is Kind.PASSWORD for name, _ in parse_qsl(urlsplit(url).query))


def signs_out(url: str) -> bool:
    parts = urlsplit(url)
    return bool(_SIGNS_OUT.search(f"{parts.path}?{parts.query}"))
