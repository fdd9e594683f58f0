"""Help and shell completion."""

import re
import shutil

from helpers import FETCH, ROOT, run

from recorder.cli import main


def completed(line):
    words = {
        "_RECORDER_COMPLETE": "bash_complete",
        "COMP_WORDS": f"recorder {line}",
        "COMP_CWORD": line.count(" ") + 1,
    }
    return run(env=words).stdout.split()


def test_help_lists_every_command_once():
    assert sorted(re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.M)) == sorted(main.commands)


def test_commands_ids_names_and_paths_complete(archive, site):
    capture = archive.capture(site.add("<p>Fees"), FETCH, case="audit-7")
    archive.capture(site.add("<p>Trap") + "?;$(id)", FETCH)
    where = f"--archive {archive.path}"
    assert completed("rec") == ["plain,recrawl"]
    assert completed(f"text {where} {capture.id[:10]}") == [f"plain,{capture.id}"]
    assert completed(f"diff {where} http") == [f"plain,{capture.url}"]
    assert completed(f"list {where} --case au") == ["plain,audit-7"]
    assert completed("capture --profile mo") == ["plain,mobile"]
    assert completed("export --output ev") == ["file,ev"]


def test_every_kind_of_stored_name_completes(tmp_path):
    where = f"--archive {shutil.copytree(ROOT / 'tests/format-1/archive', tmp_path / 'archive')}"
    for command, typed in (
        ("show", "fct_"),
        ("reattach", "psg_"),
        ("fact review", "fct_"),
        ("fact get", "fe"),
    ):
        assert completed(f"{command} {where} {typed}")[0].startswith(f"plain,{typed}")
    assert completed(f"recrawl {where} ")[0].startswith("plain,")
    assert completed(f"list {where} --site ")[0].startswith("plain,")
