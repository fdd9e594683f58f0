"""Known damage is never silent, ends the verdicts that it could affect, and costs only what it touches."""

import gzip
import re
import shutil
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from helpers import FETCH, commit_files, json_lines, run
from loopback import html

from recorder import Archive, DamageError, NotFoundError, verify


def fee(amount):
    return html(f"<h1>Permits</h1><p>The annual fee is {amount} euros.</p>")


def commit_with(folder, mark):
    return next(file for file in commit_files(folder) if mark.encode() in gzip.decompress(file.read_bytes()))


def harm(file, how):
    content = file.read_bytes()
    file.unlink()
    if how == "cut":
        file.write_bytes(content[: len(content) // 5])
    elif how == "flipped":
        middle = len(content) // 2
        file.write_bytes(content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :])


def forget_index(folder):
    for file in folder.glob("index.db*"):
        file.unlink()


def is_supported(archive, passage_id, text="The annual fee is 240 euros."):
    answer = archive.check({"claims": [{"text": text, "passage_ids": [passage_id]}]})
    return answer.claims[0].support_status == "supported"


def open_damage(archive):
    return [damage.id for damage in archive._catalogue.store.damage().open]


@pytest.fixture(scope="module")
def original(site, tmp_path_factory):
    """A rejected fact, a quote that stopped holding, a sound fact, and a healthy source added last."""
    urls = {name: site.add(fee(240), f"/{name}") for name in ("rejected", "edited", "sound", "healthy")}
    with Archive(tmp_path_factory.mktemp("original")) as archive:
        for name in ("rejected", "sound"):
            archive.add_source(name, urls[name], render=False)
            archive.define_fact(
                name, "money", consequence="low", rules=[{"source": name, "pattern": r"\d+ euros"}]
            )
        archive.recrawl()
        quote = archive.cite(archive.capture(urls["edited"], FETCH).id, "The annual fee is 240 euros.")
        assert is_supported(archive, quote.id)
        archive.review_fact(archive.fact("rejected").fact_id, accept=False, reason="Withdrawn by the office")
        site.add(fee(260), "/edited")
        edited = archive.capture(urls["edited"], FETCH)
        first_own = len(commit_files(archive.path))
        archive.add_source("healthy", urls["healthy"], render=False)
        archive.recrawl("healthy")
    return SimpleNamespace(path=archive.path, urls=urls, quote=quote, edited=edited, first_own=first_own)


@pytest.fixture
def copy(original, tmp_path):
    folder = shutil.copytree(original.path, tmp_path / "copy")
    with Archive(folder) as archive:
        archive.reindex()
    return folder


@pytest.mark.parametrize(("how", "shift"), [("cut", 0), ("flipped", 1), ("removed", 0)])
def test_no_damaged_commit_revives_a_verdict_or_stops_the_rest(original, tmp_path, how, shift):
    """Every commit meets every harm. The index is lost by turns, so each commit is tried with and without."""
    for position in range(original.first_own):
        folder = shutil.copytree(original.path, tmp_path / str(position))
        with Archive(folder) as archive:
            archive.reindex()
        harm(commit_files(folder)[position], how)
        if (position + shift) % 2:
            forget_index(folder)
        with Archive(folder) as archive:
            for field in (family.settings.field for family in archive.families()):
                served = archive.fact(field)
                assert served.status != "fresh" or field == "sound", position
            assert not is_supported(archive, original.quote.id), position
            assert original.urls["healthy"] in {hit.url for hit in archive.search("annual fee")}
            results = {report.source: report.result for report in archive.recrawl(force=True)}
            assert results["healthy"] == "unchanged" and "changed" not in results.values(), position
            assert [hit.url for hit in archive.search("annual", url=original.urls["healthy"], current=True)]
            archive.superseded()
            assert not archive.verify().ok
            for damage_id in open_damage(archive):
                archive.acknowledge(damage_id)
            assert open_damage(archive) == []
            archive.recrawl(force=True)
            assert {report.result for report in archive.recrawl(force=True)} == {"unchanged"}, position


@pytest.mark.parametrize("how", ["cut", "removed"])
def test_a_lost_commit_ends_freshness_until_it_is_acknowledged(copy, how):
    harm(commit_with(copy, "Withdrawn by the office"), how)
    forget_index(copy)
    reindexed = run("reindex", "--archive", copy)
    assert reindexed.returncode == 1 and "recorder acknowledge dmg_" in reindexed.stderr
    assert "Warning: Commit" in run("list", "--archive", copy).stderr
    with Archive(copy) as archive:
        archive.recrawl(force=True)
        served = archive.fact("sound")
        (damage_id,) = open_damage(archive)
        assert (served.status, served.value) == ("unknown", None) and damage_id in served.reasons[0]
    (record,) = json_lines(
        run("acknowledge", damage_id[:9], "--note", "No backup", "--json", "--archive", copy)
    )
    assert (record["subject_id"], record["note"]) == (damage_id, "No backup")
    assert "Warning" not in run("list", "--archive", copy).stderr
    with Archive(copy) as archive:
        assert archive.fact("sound").status == "fresh"
        assert archive.acknowledge(damage_id).id == record["acknowledgement_id"]
        assert not archive.verify().ok


def test_a_lost_capture_ends_a_quotes_verdicts_until_the_page_is_seen_again(copy, original, site):
    harm(commit_with(copy, f"capture:{original.edited.id}"), "removed")
    forget_index(copy)
    with Archive(copy) as archive:
        assert archive.reattach(original.quote.id).state is None
        assert archive.superseded() and not is_supported(archive, original.quote.id)
        with pytest.raises(DamageError, match="not known"):
            archive.as_of(original.urls["edited"], datetime.now(UTC))
        assert (
            archive.as_of(original.urls["edited"], original.quote.created_at).capture.id
            == original.quote.capture_id
        )
        archive.capture(original.urls["edited"], FETCH)
        assert archive.reattach(original.quote.id).state == "changed"


def test_acknowledging_keeps_a_rejection_that_the_index_still_knows(copy):
    harm(commit_with(copy, "Withdrawn by the office"), "cut")
    with Archive(copy) as archive:
        assert not archive.verify().ok
        assert archive.fact("sound").status == "fresh"
        archive.acknowledge(*open_damage(archive))
        archive.reindex()
        assert (archive.fact("rejected").status, archive.fact("sound").status) == ("unknown", "fresh")


def test_damage_that_verify_found_is_known_until_the_file_is_restored(copy, original):
    with Archive(copy) as archive:
        file = commit_with(copy, f"capture:{archive.fact('sound').capture_id}")
        content = file.read_bytes()
        file.unlink()
        file.write_bytes(content[:4] + b"\1" + content[5:])  # in a gzip header, where no read would notice
    assert run("verify", "--archive", copy).returncode == 1
    with Archive(copy) as archive:
        assert archive.fact("sound").status != "fresh"
        file.write_bytes(content)
        assert archive.fact("sound").status == "fresh" and archive.verify().ok


def test_a_lost_last_commit_can_be_acknowledged_and_later_restored(copy, original):
    last = commit_files(copy)[-1]
    content = last.read_bytes()
    last.unlink()
    with Archive(copy) as archive:
        (damage_id,) = open_damage(archive)
        with pytest.raises(DamageError, match=damage_id):
            archive.capture(original.urls["sound"], FETCH)
        archive.acknowledge(damage_id)
        archive.capture(original.urls["sound"], FETCH)
        assert open_damage(archive) == [] and not archive.verify().ok
        last.write_bytes(content)
        assert archive.reindex().damaged == () and archive.verify().ok


def test_a_damaged_baseline_gives_an_alert_and_never_unchanged(copy, original):
    with Archive(copy) as archive:
        harm(commit_with(copy, f"capture:{archive.list(url=original.urls['healthy'])[0].capture_id}"), "cut")
        (report,) = archive.recrawl("healthy", force=True)
        assert report.result == "could_not_check" and "may have been missed" in report.alert
        assert archive.recrawl("healthy", force=True)[0].result == "unchanged"


def test_only_known_damage_can_be_acknowledged(copy):
    with Archive(copy) as archive, pytest.raises(NotFoundError, match="No damage is known"):
        archive.acknowledge("dmg_0000")


@pytest.mark.parametrize(("how", "index"), [("removed", "lost"), ("removed", "kept"), ("flipped", "kept")])
def test_no_export_leaves_a_capture_out_in_silence(copy, original, tmp_path, how, index):
    harm(commit_with(copy, f"capture:{original.edited.id}"), how)
    if index == "lost":
        forget_index(copy)
    with Archive(copy) as archive:
        with pytest.raises(DamageError, match="Nothing was exported"):
            archive.export(output=tmp_path / "all.wacz")
        assert archive.export(original.urls["healthy"], tmp_path / "one.wacz").capture_ids
        archive.acknowledge(*open_damage(archive))
        exported = archive.export(output=tmp_path / "all.wacz")
        archive.export(output=tmp_path / "all.html")
    assert exported.losses and original.edited.id not in exported.capture_ids
    assert any("may be incomplete" in finding.problem for finding in verify(tmp_path / "all.wacz").unchecked)
    assert "May be incomplete" in (tmp_path / "all.html").read_text()


@pytest.mark.parametrize(("ours", "theirs"), [(1, 1), (1, 3), (3, 1)], ids=["as long", "longer", "shorter"])
def test_a_sync_that_overwrites_a_rejection_does_not_revive_the_fact(copy, tmp_path, ours, theirs):
    other = shutil.copytree(copy, tmp_path / "other")
    with Archive(copy) as archive, Archive(other) as elsewhere:
        archive.review_fact(archive.fact("sound").fact_id, accept=False, reason="Misread")
        for number in range(1, ours):
            archive.add_source(f"ours{number}", f"https://example.org/{number}")
        for number in range(theirs):
            elsewhere.add_source(f"theirs{number}", f"https://example.org/{number}")
    shutil.copytree(other / "commits", copy / "commits", dirs_exist_ok=True)
    assert run("verify", "--archive", copy).returncode == 1
    refused = run("fact", "get", "sound", "--archive", copy)
    assert refused.returncode != 0
    accepted = run("acknowledge", re.search(r"dmg_\w+", refused.stderr)[0], "--archive", copy)
    assert accepted.returncode == 0, accepted.stderr
    with Archive(copy) as archive:
        for damage_id in open_damage(archive):
            archive.acknowledge(damage_id)
        assert archive.fact("sound").status == "unknown"
        assert archive.fact_versions("sound")[-1].state == "rejected"


def test_a_copy_that_lacks_a_rejection_does_not_forget_it(copy, tmp_path):
    with Archive(copy) as archive:
        archive.review_fact(archive.fact("sound").fact_id, accept=False, reason="Misread")
        archive.add_source("later", "https://example.org/later")
    backup = shutil.copytree(copy, tmp_path / "backup")
    for file in commit_files(backup)[-2:]:
        file.unlink()
    for _ in range(2):
        with Archive(backup) as archive:
            assert archive.fact("sound").status == "unknown" and open_damage(archive)
    with Archive(backup) as archive:
        while waiting := open_damage(archive):
            archive.acknowledge(waiting[-1])
        assert archive.fact_versions("sound")[-1].state == "rejected"
