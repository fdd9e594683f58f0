"""The states that `Settler` goes through while it waits for a page, and every transition between them.

Two machines run side by side. `DocumentState` follows the main frame's lifecycle. `WaitState` says how much
of the page's activity is still waited for. An event that a table does not list leaves the state as it is.
"""

from enum import Enum, auto


class DocumentState(Enum):
    BLANK = auto()
    """The tab still shows its empty first page."""
    PARSING = auto()
    PARSED = auto()
    LOADED = auto()


class DocumentEvent(Enum):
    NAVIGATED = auto()
    DOM_CONTENT_LOADED = auto()
    LOAD = auto()


DOCUMENT_TRANSITIONS = {
    (DocumentState.BLANK, DocumentEvent.NAVIGATED): DocumentState.PARSING,
    (DocumentState.PARSING, DocumentEvent.DOM_CONTENT_LOADED): DocumentState.PARSED,
    (DocumentState.PARSING, DocumentEvent.LOAD): DocumentState.LOADED,
    (DocumentState.PARSED, DocumentEvent.LOAD): DocumentState.LOADED,
    (DocumentState.PARSED, DocumentEvent.NAVIGATED): DocumentState.PARSING,
    (DocumentState.LOADED, DocumentEvent.NAVIGATED): DocumentState.PARSING,
    # A script has written the document anew, with document.open().
    (DocumentState.LOADED, DocumentEvent.DOM_CONTENT_LOADED): DocumentState.PARSED,
}


class WaitState(Enum):
    NORMAL = auto()
    OVERDUE = auto()
    """The page has kept starting new work for so long that it is recorded without having settled."""


class WaitEvent(Enum):
    WAIT_BEGAN = auto()
    BUSY_TOO_LONG = auto()
    PAGE_SAYS_LOADING = auto()
    """It shows that its content is still to come, so it gets all the time there is."""


WAIT_TRANSITIONS = {
    (WaitState.NORMAL, WaitEvent.BUSY_TOO_LONG): WaitState.OVERDUE,
    (WaitState.OVERDUE, WaitEvent.PAGE_SAYS_LOADING): WaitState.NORMAL,
    (WaitState.OVERDUE, WaitEvent.WAIT_BEGAN): WaitState.NORMAL,
}


class PageActivity(Enum):
    """What a page was found doing when it was last polled."""

    FETCHING_CODE = auto()
    """A document, script or stylesheet is on its way."""
    FETCHING_OTHER = auto()
    PARSING = auto()
    TIMER_DUE = auto()
    CHANGING = auto()
    TICKING = auto()
    """The page still changes long after its last new reply, as a clock or a ticker does."""
    IDLE = auto()
    """Two polls in a row found the page the same."""


_ALWAYS_AWAITED = frozenset({PageActivity.FETCHING_CODE, PageActivity.PARSING})
_ALL_WORK = _ALWAYS_AWAITED | {PageActivity.FETCHING_OTHER, PageActivity.TIMER_DUE, PageActivity.CHANGING}

# A wait ends at the first activity that its state does not wait for.
AWAITED = {
    WaitState.NORMAL: _ALL_WORK,
    WaitState.OVERDUE: _ALWAYS_AWAITED,
}
