"""The commands as a user meets them: output, errors and exit status."""

import json
import os
import pty
import re
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from helpers import BIN, FEE, ROOT, json_lines, run
from loopback import Reply, html, in_turn

RAW = ("--mode", "http_fetch")


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.browser
def test_demo_on_the_sample_site_and_on_a_user_s_page(site, tmp_path):
    for arguments, expected in (([], "Only scripts"), ([site.add(f"<p>{FEE}.</p>")], FEE)):
        demo = subprocess.run(
            [sys.executable, ROOT / "examples/demo.py", *arguments], capture_output=True, text=True
        )
        assert (demo.returncode, expected in demo.stdout, demo.stdout.count("no faults")) == (0, True, 2), (
            demo.stderr
        )
    assert (tmp_path / "captures/demo/report.html").exists()


def test_capture_quote_and_reattach(site):
    url = site.add(in_turn(html(f"<p>{FEE}.</p>"), html(f"<p>{FEE} a day.</p>")))
    (capture,) = json_lines(run("capture", url, *RAW, "--quote", "85 pounds", "--json"))
    (passage,) = capture["passages"]
    assert (capture["requested_url"], capture["outcome"], passage["exact"]) == (url, "complete", "85 pounds")
    assert run("reattach", passage["passage_id"][:9]).returncode == 0
    again = run("capture", url, *RAW, "--quote", "absent words")
    assert (
        again.returncode,
        "not found" in again.stderr,
        "Stored 1 capture in captures" in again.stdout,
    ) == (1, True, True)
    changed = run("reattach", passage["passage_id"])
    assert (changed.returncode, "85 pounds {+a day+}." in changed.stdout) == (1, True)
    assert run("text", capture["capture_id"]).stdout == f"{FEE}.\n"
    assert len(json_lines(run("list", "--json"))) == len(json_lines(run("search", "permit", "--json"))) == 2


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["capture", "ftp://ann:hunter22@example.org/"], 2, "not an http"),
        (["capture"], 2, "no URL"),
        (["capture", "--from", "absent.txt"], 2, "Cannot read absent.txt"),
        (["capture", "URL", *RAW, "--depth", "-1"], 2, "depth"),
        (["capture", "URL", *RAW, "--summary", "no/folder/x"], 2, "Cannot write"),
        (["capture", "URL", "--profile", "mobil"], 2, "Did you mean 'mobile'"),
        (["capture", "URL", "--timeout", "-1"], 2, "limits.seconds"),
        (["capture", "URL", "--viewport", "wide"], 2, "WIDTHxHEIGHT"),
        (["capture", "URL", "--ca-file", "absent.pem"], 2, "absent.pem"),
        (["capture", "http://127.0.0.1:1/", *RAW], 1, ""),
        (["show", "cap_00000000"], 2, "has the ID"),
        (["show", "URL", "--output", "no/folder/x"], 2, "Cannot write"),
        (["cite", "URL", "nowhere"], 1, "not found"),
        (["cite", "URL", "twice"], 1, "occurs 2 times"),
        (["cite", "URL"], 2, "what to cite"),
        (["verify", "absent"], 2, "nothing at"),
        (["verify", "--trust", "absent"], 2, "neither"),
        (["export", "--output", "x.zip"], 2, "must end in"),
        (["import", "absent.json"], 2, "Cannot read"),
        (["timestamp", "http://127.0.0.1:1/"], 2, "no timestamp"),
    ],
)
def test_bad_input(shared, site, arguments, status, message):
    url = shared.capture(site.add("twice twice"), ["http_fetch"]).url
    result = run(*(url if word == "URL" else word for word in arguments), "--archive", shared.path)
    assert (result.returncode, message in result.stderr, "hunter22" in result.stderr) == (status, True, False)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('lokale = "de"', "Did you mean 'locale'"),
        ("[viewport]\nwidht = 900", "Did you mean 'width'"),
        ("seconds = 5", "Did you mean 'limits.seconds'"),
        ('[[steps]]\naction = "click"\nselecter = "a"', "Did you mean 'selector'"),
        ('wait_until = "soon"', "'settled'"),
        ('[login]\nheaders_env = { Key = "K" }', "which origin"),
        ("locale: de", "not valid TOML"),
    ],
)
def test_mistakes_in_a_profile(tmp_path, toml, message):
    (tmp_path / "mine.toml").write_text(toml)
    result = run("capture", "http://127.0.0.1:1/", *RAW, "--profile", "mine.toml")
    assert (result.returncode, message in result.stderr) == (2, True)


