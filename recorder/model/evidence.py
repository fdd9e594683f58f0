"""A capture and its evidence. Whatever was not observed is None."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from recorder.model.base import Content, Entry, Frozen, Mode
from recorder.model.profile import Lifecycle, Viewport
from recorder.model.records import Headers
from recorder.model.text import Box, Text

Outcome = Literal["complete", "partial", "blocked", "failed"]
Truncation = Literal["length", "time", "disconnect", "unspecified"]
EvidenceMode = Literal["http_fetch", "rendered_dom", "screenshot", "print_pdf"]
Relation = Literal["embedded", "linked"]


class Tls(Frozen):
    version: str | None
    cipher: str | None
    certificates: tuple[str, ...]
    """The chain as the server sent it, in PEM."""
    fetched_issuers: tuple[str, ...] = ()
    """Intermediate certificates that the server left out, fetched from where its chain said."""


class BadCertificate(Frozen):
    """A certificate that failed its check, and that the profile said to accept."""

    server: str
    fault: str
    certificates: tuple[str, ...]
    """The chain as the server sent it, in PEM."""


class Hop(Frozen):
    url: str
    status: int
    location: str | None


class Http(Frozen):
    status: int
    redirects: tuple[Hop, ...]
    request_headers: Headers
    response_headers: Headers
    etag: str | None
    last_modified: str | None
    date: str | None
    cache_control: str | None
    content_type: str | None
    content_encoding: str | None
    peer_address: str | None
    proxy: str | None
    tls: Tls | None
    digest_checks: dict[str, Literal["match", "mismatch", "unchecked"]]
    decoded_sha256: str | None
    """Of the body without its content coding, which stays equal when only compression changes."""
    version: str | None = None
    from_browser: bool = False
    """This is the browser's copy of a file, which comes without its content coding."""


class Timing(Frozen):
    rule: Lifecycle
    selector: str | None
    text: str | None
    met: bool
    seconds: float
    unanswered: tuple[str, ...]
    """Requests still open when the page was recorded."""


class Browser(Frozen):
    build: str
    sandbox: bool
    viewport: Viewport
    scale: float
    mobile: bool
    timezone: str
    javascript: bool
    status: int | None
    redirects: tuple[Hop, ...]
    timing: Timing


class Frame(Frozen):
    """A document within the stored DOM, as a range of its bytes."""

    url: str
    start: int
    end: int


class Figure(Frozen):
    """A picture, chart or canvas on a screenshot."""

    path: str
    """Its element, as in `html[1]/body[1]/img[2]`. For one in a frame, the frame's."""
    box: Box
    covers: tuple[Box, ...] = ()
    """The parts that a banner or a dialog floats over."""


class Picture(Frozen):
    width: int
    height: int
    figures: tuple[Figure, ...] | None = None
    """None if they were not looked for, as in format 1."""


class Evidence(Frozen):
    evidence_id: str
    capture_id: str
    mode: EvidenceMode
    url: str
    captured_at: datetime
    media_type: str | None
    parts: tuple[Content, ...]
    """One payload, or a tall screenshot's tiles from top to bottom."""
    user_agent: str | None
    locale: str | None
    truncated: Truncation | None = None
    masked: bool = False
    """A secret was masked, so this is no longer as served or shown."""
    blocked: str | None = None
    """Why this shows something that stood in for the page."""
    http: Http | None = None
    browser: Browser | None = None
    frames: tuple[Frame, ...] = ()
    picture: Picture | None = None
    text: Text | None = None

    @property
    def status(self) -> int | None:
        """The HTTP status of the response that this evidence comes from."""
        response = self.http or self.browser
        return response.status if response else None

    def contents(self) -> list[Content]:
        return [*self.parts, *(self.text.contents() if self.text else [])]


class PageState(Frozen):
    """The page with a section opened, a tab chosen or a list turned. The page's text has its words."""

    number: int
    """Counts from 1. Blocks and boxes name their state by it."""
    label: str
    """What was done to reach it."""
    evidence: dict[EvidenceMode, Evidence]
    """Its DOM, and a picture of the part of the page that it revealed."""


