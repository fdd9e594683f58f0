"""The sources in force."""

from collections.abc import Sequence
from datetime import datetime

from recorder.catalogue import Catalogue
from recorder.model.base import iso, new_id, now
from recorder.model.errors import InputError, NotFoundError
from recorder.model.records import Draft
from recorder.model.validation import suggestion
from recorder.model.watch import Source, SourceSettings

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


def register(catalogue: Catalogue, wanted: Sequence[SourceSettings]) -> list[Source]:
    """All or none. A source that is registered just so already is left as it is."""
    result, new, owners = dict[str, Source](), [], dict[str, str]()
    for settings in wanted:
        if (name := settings.name.casefold()) in result:
            raise InputError(f"Two sources are named {settings.name!r}. Give one source all its URLs.")
        old = source = _latest(catalogue, name)
        if source is None or source.retired or source.settings != settings:
            new.append(
                source := Source(source_id=new_id("src"), replaces=old.id if old else None, settings=settings)
            )
        result[name] = source
    for settings in wanted:
        for url in settings.urls:
            other = source_of(catalogue, url, now())
            stays = (
                other.settings.name
                if other and other.settings.name.casefold() not in result
                else settings.name
            )
            if (owner := owners.setdefault(url, stays)) != settings.name:
                raise InputError(f"{url} cannot belong to both {owner!r} and {settings.name!r}.")
    catalogue.store.commit([Draft(source) for source in new])
    return list(result.values())


def _latest(catalogue: Catalogue, name: str) -> Source | None:
    sql = "SELECT source_id FROM sources WHERE name = ? ORDER BY rowid DESC LIMIT 1"
    return next((catalogue.one(each, Source) for each in catalogue.ids(sql, name.casefold())), None)


def named(catalogue: Catalogue, name: str) -> Source:
    if (source := _latest(catalogue, name)) and not source.retired:
        return source
    known = catalogue.ids("SELECT DISTINCT name FROM current_sources")
    raise NotFoundError(f"There is no source named {name!r}.{suggestion(name, known) if known else ''}")


def source_of(catalogue: Catalogue, url: str, at: datetime) -> Source | None:
    """The source that a URL belonged to at that time."""
    return next((catalogue.one(each, Source) for each in catalogue.ids(_OWNER, url, iso(at))), None)


def retire(catalogue: Catalogue, name: str) -> Source:
    old = named(catalogue, name)
    retired = Source(source_id=new_id("src"), replaces=old.id, retired=True, settings=old.settings)
    catalogue.store.commit([Draft(retired)])
    return retired
