"""In whatever order captures are erased, no word outlives the last capture that has it."""

import random

import pytest
from helpers import everything_in
from loopback import html

FILLER = "<p>Some more of the rules.</p>" * 30


@pytest.mark.parametrize("seed", range(2))
def test_only_the_words_of_remaining_captures_remain(site, archive, seed):
    chance, shown, said = random.Random(seed), {}, set()
    urls = [f"{site.origin}/{seed}/{number}" for number in range(2)]
    archive.add_source("permits", urls, render=False)
    rules = [{"source": "permits", "url": url, "pattern": r"\d+ euros"} for url in urls]
    archive.define_fact("fee", "money", consequence="low", rules=rules)

    def erase_one():
        archive.erase(erased := chance.choice(list(shown)), reason="Retention")
        del shown[erased]
        stored = everything_in(archive.path).lower()
        assert {word for word in said if word.lower().encode() in stored} == set(shown.values())

    words = dict.fromkeys(urls)
    for turn in range(4):
        for number, url in enumerate(urls):
            words[url] = word = chance.choice([f"Qzvel{number}x{turn}x", words[url] or f"Qzvel{number}first"])
            said.add(word)
            body = f"<h1>Permits of {word}</h1><p>The annual fee is {chance.choice([310, 340])} euros.</p>"
            site.add(html(body + FILLER), url.removeprefix(site.origin))
        for report in archive.recrawl(force=True):
            shown[report.new_capture_id] = words[report.url]
            passage = archive.cite(report.new_capture_id, "The annual fee is")
            archive.check({"claims": [{"text": words[report.url], "passage_ids": [passage.id]}]})
        if turn % 2:
            erase_one()
    while shown:
        erase_one()
        assert archive.verify().ok
    assert archive.fact("fee").status == "unknown"
