"""The sources in force."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from recorder.capture import profiles
from recorder.model.base import iso, new_id
from recorder.model.errors import InputError, NotFoundError
from recorder.model.records import Draft
from recorder.model.validation import suggestion, validated
from recorder.model.watch import Source, SourceSettings
from recorder.store.catalogue import Catalogue
from recorder.text.markup import select
from recorder.text.normalise import normalise

_ALIASES = {
    "url": "urls",
    "canonical_url": "urls",
    "canonical_urls": "urls",
    "organization": "organisation",
    "allowed_host": "allowed_hosts",
    "hosts": "allowed_hosts",
    "format": "preferred_format",
    **dict.fromkeys(("note", "remarks", "comment", "comments", "description"), "notes"),
    "rank": "authority_rank",
    "expected_update_pattern": "update_pattern",
}
_OWNER = """
SELECT source_id FROM source_urls JOIN sources USING (source_id)
WHERE url = ?1 AND NOT retired AND sources.rowid = (
    SELECT max(same.rowid) FROM sources AS same JOIN entries ON id = same.source_id
    WHERE same.name = sources.name AND created_at <= ?2
)
"""
_LATEST = (
    "SELECT source_id FROM sources WHERE rowid IN (SELECT max(rowid) FROM sources GROUP BY name) ORDER BY "
    "name"
)


def sources(catalogue: Catalogue, retired: bool = False) -> list[Source]:
    latest = (catalogue.one(source_id, Source) for source_id in catalogue.ids(_LATEST))
    return [source for source in latest if retired or not source.retired]


def settings_from(fields: dict[str, Any], where: str) -> SourceSettings:
    named = {key_of(key): value for key, value in fields.items() if value not in (None, "", ())}
    settings = validated(SourceSettings, named, where)
    try:
        for selector in filter(None, (settings.include, settings.ignore)):
            select("", selector)
        if settings.profile:
            profiles.load(settings.profile)
    except InputError as error:
        raise InputError(f"{where} is not valid. {error}") from None
    return settings


def register(catalogue: Catalogue, wanted: Sequence[SourceSettings]) -> list[Source]:
    """All or none. A source that is registered just so already is left as it is."""
    current = {source.settings.name.casefold(): source for source in sources(catalogue, retired=True)}
    result, new, named = [], [], set()
    for settings in wanted:
        if (name := settings.name.casefold()) in named:
            raise InputError(f"Two sources are named {settings.name!r}. Give one source all its URLs.")
        named.add(name)
        old = current.get(name)
        if old is None or old.retired or old.settings != settings:
            current[name] = Source(
                source_id=new_id("src"), replaces=old.id if old else None, settings=settings
            )
            new.append(current[name])
        result.append(current[name])
    owners: dict[str, str] = {}
    for source in (source for source in current.values() if not source.retired):
        for url in source.settings.urls:
            if (owner := owners.setdefault(url, source.settings.name)) != source.settings.name:
                raise InputError(f"{url} cannot belong to both {owner!r} and {source.settings.name!r}.")
    catalogue.store.commit([Draft(source) for source in new])
    return result


def named(catalogue: Catalogue, name: str) -> Source:
    known = {source.settings.name.casefold(): source for source in sources(catalogue)}
    if name.casefold() not in known:
        raise NotFoundError(f"There is no source named {name!r}.{suggestion(name, known) if known else ''}")
    return known[name.casefold()]


def source_of(catalogue: Catalogue, url: str, at: datetime) -> Source | None:
    """The source that a URL belonged to at that time."""
    return next((catalogue.one(each, Source) for each in catalogue.ids(_OWNER, url, iso(at))), None)


def retire(catalogue: Catalogue, name: str) -> Source:
    old = named(catalogue, name)
    retired = Source(source_id=new_id("src"), replaces=old.id, retired=True, settings=old.settings)
    catalogue.store.commit([Draft(retired)])
    return retired


def key_of(heading: str) -> str:
    key = re.sub(r"[\W_]+", "_", normalise(heading).lower()).strip("_")
    return _ALIASES.get(key, key)
