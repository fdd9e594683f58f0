"""Makes Datasette's own table pages readable, and leads from them to ours."""

import json
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup

PAGES = {"cap": "capture", "psg": "passage", "fct": "fact", "ans": "answer", "dec": "answer", "chk": "check"}
_ID = re.compile(rf"({'|'.join(PAGES)})_[0-9a-f]{{20}}(?:\.\d+)?")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]{15}Z")
_ADDRESSES = ("url", "final_url")


@cache
def _descriptions() -> str:
    return json.dumps(tomllib.loads(Path(__file__).with_name("tables.toml").read_text()))


def described() -> Any:
    """A new copy each time, because Datasette merges each database's own settings into it."""
    return json.loads(_descriptions())


def page_of(record_id: str, base: str) -> str | None:
    if not (found := _ID.fullmatch(record_id)):
        return None
    whole, _, claim = record_id.partition(".")
    page = f"{base}/{PAGES[found[1]]}/{whole}"
    return f"{page}#claim-{claim}" if claim else page


def timeline_of(url: str, base: str) -> str:
    return f"{base}/timeline?{urlencode({'url': url})}"


def tile_of(row: Any, base: str) -> Markup:
    """For a dataset's view of its pictures. Datasette cannot link to the bytes of a view's row."""
    address = f"{base}/tile/{row['evidence_id']}/{row['tile']}"
    return Markup('<a href="{0}"><img src="{0}" alt="Screenshot" width="240" loading="lazy"></a>').format(
        address
    )


def linked(value: Any, column: str, base: str) -> Markup | None:
    """An address leads to its captures, and never to the live web."""
    value, label = (value["value"], value["label"]) if isinstance(value, dict) else (value, value)
    if not isinstance(value, str):
        return None
    if column.endswith("_at") and _TIME.fullmatch(value):
        return Markup("{}&nbsp;{}").format(value[:10].replace("-", "\u2011"), value[11:19])
    is_address = value.startswith(("http://", "https://"))
    if target := timeline_of(value, base) if is_address and column in _ADDRESSES else page_of(value, base):
        return Markup('<a href="{}">{}</a>').format(target, label or value)
    return Markup("{}").format(value) if is_address else None
