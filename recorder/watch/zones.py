"""What a page's own markup declares a part of it to be. A part that is declared nothing is content."""

import re
from functools import cached_property
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborNode

from recorder.language.notices import ADVERT_LABEL
from recorder.model.text import Block, Region
from recorder.text.html.ancestry import Ancestors, Ancestry, letters
from recorder.text.marks import as_written
from recorder.text.page import PageText

Zone = Literal["content", "menu", "margin", "footer", "teasers", "advert", "consent", "site_dialog"]
"""`margin` is the site's header, and whatever else lies around the main content."""


def _names(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b")


_WORD_OF_A_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# Build tools make names such as `css-ad3x` and `jAdKx`, in which a short word is chance.
_MADE_UP_NAME = re.compile(r"\d[a-z]|(?:^[a-z]|[A-Z][a-z]?)[A-Z][a-z]?(?![a-z])")
_ADVERT = _names(
    "ads|ad(?! hoc)|adverts?|advertisements?|adsbygoogle|adslot|adunit|dfp|sponsored|taboola|outbrain"
    "|publicit[eé]|publicidad|pubblicità|werbung|advertentie|reklama?"
)
_ADVERT_HOST = re.compile(r"//[\w.-]*\b(?:doubleclick|googlesyndication|adnxs|criteo|amazon-adsystem)\.")
_CONSENT_MANAGER = _names(
    "tarteaucitron|onetrust|didomi|cookiebot|usercentrics|axeptio|klaro|osano|orejime|truste"
)
_CONSENT = _names(r"cookie\w*|consent|gdpr|rgpd|cmp")
_BANNER = _names(r"\w*(?:banner|bar|notice|popup|modal|dialog|message|manager|overlay)|consent")
_ABOUT_TRACKING = re.compile(r"cookie|traceur|tracking|クッキー|куки|çerez", re.I)
_DIALOG = _names("modal|popup|dialog")
_SITE_SERVICE = _names(
    "login|log in|signin|sign in|signup|sign up|newsletter|subscribe|search|share|feedback"
)
_NOTICE = _names("alert|warning|notice|notification|announcement")
_MENU = _names(r"nav|navbar|navigation|subnav|\w*menu|breadcrumbs?|pagination|social")
_TEASERS = _names(
    "related|recommended|recommendations?|trending|popular|most read|more news|more stories|teasers?|promo"
)
_TEASER_HEADING = re.compile(
    r"related (?:articles|stories|posts|news)|most (?:read|popular|viewed)|more (?:news|stories)|trending"
    r"|you (?:may|might) also like|(?:à )?lire aussi|sur le même sujet|les plus lus|meistgelesen"
    r"|das könnte sie auch interessieren|lo más leído|te puede interesar|leggi anche|lees ook|関連記事",
    re.I,
)
_CARD = _names("card|teaser|item|post|story|tile")
_LOGO = _names("logo")
_CONTROLS = ("button", "select", "label", "summary")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# In letters.
_LONGEST_CARD = 600
_LONGEST_BOX = 300
_LONGEST_TITLED_BOX = 80
_LINKS_OF_A_SITE_FOOTER = 8
_ZONE_OF_REGION: dict[Region | None, Zone] = {
    "navigation": "menu",
    "header": "margin",
    "footer": "footer",
    "aside": "teasers",
}
_REGION_OF_ELEMENT: dict[str | None, Region] = {
    **dict.fromkeys(["nav", "navigation", "menubar"], "navigation"),
    **dict.fromkeys(["header", "banner"], "header"),
    **dict.fromkeys(["footer", "contentinfo"], "footer"),
    **dict.fromkeys(["aside", "complementary"], "aside"),
    "main": "main",
}


class ZonePlace(NamedTuple):
    zone: Zone
    element: int | None = None
    """Identifies the advert, banner or dialog."""
    card: tuple[str, ...] = ()
    """The links of the one teaser that it belongs to."""
    is_control: bool = False
    """It is the label of a button, a field or the site's logo."""


def _name(node: LexborNode) -> str:
    """The words of an element's class and ID."""
    attributes = node.attributes
    names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}"
    parts = (part for part in re.split(r"[\W_]+", names) if not _MADE_UP_NAME.search(part))
    return " ".join(_WORD_OF_A_NAME.findall(" ".join(parts))).lower()


