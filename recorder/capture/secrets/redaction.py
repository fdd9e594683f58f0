"""Keeps secrets out of everything that is stored. Raise POLICY_VERSION with any change to what is kept."""

import base64
import html
import json
import re
from contextlib import suppress
from urllib.parse import quote, quote_plus

from recorder.model.records import Headers
from recorder.model.urls import without_userinfo

POLICY_VERSION = 1
REDACTED = "[redacted]"
SHORTEST_SECRET = 4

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
# In a URL, only names that surely mean a password: `pin` or `pass` may be part of the page's address.
_URL_PASSWORD = re.compile(
    r"([?&;#][\w.%-]{0,60}?(?:passw(?:or)?[dt]|pwd|client_secret|access_token)=)[^&#\s]+", re.I
)
_SITE_AND_REST = re.compile(r"^(https?://[^/?#]*)?(.*)", re.I | re.S)
_EMBEDDED_USERINFO = re.compile(r"(https?://)[^/?#\s\"'<>:]*+:[^/?#\s\"'<>]*@", re.I)


def _spellings(secret: str) -> set[str]:
    in_json = json.dumps(secret)[1:-1]
    return {
        secret,
        quote(secret, safe=""),
        quote(secret, safe="!*'()"),
        quote(secret),
        quote_plus(secret),
        html.escape(secret),
        html.escape(secret, quote=False),
        html.escape(secret, quote=False).replace('"', "&quot;"),
        in_json,
        in_json.replace("/", "\\/"),
        json.dumps(secret, ensure_ascii=False)[1:-1],
        base64.b64encode(secret.encode()).decode().rstrip("="),
    }


def looks_like_token(value: str) -> bool:
    """Cookies also hold words such as "accepted", and masking those would maim the page."""
    return len(value) >= 24 or (
        len(value) >= 8 and bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
    )


class Redactor:
    """The policy, and the secrets known in one capture."""

    def __init__(self) -> None:
        self._spellings: set[str] = set()
        self._text: re.Pattern[str] | None = None
        self._bytes: re.Pattern[bytes] | None = None

    def learn(self, secret: str) -> None:
        if len(secret) < SHORTEST_SECRET or secret in self._spellings:
            return
        self._spellings |= _spellings(secret)
        ordered = sorted(self._spellings, key=len, reverse=True)
        encoded = [spelling.encode() for spelling in ordered]
        for encoding in ("utf-16-le", "utf-16-be", "cp1252"):
            for spelling in ordered:
                with suppress(UnicodeEncodeError):
                    encoded.append(spelling.encode(encoding))
        self._text = re.compile("|".join(map(re.escape, ordered)))
        self._bytes = re.compile(b"|".join(map(re.escape, dict.fromkeys(encoded))))

    @property
    def knows_secrets(self) -> bool:
        return self._text is not None

    def text(self, text: str) -> str:
        return self._text.sub(REDACTED, text) if self._text else text

    def in_place(self, text: str) -> str:
        """Masks secrets without changing the text's length, so that offsets and boxes still fit."""
        return self._text.sub(lambda found: "█" * len(found[0]), text) if self._text else text

    def body(self, body: bytes) -> bytes:
        return self._bytes.sub(REDACTED.encode(), body) if self._bytes else body

    def prose(self, text: str) -> str:
        """Redacts text that may hold URLs, such as a header or an error message."""
        return self.text(_URL_PASSWORD.sub(rf"\1{REDACTED}", _EMBEDDED_USERINFO.sub(r"\1", text)))

    def url(self, url: str) -> str:
        # A password that is also the site's name must not change which site this is.
        site, rest = _SITE_AND_REST.findall(without_userinfo(url))[0]
        return f"{site}{self.prose(rest)}"

    def headers(self, headers: Headers) -> Headers:
        return tuple(
            (name, self.prose(value) if name.lower() in ALLOWED_HEADERS else REDACTED)
            for name, value in headers
        )

    def request_body(self, body: bytes) -> bytes:
        text = self.body(body).decode("latin-1")
        if re.search("pass|pw|secret|pin|otp", text, re.I):
            text = _JSON_PASSWORD.sub(rf'\1"{REDACTED}"', text)
            for pattern in (_FORM_PASSWORD, _MULTIPART_PASSWORD, _XML_PASSWORD):
                text = pattern.sub(rf"\1{REDACTED}", text)
        return text.encode("latin-1")
