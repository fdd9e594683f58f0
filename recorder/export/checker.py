"""The web page with which a recipient checks a bundle without installing anything."""

from pathlib import Path

from recorder.export.outputs import refuse_existing
from recorder.model.audit import FileHash
from recorder.model.base import sha256
from recorder.model.version import SOFTWARE
from recorder.store.files import new_file

CHECKER = Path(__file__).with_name("bundle-checker.html")


def write_checker(output: Path, force: bool) -> FileHash:
    if not force:
        refuse_existing(output)
    page = CHECKER.read_bytes()
    with new_file(output) as file:
        file.write(page)
    description = f"the bundle checker of {SOFTWARE}"
    return FileHash(sha256=sha256(page), size=len(page), description=description, is_sealed=False)
