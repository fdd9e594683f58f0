"""Making, replacing and trusting signing keys."""

import json
import os
import stat

import pytest
from helpers import run

from recorder import Archive, StorageError
from recorder.store.keys import (
    key_path,
    new_key,
    own_fingerprints,
    public_pem,
    trusted_fingerprints,
    trusted_folder,
    user_key,
)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("RECORDER_HOME", str(tmp_path / "home"))


def write(folder):
    with Archive(folder) as archive:
        archive.add_source(
            f"source{len(archive.sources())}", f"https://example.org/source{len(archive.sources())}"
        )


def test_a_new_key_is_announced_once_and_on_standard_error(tmp_path, capsys):
    assert (trusted_fingerprints(), key_path().exists()) == (set(), False)
    write(tmp_path / "archive")
    printed = capsys.readouterr()
    (ours,) = own_fingerprints()
    assert (printed.out, str(key_path()) in printed.err, ours in printed.err) == ("", True, True)
    write(tmp_path / "archive")
    assert capsys.readouterr().err == ""


def test_a_named_key_that_is_missing_is_an_error_until_it_is_made_on_purpose(tmp_path, monkeypatch):
    monkeypatch.setenv("RECORDER_KEY", str(named := tmp_path / "keys" / "mine.pem"))
    for attempt in (lambda: write(tmp_path / "archive"), trusted_fingerprints):
        with pytest.raises(StorageError, match="key --new"):
            attempt()
    assert (run("key").returncode, named.exists()) == (2, False)
    made = json.loads(run("key", "--new", "--json").stdout)
    assert own_fingerprints() == {made["fingerprint"]}


def test_earlier_keys_are_kept_and_stay_trusted(tmp_path, capsys):
    fingerprints, secrets = set(), set()
    for _ in range(3):
        new_key()
        write(tmp_path / "archive")
        fingerprints |= own_fingerprints()
        secrets.add(key_path().read_bytes())
    kept = list(key_path().parent.glob("*.pem"))
    assert (len(fingerprints), trusted_fingerprints()) == (3, fingerprints)
    assert {file.read_bytes() for file in kept} == secrets
    assert {stat.S_IMODE(file.stat().st_mode) for file in kept} == {0o600}
    assert "signed by another key" not in capsys.readouterr().err


def test_a_file_that_is_no_key_is_never_replaced(tmp_path):
    (named := tmp_path / "notes.txt").write_text("My notes")
    assert run("key", "--new", env={"RECORDER_KEY": named}).returncode == 2
    assert named.read_text() == "My notes"


def test_a_new_key_that_takes_over_an_archive_says_so_once(tmp_path, capsys):
    write(tmp_path / "archive")
    (lost,) = own_fingerprints()
    key_path().unlink()
    write(tmp_path / "archive")
    assert f"signed by another key: {lost}" in capsys.readouterr().err
    write(tmp_path / "archive")
    assert capsys.readouterr().err == ""


def test_a_colleagues_long_standing_key_raises_no_alarm(tmp_path, capsys, monkeypatch):
    write(tmp_path / "archive")
    monkeypatch.setenv("RECORDER_HOME", str(tmp_path / "colleague"))
    user_key()
    os.utime(key_path(), (0, 0))
    capsys.readouterr()
    write(tmp_path / "archive")
    assert capsys.readouterr().err == ""


def test_each_form_of_a_colleagues_key_is_trusted(tmp_path):
    colleague = {"RECORDER_HOME": tmp_path / "colleague"}
    printed, as_json = run("key", env=colleague).stdout, run("key", "--json", env=colleague).stdout
    theirs = json.loads(as_json)
    trusted_folder().mkdir(parents=True)
    (trusted_folder() / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    forms = [text.encode() for text in (printed, as_json, theirs["public_key"], theirs["fingerprint"])]
    for content in (*forms, printed.encode("utf-16")):
        (trusted_folder() / "colleague.pem").write_bytes(content)
        assert trusted_fingerprints() == {theirs["fingerprint"]}


@pytest.mark.parametrize("kind", ["words", "a private key", "two keys", "a broken link"])
def test_an_unreadable_trusted_file_is_named(kind):
    contents = {"words": "Ask Ada", "two keys": public_pem(user_key().public) * 2}
    contents["a private key"] = key_path().read_text()
    trusted_folder().mkdir()
    file = trusted_folder() / "ada.pem"
    if kind == "a broken link":
        file.symlink_to("nowhere")
    else:
        file.write_text(contents[kind])
    with pytest.raises(StorageError, match=r"ada\.pem"):
        trusted_fingerprints()
