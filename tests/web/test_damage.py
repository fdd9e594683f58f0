"""A capture's page gives the verdict that `verify` gives, and the hash of each file that it offers."""

import gzip
import hashlib
import random
import re
from html import unescape

import pytest
from helpers import BIN, FETCH, commit_files, serving
from loopback import Reply

from recorder import verify

FEE = "The annual fee is 240 euros"


def browse(archive):
    return serving(BIN / "recorder", "browse", "--archive", archive.path)


def test_the_page_agrees_with_verify_for_a_byte_changed_anywhere(archive, site):
    capture = archive.capture(site.add(f"<p>{FEE}.</p>"), FETCH)
    passage = archive.cite(capture.id, FEE)
    archive.capture(site.add("<p>Another page.</p>"), FETCH)
    archive.close()
    rng, verdicts = random.Random(14), set()
    with browse(archive) as client:
        for file in commit_files(archive.path):
            sound = file.read_bytes()
            file.chmod(0o600)
            for at in [0, 4, 30, len(sound) - 1, *rng.sample(range(len(sound)), 14)]:
                file.write_bytes(sound[:at] + bytes([sound[at] ^ 1 << rng.randrange(8)]) + sound[at + 1 :])
                is_touched = any(capture.id in fault.capture_ids for fault in verify(archive.path).faults)
                page = client.get(f"/index/-/capture/{capture.id}").text
                assert (">intact<" not in page) == is_touched, (file.name, at)
                if is_touched:
                    quote_page = client.get(f"/index/-/passage/{passage.id}").text
                    for shown in (page, quote_page):
                        assert "damaged" in shown and "state good" not in shown and "<rect" not in shown
                verdicts.add(is_touched)
            file.write_bytes(sound)
        assert ">intact<" in client.get(f"/index/-/capture/{capture.id}").text
    assert verdicts == {True, False}


@pytest.mark.browser
def test_every_file_on_offer_has_its_hash_beside_it(archive, site):
    body = gzip.compress(f"<p>{FEE}.</p><div style='height: 17000px'></div><p>End.</p>".encode())
    capture = archive.capture(site.add(Reply(body, headers={"Content-Encoding": "gzip"})))
    passage = archive.cite(capture.id, FEE)
    assert len(capture.evidence["screenshot"].parts) > 1
    with browse(archive) as client:
        for address, count in ((f"capture/{capture.id}", 5), (f"passage/{passage.id}", 1)):
            page = client.get(f"/index/-/{address}").text
            links = set(re.findall(r'href="([^"]*/(?:download|text|proof)/[^"]*)"', page))
            assert len(links) == count
            for link in links:
                assert hashlib.sha256(client.get(unescape(link)).content).hexdigest() in page, link