def _role(node: LexborNode) -> str | None:
    return node.attributes.get("role") or node.tag


def _is_section(node: LexborNode) -> bool:
    """Whether it reads as part of a text, as a policy's section `id=ads` or `id=cookie-notice` does."""
    if node.tag in ("p", "li", "td", "tr", "table", "section", *_HEADINGS) and not node.attributes.get(
        "class"
    ):
        return True
    linked = sum(len(letters(link.text())) for link in node.css("a"))
    headings = node.css(", ".join(_HEADINGS))
    is_titled = any(
        not title.css_first("a") and not ADVERT_LABEL.fullmatch(title.text()) for title in headings
    )
    return len(letters(node.text())) - linked > (_LONGEST_TITLED_BOX if is_titled else _LONGEST_BOX)


def _is_advert(node: LexborNode) -> bool:
    attributes = node.attributes
    labels = (attributes.get(name) or "" for name in ("aria-label", "alt", "title"))
    address = attributes.get("src") or attributes.get("href") or ""
    return bool(
        (_ADVERT.search(_name(node)) and not _is_section(node))
        or any(map(ADVERT_LABEL.fullmatch, labels))
        or "sponsored" in (attributes.get("rel") or "")
        or any(name.startswith("data-ad-") for name in attributes)
        or _ADVERT_HOST.search(address)
    )


def _is_dialog(node: LexborNode) -> bool:
    return _role(node) in ("dialog", "alertdialog") or bool(_DIALOG.search(_name(node)))


def _is_consent_banner(node: LexborNode) -> bool:
    name = _name(node)
    if _CONSENT_MANAGER.search(name):
        return True
    if not (_CONSENT.search(name) or _is_dialog(node)) or not _ABOUT_TRACKING.search(node.text()):
        return False
    if not (_BANNER.search(name) or _is_dialog(node)):
        return bool(node.css_first("button")) and len(letters(node.text())) <= _LONGEST_CARD
    return bool(node.css_first("button, [role=button]")) or _role(node) == "dialog" or not _is_section(node)


def _card(lineage: Ancestors) -> tuple[str, ...]:
    for node in lineage:
        if len(letters(node.text())) > _LONGEST_CARD or node.tag == "aside":
            break
        is_card = node.tag in ("li", "article", "a") or _CARD.search(_name(node)) or _has_twin(node)
        if is_card and (links := node.css("a[href]")):
            return tuple(link.attributes["href"] or "" for link in links)
    return ()


def _has_twin(node: LexborNode) -> bool:
    """Whether a sibling is built of the same elements, as the next card of a row is."""

    def build(element: LexborNode) -> list[str | None]:
        return [element.tag, *(child.tag for child in element.iter())]

    siblings = node.parent.iter() if node.parent else ()
    return any(other.mem_id != node.mem_id and build(other) == build(node) for other in siblings)


