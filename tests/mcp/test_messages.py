"""What messages tell an agent to do."""

import re

import anyio
import pytest
from helpers import FETCH, commit_files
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
            anyio.run(build(own).call_tool, tool, arguments)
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
