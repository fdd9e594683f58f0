"""What is known about a document when it is asked whether it is the page."""

from dataclasses import dataclass

from recorder.capture.http.exchange import Exchange
from recorder.model.text import Extracted


@dataclass(frozen=True, kw_only=True)
class Arrival:
    response: Exchange
    addresses: tuple[str, ...]
    """From the one asked for to the one shown, with every redirect between them."""
    markup: bytes
    extracted: Extracted | None
    logged_in: bool
    expects_member_view: bool = False
    """A saved login for this site was used, and the profile names nothing by which to tell that it held."""
    shows_password: bool | None = None
    """Whether a password field was visible. None if no browser drew the document."""

    @property
    def text(self) -> str:
        return self.extracted.text if self.extracted else ""

    @property
    def title(self) -> str:
        return (self.extracted and self.extracted.title) or ""
