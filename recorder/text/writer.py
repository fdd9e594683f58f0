"""Joins pieces of text into one normalised string and says where each piece landed."""

import re
import unicodedata
from collections.abc import Iterator

from recorder.language.normalise import printable
from recorder.model.text import Link

# A list of all the words or lines of a long text takes many times the text's memory, so it is cut up first.
_LONG = 65_536
_MANY_WORDS = re.compile(rf".{{1,{_LONG}}}+\S*+", re.S)
_MANY_LINES = re.compile(rf".{{1,{_LONG}}}+[^\r\n]*+(?:\r\n?|\n)?", re.S)
_PARTS_JOINED_AT_ONCE = 4096


def batches_of_lines(text: str) -> Iterator[list[str]]:
    """The lines of a text with their ends, some thousands at a time."""
    return (stretch[0].splitlines(keepends=True) for stretch in _MANY_LINES.finditer(text))


def _single_spaced(piece: str) -> str:
    if len(piece) <= _LONG:
        return " ".join(piece.split())
    stretches = (" ".join(stretch[0].split()) for stretch in _MANY_WORDS.finditer(piece))
    return " ".join(words for words in stretches if words)


def add_link(links: list[Link], span: tuple[int, int], href: str) -> None:
    """Adds a link's words to those of a block. Words that go on with the last link are joined to it."""
    continues = links and links[-1].href == href and links[-1].end >= span[0] - 1
    links.append(Link(links.pop().start if continues else span[0], span[1], href))


class TextWriter:
    def __init__(self) -> None:
        self._earlier: list[str] = []
        self._parts: list[str] = []
        self._gap = ""
        self._block_start: int | None = None
        self.length = 0

    def write(self, piece: str) -> tuple[int, int] | None:
        """Append inline text. Returns its span, or None if it was only white space."""
        if piece.isascii() and piece.isprintable() and "  " not in piece:  # as most cells and words are
            words = piece.strip()
        else:
            piece = printable(piece)
            words = _single_spaced(piece)
        if piece[:1].isspace():
            self._gap = self._gap or " "
        if not words:
            return None
        if self._block_start is None:
            self._gap = "\n" if self.length else ""
            self._block_start = self.length + len(self._gap)
        elif not self._gap and unicodedata.combining(words[0]):
            # An accent split from its letter by markup still composes with it.
            letter, self._parts[-1] = self._parts[-1][-1], self._parts[-1][:-1]
            words = printable(letter + words)
            self.length -= 1
        self._parts.append(self._gap + words)
        if len(self._parts) > _PARTS_JOINED_AT_ONCE:
            self._earlier.append("".join(self._parts[:-2]))
            del self._parts[:-2]  # `ending` needs the last two
        start = self.length + len(self._gap)
        self.length = start + len(words)
        self._gap = " " if piece[-1].isspace() else ""
        return start, self.length

    @property
    def is_between_blocks(self) -> bool:
        return self._block_start is None

    def ending(self) -> str:
        """The last characters, if the next piece would follow them with no gap."""
        return "" if self._gap or self._block_start is None else "".join(self._parts[-2:])[-8:]

    def write_lines(self, piece: str) -> None:
        for lines in batches_of_lines(piece):
            for line in lines:
                self.write(line)
                if line[-1] in "\r\n":
                    self.break_line()

    def break_line(self) -> None:
        """A new line within the block: the sentence goes on."""
        self._gap = "\n"

    def end_block(self) -> tuple[int, int] | None:
        """Returns the span of the block just ended, or None if it was empty."""
        start, self._block_start = self._block_start, None
        return None if start is None else (start, self.length)

    def text(self) -> str:
        return "".join([*self._earlier, *self._parts])
