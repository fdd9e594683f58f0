"""From a body as served to its text: character encoding and format."""

import re
from typing import Literal

from w3lib.encoding import html_to_unicode

from recorder.model.errors import LimitError
from recorder.model.records import Headers, header
from recorder.model.text import Extracted
from recorder.text.content_type import parse_content_type
from recorder.text.documents.office.formats import OFFICE_FORMATS, OfficeFormat, office_format
from recorder.text.documents.plain import extract_csv, extract_json, extract_plain
from recorder.text.documents.scans import is_picture
from recorder.text.html.markup import extract_html
from recorder.text.limits import MAX_CHARACTERS, within_memory

Format = Literal["html", "pdf", "picture", "json", "csv", "plain", "binary"] | OfficeFormat

_GENERIC_TYPES = (None, "application/octet-stream", "binary/octet-stream", "application/download")
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_STARTS_AS_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|!--|[a-z][a-z0-9]*[\s>])", re.I)


def media_type(content_type: str | None) -> str | None:
    return parse_content_type(content_type).media_type


def format_of(body: bytes, content_type: str | None, name: str = "") -> Format:
    """`name` is the URL or the file name, for servers that label every download alike."""
    if office := office_format(body):
        return office
    media = media_type(content_type)
    if media == "application/pdf" or (media != "text/html" and body.startswith(b"%PDF-")):
        return "pdf"
    if (media in _GENERIC_TYPES or (media or "").startswith("image/")) and is_picture(body):
        return "picture"
    if media in ("text/html", "application/xhtml+xml") or (media is None and _STARTS_AS_HTML.match(body)):
        return "html"
    if media in (*_GENERIC_TYPES, "application/vnd.ms-excel"):
        if _BINARY_BYTE.search(body[:1445]) and not body.startswith((b"\xff\xfe", b"\xfe\xff")):
            return "binary"
        return "csv" if re.search(r"\.[ct]sv\b", name, re.I) else "plain"
    if re.search(r"[/+]json$", media or ""):
        return "json"
    if media in ("text/csv", "application/csv", "text/tab-separated-values"):
        return "csv"
    return "plain" if re.search(r"^text/|[/+](xml|javascript|x-ndjson)$", media or "") else "binary"


def decode(body: bytes, content_type: str | None) -> str:
    """Byte-order mark, then header, then meta tag, then a browser's detector."""
    charset = parse_content_type(content_type).charset
    return html_to_unicode(charset and f"text/html; charset={charset}", body)[1]


@within_memory
def extract_served(body: bytes, headers: Headers, url: str) -> Extracted | None:
    """None for formats that have no text. Raises InputError for a file that is unreadable or too large."""
    content_type = header(headers, "content-type")
    form = format_of(body, content_type, f"{url} {header(headers, 'content-disposition')}")
    if form == "binary":
        return None
    if form in ("pdf", "picture"):
        from recorder.text.documents.pdf import extract_pdf, extract_picture

        return extract_pdf(body) if form == "pdf" else extract_picture(body)
    if form in OFFICE_FORMATS:
        from recorder.text.documents.office.extract import extract_office

        return extract_office(body, form)
    if len(body) > MAX_CHARACTERS:
        raise LimitError(f"the text is longer than {MAX_CHARACTERS:,} bytes")
    extractors = {"html": extract_html, "json": extract_json, "csv": extract_csv, "plain": extract_plain}
    return extractors[form](decode(body, content_type))
