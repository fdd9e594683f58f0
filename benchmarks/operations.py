"""What `everything.py` times: each operation as a command, a method, an MCP tool and a web page."""

import json
import random
import secrets
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from pages import Site, paragraphs

from recorder import Archive

PAGE_SIZES = {"small": (10, 5), "large": (1000, 1000)}
"""Paragraphs, and table rows."""


class Operation(NamedTuple):
    name: str
    command: list[object] | None
    method: Callable[[Archive], Any] | None
    tool: tuple[str, dict[str, Any]] | None = None
    web: str | tuple[str, dict[str, str]] | None = None
    """A page, or an action and its form."""
    is_slow: bool = False
    """It grows with the archive, so its command is run once, and its memory is told."""


class Afresh(NamedTuple):
    """An operation that cannot be repeated as it is. Preparing each run is not timed."""

    name: str
    prepare: Callable[[str], Operation]
    """Takes the name."""


def unique() -> str:
    return secrets.token_hex(4)


def fees_page(size: str, fee: int) -> str:
    count, rows = PAGE_SIZES[size]
    rng = random.Random(7)
    table = "".join(f"<tr><td>Class {n}<td>{rng.randint(1, 999)} euros<td>Per year" for n in range(rows))
    return (
        '<!doctype html><html lang="en"><title>Fees</title><h1>Fees</h1><p>Updated 2 January 2027</p>'
        + "".join(f"<p>{text}</p>" for text in paragraphs(77, count))
        + (
            f"<table><tr><th>Class<th>Fee<th>Notes{table}</table><p>The berth fee is {fee} euros.<p>Pay at "
            f"the quay office.<h2>{'Visitors' if fee == 240 else 'Residents'}</h2>"
            "<p>Dues are paid before sailing.<h2>Towage</h2><p>The towage levy is 75 euros."
        )
    )


