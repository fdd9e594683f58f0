"""A look that differs a little from an earlier one is stored as a difference, and loses nothing by it."""

import hashlib
import io
import random
import shutil
from types import SimpleNamespace

import pytest
from helpers import FETCH, commit_files, everything_in, records
from PIL import Image

from recorder import Archive, DamageError, verify
from recorder.store import rewriting
from recorder.store.commits import read_commit
from recorder.store.differences import _zstd
from recorder.store.png_rows import in_bands
from recorder.store.warc import DIFFERENCE

NAME = "Qzvelmorax"
QUOTE = "The permit costs 85 pounds."


def page(clock, name):
    rng = random.Random(1)
    words = "vessel berth harbour tide permit owner season charge notice length quay".split()
    prose = "".join(f"<p>{' '.join(rng.choices(words, k=60))} {n}.</p>" for n in range(25))
    return f"<title>Rules</title><p>It is {clock}.</p><p>Ask {name}.</p>{prose}<p>{QUOTE}</p>"


def contents_of(archive, capture):
    return [archive._catalogue.store.payload(content) for content in capture.contents()]


def differences(*files):
    return [head for head, _, _ in records(*files) if head.get("WARC-Profile") == DIFFERENCE]


@pytest.fixture(scope="module")
def made(site, tmp_path_factory):
    """Five looks. The first two name someone, and each has another time."""
    folder = tmp_path_factory.mktemp("looks") / "archive"
    with Archive(folder) as archive:
        looks = [
            archive.capture(site.add(page(f"09:0{n}", NAME if n < 2 else "the office"), "/clock"))
            for n in range(5)
        ]
        passage = archive.cite(looks[3].id, QUOTE)
        contents = [contents_of(archive, look) for look in looks]
    return SimpleNamespace(folder=folder, looks=looks, passage=passage, contents=contents)


@pytest.fixture
def copy(made, tmp_path):
    with Archive(shutil.copytree(made.folder, tmp_path / "copy")) as archive:
        yield archive


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA"])
def test_bands_keep_every_pixel(mode):
    rng = random.Random(mode)
    for size in ((1, 1), (13, 8), (301, 77)):
        image = Image.frombytes("RGB", size, rng.randbytes(3 * size[0] * size[1])).convert(mode)
        image.save(png := io.BytesIO(), "PNG")
        banded = Image.open(io.BytesIO(in_bands(png.getvalue())))
        assert banded.convert("RGBA").tobytes() == image.convert("RGBA").tobytes()


@pytest.mark.browser
def test_later_looks_are_small_and_read_back(made, copy):
    sizes = [file.stat().st_size for file in commit_files(copy.path)]
    assert min(sizes[:2]) > 100_000 and max(sizes[2:5]) < 30_000
    assert copy.reindex().damaged == () and copy.verify().ok
    assert [contents_of(copy, look) for look in made.looks] == made.contents
    assert copy.content(made.passage.id).startswith(b"\x89PNG")
    assert [change.new for change in copy.diff(made.looks[1].id, made.looks[2].id).changes]
    assert [hit.capture_id for hit in copy.search("85 pounds")] == [made.looks[4].id]


@pytest.mark.browser
def test_a_stranger_rebuilds_each_from_one_whole_base(made):
    stored = list(records(*commit_files(made.folder)))
    whole = {head["WARC-Record-ID"]: body for head, _, body in stored if head["WARC-Type"] == "resource"}
    signed = {content.sha256 for look in made.looks for content in look.contents()}
    rebuilt = []
    for head, _, patch in stored:
        if head.get("WARC-Profile") == DIFFERENCE:
            base = _zstd().ZstdDict(whole[head["WARC-Refers-To"]], is_raw=True).as_prefix
            rebuilt.append(_zstd().decompress(patch, zstd_dict=base))
            assert hashlib.sha256(rebuilt[-1]).hexdigest() in signed
    assert sum(payload.startswith(b"\x89PNG") for payload in rebuilt) == 3


