"""What one capture may use to log in, and where each part may be sent."""

import base64
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies

from recorder.capture.secrets.redaction import Redactor
from recorder.files.reading import read_text_file
from recorder.model.errors import InputError
from recorder.model.home import user_folder
from recorder.model.profile import Profile
from recorder.model.records import Headers
from recorder.model.secrets import looks_like_token
from recorder.model.urls import normalise, origin


def saved_login(profile_name: str) -> Path:
    return user_folder() / "logins" / f"{re.sub(r'[^A-Za-z0-9_.-]', '_', profile_name).lower()}.json"


def _from_environment(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise InputError(f"The profile needs the environment variable {name}, which is not set.")
    return value


@dataclass
class Credentials:
    redactor: Redactor = field(default_factory=Redactor)
    by_origin: dict[str, dict[str, str]] = field(default_factory=dict)
    storage_state: dict[str, Any] | None = None
    typed_secret: bool = False
    step_values: dict[str, str] = field(default_factory=dict)
    """The values that steps type, by the name of the caller's environment variable."""

    @property
    def logged_in(self) -> bool:
        return bool(self.by_origin or self.storage_state or self.typed_secret)

    def has_saved_login_for(self, url: str) -> bool:
        """Whether the saved state has a cookie or stored values of this site, expired or not."""
        state, host = self.storage_state or {}, f".{urlsplit(url).hostname}"
        domains = (f".{cookie.get('domain', '').lstrip('.')}" for cookie in state.get("cookies", []))
        origins = (site.get("origin") for site in state.get("origins", []))
        return any(map(host.endswith, domains)) or origin(url) in origins

    def headers_for(self, url: str) -> Headers:
        return tuple(self.by_origin.get(origin(url), {}).items())

    def learn_session(self, response_headers: Headers) -> None:
        """A session cookie handed to a logged-in visitor is as secret as the login."""
        if not self.logged_in:
            return
        for name, value in response_headers:
            if name.lower() != "set-cookie":
                continue
            for line in value.splitlines():
                self.learn_token(line.partition(";")[0].partition("=")[2].strip())

    def learn_token(self, value: str) -> None:
        # A stored value may be JSON with the token somewhere inside.
        parts = re.findall(r'"([^"\\ ]{16,})"(?!\s*:)', value) if value[:1] in '{["' else [value]
        for part in parts:
            if looks_like_token(part) and " " not in part and not part.startswith(("http://", "https://")):
                self.redactor.learn(part)
                self.redactor.learn(unquote(part))

    def learn_proxies(self) -> None:
        """Learns the proxies' passwords. Call it where the page is captured: each machine has its own."""
        for proxy in getproxies().values():
            if found := re.search(r"([^/:@]*):([^/]*)@", proxy.partition("://")[2] or proxy):
                self.basic(unquote(found[1]), unquote(found[2]))

    def basic(self, username: str, password: str) -> str:
        self.redactor.learn(password or username)
        self.redactor.learn(f"{username}:{password}")
        return f"Basic {base64.b64encode(f'{username}:{password}'.encode()).decode()}"


def gather(url: str, profile: Profile, url_values: Mapping[str, str] | None = None) -> Credentials:
    """`url_values` are what a source's URL took from the environment, by the names of the variables."""
    credentials, login = Credentials(), profile.login
    parts = urlsplit(url)
    if parts.username or parts.password:
        basic = credentials.basic(unquote(parts.username or ""), unquote(parts.password or ""))
        credentials.by_origin[origin(url)] = {"Authorization": basic}
    credentials.redactor.learn_address(url)
    for name, value in (url_values or {}).items():
        # Where the URL's shape does not show the secret, the variable's name tells two such pages apart.
        credentials.redactor.learn(value, f"[redacted-{name}]")
    headers = {name: _from_environment(variable).strip() for name, variable in login.headers_env.items()}
    for name, value in headers.items():
        if not value.isascii() or not value.isprintable():
            raise InputError(
                f"The value for the header {name} holds a line break or other unusable character."
            )
        credentials.redactor.learn(value)
        for part in re.split(r"[\s;,]+", value):
            credentials.redactor.learn(part if len(part) > 6 and part == value.split()[-1] else "")
            credentials.learn_token(part.partition("=")[2])
    if login.username_env and login.password_env:
        username, password = _from_environment(login.username_env), _from_environment(login.password_env)
        headers["Authorization"] = credentials.basic(username, password)
    if headers and login.origin:
        credentials.by_origin.setdefault(origin(normalise(login.origin)), {}).update(headers)
    for step in profile.steps:
        if step.value_env:
            credentials.step_values[step.value_env] = _from_environment(step.value_env)
            credentials.redactor.learn(credentials.step_values[step.value_env])
            credentials.typed_secret = True
    file = Path(login.storage_state) if login.storage_state else saved_login(profile.name)
    if login.storage_state or file.exists():
        _load_storage_state(credentials, file)
    credentials.redactor.is_private |= credentials.logged_in or bool(url_values)
    return credentials


def _load_storage_state(credentials: Credentials, file: Path) -> None:
    try:
        state = json.loads(read_text_file(file))
        values = [
            cookie["value"] for cookie in state.get("cookies", []) if cookie["name"] or cookie["domain"]
        ]
        for site in state.get("origins", []):
            values += [item["value"] for item in site.get("localStorage", [])]
            values.append(json.dumps(site.get("indexedDB", [])))
        for value in values:
            credentials.learn_token(value)
        for cookie in state.get("cookies", []):
            # Scripts cannot read these, so they are the session whatever they look like.
            if cookie.get("httpOnly") and len(cookie["value"]) >= 8:
                credentials.redactor.learn(cookie["value"])
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{file} is not a Playwright storage-state file.") from None
    credentials.storage_state = state
