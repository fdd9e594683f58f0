"""Reads a Content-Type header as Chromium does, also one that is repeated or has a stray comma."""

import re
from typing import NamedTuple

_VALUE = re.compile(r'(?:"(?:[^"\\]|\\.)*+"?|[^,"])++')
_MEDIA_TYPE = re.compile(r"[ \t]*([^ \t;(]*)")
_PARAMETER = re.compile(r';[ \t]*([^;=]*+)=[ \t]*(?:"((?:[^"\\]|\\.)*+)|([^;]*))')
_MEANS_UNKNOWN = ("unknown/unknown", "application/unknown")


class ContentType(NamedTuple):
    media_type: str | None
    """None if the header names no type, so that the body has to tell."""
    charset: str | None


def parse_content_type(header: str | None) -> ContentType:
    """The last valid type counts. It keeps the charset that an earlier mention of the same type gave."""
    media_type = charset = None
    for value in _VALUE.findall(header or ""):
        named = _MEDIA_TYPE.findall(value)[0].lower()
        if "/" not in named or named == "*/*":
            continue
        if named != media_type:
            media_type, charset = named, None
        for name, quoted, bare in _PARAMETER.findall(value):
            if name.lower() == "charset":
                charset = (quoted or bare).strip()
                break
    return ContentType(None if media_type in _MEANS_UNKNOWN else media_type, charset)
