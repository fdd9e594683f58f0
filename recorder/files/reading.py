"""Files that users write, as text."""

import tomllib
from pathlib import Path
from typing import Any, BinaryIO

from recorder.model.errors import InputError, LimitError
from recorder.text.served import decode

MAX_FILE_BYTES = 50_000_000


def read_file(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return _read(stream, str(file))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None


def _read(stream: BinaryIO, name: str) -> bytes:
    if len(data := stream.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
        raise LimitError(f"{name} is larger than {MAX_FILE_BYTES:,} bytes.")
    return data


def as_text(data: bytes) -> str:
    return decode(data, None).replace("\r\n", "\n").replace("\r", "\n")


def read_text_file(file: Path) -> str:
    return as_text(read_file(file))


def read_text(stream: BinaryIO, name: str) -> str:
    return as_text(_read(stream, name))


def read_toml_file(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text_file(file))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML: {error}.") from None
