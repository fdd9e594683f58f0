"""Writes the sample of the archive format that is being built: `python tests/make_sample.py tests/format-2`.

Once a release has written that format, its sample is never made again. The keys end with this process.
"""

import base64
import gzip
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from helpers import FETCH, make_pdf, timestamp_authority
from loopback import Reply, Site, html
from samples import answers_of

from recorder import Archive
from recorder.model.base import now

SMALL = {"width": 420, "height": 300}
FEES = """<h1>Reading room</h1><p>Members may use the café.</p>
<table><tr><th>Member</th><th>Fee</th></tr><tr><td>Adult</td><td>{fee} euros</td></tr></table>
<details><summary>Lockers</summary><p>A locker needs a deposit of 5 euros.</p></details>
<embed src="/rules.pdf" type="application/pdf" width="100" height="40">
<embed src="data:application/pdf;base64,{inline}" type="application/pdf" width="100" height="40">"""
RULES = make_pdf([(700, "Bags stay at the desk.")])
HOURS = "".join(f"<p>Room {n} opens at {n % 4 + 7} and seats {n * 37 % 90} readers.</p>" for n in range(16))


def watch_and_answer(archive, site):
    def serve(fee):
        inline = base64.b64encode(make_pdf([(700, "Pencils only.")])).decode()
        return site.add(FEES.format(fee=fee, inline=inline), "/fees")

    site.add(Reply(RULES, "application/pdf"), "/rules.pdf")
    archive.add_source("fees", url := serve(240), render=True, case="members")
    archive.define_fact("fee", "money", rules=[{"source": "fees", "row": "Adult", "column": "Fee"}])
    archive.recrawl("fees")
    for version in archive.fact_versions("fee", pending=True):
        archive.review_fact(version.id, True, "It is in the table.")
    fee, _, _ = archive.cite_many(url, ["240 euros", "a deposit of 5 euros", "Bags stay at the desk."])
    archive.note(fee.id, "Compare with last year's.")
    archive.check({"claims": [{"text": "Adult: 240 euros", "passage_ids": [fee.id]}]})
    archive.confirm(archive.ask("fee", "money", url).id, fee.id)
    serve(260)
    (changed,) = archive.recrawl("fees", force=True)
    archive.deliver_alerts()
    archive.acknowledge(changed.id, "The rise was announced.")
    archive.hold("members", "An audit is under way.")


def watch_a_static_page(archive, site):
    def reply(request):
        if request.headers["If-None-Match"]:
            return Reply(status=304)
        return Reply(html("<p>The lift is in service.</p>").body, headers={"ETag": '"1"'})

    archive.add_source("lift", site.add(reply, "/lift"), render=False)
    for _ in range(2):
        archive.recrawl("lift", force=True)


def store_differences_and_erase(archive, site):
    """The erasure leaves a difference that was made whole, and a style sheet that other looks share."""
    site.add(Reply("".join(f".c{n} {{ margin: {n}px }}" for n in range(50)), "text/css"), "/style.css")

    def look(minute):
        page = html(f"<p>It is 09:0{minute}.</p>{HOURS}", '<link rel="stylesheet" href="/style.css">')
        return archive.capture(site.add(page, "/hours"), viewport=SMALL).id

    first, base, _ = map(look, range(3))
    archive.erase([first, base], reason="Request 17")
    archive.cite(look(3), "It is 09:03.")


def capture_the_rest(archive, site, scratch):
    urls = [site.add(f"<p>Notice {n} stands.</p>", f"/notices/{n}") for n in range(2)]
    archive.label([page.capture_id for page in archive.capture_batch(urls, FETCH).pages], "notices")
    with patch("recorder.text.EXTRACTOR_VERSION", 1):
        archive.capture(site.add("<p>Read by an earlier extractor.</p>", "/earlier"), FETCH)
    archive.reextract()
    archive.capture(urls[0], print_pdf=True, viewport=SMALL)
    with patch.dict(os.environ, RECORDER_HOME=str(scratch / "sender")), Archive(scratch / "sent") as sender:
        sender.capture(site.add("<p>Sent by another archive.</p>", "/sent"), FETCH, quotes="another archive")
        sender.export(output=scratch / "received.wacz")
    archive.import_archive(scratch / "received.wacz")


def main(output):
    with tempfile.TemporaryDirectory() as name, Site() as site:
        scratch = Path(name)
        alerts = site.add(Reply(), "/alerts").replace("http:", "json:")
        os.environ.pop("RECORDER_KEY", None)
        os.environ.update(
            RECORDER_HOME=str(scratch / "home"),
            RECORDER_ACTOR="sample",
            RECORDER_JUDGE="none",
            RECORDER_NOTIFY=alerts,
        )
        authority, root, _ = timestamp_authority(scratch, site)
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir()
        with Archive(scratch / "archive") as archive:
            watch_and_answer(archive, site)
            watch_a_static_page(archive, site)
            store_differences_and_erase(archive, site)
            capture_the_rest(archive, site, scratch)
            for file in (output / "bundle.warc.gz", output / "bundle.wacz", scratch / "dataset.db"):
                archive.export(output=file, case="members")
            archive.timestamp(authority)
            result, made_at = archive.verify(), now().isoformat()
            expected = {"signer": result.signers[0].fingerprint, "head": result.head, "made_at": made_at}
            expected["answers"] = answers_of(archive, made_at)
        shutil.copytree(scratch / "archive/commits", output / "archive/commits")
        shutil.copyfile(root, output / "timestamp-root.pem")
        (output / "dataset.db.gz").write_bytes(gzip.compress((scratch / "dataset.db").read_bytes(), mtime=0))
        (output / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