def on_a_page(archive: Archive, site: Site, size: str, name: str, scratch: Path) -> list[Operation | Afresh]:
    """Registers a page of that size, in two versions, with a fact, a quote and an answer."""
    url, field = f"{site.origin}/{name}", name.replace("-", "_")
    archive.add_source(name, url, tier="primary")
    archive.define_fact(
        field, "money", consequence="low", rules=[{"source": name, "pattern": "berth fee is.*"}]
    )
    site.documents[f"/{name}"] = fees_page(size, 240)
    old = archive.recrawl(name)[0].new_capture_id
    passage = archive.cite(old, words := "Pay at the quay office.").id
    lost = archive.cite(old, "Dues are paid before sailing.").id
    site.documents[f"/{name}"] = fees_page(size, 260)
    report = archive.recrawl(name, force=True)[0]
    new, fact = archive.get(report.new_capture_id), archive.review_fact(report.facts[0].fact_id, True, "Read")
    claims = [
        {"text": words, "passage_ids": [passage]},
        {"text": "The berth fee is 250 euros.", "fact_ids": [fact.id]},
    ]
    (answer_file := scratch / f"{name}.json").write_text(json.dumps({"claims": claims}))
    answer, shot = archive.check(answer_file).id, new.evidence["screenshot"].evidence_id
    proposal = {"field": field, "value": "260 euros", "passage_ids": [fact.passage_id]}
    question = {"names": ["berth fee"], "type": "money", "pages": [new.id], "policy": "stable_fact"}
    plain_question = question | {"names": ["towage levy"]}
    decision = cache(lambda: archive.ask(**plain_question).id)
    archive.label(new.id, name)
    first_look = f"timeline?url={quote(url)}"

    def asked(title: str, about: dict[str, Any]) -> Operation:
        command = ["ask", *about["names"], new.id, "--type", "money", "--policy", "stable_fact"]
        return Operation(title, command, lambda a: a.ask(**about), ("ask", about))

    def confirmed(title: str) -> Operation:
        levy = archive.cite(new.id, "The towage levy is 75 euros.").id
        choice = {"decision_id": decision(), "passage_ids": [levy], "reason": "Read"}
        return Operation(
            title,
            ["confirm", decision(), levy, "--reason", "Read"],
            lambda a: a.confirm(**choice),
            ("confirm", choice),
            ("confirm", {"id": decision(), "passage": levy, "reason": "Read"}),
        )

    def exported(ending: str) -> Afresh:
        file = scratch / f"one.{ending}"
        return Afresh(
            f"export a case of one capture as .{ending}",
            lambda title: Operation(
                title,
                ["export", "--case", name, "-o", file, "--force"],
                lambda a: a.export(output=file, case=name, force=True),
                ("export", {"ids": [new.id], "name": f"{unique()}.{ending}"}),
                None if ending == "db" else ("export", {"case": name, "format": ending}),
            ),
        )

    return [
        Operation("show", ["show", new.id], lambda a: a.get(new.id), web=f"-/capture/{new.id}"),
        Operation(
            "show --at",
            ["show", url, "--at", "2100-01-01"],
            lambda a: a.as_of(url, "2100-01-01"),
            web=f"-/timegate/{url}",
        ),
        Operation("list --url", ["list", "--url", url], lambda a: a.list(url=url), web=f"-/{first_look}"),
        Operation("thumbnail", None, None, web=f"-/thumbnail/{shot}"),
        Operation("a tile of the screenshot", None, None, web=f"-/tile/{shot}/1"),
        Operation("text", ["text", new.id], lambda a: a.text(new.id)),
        Operation(
            "text --main --markdown",
            ["text", new.id, "--main", "--markdown"],
            lambda a: a.text(new.id, True, True),
            ("read", {"page": new.id}),
        ),
        Operation(
            "cite",
            ["cite", new.id, words],
            lambda a: a.cite(new.id, words),
            ("cite", {"id": new.id, "quote": words}),
            ("cite", {"id": new.id, "quote": words}),
        ),
        Operation(
            "proof picture",
            ["show", passage, "-o", scratch / "proof.png"],
            lambda a: a.content(passage),
            ("proof", {"passage_id": passage}),
            f"-/proof/{passage}",
        ),
        Operation("reattach", ["reattach", passage, new.id], lambda a: a.reattach(passage, new.id)),
        Operation(
            "reattach, context changed",
            ["reattach", lost, new.id],
            lambda a: a.reattach(lost, new.id),
            web=f"-/passage/{lost}",
        ),
        Operation("history", ["history", passage], lambda a: a.history(passage), web=f"-/passage/{passage}"),
        Operation(
            "diff",
            ["diff", old, new.id],
            lambda a: a.diff(old, new.id),
            ("diff", {"old": old, "new": new.id}),
            f"-/compare?old={old}&new={new.id}",
        ),
        Operation("a change in the inbox", None, None, web=f"-/inbox/{report.check_id}"),
        Operation("dates", ["dates", new.id], lambda a: a.dates(new.id)),
        Operation(
            "fact get",
            ["fact", "get", field],
            lambda a: a.fact(field),
            ("get_fact", {"field": field}),
            f"-/fact/{fact.id}",
        ),
        Operation(
            "fact propose",
            ["fact", "propose", field, "260 euros", "--passage", fact.passage_id],
            lambda a: a.propose_fact(**proposal),
            ("propose_fact", proposal),
        ),
        Operation(
            "fact review",
            ["fact", "review", fact.id, "--accept", "--reason", "Again"],
            lambda a: a.review_fact(fact.id, True, "Again"),
            ("review_fact", {"fact_id": fact.id, "accept": True, "reason": "Again"}),
            ("review", {"id": fact.id, "decision": "accept", "reason": "Again"}),
        ),
        asked("ask", plain_question),
        # Without an answer, `ask` reads the archive's other pages too, so a small page would tell nothing.
        *([asked("ask, among 1,000 rival values", question)] if size == "large" else []),
        Afresh("confirm", confirmed),
        Operation(
            "check",
            ["check", answer_file],
            lambda a: a.check(answer_file),
            ("check", {"claims": claims}),
            f"-/answer/{answer}",
        ),
        Operation("render an answer", None, lambda a: a.render(answer), ("render", {"answer_id": answer})),
        Operation("trace", ["trace", answer], lambda a: a.trace(answer)),
        *map(exported, ("wacz", "html", "db")),
        Operation("recrawl one source", ["recrawl", name, "--force"], lambda a: a.recrawl(name, force=True)),
        Operation(
            "capture",
            ["capture", f"{url}?again"],
            lambda a: a.capture(f"{url}?again"),
            ("capture", {"urls": [f"{url}?again"]}),
            ("capture", {"url": f"{url}?again"}),
        ),
    ]


