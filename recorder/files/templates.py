"""Fills the HTML files that the recorder writes. Every value is escaped."""

import base64
import io
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

if TYPE_CHECKING:
    from PIL.Image import Image


def template(file: Path) -> Template:
    return environment(file.parent).get_template(file.name)


def environment(folder: Path) -> Environment:
    made = Environment(
        loader=FileSystemLoader([folder, Path(__file__).parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    made.filters["utc"] = _utc
    return made


def _utc(moment: datetime | str) -> str:
    """Also takes a time as the index spells it."""
    return f"{datetime.fromisoformat(moment) if isinstance(moment, str) else moment:%Y-%m-%d %H:%M:%S} UTC"


def jpeg(image: "Image") -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def data_url(picture: bytes, media_type: str = "image/jpeg") -> str:
    return f"data:{media_type};base64,{base64.b64encode(picture).decode()}"
