"""A page's markup, with what is its own told apart from comments, teasers and sidebars."""

import re
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from recorder.language.normalise import normalise, printable
from recorder.text.html.markup import parse

_OTHER_VOICES = re.compile(r"comment(?!ary)|kommentar|caption|twitter-tweet|instagram-media", re.I)
_OTHER_STORIES = re.compile(
    r"related|sidebar|teaser|recommend|widget|popular|trending|recent|latest|carousel|ticker|most-?read"
    r"|more-?(news|stories)|(next|prev|previous)[-_]?(post|article)",
    re.I,
)
# A page builder calls everything a widget, and a post's classes repeat its tags and settings.
_SAYS_NOTHING = re.compile(r"\b(elementor|tag|category|has|with|no)-\S*", re.I)
_SHORTEST_TITLE = 18
_ASIDE_TAGS = frozenset(["nav", "figcaption"])


def _squeezed(words: str) -> str:
    return "".join(printable(words).split())


def _names_a_story(node: LexborNode) -> bool:
    """Whether an element holds a story's title. A "teaser" without one may hold the page's own byline."""
    return any(len(_squeezed(title.text())) > _SHORTEST_TITLE for title in node.css("a, h1, h2, h3, h4, h5"))


class Document:
    def __init__(self, html: str) -> None:
        self._html, self._tree = html, parse(html)
        self.json_ld = [script.text() for script in self._tree.css("script[type*='ld+json' i]")]
        self.scripts = [script.text() for script in self._tree.css("script:not([type*='ld+json' i])")]
        self.prints_own_clock = "document.lastModified" in html
        self._tree.strip_tags(["script", "style"])
        self.meta: dict[str, list[str]] = {}
        for tag in self._tree.css("meta[content]"):
            attributes = tag.attributes
            if name := attributes.get("property") or attributes.get("name") or attributes.get("http-equiv"):
                self.meta.setdefault(name.lower(), []).append(attributes["content"] or "")
        self._asides: dict[int, LexborNode] = {}

    def first_meta(self, *names: str) -> str | None:
        return next((self.meta[name][0] for name in names if name in self.meta), None)

    @property
    def titles(self) -> list[str]:
        """The titles that the page gives itself, without the site's name."""
        title = self._tree.css_first("title")
        titles = (
            normalise(words) for words in (self.first_meta("og:title"), title and title.text()) if words
        )
        site = normalise(self.first_meta("og:site_name") or "")
        return [words.removeprefix(site).removesuffix(site) for words in titles]

    @property
    def canonical_url(self) -> str | None:
        link = self._tree.css_first("link[rel=canonical]")
        return (link and link.attributes.get("href")) or self.first_meta("og:url")

    def mark_asides(self, headline: str | None) -> None:
        """Finds the comments, teasers and sidebars. An element that holds the headline is never one."""
        wanted, around_headline = _squeezed(headline or ""), set()
        headings = (h for tag in ("h1", "h2", "h3") for h in self._tree.css(tag)[:200])
        node = next((h for h in headings if _squeezed(h.text()) == wanted), None)
        node = node or self._tree.css_first("main, article, .hentry, .h-entry")
        while node is not None:
            around_headline.add(node.mem_id)
            node = node.parent
        waiting = [(self._tree.body, True)] if self._tree.body else []
        while waiting:
            node, may_hold_stories = waiting.pop()
            names = _SAYS_NOTHING.sub("", f"{node.attrs.get('class')} {node.attrs.get('id')}")
            is_aside = False
            if node.mem_id not in around_headline and node.tag != "body":
                is_aside = node.tag in _ASIDE_TAGS or bool(_OTHER_VOICES.search(names))
                if (
                    not is_aside
                    and may_hold_stories
                    and (node.tag == "aside" or _OTHER_STORIES.search(names))
                ):
                    is_aside = may_hold_stories = _names_a_story(node)
            if is_aside:
                self._asides[node.mem_id] = node
            else:
                waiting += [(child, may_hold_stories) for child in node.iter() if child.is_element_node]

    def years_of(self, day: str) -> set[str]:
        """The years in which the markup, attributes included, has a day given as "--06-24"."""
        month, number = day[2:].split("-")
        years = re.findall(rf"(?<!\d)(20\d\d)([-/]?){month}(?:\2){number}(?!\d)", self._html)
        return {year for year, _ in years if day != "--02-29" or not int(year) % 4}

    def own(self, selector: str, most: int) -> list[LexborNode]:
        return [node for node in islice(self._tree.css(selector), most) if not self._is_in_aside(node)]

    def _is_in_aside(self, node: LexborNode | None) -> bool:
        while node is not None and node.mem_id not in self._asides:
            node = node.parent
        return node is not None

    @cached_property
    def _texts(self) -> tuple[str, str]:
        aside = "|".join(_squeezed(node.text()) for node in self._asides.values())
        return aside, _squeezed(self._tree.body.text()) if self._tree.body else ""

    def stands_aside(self, line: str) -> bool:
        """Whether a line stands only in asides. It is found by its words, having no offsets in the markup."""
        (aside, whole), words = self._texts, _squeezed(line)
        return 0 < aside.count(words) >= whole.count(words)