def on_the_archive(site: Site, scratch: Path) -> list[Operation | Afresh]:
    def searched(name: str, words: str, **options: Any) -> Operation:
        flags = [f"--{key}" if value is True else f"--{key}={value}" for key, value in options.items()]
        page = None if "site" in options else f"-/search{'.json' * bool(options)}?q={quote(words)}"
        return Operation(
            name,
            ["search", words, *flags],
            lambda a: a.search(words, **options),
            ("search", {"words": words, **options}),
            page,
        )

    def source_added(title: str) -> Operation:
        name = unique()
        url = f"{site.origin}/{name}"
        return Operation(
            title,
            ["source", "add", name, url],
            lambda a: a.add_source(name, url),
            ("add_source", {"name": name, "urls": [url]}),
            ("watch", {"name": name, "url": url}),
        )

    bundle, checker = scratch / "all.warc.gz", scratch / "checker.html"
    rows = (f"listed {n},{site.origin}/listed/{n}" for n in range(100))
    (registry := scratch / "sources.csv").write_text("\n".join(["name,url", *rows]))
    return [
        Operation("list --limit", ["list", "--limit", 20], lambda a: a.list(limit=20)),
        Operation("inbox", ["inbox"], lambda a: a.inbox(), web="-/home"),
        Operation(
            "list --site",
            ["list", "--site", "site1.localhost", "--limit", 20],
            lambda a: a.list(site="site1.localhost", limit=20),
        ),
        Operation("table of captures", None, None, web="captures"),
        searched("search, common words", "vessel permit"),
        searched("search, rare words", "quay office"),
        searched("search, a question", "What is the berth fee?"),
        searched("search --site", "vessel permit", site="site1.localhost"),
        searched("search --current", "vessel permit", current=True),
        Afresh("source add", source_added),
        Operation("source list", ["source", "list"], lambda a: a.sources(), web="current_sources"),
        Operation("fact review (the queue)", ["fact", "review"], lambda a: a.fact_versions(pending=True)),
        Operation("trace --superseded", ["trace", "--superseded"], lambda a: a.superseded(), is_slow=True),
        Operation("source import", ["source", "import", registry], lambda a: a.import_sources(registry)),
        Operation("fact list", ["fact", "list"], lambda a: a.families(), ("get_fact", {}), "-/facts"),
        Operation("the list of cases", None, lambda a: a.cases(), web="-/cases"),
        Operation("checker", ["checker", "-o", checker, "--force"], lambda a: a.checker(checker, force=True)),
        Operation("head", ["head"], lambda a: a.head()),
        Operation("profiles", ["profiles"], lambda a: a.profiles()),
        Operation("reextract", ["reextract"], lambda a: a.reextract()),
        Operation(
            "import another tool's WARC",
            ["import", scratch / "foreign.warc"],
            lambda a: a.import_archive(scratch / "foreign.warc"),
        ),
        Operation("verify", ["verify"], None, is_slow=True),
        Operation("export all as .warc.gz", ["export", "-o", bundle, "--force"], None, is_slow=True),
        Operation("verify that bundle", ["verify", bundle], None, is_slow=True),
        Operation("export all as .csv", ["export", "-o", scratch / "all.csv", "--force"], None, is_slow=True),
        Operation("reindex", ["reindex"], None, is_slow=True),
    ]
