"""Files that users write, as text."""

from pathlib import Path

from recorder.model.errors import InputError, LimitError
from recorder.text.served import decode

MAX_FILE_BYTES = 50_000_000


def read_text_file(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise LimitError(f"{file} is larger than {MAX_FILE_BYTES:,} bytes.")
    return decode(data, None).replace("\r\n", "\n").replace("\r", "\n")
