"""Where a link leads, apart from what differs between two loads of a page."""

import re
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlencode, urljoin, urlsplit

from recorder.model.secrets import MASK
from recorder.model.url_secrets import without_secrets

_FILE = re.compile(r"\.(?:docx?|xlsx?|od[tsp]|rtf|csv|zip)\b|\bpdf\b", re.I)
_FORM = re.compile(r"\b(?:forms?|formulaire|formular\w*|download)\b", re.I)
_ROTATING_NAME = re.compile(
    r"utm_.*|x-(?:amz|goog)-.*|.*(?:token|session|sessid|nonce|csrf|xsrf|signature|clid|cache).*|__hs.*|_hs.*"
    r"|_|_g[al]|mc_[ce]id|sig|cb|itok|timestamp|expires?|key-pair-id",
    re.I,
)
# These names also number documents, so the value must look like a token or a time too.
_MAYBE_ROTATING_NAME = re.compile(r"_.*|.*hash|ts?|sid|ref|r|rand|rnd|state", re.I)
_TOKEN_OR_TIME = re.compile(r"1\d{9}(?:\d{3})?|0\.\d+|(?=.*[a-z])(?=.*\d)[\w.=-]{6,}", re.I)
# Cloudflare hides an email address behind a key that it changes on each load.
_HIDDEN_ADDRESS = re.compile(r"/cdn-cgi/l/email-protection#((?:[0-9a-f]{2}){2,})$")


def _rotates(name: str, value: str) -> bool:
    is_token = _MAYBE_ROTATING_NAME.fullmatch(name) and _TOKEN_OR_TIME.fullmatch(value)
    return bool(is_token or _ROTATING_NAME.fullmatch(name) or MASK.search(value))


@lru_cache(4096)
def target(href: str, page_url: str) -> str | None:
    """None for a link that stays on the page."""
    href = href.strip()
    if hidden := _HIDDEN_ADDRESS.search(href):
        key, *coded = bytes.fromhex(hidden[1])
        href = f"mailto:{bytes(byte ^ key for byte in coded).decode(errors='replace')}"
    is_route = href.partition("#")[2].startswith(("/", "!"))
    if not href or href.lower().startswith("javascript:") or (href[0] == "#" and not is_route):
        return None
    try:
        parts = urlsplit(without_secrets(urljoin(page_url, href)))
    except ValueError:
        return href
    pairs = parse_qsl(parts.query, keep_blank_values=True)
    query = urlencode(sorted(pair for pair in pairs if not _rotates(*pair)))
    path = unquote(parts.path.partition(";")[0]).rstrip("/")
    start = parts.netloc.lower().removeprefix("www.") if parts.scheme in ("http", "https") else None
    address = f"{parts.scheme}:{parts.netloc}{path}" if start is None else start + path
    return address + (f"?{query}" if query else "") + (f"#{parts.fragment}" if is_route else "")


def is_document(words: str, address: str) -> bool:
    """Whether a link leads to a form or a file."""
    return any(pattern.search(f"{address.partition('/')[2]} {words}") for pattern in (_FILE, _FORM))


def leads_to_a_page(words: str, address: str) -> bool:
    """False for a file, an email address or a telephone number, which no menu or teaser rotates."""
    return not (
        address.startswith(("mailto:", "tel:")) or _FILE.search(f"{address.partition('/')[2]} {words}")
    )
