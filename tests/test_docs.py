"""The manual's examples run, and it covers what exists."""

import os
import re
import subprocess
import sys
import tomllib

import pytest
from helpers import BIN, ROOT
from loopback import Reply

import recorder
from recorder.cli import main
from recorder.model.profile import Limits, Profile
from recorder.store.entries import KINDS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "".join(page.read_text() for page in PAGES)


def examples(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if re.search("```(sh|python)", page.read_text())],
    ids=lambda page: page.name,
)
def test_examples_run(page, site, tmp_path):
    for name, kind in (("fees.js", "text/javascript"), ("fees.json", "application/json")):
        site.add(Reply((ROOT / "examples/site" / name).read_bytes(), kind), f"/{name}")
    sample = site.add(Reply((ROOT / "examples/site/index.html").read_bytes()), "/permits")
    text = page.read_text().replace("https://example.org/permits", sample)
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    for language, runner in (("sh", ["bash", "-e", "-c"]), ("python", [sys.executable, "-c"])):
        for example in examples(text, language):
            assert "example.org" not in example
            result = subprocess.run(
                [*runner, example], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert result.returncode == 0, example + result.stderr


def test_sample_profile_shows_every_key_and_the_default_limits():
    (settings,) = map(tomllib.loads, examples(MANUAL, "toml"))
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