def test_own_profile_by_name_as_notepad_saves_it_with_a_flag_over_it(site, tmp_path):
    (tmp_path / "profiles").mkdir()
    (tmp_path / "profiles/France.toml").write_text('locale = "fr-FR"\r\nuser_agent = "Mine"\r\n', "utf-8-sig")
    (capture,) = json_lines(
        run("capture", site.add(FEE), *RAW, "--profile", "france", "--user-agent", "Flag", "--json")
    )
    assert [capture["evidence"]["http_fetch"][key] for key in ("locale", "user_agent")] == ["fr-FR", "Flag"]
    assert {row["name"] for row in json_lines(run("profiles", "--json"))} == {
        "desktop",
        "desktop-de",
        "mobile",
        "France",
    }


def test_list_with_a_bad_line_is_captured_and_the_line_named(site, tmp_path):
    (tmp_path / "urls.txt").write_text(
        f"URL\r\n {site.add(FEE)} \r\n\r\n# note\r\nftp://x\r\n{site.add(FEE)}", "utf-16"
    )
    result = run("capture", "--from", "urls.txt", *RAW, "--json")
    assert (result.returncode, len(json_lines(result)), "line 5" in result.stderr) == (2, 2, True)


def test_page_cannot_steer_the_terminal(site):
    url = site.add(
        Reply(
            "<title>\x1b]0;owned\x07 \x9b31m</title>",
            status=302,
            headers={"Location": site.add(Reply("\x1b[2J\u202eHello", "text/plain; charset=utf-8"))},
        )
    )
    assert (
        "\x1b"
        not in run("capture", url, *RAW).stdout + run("text", url).stdout + run("search", "hello").stdout
    )


def test_progress_bar_goes_to_the_terminal_and_json_stays_clean(site):
    ours, theirs = pty.openpty()
    command = [BIN / "recorder", "capture", site.add(FEE), site.add(FEE), *RAW, "--json"]
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=theirs, text=True, env=os.environ | {"TERM": "xterm"}
    )
    os.close(theirs)
    assert (len(json_lines(result)), b"Capturing" in os.read(ours, 10_000)) == (2, True)
    os.close(ours)


def test_help_loads_no_heavy_library():
    code = "import sys, recorder.cli; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"pydantic", "playwright", "sqlite_utils", "cryptography", "rich", "distributed"} & {*loaded}


def test_reading_loads_no_library_for_writing(site, tmp_path):
    run("capture", site.add(FEE), *RAW, "--archive", tmp_path / "archive")
    code = "import sys, recorder; assert recorder.Archive(sys.argv[1]).search('pounds'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path / "archive"], text=True).split()
    assert "sqlite_utils" not in loaded


def test_a_command_keeps_numpy_from_sqlite_utils_alone():
    code = (
        "import sys; from recorder.cli.start_up import tune_process; tune_process(); "
        "import sqlite_utils; assert 'numpy' not in sys.modules; import numpy"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_browse_serves_the_index_to_its_own_names_only(site):
    run("capture", url := site.add(FEE), *RAW)
    with subprocess.Popen(
        [BIN / "recorder", "browse", "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            origin, token = re.search(r"(http://[\d.:]+)/\?token=(\S+)", server.stderr.readline()).groups()

            def get(path, **headers):
                headers["Authorization"] = f"Bearer {token}"
                return urlopen(Request(f"{origin}/index{path}", headers=headers))

            assert [row["url"] for row in json.load(get("/captures.json?_shape=array"))] == [url]
            assert json.load(get("/blocks.json?_search=permit&_shape=array"))[0]["text"] == FEE
            with pytest.raises(HTTPError, match="403"):
                get("", Host="rebound.example")
        finally:
            server.terminate()
