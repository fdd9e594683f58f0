"""The one normaliser that every source of text goes through."""

import re
import unicodedata

# Soft hyphens, zero-width spaces and control codes. Joiners stay: Persian and emoji need them.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff\ufffe\uffff]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def well_formed(text: str) -> str:
    """Replaces lone surrogates, which a page's scripts can make and UTF-8 cannot encode."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def printable(text: str) -> str:
    """NFC, without the characters no reader sees. White space is left as it is."""
    if text.isascii() and text.isprintable():
        return text
    return unicodedata.normalize("NFC", well_formed(_INVISIBLE.sub("", text)))


def normalise(text: str) -> str:
    return " ".join(printable(text).split())
