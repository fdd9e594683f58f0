"""What messages tell an agent to do."""

import ast
import re

import anyio
import pytest
from helpers import FETCH, ROOT, commit_files, in_own_thread
from mcp.server.mcpserver.exceptions import ToolError

from recorder import Archive, NotFoundError
from recorder.mcp.restricted import AgentArchive
from recorder.mcp.server import build

FOR_OPERATORS = re.compile(r"`recorder [a-z]|(?<![\w-])--[a-z]{3}|RECORDER_[A-Z]+[ =]|pip install")


def test_messages_tell_an_agent_what_it_can_do(tmp_path, site):
    with Archive(tmp_path / "archive") as archive:
        capture = archive.capture(site.add("<p>Open today.<p>Open tomorrow."), FETCH)
        with pytest.raises(NotFoundError, match="`recorder list`"):
            archive.get("cap_00000000")

    def refusal(tool, **arguments):
        with AgentArchive(archive.path, frozenset()) as own, pytest.raises(ToolError) as raised:
            in_own_thread(anyio.run, build(own).call_tool, tool, arguments)
        assert not FOR_OPERATORS.search(str(raised.value))
        return str(raised.value)

    assert "`occurrence`" in refusal("cite", id=capture.id, quote="Open")
    assert "`read`" in refusal("cite", id=capture.id, quote="zzzzzzzzzzzz")
    assert "`capture`" in refusal("diff", old=site.origin + "/never")
    assert "a tool gave" in refusal("read", page="cap_00000000")
    (file,) = commit_files(archive.path)
    file.chmod(0o600)
    file.write_bytes(bytes(file.stat().st_size))
    assert "Only the operator" in refusal("read", page=capture.id)


def unguarded(node):
    """The strings that name a command, an option or a setting, and that could reach an agent."""
    for_operators = ("advice", "DamageError", "StorageError", "BrowserError")
    if isinstance(node, ast.Call) and getattr(node.func, "id", None) in for_operators:
        return
    if isinstance(node, ast.Constant) and FOR_OPERATORS.search(str(node.value)):
        yield node.value
    for child in ast.iter_child_nodes(node):
        if not (isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)):  # a docstring
            yield from unguarded(child)


def test_the_code_behind_the_tools_words_an_operators_advice_for_agents_too():
    packages = ("quoting", "search", "dating", "history", "ask", "facts", "claims", "mcp")
    files = [ROOT / "recorder/catalogue.py"]
    files += (file for package in packages for file in (ROOT / "recorder" / package).rglob("*.py"))
    files.remove(ROOT / "recorder/facts/language_models.py")  # no tool calls a model
    assert [(file.name, words) for file in files for words in unguarded(ast.parse(file.read_text()))] == []