class PageDocument(Frozen):
    """A file that the page embeds, or links to and is watched with."""

    url: str
    """As the page names it. The evidence has the address after any redirects."""
    relation: Relation
    evidence: Evidence | None
    """None if it could not be got; the capture's reasons say why."""

    @property
    def view(self) -> dict[EvidenceMode, Evidence]:
        """Its evidence as a capture of the file alone would hold it."""
        return {"http_fetch": self.evidence} if self.evidence else {}


class DocumentSearch(Frozen):
    """How a capture looked for the page's documents."""

    in_browser: bool
    """In the rendered page and its traffic, and not in the served HTML alone."""
    links: str | None
    """The CSS selector of the links that were followed."""
    matched_links: int = 0
    """How many of them did not turn out to be web pages."""


class Action(Frozen):
    """Something the recorder did to the page or to what it stored."""

    action: str
    detail: str


class Capture(Entry):
    kind: Literal["capture"] = "capture"
    capture_id: str
    requested_url: str
    url: str
    """The requested URL as a browser spells it."""
    final_url: str | None
    outcome: Outcome
    reasons: tuple[str, ...]
    started_at: datetime
    status: int | None
    title: str | None
    case: str | None
    modes: tuple[Mode, ...]
    evidence: dict[EvidenceMode, Evidence]
    untouched: dict[EvidenceMode, Evidence] = Field(default_factory=dict)
    """The page before the profile's interactions."""
    states: tuple[PageState, ...] = ()
    documents: tuple[PageDocument, ...] = ()
    document_search: DocumentSearch | None = None
    """None if it did not look for any."""
    actions: tuple[Action, ...] = ()
    refusals: tuple[str, ...] = ()
    bad_certificates: tuple[BadCertificate, ...] = ()
    logged_in: bool | None = None
    profile: dict[str, Any] | None
    redaction_policy: int
    imported_from: str | None = None
    batch_id: str | None = None
    worker: str | None = None
    """The cluster worker that made it."""

    @property
    def is_by_another_tool(self) -> bool:
        """False for one that came in a bundle from the recorder that made it, and so has its profile."""
        return self.imported_from is not None and self.profile is None

    @property
    def document(self) -> Evidence | None:
        """The rendered page, or else the file as it was served."""
        return self.evidence.get("rendered_dom") or self.evidence.get("http_fetch")

    @property
    def has_content(self) -> bool:
        """False for an empty body or a blank page. A file that has no text, such as a scan, is content."""
        document = self.document
        if document is None or not document.parts[0].size:
            return False
        if any(embedded.evidence for embedded in self.documents):
            return True
        return document.text is None or bool(document.text.length or document.text.note)

    def all_evidence(self) -> list[Evidence]:
        of_states = [evidence for state in self.states for evidence in state.evidence.values()]
        of_documents = [document.evidence for document in self.documents if document.evidence]
        return [*self.evidence.values(), *self.untouched.values(), *of_states, *of_documents]

    def document_with(self, evidence_id: str) -> PageDocument | None:
        """The embedded or linked document that the evidence is of."""
        for document in self.documents:
            if document.evidence and document.evidence.evidence_id == evidence_id:
                return document
        return None

    def state_with(self, evidence_id: str) -> PageState | None:
        """The state that the evidence belongs to, if any."""
        for state in self.states:
            if any(evidence.evidence_id == evidence_id for evidence in state.evidence.values()):
                return state
        return None

    def screenshot(self, state: int | None = None) -> Evidence | None:
        """The picture that a box with this `state` is on."""
        view = self.evidence if state is None else self.states[state - 1].evidence
        return view.get("screenshot")

    def contents(self) -> list[Content]:
        return [content for evidence in self.all_evidence() for content in evidence.contents()]


class Extraction(Entry):
    """A newer extractor's text for evidence captured earlier."""

    kind: Literal["extraction"] = "extraction"
    extraction_id: str
    capture_id: str
    text: Text

    def contents(self) -> list[Content]:
        return self.text.contents()


class CaptureSummary(Frozen):
    capture_id: str
    url: str
    final_url: str | None
    captured_at: datetime
    outcome: Outcome
    status: int | None
    title: str | None
    case: str | None
    imported_from: str | None
