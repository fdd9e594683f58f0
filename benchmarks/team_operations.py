"""The part of `everything.py` that times a team's work: the inbox, notes, cases, imports and erasure."""

from functools import cache
from pathlib import Path

from operations import Afresh, Operation, fees_page, unique
from pages import Site

from recorder import Archive


def _fetched(archive: Archive, site: Site, size: str) -> str:
    """The ID of a raw capture of a new page, which shares its bytes with no other."""
    path = f"/{unique()}"
    site.documents[path] = f"{fees_page(size, 240)}<p>Reference {path}"
    return archive.capture(site.origin + path, ["http_fetch"]).id


def on_records(archive: Archive, site: Site, size: str, scratch: Path) -> list[Operation | Afresh]:
    capture = cache(lambda: _fetched(archive, site, size))

    def noted(title: str) -> Operation:
        form = {"id": capture(), "note": "Read"}
        return Operation(
            title, ["note", capture(), "Read"], lambda a: a.note(capture(), "Read"), web=("note", form)
        )

    def labelled(title: str) -> Operation:
        form = {"id": capture(), "case": (case := unique())}
        command = ["label", capture(), "--case", case]
        return Operation(title, command, lambda a: a.label(capture(), case), web=("label", form))

    def imported(title: str) -> Operation:
        bundle = scratch / f"{unique()}.wacz"
        with Archive(scratch / "colleague") as colleague:
            colleague.export(_fetched(colleague, site, size), bundle)
        return Operation(title, ["import", bundle], lambda a: a.import_archive(bundle))

    return [
        Afresh("note", noted),
        Afresh("label", labelled),
        Afresh("import a bundle of one fetch", imported),
    ]


def on_cases(archive: Archive, site: Site) -> list[Operation | Afresh]:
    def acknowledged(title: str) -> Operation:
        name = unique()
        archive.add_source(name, f"{site.origin}/{name}", render=False)
        for fee in (240, 260):
            site.documents[f"/{name}"] = fees_page("small", fee)
            change = archive.recrawl(name, force=True)[0].check_id
        command = ["acknowledge", change]
        return Operation(title, command, lambda a: a.acknowledge(change), web=("acknowledge", {"id": change}))

    def held(title: str) -> Operation:
        archive.label(_fetched(archive, site, "small"), case := unique())
        return Operation(title, ["hold", case, "--reason", "Audit"], lambda a: a.hold(case, "Audit"))

    return [Afresh("acknowledge", acknowledged), Afresh("hold", held)]


def erasures(archive: Archive, site: Site, size: str) -> list[Operation | Afresh]:
    def planned(title: str) -> Operation:
        capture = _fetched(archive, site, size)
        command = ["erase", capture, "--reason", "Asked", "--dry-run"]
        return Operation(title, command, lambda a: a.plan_erasure(capture))

    def erased(title: str) -> Operation:
        capture = _fetched(archive, site, size)
        command = ["erase", capture, "--reason", "Asked", "--yes"]
        return Operation(title, command, lambda a: a.erase(capture, reason="Asked"))

    return [Afresh("erase --dry-run", planned), Afresh("erase one fetch", erased)]
