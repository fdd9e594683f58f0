"""The links in a capture's evidence."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote, urljoin

from recorder.capture.pool.workers import Captured
from recorder.capture.secrets.redaction import Redactor
from recorder.crawl.files import served_body
from recorder.model.errors import InputError
from recorder.model.evidence import Evidence, Frame
from recorder.model.profile import Limits
from recorder.model.secrets import MASK
from recorder.model.urls import normalise, origin, page_address, without_userinfo
from recorder.text.html.markup import parse
from recorder.text.served import decode, format_of

# A parser leaves a template's content out of the tree, but a reader sees a shadow root's.
_SHADOW_ROOT = re.compile(r"<template(?=\s[^<>]{0,200}shadowrootmode)", re.I)
_SESSION = r"[\w.-]*sess(?:ion)?[_-]?id=\[redacted\]"
_MASKED_SESSION = re.compile(rf"(?<=\?){_SESSION}&|[?&;]{_SESSION}", re.I)


def has_secret(url: str) -> bool:
    """Whether the URL holds a secret, or held one that was masked, which leaves no usable address."""
    return bool(MASK.search(unquote(url))) or "█" in unquote(url) or Redactor().prose(url) != url


def links_of(draft: Captured, limits: Limits) -> list[str]:
    """The page's links, as served and as rendered. Raises LimitError for HTML past the parser's limits."""
    found = (link for markup, url in _documents(draft, limits) for link in _links_in(markup, url))
    return list(dict.fromkeys(map(_without_session, found)))


def _without_session(url: str) -> str:
    """Some servers put a session's ID in every link for a visitor with no cookie. The page needs none."""
    return _MASKED_SESSION.sub("", url)


def _documents(draft: Captured, limits: Limits) -> Iterator[tuple[str, str]]:
    dom, fetch = draft.entry.evidence.get("rendered_dom"), draft.entry.evidence.get("http_fetch")
    if dom and not dom.blocked:
        body = next(record.payload for record in draft.records if record.id == dom.parts[0].record_id)
        for frame, url in _own_frames(dom):
            yield body[frame.start : frame.end].decode(errors="replace"), url
    if fetch and fetch.http and not fetch.blocked:
        body = served_body(draft, limits.decoded_bytes)
        if format_of(body, fetch.http.content_type) == "html":
            yield decode(body, fetch.http.content_type), fetch.url


def _own_frames(dom: Evidence) -> list[tuple[Frame, str]]:
    """The page's own frames, each with its base URL. Another site's frame has no say in what is captured."""
    page, *frames = dom.frames
    addressed = [frame for frame in frames if frame.url.startswith("http")]
    own = [(frame, frame.url) for frame in addressed if origin(frame.url) == origin(dom.url)]
    # A frame with no address is the page's own, unless another site's frame could have made it.
    written = [frame for frame in frames if frame not in addressed] if len(own) == len(addressed) else []
    return [*((frame, dom.url) for frame in (page, *written)), *own]


def _links_in(markup: str, url: str) -> Iterator[str]:
    tree = parse(_SHADOW_ROOT.sub("<span", markup))
    if base := tree.css_first("base[href]"):
        url = _resolved(url, base.attributes["href"] or "") or url
    targets = (node.attributes.get("href") or "" for node in tree.css("a[href], area[href]"))
    return filter(None, (_resolved(url, target) for target in dict.fromkeys(targets)))


def _resolved(base: str, target: str) -> str | None:
    target = re.sub(r"[\t\n\r]", "", target.strip())
    # As a browser does, which takes a backslash in the path for a slash.
    target = re.sub(r"^[^?#]*", lambda path: path[0].replace("\\", "/"), target)
    with suppress(InputError, ValueError):
        if re.match("https?://", joined := urljoin(base, target), re.I):
            return page_address(without_userinfo(normalise(joined)))
    return None