class Zones:
    def __init__(self, page: PageText, html: str | None) -> None:
        self._page, self._html = page, html
        self._places: dict[int, ZonePlace] = {}
        self._declared: dict[tuple[int, bool], Zone | None] = {}

    @cached_property
    def ancestry(self) -> Ancestry:
        return Ancestry(self._html or "")

    @cached_property
    def _has_main(self) -> bool:
        length = sum(block.end - block.start for block in self._page.blocks if block.region == "main")
        return length > len(self._page.text) / 10

    def of_offset(self, offset: int) -> ZonePlace:
        if (index := self._page.block_index(offset)) not in self._places:
            self._places[index] = self._of_block(index) if self._html else ZonePlace("content")
        return self._places[index]

    def _of_block(self, index: int) -> ZonePlace:
        page, block = self._page, self._page.blocks[index]
        before, words, after = (
            as_written(page.text, page.blocks[near]) if 0 <= near < len(page.blocks) else ""
            for near in (index - 1, index, index + 1)
        )
        if words:
            lineages = self.ancestry.of_words(words, before, after)
        else:
            lineages = self.ancestry.of_picture_words(page.text[block.start : block.end])
        places = [self._place(lineage, block.region) for lineage in lineages]
        # Words that cannot be traced to one kind of place go by their region alone.
        place = places[0] if len({place.zone for place in places}) == 1 else self._place([], block.region)
        if place.zone == "content" and _is_under_teaser_heading(block):
            return ZonePlace("teasers", card=_card(lineages[0]) if lineages else ())
        # Tables hold data, also where a template has named their box after what it usually holds.
        is_data = block.kind == "cell" and block.region in (None, "main", "aside")
        return ZonePlace("content") if is_data and place.zone != "advert" else place

    def of_element(self, lineage: Ancestors) -> ZonePlace:
        in_article = any(_role(node) in ("article", "main") for node in lineage)
        regions = (_REGION_OF_ELEMENT.get(_role(node)) for node in lineage)
        own = (region for region in regions if region and not (in_article and region in ("header", "footer")))
        return self._place(lineage, next(own, None))

    def _place(self, lineage: Ancestors, region: Region | None) -> ZonePlace:
        in_article = region == "main" or any(_role(node) in ("article", "main") for node in lineage)
        declared = [(zone, node) for node in lineage if (zone := self._declaration(node, in_article))]
        for zone, node in reversed(declared):
            if zone in ("advert", "consent", "site_dialog"):
                return ZonePlace(zone, node.mem_id)
        zones = [zone for zone, _ in declared]
        if "content" in zones:
            return ZonePlace("content")
        outside: Zone = "margin" if region is None and self._has_main and not in_article else "content"
        zone = _ZONE_OF_REGION.get(region) or next(iter(zones), outside)
        is_control = zone != "content" and any(
            _role(node) in _CONTROLS or _LOGO.search(_name(node)) for node in lineage
        )
        return ZonePlace(zone, card=() if zone == "content" else _card(lineage), is_control=is_control)

    def _declaration(self, node: LexborNode, in_article: bool) -> Zone | None:
        if (key := (node.mem_id, in_article)) not in self._declared:
            zone = (
                _named_zone(node, in_article) if node.attributes or node.tag in ("dialog", "footer") else None
            )
            self._declared[key] = None if zone and self._is_wrapper(node, zone) else zone
        return self._declared[key]

    def _is_wrapper(self, node: LexborNode, zone: Zone) -> bool:
        """A class such as `has-sidebar` or `cookie-notice` may be on what holds the content itself."""
        if node.css_first("main, [role=main]") or (node.css_first("h1") and not self._has_main):
            return True
        if zone in ("consent", "site_dialog") and (self._has_main or _is_dialog(node)):
            return False
        # A list of teasers that fills the page is what the page is for.
        whole = node.parent if zone == "teasers" and node.parent and _has_twin(node) else node
        return len(letters(whole.text())) > self.ancestry.length / 2


def _named_zone(node: LexborNode, in_article: bool) -> Zone | None:
    name, role = _name(node), _role(node)
    if _is_advert(node):
        return "advert"
    if (not in_article or role == "dialog") and _is_consent_banner(node):
        return "consent"
    if _is_dialog(node) and _SITE_SERVICE.search(name):
        return "site_dialog"
    if role in ("alert", "status") or _NOTICE.search(name):
        return "content"
    if role == "menu":
        return "menu"
    if _TEASERS.search(name) or (not in_article and "sidebar" in name.split()):
        return "teasers"
    if not in_article and "footer" in name.split():
        return "footer"
    if role == "footer" and len(node.css("li a")) >= _LINKS_OF_A_SITE_FOOTER:  # some are put inside `main`
        return "margin"
    is_header = not in_article and not {"header", "masthead"}.isdisjoint(name.split())
    return "margin" if is_header or _MENU.search(name) else None


def _is_under_teaser_heading(block: Block) -> bool:
    return any(_TEASER_HEADING.fullmatch(heading.strip(" :")) for heading in block.headings[1:])
