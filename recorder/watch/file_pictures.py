"""Whether two editions of a PDF or an office file differ in a picture or a chart.

They are compared from the stored bytes, so a capture pays nothing for it and older captures count too.
"""

import io
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from PIL import Image

from recorder.model.errors import InputError, LimitError
from recorder.model.evidence import Evidence
from recorder.model.text import Locator
from recorder.model.watch import Change
from recorder.quoting.content import content
from recorder.store.store import Store
from recorder.text.documents.office.artwork import Artwork, artwork_of
from recorder.text.documents.office.formats import OfficeFormat
from recorder.text.documents.office.package import Package, damage_reported
from recorder.text.documents.pdf import render_page
from recorder.text.documents.reading import messages_of_reader
from recorder.text.documents.scans import is_picture
from recorder.text.served import format_of
from recorder.watch.changes import change_outside_text
from recorder.watch.pixels import look_alike

MAX_DECODED_PICTURES = 100
_MOST_PIXELS = 25_000_000
_MOST_WAITING_BYTES = 300_000_000
# `look_alike` leaves out an edge, which is all that a smaller picture has.
_SMALLEST_SIDE = 8
_READ_FORMATS: tuple[OfficeFormat, ...] = ("docx", "xlsx", "odt", "ods")


def first_picture_change(store: Store, old: Evidence, new: Evidence) -> Change | None:
    """Raises InputError if the pictures cannot be read."""
    before, after = content(store, old), content(store, new)
    was, now = format_of(before, old.media_type), format_of(after, new.media_type)
    if was == now == "pdf":
        return _in_pdfs(before, after)
    if was in _READ_FORMATS and now in _READ_FORMATS:
        with damage_reported():
            return _in_office_files(Package(before), was, Package(after), now)
    return None


def _change(old: str | None, new: str | None, page: int | None = None) -> Change:
    return change_outside_text(old, new, Locator(page=page), ("picture",))


def _alike(old: Image.Image, new: Image.Image) -> bool:
    if min(*old.size, *new.size) < _SMALLEST_SIDE:
        return old.size == new.size and old.tobytes() == new.tobytes()
    return look_alike(old, new)


def _in_office_files(old: Package, was: OfficeFormat, new: Package, now: OfficeFormat) -> Change | None:
    earlier, later = artwork_of(old, was), artwork_of(new, now)
    alike: set[tuple[str, str]] = set()
    for number, (before, after) in enumerate(zip_longest(earlier, later), 1):
        if before and after and (before.kind, before.crop) == (after.kind, after.crop):
            if before.sha256 == after.sha256 or (before.sha256, after.sha256) in alike:
                continue
            if len(alike) == MAX_DECODED_PICTURES:
                raise LimitError(f"more than {MAX_DECODED_PICTURES} of them were encoded again")
            one, other = _decoded(old, before), _decoded(new, after)
            if one and other and _alike(one, other):
                alike.add((before.sha256, after.sha256))
                continue
        return _change(
            _name(earlier[:number]) if before and len(earlier) >= len(later) else None,
            _name(later[:number]) if after and len(later) >= len(earlier) else None,
        )
    return None


def _name(up_to_it: list[Artwork]) -> str:
    kind = up_to_it[-1].kind
    return f"{kind} {sum(artwork.kind == kind for artwork in up_to_it)} of the file"


def _decoded(package: Package, artwork: Artwork) -> Image.Image | None:
    """None for one that only its bytes can speak for."""
    if artwork.part is None or not is_picture(data := b"".join(package.chunks(artwork.part))):
        return None
    try:
        picture = Image.open(io.BytesIO(render_page(data, 1)))
    except InputError:
        return None
    return picture if picture.width * picture.height <= _MOST_PIXELS else None


class _Figure(NamedTuple):
    page: int
    picture: Image.Image

    def __str__(self) -> str:
        return f"a picture or chart on page {self.page}"


class _Pages:
    """What is drawn on the pages of a PDF, read as far as it is asked for."""

    def __init__(self, messages: Generator[dict[str, Any], None, None]) -> None:
        self._messages = messages
        self.figures: deque[_Figure] = deque()
        """Those that have not met their counterparts yet."""

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self._messages

    def take_figures(self, page: dict[str, Any], number: int, keep: bool) -> None:
        for message in islice(self._messages, page["figures"]):
            if keep:
                self.figures.append(_Figure(number, Image.frombytes("RGB", *message["picture"])))
                held = sum(4 * figure.picture.width * figure.picture.height for figure in self.figures)
                if held > _MOST_WAITING_BYTES:
                    raise LimitError("too many of them have moved to other pages")


def _in_pdfs(before: bytes, after: bytes) -> Change | None:
    """Where the words stand as they did, all else must too. Where they moved, the figures are followed."""
    with (
        closing(messages_of_reader("artwork", before)) as earlier,
        closing(messages_of_reader("artwork", after)) as later,
    ):
        old, new = _Pages(earlier), _Pages(later)
        for number, (was, now) in enumerate(zip_longest(old, new), 1):
            is_in_place = bool(was and now) and was["layout"] == now["layout"]
            if is_in_place and not _same_page(was["picture"], now["picture"]):
                name = f"what is drawn on page {number}"
                return _change(name, name, number)
            for pages, page in ((old, was), (new, now)):
                if page:
                    pages.take_figures(page, number, keep=not is_in_place)
            while old.figures and new.figures:
                one, other = old.figures.popleft(), new.figures.popleft()
                if not _alike(one.picture, other.picture):
                    return _change(str(one), str(other), other.page)
    if new.figures:
        return _change(None, str(new.figures[0]), new.figures[0].page)
    return _change(str(old.figures[0]), None, old.figures[0].page) if old.figures else None


_Pixels = tuple[tuple[int, int], bytes]


def _same_page(old: _Pixels | None, new: _Pixels | None) -> bool:
    """None is a page with nothing on it but words."""
    if old == new:
        return True
    pictures = [Image.frombytes("RGB", *pixels) for pixels in (old, new) if pixels]
    return _alike(pictures[0], pictures[1] if old and new else Image.new("RGB", pictures[0].size, "white"))
