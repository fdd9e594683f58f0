"""Tells a secret from an ordinary parameter or field, by the shape of its name and of its value. Pure."""

import hashlib
import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache

REDACTED = "[redacted]"
MASK = re.compile(r"\[redacted(?:-\w+)?\]")
# Values that are secrets under any name: a JSON Web Token, and keys that carry their issuer's prefix.
SELF_EVIDENT = re.compile(
    r"eyJ(?:(?<![\w-]...)|(?<=%.....)|(?<=%25.....))[\w-]{8,}+\.[\w-]*+(?:\.[\w-]*+){0,2}\.[\w-]{8,}+"
    r"|[sr]k_(?:live|test)_\w{16,}|gh[pousr]_\w{30,}"
    r"|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abprs]-[\w-]{20,}|ya29\.[\w-]{20,}",
    re.A,
)


class Kind(Enum):
    """What a name says of its value."""

    PASSWORD = auto()
    LOGIN_TOKEN = auto()
    API_KEY = auto()
    SESSION = auto()
    SIGNATURE = auto()
    TOKEN = auto()
    """It may also say which document is meant, as in a share link."""
    AMBIGUOUS = auto()
    """The same, under a name such as `key` or `code`, which more often holds no secret."""


_KEY_ELSEWHERE = "cle|clef|clave|llave|chave|chiave|schluessel|schlussel|sleutel|klucz|nyckel"
# Each is matched against a name's words, in lower case and joined by spaces. The first match decides.
_NAMES = (
    (None, r"(page|paging|pagination|next|prev|previous|continuation|cursor|sync|delta|skip|cache) ?token$"),
    (Kind.PASSWORD, r"(pass ?(word|wort|wd|phrase|code)|pwd|(client|consumer|app|api) ?secret)$"),
    (Kind.PASSWORD, r"(mot ?de ?passe|\bmdp|contrasena|\bsenha|kennwort|wachtwoord|\bhaslo|losenord)$"),
    (
        Kind.API_KEY,
        rf"\bapi ?({_KEY_ELSEWHERE})$|\b({_KEY_ELSEWHERE}|key) ?(d[ae]? |di )?(api|acc?ess?o?)$",
    ),
    (Kind.LOGIN_TOKEN, r"(access|refresh|\bid|auth|authentication|session|bearer) ?tokens?( hint)?$"),
    (Kind.LOGIN_TOKEN, r"\b(authorization|bearer)$"),
    (Kind.API_KEY, r"(api|\bapp|application|secret|subscription|private|consumer|developer) ?keys?$"),
    (Kind.API_KEY, r"(api|private|security) ?token$"),
    (Kind.SESSION, r"(session|sess) ?(id|key)$"),
    (Kind.SIGNATURE, r"(signature|\bsig|hmac|credential|access ?key ?id)$"),
    (Kind.TOKEN, r"(tokens?|secret|\bjwt|\bauth|\bcredentials|assertion|saml ?response)( value| \d+)?$"),
    (Kind.TOKEN, r"(access|auth|share|sharing|resource|licen[cs]e|signing|\brl) ?key$"),
    (Kind.TOKEN, r"(auth|authorization|access|device|reset|login|invite) ?code$|(code|oauth) ?verifier$"),
    (Kind.AMBIGUOUS, r"^(key|code|ticket|pass|pw|otp|sid|session|appid|access|refresh|user ?key|hdnts)$"),
    (
        Kind.TOKEN,
        r"\b(jeton|token)( (d[ae]?|di))? ?(acc?ess?o?)?$|\b(secreto|segredo|segreto|geheim\w*)$",
    ),
    (Kind.AMBIGUOUS, rf"^({_KEY_ELSEWHERE}|codigo|codice|firma|assinatura|signatur|sitzung|sesion|sessao)$"),
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_READABLE = re.compile(r"\d*+(?:[A-Z]{1,15}|[a-z]{0,15}+(?:[A-Z][a-z]{2,15}+)*+)\d*+")
_SWITCH = re.compile(r"true|false|yes|no|on|off|null|none|undefined|[01]?", re.I)
# A manual's YOUR_API_KEY, a ledger's public address, a URL or a path.
_PUBLIC = re.compile(r"[A-Z]+(?:_[A-Z]+)+|0x[0-9a-fA-F]{40}|https?://.*|(?:/[a-z0-9_.-]+)+/?")
_LONGEST_FINGERPRINT = 12


@lru_cache(4096)
def kind_of(name: str) -> Kind | None:
    """The same for any spelling: `access_token`, `accessToken`, `X-Access-Token` or `auth[access_token]`."""
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))
    words = " ".join(_WORD.findall(unaccented)).lower()
    return next((kind for kind, pattern in _NAMES if re.search(pattern, words)), None)


def looks_like_token(value: str) -> bool:
    """Cookies also hold words such as "accepted", and masking those would maim the page."""
    return len(value) >= 24 or (
        len(value) >= 8 and bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
    )


def looks_random(value: str) -> bool:
    """False for words, numbers and names made of them, such as `annual-report-2026`."""
    runs = re.findall("[A-Za-z0-9]{8,}", value)
    return bool(_UUID.search(value)) or not all(map(_READABLE.fullmatch, runs))


def is_secret(kind: Kind, value: str, *, is_sent: bool) -> bool:
    """`is_sent` is for a value in a request. In a page, a short one is more likely an example or code."""
    if MASK.search(value) or _SWITCH.fullmatch(value):
        return False
    if is_sent and kind in (Kind.PASSWORD, Kind.LOGIN_TOKEN, Kind.API_KEY):
        return True
    if _PUBLIC.fullmatch(value):
        return False
    if kind is Kind.AMBIGUOUS:
        return len(value) >= 16 and looks_random(value)
    is_long_number = len(value) >= 16 and value.isdigit()
    return looks_random(value) or is_long_number or (len(value) >= 12 and looks_like_token(value))


def mask_for(kind: Kind, value: str) -> str:
    """A value that may name a document leaves a fingerprint, so that two documents stay two pages.

    The fingerprint is much shorter than the value, so trying every value does not single out the right one.
    """
    if kind not in (Kind.TOKEN, Kind.AMBIGUOUS):
        return REDACTED
    digest = hashlib.sha256(value.encode(errors="replace")).hexdigest()
    return f"[redacted-{digest[: min(len(value) // 2, _LONGEST_FINGERPRINT)]}]"


def masked_tokens(masked: str, original: str) -> list[tuple[tuple[int, int], str]]:
    """Each token's span in `original` with its mask. Empty unless masks are all that the two differ in."""
    pieces = re.split(rf"({MASK.pattern}|█+)", masked)
    if len(pieces) == 1 or not (original.startswith(pieces[0]) and original.endswith(pieces[-1])):
        return []
    found = re.fullmatch(r"([\w%+/=.~:|!*-]+)".join(map(re.escape, pieces[::2])), original)
    if found is None or not all(map(looks_like_token, found.groups())):
        return []
    return [(found.span(number), mask) for number, mask in enumerate(pieces[1::2], 1)]
