"""Fills in the `${NAME}` of a registered source's URL. No other URL may read the environment."""

import os
from urllib.parse import quote

from recorder.capture.secrets.spellings import SHORTEST_SECRET
from recorder.model.errors import InputError
from recorder.model.url_secrets import PLACEHOLDER
from recorder.model.urls import origin


def values_for(url: str) -> dict[str, str]:
    values = {name: os.environ.get(name, "").strip() for name in PLACEHOLDER.findall(url)}
    for name, value in values.items():
        if not value:
            raise InputError(f"The source's URL needs the environment variable {name}, which is not set.")
        if len(value) < SHORTEST_SECRET or not value.isprintable():
            raise InputError(
                f"The environment variable {name} must hold at least {SHORTEST_SECRET} printable characters."
            )
    return values


def expanded(url: str, values: dict[str, str]) -> str:
    site = origin(url)
    return site + PLACEHOLDER.sub(lambda found: quote(values[found[1]], safe=""), url.removeprefix(site))
