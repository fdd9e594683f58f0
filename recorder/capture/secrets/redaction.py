"""Keeps secrets out of everything that is stored. Raise POLICY_VERSION with any change to what is kept."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from recorder.capture.secrets import discovery
from recorder.capture.secrets.discovery import Found
from recorder.capture.secrets.spellings import SHORTEST_SECRET, Search, as_bytes, spellings_of
from recorder.model.records import Headers
from recorder.model.secrets import MASK, REDACTED, Kind, is_secret
from recorder.model.url_secrets import text_without_secrets, without_secrets
from recorder.model.urls import without_userinfo

POLICY_VERSION = 2

ALLOWED_HEADERS = frozenset(
    """
    accept accept-ch accept-encoding accept-language accept-ranges access-control-allow-credentials
    access-control-allow-headers access-control-allow-methods access-control-allow-origin
    access-control-expose-headers access-control-max-age access-control-request-headers
    access-control-request-method age allow cache-control cf-mitigated connection content-digest
    content-disposition content-encoding content-language content-length content-location content-range
    content-security-policy content-type cross-origin-embedder-policy cross-origin-opener-policy
    cross-origin-resource-policy date etag expires host if-modified-since if-none-match last-modified link
    location memento-datetime origin permissions-policy pragma range referer referrer-policy refresh
    repr-digest retry-after sec-ch-ua sec-ch-ua-mobile sec-ch-ua-platform sec-fetch-dest sec-fetch-mode
    sec-fetch-site server strict-transport-security timing-allow-origin trailer transfer-encoding
    upgrade-insecure-requests user-agent vary via x-amzn-waf-action x-content-type-options x-frame-options
    x-requested-with x-robots-tag
    """.split()
)
_MEANS_PASSWORD = r"passw(?:or)?[dt]|passphrase|passcode|pwd|secret|(?<![a-z])(?:pass|pin|pw|otp)(?![a-z])"
_NAME = rf"[\w.%$\[\]-]{{0,60}}?(?:{_MEANS_PASSWORD})[\w.%\[\]-]{{0,30}}"
_FORM_PASSWORD = re.compile(rf"((?:^|[?&;#]){_NAME}=)[^&#\s]+", re.I)
_JSON_PASSWORD = re.compile(rf'("{_NAME}"\s*:\s*)(?:"(?:[^"\\]|\\.)*+"|\d+)', re.I)
_MULTIPART_PASSWORD = re.compile(rf'(name="{_NAME}"\r\n(?:[^\r]+\r\n)*\r\n).*?(?=\r\n--)', re.I | re.S)
_XML_PASSWORD = re.compile(rf"(<(?:\w+:)?{_NAME}(?:\s[^<>]*)?>)[^<]+", re.I)
_SITE_AND_REST = re.compile(r"^(https?://[^/?#]*)?(.*)", re.I | re.S)
_EMBEDDED_USERINFO = re.compile(r"(https?://)[^/?#\s\"'<>:]*+:[^/?#\s\"'<>]*@", re.I)
_STRING_OR_MASKED_NUMBER = re.compile(
    rf'("(?:[^"\\]++|\\.)*+"?)|(?<![\d.-])[\d.-]*+(?:{MASK.pattern}[\d.]*+)+'
)
_URL_HEADERS = ("location", "content-location", "referer", "refresh")


class Redactor:
    """The policy, and the secrets known in one capture."""

    def __init__(self) -> None:
        self.is_private = False
        """The server knows who is asking: by a login, one that came about in the visit, or a secret URL."""
        self._address = ""
        self._masks: dict[str, str] = {}
        self._secrets: set[str] = set()
        self._searches: dict[bool, tuple[int, Search]] = {}

    def learn(self, secret: str, mask: str = REDACTED) -> None:
        if len(secret) < SHORTEST_SECRET or secret in self._secrets:
            return
        self._secrets.add(secret)
        for spelling in spellings_of(secret):
            self._masks.setdefault(spelling, mask)

    def learn_address(self, url: str) -> None:
        """Takes the URL that was asked for. What is left of it once masked says which page this is."""
        self._address = unquote(without_secrets(without_userinfo(url)))
        found = list(discovery.in_url(url))
        self.is_private |= bool(found)
        self._learn_found(found)

    def learn_url(self, url: str) -> None:
        # A page's own `password=none-given` is masked in that URL, but not in every sentence.
        self._learn_found(
            found for found in discovery.in_url(url) if is_secret(Kind.TOKEN, found.value, is_sent=False)
        )

    def learn_headers(self, headers: Headers) -> None:
        for name, value in headers:
            if name.lower() in _URL_HEADERS:
                self.learn_url(value)
            elif name.lower() != "set-cookie":
                self._learn_found(discovery.in_header(name, value))
            elif self.is_private:
                self._learn_found(discovery.in_cookie(value))

    def learn_request(self, body: bytes) -> None:
        text = body.decode("latin-1")
        self.is_private |= _without_passwords(text) != text
        self._learn_found(discovery.in_request(text))

    def learn_response(self, body: str, media_type: str | None) -> None:
        was_private = self.is_private
        self._learn_found(discovery.in_response(body, media_type, was_private))
        if self.is_private and not was_private:
            self._learn_found(discovery.in_response(body, media_type, is_private=True))

    def _learn_found(self, secrets: Iterable[Found]) -> None:
        for found in secrets:
            if found.value not in self._address:
                self.is_private |= found.shows_login
                self.learn(found.value, found.mask)

    @property
    def knows_secrets(self) -> bool:
        return bool(self._masks)

    def _search(self, in_bytes: bool) -> Search:
        kept = self._searches.get(in_bytes)
        if kept is None or kept[0] != len(self._masks):
            masks = self._masks.copy()  # a large body is masked in a thread, while the visit goes on
            kept = self._searches[in_bytes] = len(masks), Search(as_bytes(masks) if in_bytes else masks)
        return kept[1]

    def text(self, text: str) -> str:
        return self._search(in_bytes=False).replace(text) if self._masks else text

    def in_place(self, text: str) -> str:
        """Masks secrets without changing the text's length, so that offsets and boxes still fit."""
        if not self._masks:
            return text
        return self._search(in_bytes=False).replace(text, lambda spelling: "█" * len(spelling))

    def body(self, body: bytes, media_type: str | None = None) -> bytes:
        if not self._masks:
            return body
        text = body.decode("latin-1")
        if (masked := self._search(in_bytes=True).replace(text)) == text:
            return body
        if (media_type or "").endswith("json"):  # a mask is no number
            masked = _STRING_OR_MASKED_NUMBER.sub(lambda found: found[1] or f'"{found[0]}"', masked)
        return masked.encode("latin-1")

    def prose(self, text: str) -> str:
        """Redacts text that may hold URLs, such as a header or an error message."""
        return self.text(text_without_secrets(_EMBEDDED_USERINFO.sub(r"\1", text)))

    def url(self, url: str) -> str:
        # A password that is also the site's name must not change which site this is.
        site, rest = _SITE_AND_REST.findall(without_secrets(without_userinfo(url)))[0]
        rest = self.text(_EMBEDDED_USERINFO.sub(r"\1", rest))
        return f"{site}{rest}"

    def headers(self, headers: Headers) -> Headers:
        return tuple(
            (name, self.prose(value) if name.lower() in ALLOWED_HEADERS else REDACTED)
            for name, value in headers
        )

    def request_body(self, body: bytes, media_type: str | None = None) -> bytes:
        return _without_passwords(self.body(body, media_type).decode("latin-1")).encode("latin-1")


def _without_passwords(body: str) -> str:
    """A password has no shape and may be too short to look for, so it is masked where it stands."""
    if re.search("pass|pw|secret|pin|otp", body, re.I):
        body = _JSON_PASSWORD.sub(rf'\1"{REDACTED}"', body)
        for pattern in (_FORM_PASSWORD, _MULTIPART_PASSWORD, _XML_PASSWORD):
            body = pattern.sub(rf"\1{REDACTED}", body)
    return body
