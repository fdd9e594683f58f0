"""The pictures, charts and embedded files of an office file, in the order in which it places them."""

import hashlib
import posixpath
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from recorder.text.documents.office.formats import OfficeFormat
from recorder.text.documents.office.package import Element, Package, Relationship, attribute, local_name

# The kinds of relationship that lead to parts in which pictures are placed.
_HOLDERS = frozenset({
    "officeDocument", "header", "footer", "footnotes", "endnotes", "comments", "worksheet", "chartsheet",
    "drawing", "vmlDrawing", "diagramData", "chartUserShapes", "rdRichValue", "richValueRel",
})  # fmt: skip
_CHARTS = ("chart", "chartEx")
_PLACED = ("image", "oleObject", "package", *_CHARTS)
# What a chart's look depends on, apart from its style: its figures, its words, its type and its scale.
_CHART_SETTINGS = frozenset({"barDir", "grouping", "min", "max", "logBase", "orientation"})
_OPEN_CHART_SETTINGS = frozenset({
    "class", "value", "values-cell-range-address", "minimum", "maximum", "logarithmic", "stacked",
    "percentage", "vertical",
})  # fmt: skip
_NO_DEFAULTS = ("false", "minMax", None)


class Artwork(NamedTuple):
    kind: Literal["picture", "chart", "embedded file"]
    sha256: str
    """Of a chart's figures and words, or of anything else's bytes."""
    part: str | None = None
    """Where a picture's bytes are."""
    crop: tuple[int, ...] = ()
    """The hundredths that are cut off a picture's left, top, right and bottom, if any are."""


def artwork_of(package: Package, form: OfficeFormat) -> list[Artwork]:
    finder = _Finder(package)
    return [*(finder.in_open_document() if form in ("odt", "ods") else finder.in_part("", "package"))]


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def _digest_of_words(words: Iterable[str]) -> str:
    return _digest(f"{word}\0".encode() for word in words)


class _Finder:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._visited: set[str] = set()
        self._digests: dict[str, str] = {}

    def _file(self, name: str) -> str:
        """One that lies outside the package is known by its address."""
        if name not in self._digests:
            is_inside = name in self._package
            self._digests[name] = _digest(self._package.chunks(name) if is_inside else [name.encode()])
        return self._digests[name]

    def _picture(self, name: str, crop: tuple[int, ...] = ()) -> Artwork:
        return Artwork("picture", self._file(name), name if name in self._package else None, crop)

    def in_part(self, name: str, kind: str) -> Iterator[Artwork]:
        if name in self._visited:
            return
        self._visited.add(name)
        links = self._package.relationships(name)
        # A chart's embedded workbook is only where its figures came from, and has metadata of its own.
        wanted = ("image",) if kind in _CHARTS else _PLACED
        placed = {key: link for key, link in links.items() if link.kind in wanted}
        for link, crop in self._in_order(name, kind, placed):
            self._package.count_block(0)
            if link.kind == "image":
                yield self._picture(link.target, crop)
            elif link.kind in _CHARTS:
                yield Artwork("chart", _digest_of_words(_chart(self._package.optional_tree(link.target))))
                yield from self.in_part(link.target, link.kind)
            else:
                yield Artwork("embedded file", self._file(link.target))
        holders = (link for link in links.values() if link.kind in _HOLDERS)
        for link in sorted(holders, key=lambda link: (link.kind, len(link.target), link.target)):
            yield from self.in_part(link.target, link.kind)

    def _in_order(
        self, name: str, kind: str, placed: dict[str, Relationship]
    ) -> Iterator[tuple[Relationship, tuple[int, ...]]]:
        # A sheet is too large to hold, and the markup of old drawings is often not well formed.
        if not placed or kind in ("worksheet", "vmlDrawing"):
            yield from ((link, ()) for link in sorted(placed.values()))
            return
        for element in self._package.tree(name).iter():
            for key, value in element.items():
                is_link = "relationships}" in key or key.endswith("}relid")
                if is_link and value in placed and not _is_spare_copy(element):
                    yield placed[value], _crop(element)

    def in_open_document(self) -> Iterator[Artwork]:
        for part in (name for name in ("content.xml", "styles.xml") if name in self._package):
            # Rows and paragraphs are asked for only so that they are dropped.
            tags = ("image", "background-image", "fill-image", "object", "object-ole", "table-row", "p")
            for element in self._package.stream(part, *tags):
                name = local_name(element)
                if name not in ("table-row", "p") and (found := self._open_artwork(element, name)):
                    self._package.count_block(0)
                    yield found

    def _open_artwork(self, element: Element, name: str) -> Artwork | None:
        if not (target := attribute(element, "href")):
            inline = element.findtext("{*}binary-data")
            return Artwork("picture", _digest_of_words(inline.split())) if inline else None
        target = posixpath.normpath(target)
        if target.startswith("ObjectReplacements/"):  # a picture of the object beside it
            return None
        if name.endswith("image"):
            return self._picture(target)
        if f"{target}/content.xml" not in self._package:
            return Artwork("embedded file", self._file(target))
        tree = self._package.tree(f"{target}/content.xml")
        is_chart = tree.find(".//{*}chart") is not None
        return Artwork("chart" if is_chart else "embedded file", _digest_of_words(_open_object(tree)))


def _is_spare_copy(element: Element) -> bool:
    """Word adds a copy of a drawing for programs that cannot show the first."""
    return next(element.iterancestors("{*}Fallback"), None) is not None


def _crop(picture: Element) -> tuple[int, ...]:
    cut = next(picture.itersiblings("{*}srcRect"), None)
    sides = () if cut is None else tuple(_hundredths(cut.get(side, "0")) for side in "ltrb")
    return sides if any(sides) else ()


def _hundredths(share: str) -> int:
    return round(float(share[:-1]) if share.endswith("%") else int(share) / 1000)


def _chart(tree: Element) -> Iterator[str]:
    for element in tree.iter():
        name = local_name(element)
        if name in ("v", "t", "pt") and (element.text or "").strip():
            yield element.text or ""
        elif name == "pt":
            yield element.get("idx", "")
        elif name == "f" and element.getnext() is None:  # the cells that it draws, with no copy of them
            yield element.text or ""
        elif name.endswith("Chart"):
            yield name
        elif name in _CHART_SETTINGS and element.get("val") not in _NO_DEFAULTS:
            yield f"{name}={element.get('val')}"


def _open_object(tree: Element) -> Iterator[str]:
    for element in tree.iter():
        for key, value in sorted(element.items()):
            if (name := key.rpartition("}")[2]) in _OPEN_CHART_SETTINGS and value not in _NO_DEFAULTS:
                yield f"{name}={value}"
        yield from filter(str.strip, (element.text or "", element.tail or ""))
