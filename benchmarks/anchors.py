"""Times citing and re-attaching 1,000 quotes through `Archive`, results stored: `anchors.py [TIMES...]`.

Each of TIMES is a length of text, in units of 500,000 characters. The default is 1 and 10.
"""

import random
import sys
import tempfile
import time

from pages import Site, paragraphs

from recorder import Archive

site = Site()


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def trial(archive: Archive, name: str, texts: list[str], by_chunk: bool) -> None:
    def capture(version: list[str]) -> str:
        site.documents[f"/{name}"] = "".join(f"<p>{text}</p>" for text in version)
        return archive.capture(f"{site.origin}/{name}", ["http_fetch"]).capture_id

    chosen = random.Random(1).sample(range(len(texts)), 1000)
    first, capturing = timed(lambda: capture(texts))
    if by_chunk:  # a repeated sentence cannot be named by its words
        chunks = archive.chunks(first)
        passages, citing = timed(lambda: [archive.cite(chunks[n].chunk_id) for n in chosen])
    else:
        passages, citing = timed(
            lambda: archive.cite_many(first, [texts[n].partition(".")[0] for n in chosen])
        )
    ids, edited = [passage.passage_id for passage in passages], set(chosen[:100])
    standing = capture(["A new opening notice.", *texts])
    changed = capture(
        [text.replace(" ", " not ", 1) if n in edited else text for n, text in enumerate(texts)]
    )
    held, holding = timed(lambda: archive.reattach_many(ids, standing))
    checked, checking = timed(lambda: archive.reattach_many(ids, changed))
    assert all(each.holds for each in held)
    assert sum(each.state == "changed" for each in checked) == 100
    print(
        f"{name}, {sum(map(len, texts)):,} characters: capture {capturing:.2f} s, cite {citing:.2f} s, "
        f"re-attach {holding:.2f} s standing, {checking:.2f} s with a tenth edited"
    )


with tempfile.TemporaryDirectory() as folder, Archive(folder) as archive:
    for times in map(int, sys.argv[1:] or (1, 10)):
        trial(archive, f"prose-{times}", paragraphs(1, 1370 * times), by_chunk=False)
        trial(
            archive,
            f"repetitive-{times}",
            ["The berth fee is 240 euros for each vessel each year."] * 9500 * times,
            by_chunk=True,
        )
    site.documents["/deep"] = "<div>" * 1_000_000
    capture, seconds = timed(lambda: archive.capture(f"{site.origin}/deep", ["http_fetch"]))
    print(f"a million nested elements: {capture.reasons[0]}, in {seconds:.2f} s")
