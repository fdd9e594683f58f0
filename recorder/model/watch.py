"""Approved sources, each look at them, and what changed."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from recorder.model.base import Entry, Frozen
from recorder.model.errors import InputError
from recorder.model.evidence import Capture
from recorder.model.facts import Consequence, FactComparison
from recorder.model.moments import Interval
from recorder.model.passage import Edit, Reattachment
from recorder.model.profile import Setting
from recorder.model.records import Headers
from recorder.model.text import Box, Locator
from recorder.model.url_secrets import StoredUrl, without_secrets
from recorder.model.urls import host_rule, is_allowed, normalise, rule_for, without_userinfo
from recorder.model.validation import AnyCase

Tier = Literal["primary", "secondary", "other"]
DiffVerdict = Literal["identical", "formatting_only", "content_changed", "could_not_check"]
CheckResult = Literal["first", "not_modified", "unchanged", "changed", "could_not_check"]
NoiseReason = Literal[
    "menu",
    "teaser",
    "advert",
    "consent",
    "site_dialog",
    "decoration",
    "render_time",
    "token",
    "counter",
    "copyright_year",
    "software_version",
    "last_updated",
    "capitals",
    "reordered",
    "layout",
    "link_spelling",
    "changes_by_itself",
    "covered",
    "not_included",
    "ignored",
]


class SourceSettings(Setting):
    name: str = Field(min_length=1, max_length=200)
    urls: tuple[str, ...]
    allowed_hosts: tuple[str, ...] = ()
    organisation: str | None = None
    owner: str | None = None
    preferred_format: Annotated[Literal["html", "pdf", "json", "csv", "plain"] | None, AnyCase] = None
    tier: Annotated[Tier, AnyCase] = "other"
    authority_rank: int | None = Field(None, ge=1)
    audience: str | None = None
    jurisdiction: str | None = None
    update_pattern: Interval = "daily"
    consequence: Consequence = "high"
    profile: str | None = None
    render: bool = True
    include: str | None = None
    ignore: str | None = None
    linked_documents: str | None = None
    """A CSS selector for the links whose files are watched with the page."""
    case: str | None = Field(default=None, min_length=1)
    """The case that its captures belong to."""
    notes: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _spell_addresses_one_way(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data

        def listed(key: str) -> list[str]:
            value = data.get(key) or []
            # A comma or a semicolon inside a URL is part of it.
            between = r"[\s|]+|[;,](?=\s|https?://|$)" if key == "urls" else r"[\s|;,]+"
            parts = re.split(between, value) if isinstance(value, str) else map(str, value)
            return [part for part in parts if part]

        try:
            urls = list(dict.fromkeys(map(normalise, listed("urls"))))
            hosts = list(map(host_rule, listed("allowed_hosts"))) or list(map(rule_for, urls))
        except (InputError, TypeError) as error:
            raise ValueError(str(error).rstrip(".")) from None
        return data | {"urls": urls, "allowed_hosts": list(dict.fromkeys(hosts))}

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if not self.urls:
            raise ValueError("a source needs at least one URL")
        for url in self.urls:
            if url != without_userinfo(url):
                raise ValueError("a source's URL cannot hold a password; use a profile's login")
            if not is_allowed(url, self.allowed_hosts):
                hosts = ", ".join(self.allowed_hosts)
                raise ValueError(f"{without_secrets(url)} is not on the allowed hosts ({hosts})")
        return self


class Source(Entry):
    """One version of a source's registration. The latest of each name is in force."""

    kind: Literal["source"] = "source"
    source_id: str
    replaces: str | None
    retired: bool = False
    settings: SourceSettings


class Change(Frozen):
    """A sentence, row, link or picture that differs."""

    kind: Literal["added", "removed", "moved", "edited"]
    old: str | None
    new: str | None
    old_chunk_id: str | None
    new_chunk_id: str | None
    locator: Locator
    difference: tuple[Edit, ...]
    high_impact: bool
    impact: tuple[str, ...]
    old_boxes: tuple[Box, ...]
    new_boxes: tuple[Box, ...]
    document: str | None = None
    """The URL of the embedded or linked document that it is in. Its chunks and boxes are that file's."""


class SetAside(Change):
    """A difference that is noise."""

    reason: NoiseReason


class Variation(Frozen):
    """A sentence or row at one look, and what stood in its place at the next."""

    first: str
    second: str


class SecondLook(Frozen):
    """What differed from a check's capture when the page was loaded again straight away."""

    looked_at: datetime
    words: tuple[Variation, ...] = ()
    pictures: tuple[str, ...] = ()
    """The paths of the figures."""


class Diff(Frozen):
    old_id: str
    new_id: str
    url: str
    verdict: DiffVerdict
    content_changed: bool | None
    reason: str | None = None
    mode: str | None = None
    raw_sha256: tuple[str | None, str | None]
    main_sha256: tuple[str | None, str | None] = (None, None)
    changes: tuple[Change, ...] = ()
    set_aside: tuple[SetAside, ...] = ()


class WatchState(Frozen):
    """What the next look at a URL starts from."""

    version_id: str | None = None
    """The last capture that showed the page: the baseline."""
    is_static: bool = False
    etag: str | None = None
    last_modified: str | None = None
    distrusts_validators: bool = False
    conditional_looks: int = 0
    fetched_at: datetime | None = None
    failing_since: datetime | None = None
    is_failure_reported: bool = False
    interval_seconds: float | None = None
    stand_in_id: str | None = None
    """The first capture in which a short message stood in the place of the baseline's content."""


class Check(Entry):
    kind: Literal["check"] = "check"
    check_id: str
    source: str
    url: StoredUrl
    checked_at: datetime
    result: CheckResult
    reason: str | None = None
    new_capture_id: str | None = None
    previous_id: str | None = None
    not_modified_headers: Headers = ()
    validators_lied: bool = False
    second_look: SecondLook | None = None
    broken_passages: tuple[str, ...] = ()
    alert: str | None = None
    notify: tuple[str, ...] = ()
    next_due: datetime
    state: WatchState


class CheckReport(Check):
    """A check, with what it found in full."""

    broken_quotes: tuple[Reattachment, ...] = ()
    diff: Diff | None = None
    facts: tuple[FactComparison, ...] = ()


class Delivery(Entry):
    kind: Literal["delivery"] = "delivery"
    delivery_id: str
    check_id: str
    target: str


class CurrentVersion(Frozen):
    """The version of a watched page that may be given out as current."""

    source: str
    url: str
    organisation: str | None
    tier: Tier
    audience: str | None
    capture_id: str
    checked_at: datetime


class AsOf(Frozen):
    at: datetime
    capture: Capture
    last_look_at: datetime
    """The last time, up to then, that the page was seen to be this version."""
    last_look_age_seconds: float
