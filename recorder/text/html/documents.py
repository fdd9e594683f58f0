"""The documents that a page's markup embeds or links to."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from recorder.text.content_type import parse_content_type
from recorder.text.html.markup import parse

_DOCUMENT_TYPE = re.compile(
    r"application/(?:x-)?pdf|application/msword|application/vnd\.ms-(?:word|excel).*"
    r"|application/vnd\.openxmlformats-officedocument\.(?:wordprocessingml|spreadsheetml)\..*"
    r"|application/vnd\.oasis\.opendocument\.(?:text|spreadsheet)"
)
_DOCUMENT_NAME = re.compile(r"\.(?:pdf|doc[xm]?|xls[xm]?|odt|ods)$", re.I)
_OTHER_MEDIA_NAME = re.compile(r"\.(?:svg|png|jpe?g|gif|webp|swf|mp[34]|wav|mid|mov|wmv|html?)$", re.I)
# A parser leaves a template's content out of the tree, but a reader sees a shadow root's.
_SHADOW_ROOT = re.compile(r"<template(?=\s[^<>]{0,200}shadowrootmode)", re.I)
_MAY_EMBED = re.compile(r"<(?:embed|object|i?frame)\b|pdfViewer", re.I)
_EMBEDDING = "embed[src], object[data], iframe[src], frame[src]"
_LINKS = "a[href], area[href]"


class Embed(NamedTuple):
    url: str
    is_certain: bool
    """Its type or its name says that it is a document. Otherwise only the response can tell."""


def is_document_type(content_type: str | None) -> bool:
    return bool(_DOCUMENT_TYPE.fullmatch(parse_content_type(content_type).media_type or ""))


def is_document_name(name: str) -> bool:
    return bool(_DOCUMENT_NAME.search(name))


def is_document_url(url: str) -> bool:
    return is_document_name(unquote(urlsplit(url).path))


def may_embed(html: str) -> bool:
    """A quick look, which spares most pages the parser."""
    return bool(_MAY_EMBED.search(html))


def _may_be_document(url: str) -> bool:
    return url.startswith("http") and not _OTHER_MEDIA_NAME.search(urlsplit(url).path)


class Markup:
    """One frame's HTML. Raises LimitError if that is past the parser's limits."""

    def __init__(self, html: str, url: str) -> None:
        self._tree: LexborHTMLParser = parse(_SHADOW_ROOT.sub("<span", html))
        self._url = self._base = url
        if base := self._tree.css_first("base[href]"):
            self._base = self._resolved(base.attributes["href"]) or url

    @property
    def shows_pdf_js(self) -> bool:
        """Whether the viewer of pdf.js has drawn a page here."""
        return self._tree.css_first(".pdfViewer .page") is not None

    def embeds(self, region: str | None = None) -> Iterator[Embed]:
        for node in self._within(region, _EMBEDDING) if region else self._tree.css(_EMBEDDING):
            if not (url := self._resolved(node.attributes.get("data" if node.tag == "object" else "src"))):
                continue
            stated = url[5:200].partition(",")[0] if url.startswith("data:") else node.attributes.get("type")
            if is_document_type(stated) or (url.startswith("http") and is_document_url(url)):
                yield Embed(url, True)
            elif node.tag in ("embed", "object") and not stated and _may_be_document(url):
                yield Embed(url, False)
        if region is None and self._tree.css_first(".pdfViewer"):  # its viewer takes the file's address so
            for file in parse_qs(urlsplit(self._url).query).get("file", [])[:1]:
                if (url := self._resolved(file)) and url.startswith("http"):
                    yield Embed(url, is_document_url(url))

    def links(self, selector: str) -> Iterator[str]:
        """The web addresses of the links that match, and of those inside the elements that match."""
        urls = (self._resolved(node.attributes["href"]) for node in self._within(selector, _LINKS))
        own = self._url.partition("#")[0]
        return (url for url in urls if url and url.startswith(("http:", "https:")) and url != own)

    def _within(self, region: str, wanted: str) -> Iterator[LexborNode]:
        inside = {node.mem_id for node in self._tree.css(region)}
        for node in self._tree.css(wanted):
            ancestor: LexborNode | None = node
            while ancestor is not None and ancestor.mem_id not in inside:
                ancestor = ancestor.parent
            if ancestor is not None:
                yield node

    def _resolved(self, target: str | None) -> str | None:
        from ada_url import join_url

        with suppress(ValueError):
            if target and target.strip():
                return join_url(self._base, target).partition("#")[0]
        return None
