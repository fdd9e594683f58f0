"""The manual's examples run, and it covers what exists."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest
from helpers import BIN, ROOT
from loopback import Reply, Site

import recorder
from recorder.ask import policies
from recorder.cli import main
from recorder.model.profile import Limits, Profile
from recorder.store.entries import KINDS

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
SHORT_ID = r"\b[a-z]{3}_[0-9a-f]{4}\b"
MANUAL = "".join(page.read_text() for page in PAGES)


def environment():
    return os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


def examples(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if re.search("```(sh|python)", page.read_text())],
    ids=lambda page: page.name,
)
@pytest.mark.browser
def test_examples_run(page, site, tmp_path):
    for name, kind in (("fees.js", "text/javascript"), ("fees.json", "application/json")):
        site.add(Reply((ROOT / "examples/site" / name).read_bytes(), kind), f"/{name}")
    sample = site.add(Reply((ROOT / "examples/site/index.html").read_bytes()), "/permits")
    text = page.read_text().replace("https://example.org/permits", sample)
    for language, runner in (("sh", ["bash", "-e", "-c"]), ("python", [sys.executable, "-c"])):
        for example in examples(text, language):
            assert "example.org" not in example
            result = subprocess.run(
                [*runner, example], cwd=tmp_path, env=environment(), capture_output=True, text=True
            )
            assert result.returncode == 0, example + result.stderr


@pytest.mark.parametrize("number", [0, 1, 2])
@pytest.mark.browser
def test_walk_throughs_print_what_they_show(stories, number):
    story = (ROOT / "docs/walk-throughs.md").read_text().split("\n## ")[number + 1]
    assert_prints_what_it_shows(story, *stories)


@pytest.mark.browser
def test_tutorial_prints_what_it_shows(tmp_path):
    served = shutil.copytree(ROOT / "examples/site", tmp_path / "site")
    with Site(handler=partial(SimpleHTTPRequestHandler, directory=served)) as server:
        assert_prints_what_it_shows((ROOT / "docs/tutorial.md").read_text(), tmp_path, server.port)


def assert_prints_what_it_shows(story, folder, port):
    """In what is shown, … stands for anything, and a short ID for the real one from then on."""
    story, ids = story.replace("8400", str(port)), {}
    steps = "".join(examples(story, "shell-session")).split("$ ")[1:]
    assert steps
    for step in steps:
        command, shown = re.split(r"(?<!\\)\n(?!  \{|\]\})", step, maxsplit=1)
        command = re.sub(SHORT_ID, lambda found: ids[found[0]], command)
        result = subprocess.run(
            ["bash", "-c", command],
            cwd=folder,
            env=environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        pattern = re.escape(" ".join(shown.split())).replace("…", ".*?")
        pattern = re.sub(SHORT_ID, lambda found: rf"({found[0][:4]}\w{{20}})", pattern)
        printed = re.fullmatch(pattern, " ".join(result.stdout.split()))
        assert printed, f"{command}\n{result.stdout}"
        for short, real in zip(re.findall(SHORT_ID, shown), printed.groups(), strict=True):
            assert ids.setdefault(short, real) == real


def test_sample_registry_is_the_examples_own():
    (shown,) = [each for each in examples(MANUAL, "toml") if "[[fact]]" in each]
    assert shown in (ROOT / "examples/stories/registry.toml").read_text()


def test_sample_policies_are_the_built_in_ones(tmp_path):
    (shown,) = [each for each in examples(MANUAL, "toml") if "[policy." in each]
    (file := tmp_path / "policies.toml").write_text(shown)
    assert policies.load(file).policy == policies.load(None).policy and policies.load(file).primary


def test_sample_profile_shows_every_key_and_the_default_limits():
    (settings,) = map(tomllib.loads, examples((ROOT / "docs/capturing.md").read_text(), "toml"))
    assert {*settings, "name"} == {*Profile.model_fields}
    assert Profile.model_validate(settings).limits == Limits() == Limits(**settings["limits"])
    assert settings["limits"].keys() == Limits.model_fields.keys()


def test_every_command_method_error_and_kind_is_documented():
    methods = [name for name in dir(recorder.Archive) if not name.startswith("_") and name != "close"]
    errors = [name for name in recorder.__all__ if name.endswith("Error")]
    names = [*(f"`{name}`" for name in (*main.commands, *errors, *KINDS)), *(f"`{name}(" for name in methods)]
    assert [name for name in names if name not in MANUAL] == []


def test_links_lead_somewhere():
    targets = [page.parent / link for page in PAGES for link in re.findall(r"\]\(([^)#]+)", page.read_text())]
    assert [target for target in targets if not target.exists()] == []


def test_links_to_sections_find_their_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    assert [
        f"{page.name}: {file}#{anchor}"
        for page in PAGES
        for file, anchor in re.findall(r"\]\(([^)#]*)#([^)]+)\)", page.read_text())
        if anchor not in anchors(page.parent / file if file else page)
    ] == []
