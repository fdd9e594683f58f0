"""The ways in which a page may spell a secret, and a search for many of them at once."""

import base64
import html
import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from urllib.parse import quote, quote_plus

from recorder.model.secrets import looks_random

SHORTEST_SECRET = 4


def spellings_of(secret: str) -> set[str]:
    in_json, in_url = json.dumps(secret)[1:-1], quote(secret, safe="")
    return {
        secret,
        in_url,
        quote(in_url),
        re.sub("%..", lambda escape: escape[0].lower(), in_url),
        quote(secret, safe="!*'()"),
        quote(secret),
        quote_plus(secret),
        html.escape(secret),
        html.escape(secret, quote=False),
        html.escape(secret, quote=False).replace('"', "&quot;"),
        in_json,
        in_json.replace("/", "\\/"),
        re.sub("[+=&<>']", lambda sign: f"\\u{ord(sign[0]):04x}", in_json),
        re.sub("[+&<>']", lambda sign: f"\\u{ord(sign[0]):04X}", in_json),
        json.dumps(secret, ensure_ascii=False)[1:-1],
        base64.b64encode(secret.encode()).decode().rstrip("="),
        # However its punctuation is escaped, these parts stay as they are.
        *filter(looks_random, re.findall("[A-Za-z0-9]{16,}", secret)),
    }


def as_bytes(masks: Mapping[str, str]) -> dict[str, str]:
    """The spellings in the encodings of a body, with one character for each byte."""
    encoded = {}
    for encoding in ("cp1252", "utf-16-le", "utf-16-be", "utf-8"):
        for spelling, mask in masks.items():
            with suppress(UnicodeEncodeError):
                encoded[spelling.encode(encoding).decode("latin-1")] = mask
    return encoded


class Search:
    """Looks for the spellings' first characters. A gallery has too many signed URLs to try each."""

    def __init__(self, masks: Mapping[str, str]) -> None:
        self._masks = masks
        lengths, rests = defaultdict[str, set[int]](set), defaultdict[str, set[str]](set)
        for spelling in masks:
            lengths[spelling[:SHORTEST_SECRET]].add(len(spelling))
            rests[spelling[0]].add(re.escape(spelling[1:SHORTEST_SECRET]))
        self._lengths = {start: sorted(sizes, reverse=True) for start, sizes in lengths.items()}
        branches = (f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in rests.items())
        self._starts = re.compile("|".join(branches))

    def replace(self, text: str, replacement: Callable[[str], str] | None = None) -> str:
        """Puts each spelling's mask in its place, or else what `replacement` makes of the spelling."""
        pieces, done, position = list[str](), 0, 0
        while found := self._starts.search(text, position):
            start = found.start()
            position = start + 1
            for length in self._lengths[found[0]]:
                if (spelling := text[start : start + length]) in self._masks:
                    mask = replacement(spelling) if replacement else self._masks[spelling]
                    pieces += [text[done:start], mask]
                    done = position = start + len(spelling)
                    break
        return "".join([*pieces, text[done:]])