@pytest.mark.browser
@pytest.mark.parametrize("form", ["warc.gz", "wacz"])
def test_a_bundle_has_the_whole_picture_and_nothing_of_its_base(made, copy, tmp_path, form):
    copy.export(made.looks[3].id, bundle := tmp_path / f"one.{form}")
    assert verify(bundle).ok
    with Archive(tmp_path / "other") as other:
        other.import_archive(bundle)
        assert contents_of(other, made.looks[3]) == made.contents[3] and other.verify().ok
    assert not differences(*commit_files(tmp_path / "other"))
    assert NAME.encode() not in everything_in(tmp_path / "other")


@pytest.mark.browser
@pytest.mark.parametrize(("look", "touched"), [(1, [1, 2, 3, 4]), (3, [3])], ids=["base", "difference"])
def test_damage_is_named_for_each_look_that_it_touches(made, copy, look, touched):
    copy.reindex()
    file = commit_files(copy.path)[look]
    sound = file.read_bytes()
    picture = next(own for own in read_commit(file).records if own.uri.startswith("urn:fullPage:"))
    at = picture.offset + picture.length - 40
    file.write_bytes(sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :])
    faults = copy.verify().faults
    assert {own for fault in faults for own in fault.capture_ids} == {made.looks[n].id for n in touched}
    assert (look == 1) == any("the base, in commit 2," in fault.problem for fault in faults)
    with pytest.raises(DamageError, match=file.name):
        contents_of(copy, made.looks[3])
    with pytest.raises(DamageError):
        copy.export(made.looks[3].id, copy.path.with_name("out.wacz"))
    file.write_bytes(sound)
    assert copy.verify().ok


@pytest.mark.browser
@pytest.mark.parametrize("order", [([0, 1], [3], [2]), ([3], [1], [0]), ([0], [2], [1])])
def test_erasing_a_base_neither_breaks_a_look_nor_stays_for_it(made, copy, order):
    head, left = copy.verify().head, {0, 1, 2, 3, 4}
    for chosen in order:
        copy.erase([made.looks[n].id for n in chosen], reason="Request 17")
        left -= set(chosen)
        assert copy.verify(head=head).ok and copy.reindex().damaged == ()
        assert all(contents_of(copy, made.looks[n]) == made.contents[n] for n in left)
        kept = {payload for n in left for payload in made.contents[n]}
        stored = records(*commit_files(copy.path))
        assert {body for head, _, body in stored if head["WARC-Type"] == "resource"} <= kept
    assert NAME.encode() not in everything_in(copy.path)
    copy.export((), bundle := copy.path.with_name("rest.warc.gz"))
    assert verify(bundle).ok


@pytest.mark.browser
@pytest.mark.parametrize("done", [0, 2, 4])
def test_an_interrupted_erasure_is_finished(made, copy, monkeypatch, done):
    rewritten, turns = rewriting.rewritten, iter(range(done))

    def until_it_dies(*arguments):
        if next(turns, None) is None:
            raise KeyboardInterrupt
        return rewritten(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(rewriting, "rewritten", until_it_dies)
        copy.erase([made.looks[0].id, made.looks[1].id], reason="Request 17")
    with Archive(copy.path) as reopened:
        assert contents_of(reopened, made.looks[4]) == made.contents[4] and reopened.verify().ok
    assert NAME.encode() not in everything_in(copy.path)


def test_a_text_that_drifts_gets_new_bases_and_adds_little_to_the_index(archive, site):
    rng = random.Random(2)
    lines, versions = [rng.randbytes(60).hex() for _ in range(200)], {}
    for _ in range(12):
        for position in rng.sample(range(200), 5):
            lines[position] = rng.randbytes(60).hex()
        capture = archive.capture(site.add("".join(f"<p>{line}</p>" for line in lines), "/drift"), FETCH)
        versions[capture.id] = [*lines]
    stored = [head for head, _, _ in records(*commit_files(archive.path))]
    kinds = [head["WARC-Type"] for head in stored if ":raw-text:" in head.get("WARC-Target-URI", "")]
    assert 2 <= kinds.count("resource") <= 4 and len(kinds) == 12
    assert all(archive.text(capture_id).split() == own for capture_id, own in versions.items())
    index = archive._catalogue.index
    assert index.value("SELECT count(*) FROM blocks") == 2400
    assert index.value("SELECT count(*) FROM run_blocks") < 1400
    assert archive.verify().ok
