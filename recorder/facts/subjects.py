"""What a value is supposed to be, and how a page's words are read in the light of that. Pure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from recorder.facts.statements import Statement
from recorder.language.lexicon import lexicon
from recorder.language.scales import is_scale
from recorder.language.tokens import Token, keys_of, name_keys, tokens

_LONGEST_SUBJECT = 12


@dataclass(frozen=True)
class Subject:
    names: Sequence[str]
    """The page must have all the words of one of these, unless a rule has pointed to the place."""
    known: Sequence[str] = ()
    """Other words that may stand with it: its conditions, and the labels and words of its rule."""
    is_ruled: bool = False
    is_selected: bool = False
    """The rule points to this very element, so its labels may name any subject."""
    is_person: bool = False


class Naming:
    """A subject's words, in the language of one statement."""

    def __init__(self, subject: Subject, statement: Statement) -> None:
        self.subject, self.language = subject, statement.language
        self.lexicon = lexicon(self.language)
        self.names = [keys for name in subject.names if (keys := name_keys(name, self.language))]
        self.keys = {
            key for name in (*subject.names, *subject.known) for key in name_keys(name, self.language)
        }
        if subject.is_ruled:
            self.keys |= self._topic(statement)

    def _topic(self, statement: Statement) -> set[str]:
        """The subject that a heading and the statement share, as "Mooring" and "The mooring fee" do."""
        headings = [token for part in statement.parts("heading") for token in self.tokens(part.text)]
        if not self.lexicon.is_known or self.needs_caution(headings):
            return set()
        return self.keys_in(self.tokens(statement.words)) & self.keys_in(filter(may_name, headings))

    def tokens(self, text: str, value: tuple[int, int] | None = None) -> list[Token]:
        return tokens(text, self.language, self.keys, value)

    def keys_in(self, words: Iterable[Token]) -> set[str]:
        keys = set[str]()
        for token in (token for token in words if not token.has("value")):
            keys |= keys_of(token, self.language) | ({"<price>"} if token.has("pay") else set())
        return keys

    def is_named_by(self, keys: set[str]) -> bool:
        return any(name <= keys for name in self.names)

    def as_subject(self, words: Sequence[Token]) -> list[Token]:
        """Where a page may name any subject, its words count as a name, unless one of them says more."""
        count = sum(not token.roles and len(token.text) > 1 for token in words)
        if not self.lexicon.is_known or count > _LONGEST_SUBJECT or self.needs_caution(words):
            return [*words]
        meaningful = ("value", "date", "year", "quantity", "tilde", "question")
        return [token if token.has(*meaningful) or is_scale(token) else as_name(token) for token in words]

    def needs_caution(self, words: Sequence[Token]) -> bool:
        text, end = "", 0
        for token in words:
            text += " " * (token.start != end) + (" " if token.has("name", "value") else token.text)
            end = token.end
        # Whoever wrote a rule has chosen the page and the place, and knows whom they are for.
        names_a_group = not self.subject.is_ruled and self.lexicon.audience.search(text)
        return bool(names_a_group or self.lexicon.caution.search(text))


def may_name(token: Token) -> bool:
    """Whether a word has no part in a statement's grammar, and so may name some other thing."""
    return token.roles <= {"note", "aside", "economy", "no_one", "pointer", "back"}


def as_name(token: Token) -> Token:
    return token._replace(roles=token.roles | {"name"})
