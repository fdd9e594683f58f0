"""One side of a comparison."""

from dataclasses import dataclass
from functools import cached_property

from recorder.anchors.boxes import place
from recorder.anchors.locate import Span
from recorder.catalogue import Catalogue
from recorder.model.text import Block, Box, Link
from recorder.quoting.comparable import Side
from recorder.text.html.ancestry import letters
from recorder.text.marks import without_additions
from recorder.text.page import PageText
from recorder.watch.links import is_document, leads_to_a_page, target
from recorder.watch.zones import ZonePlace, Zones

_MOSTLY = 0.7


def words_of(page: PageText, index: int) -> str:
    return page.marked(*page.units[index][:2]).replace("\n", " ")


def links_of(page: PageText, index: int) -> list[Link]:
    """A unit's links, cut to its own words."""
    start, end = page.units[index][:2]
    return [
        Link(max(link.start, start), min(link.end, end), link.href)
        for block in range(page.block_index(start), page.block_index(end - 1) + 1)
        for link in page.blocks[block].links
        if link.start < end and start < link.end
    ]


def targets_of(page: PageText, index: int, url: str) -> list[str]:
    found = (target(link.href, url) for link in links_of(page, index))
    return [*dict.fromkeys(filter(None, found))]


def with_targets(words: str, targets: list[str]) -> str:
    return f"{words} ({', '.join(targets) or 'no link'})"


@dataclass
class Version:
    """Its methods take the number of a sentence or row of `page`."""

    catalogue: Catalogue
    side: Side
    page: PageText
    """The side's page, without what its source does not watch and what both sides plainly share."""
    zones: Zones
    url: str
    """What its links are relative to."""

    @property
    def language(self) -> str | None:
        return self.side.text.language

    @cached_property
    def all_keys(self) -> set[str]:
        return set(self.page.keys)

    def around(self, index: int, reach: int) -> range:
        return range(max(index - reach, 0), min(index + reach + 1, len(self.page.units)))

    def words(self, index: int) -> str:
        return words_of(self.page, index)

    def label(self, index: int) -> str:
        return self.page.label(self.page.units[index])

    def block(self, index: int) -> Block:
        return self.page.blocks[self.page.block_index(self.page.units[index].start)]

    def place(self, index: int) -> ZonePlace:
        return self.zones.of_offset(self.page.units[index].start)

    @cached_property
    def has_links(self) -> bool:
        return any(block.links for block in self.page.blocks)

    def hrefs(self, index: int) -> list[str]:
        return [link.href for link in links_of(self.page, index)] if self.has_links else []

    def targets(self, index: int) -> list[str]:
        return targets_of(self.page, index, self.url) if self.has_links else []

    @cached_property
    def all_targets(self) -> set[str | None]:
        return {target(link.href, self.url) for block in self.side.page.blocks for link in block.links}

    def links(self, index: int) -> list[tuple[str, str]]:
        """The words and the target of each."""
        return [
            (self.page.text[start:end], address)
            for start, end, href in links_of(self.page, index)
            if (address := target(href, self.url))
        ]

    def documents(self, index: int) -> list[str]:
        return [address for words, address in self.links(index) if is_document(words, address)]

    def links_only_to_pages(self, index: int) -> bool:
        return all(leads_to_a_page(*link) for link in self.links(index))

    def is_link(self, index: int) -> bool:
        """Whether it is little more than the words of links."""
        text = self.page.text
        linked = sum(len(letters(text[start:end])) for start, end, _ in links_of(self.page, index))
        return linked > _MOSTLY * len(letters(self.page.words(self.page.units[index])))

    def is_picture(self, index: int) -> bool:
        """Whether it has no words but those of pictures."""
        start, end = self.page.units[index][:2]
        marks = [mark for mark in self.page.marks_within(start, end) if mark.kind == "picture"]
        return not without_additions(self.page.text, start, end, marks)

    def linked_heading(self, index: int) -> int | None:
        """The heading that is a link, if this unit is it or is in the block right after it."""
        page = self.page
        own = page.block_index(page.units[index].start)
        block = page.blocks[own if page.blocks[own].kind == "heading" else max(own - 1, 0)]
        title = page.units_of(block.start, block.end)[0]
        return title if block.kind == "heading" and self.is_link(title) and self.targets(title) else None

    def stored_span(self, index: int | None) -> Span | None:
        return None if index is None else self.side.to_stored(self.page.units[index][:2])

    def chunk_id(self, span: Span | None) -> str | None:
        return span and f"{self.side.text.text_id}.{self.side.stored.block_index(span[0]) + 1}"

    def boxes(self, span: Span | None) -> tuple[Box, ...]:
        layout = self.catalogue.layout(self.side.text) if span else None
        return place(self.side.stored.text, layout, *span)[0] if layout and span else ()
