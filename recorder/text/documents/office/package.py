"""The XML parts of an office file's ZIP package, read within limits that a bomb cannot pass."""

import io
import posixpath
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias
from urllib.parse import unquote

from lxml import etree

from recorder.model.errors import InputError, LimitError
from recorder.text.limits import MAX_CHARACTERS, check_block_count, check_spare_memory

Element: TypeAlias = etree._Element

MAX_PARTS = 20_000
MAX_XML_BYTES = 400_000_000
# Each tag and attribute of a tree takes up to 250 bytes. A sheet is read a row at a time, and not held.
MAX_HELD_MARKUP = 2_000_000
MAX_HELD_BYTES = 100_000_000
MAX_CPU_SECONDS = 60
PROTECTED = "the file is protected by a password"
_BYTES_READ_AT_ONCE = 1 << 16
_BLOCKS_BETWEEN_CHECKS = 100
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    etree.LxmlError,
    EOFError,
    NotImplementedError,
    RecursionError,
    ValueError,
    LookupError,
    OverflowError,
)


class ProtectedError(InputError):
    """The file cannot be read without a password."""


class Relationship(NamedTuple):
    kind: str
    """The last word of its type, such as `styles` or `hyperlink`."""
    target: str
    """The name of a part, or an address outside the package."""


@contextmanager
def damage_reported() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"the file is damaged or cut short ({str(error)[:200]})") from None


class Package:
    def __init__(self, data: bytes) -> None:
        if data.count(b"PK\x01\x02") > MAX_PARTS:
            raise LimitError(f"the file has more than {MAX_PARTS:,} parts")
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in self._zip.infolist()}
        self._deadline = time.thread_time() + MAX_CPU_SECONDS
        self._bytes = self._held_bytes = self._held_markup = self._blocks = self._characters = 0

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._parts

    def names(self) -> list[str]:
        return list(self._parts)

    def count_block(self, characters: int) -> None:
        """To be called for each paragraph or cell, since a few bytes can repeat one without end."""
        self._blocks += 1
        self._characters += characters
        if self._characters > MAX_CHARACTERS:
            raise LimitError(f"the text is longer than {MAX_CHARACTERS:,} characters")
        if self._blocks % _BLOCKS_BETWEEN_CHECKS == 0:
            check_block_count(self._blocks)
            self.check_time()

    def check_time(self) -> None:
        if time.thread_time() > self._deadline:
            raise LimitError(f"reading it takes more than {MAX_CPU_SECONDS} seconds")

    def chunks(self, name: str) -> Iterator[bytes]:
        if (part := self._parts.get(name.lower())) is None:
            raise ValueError(f"it lacks the part {name}")
        if part.flag_bits & 1:
            raise ProtectedError(PROTECTED)
        # zipfile bounds what it unpacks at once only for these methods, and office programs use no others.
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is packed by an unknown method")
        self._bytes += part.file_size  # zipfile gives no more than the stated size
        if self._bytes > MAX_XML_BYTES:
            raise LimitError(f"the file unpacks to more than {MAX_XML_BYTES:,} bytes")
        with self._zip.open(part) as stream:
            before = b""
            while chunk := stream.read(_BYTES_READ_AT_ONCE):
                if b"<!ENTITY" in (before + chunk).replace(b"\0", b""):  # UTF-16 has zeroes in between
                    raise ValueError("its XML defines entities, which office programs never do")
                before = chunk[-32:]
                self.check_time()
                check_spare_memory()
                yield chunk

    def _check_held(self, markup: int, size: int) -> None:
        if self._held_markup + markup > MAX_HELD_MARKUP or self._held_bytes + size > MAX_HELD_BYTES:
            raise LimitError(
                f"its XML has more than {MAX_HELD_MARKUP:,} tags and attributes or {MAX_HELD_BYTES:,} bytes"
            )

    def tree(self, name: str) -> Element:
        parser = _parser(())
        for chunk in self.chunks(name):
            self._held_markup += _markup_in(chunk)
            self._held_bytes += len(chunk)
            self._check_held(0, 0)
            parser.feed(chunk)
        return parser.close()

    def optional_tree(self, name: str | None) -> Element:
        """An empty element stands for a part that is not there."""
        return self.tree(name) if name and name in self else etree.Element("none")

    def stream(self, name: str, *tags: str) -> Iterator[Element]:
        """The elements with these local names, each when it is whole. They are dropped after their turn."""
        parser, markup, size = _parser(tags), 0, 0
        for chunk in self.chunks(name):
            markup, size = markup + _markup_in(chunk), size + len(chunk)
            self._check_held(markup, size)
            parser.feed(chunk)
            last = None
            for _, last in parser.read_events():
                yield last
            if last is not None:
                _drop_up_to(last)
                markup = size = 0
        parser.close()

    def relationships(self, name: str) -> dict[str, Relationship]:
        """Those of a part, by ID. The package's own are those of the name ''."""
        folder, file = posixpath.split(name)
        found = {}
        for link in self.optional_tree(posixpath.join(folder, "_rels", f"{file}.rels")):
            target = link.get("Target", "")
            if link.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, unquote(target).replace("\\", "/")))
                target = target.lstrip("/")
            found[link.get("Id", "")] = Relationship(link.get("Type", "").rpartition("/")[2], target)
        return found


def _parser(tags: tuple[str, ...]) -> "etree.XMLPullParser[Element]":
    return etree.XMLPullParser(
        events=("end",) if tags else (),
        tag=[f"{{*}}{tag}" for tag in tags] or None,
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
    )


def _markup_in(chunk: bytes) -> int:
    return chunk.count(b"<") + chunk.count(b"=")


def _drop_up_to(element: Element) -> None:
    element.clear()
    while (parent := element.getparent()) is not None:
        del parent[: parent.index(element)]
        element = parent


def related(relationships: dict[str, Relationship], kind: str) -> str | None:
    return next((link.target for link in relationships.values() if link.kind == kind), None)


def declared_format(data: bytes) -> Literal["docx", "xlsx", "odt", "ods"] | None:
    """What a ZIP file says it is. Raises ValueError if that cannot be read."""
    try:
        with damage_reported():
            package = Package(data)
            if "mimetype" in package:
                declared = next(package.chunks("mimetype"), b"")
                if b"opendocument.text" in declared:
                    return "odt"
                return "ods" if b"opendocument.spreadsheet" in declared else None
            main = related(package.relationships(""), "officeDocument") or ""
    except InputError as error:
        raise ValueError(str(error)) from None
    if not main.endswith(".xml"):
        return None
    if main.lower().startswith("word/"):
        return "docx"
    return "xlsx" if "workbook" in main.lower() else None


def local_name(element: Element) -> str:
    """Names are matched without their namespace, which differs between strict and transitional files."""
    return _without_namespace(str(element.tag))


@lru_cache(1024)
def _without_namespace(tag: str) -> str:
    return tag.rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str | None:
    """By its local name."""
    if element is not None:
        for key, value in element.items():
            if key.rpartition("}")[2] == name:
                return value
    return None


def whole_number(written: str | None, default: int) -> int:
    return int(written) if written and written.isdecimal() and len(written) < 10 else default
