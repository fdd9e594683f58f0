"""Lists of URLs, one to a line."""

import sys
from pathlib import Path

from recorder.model.errors import InputError
from recorder.model.urls import normalise
from recorder.text.files import read_text_file


def read_urls(source: str) -> tuple[list[str], list[str]]:
    """The URLs in a file, or in standard input for "-", and a message for each line that is not one."""
    text = sys.stdin.read().removeprefix("\ufeff") if source == "-" else read_text_file(Path(source))
    urls, problems = list[str](), list[str]()
    for number, line in enumerate(text.split("\n"), 1):
        typed = line.strip().rstrip(",;\t").strip().strip('"')
        if not typed or typed.startswith("#") or (not urls and typed.lower() in ("url", "urls")):
            continue
        try:
            normalise(typed)
        except InputError as error:
            problems.append(f"{source}, line {number}: {error}")
        else:
            urls.append(typed)
    return urls, problems
