"""Which files are pictures, and whether the words in them can be recognised here."""

import re
from importlib.util import find_spec

INSTALL_ADVICE = "To read it, run `pip install 'evidence-recorder[ocr]'` and then `recorder reextract`"
_PICTURE = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP|BM.{4}\0\0\0\0|.{4}ftypavif", re.S
)


def is_picture(data: bytes) -> bool:
    return bool(_PICTURE.match(data))


def is_ocr_installed() -> bool:
    return bool(find_spec("rapidocr") and find_spec("onnxruntime"))
