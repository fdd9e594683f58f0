"""`recorder browse` serves only those who have its token."""

import os
import re
import stat
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from helpers import BIN

from recorder.web.token import redirect_file

PATHS = ("/", "/index.json", "/index/captures.csv", "/index.db", "/index/-/home", "/-/versions.json", "/none")


@contextmanager
def browse(folder, *options, **variables):
    """Gives the origin and the token that were printed."""
    command = [BIN / "recorder", "browse", "--port", "0", "--archive", folder, *options]
    pipe, environment = subprocess.PIPE, os.environ | variables
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, env=environment) as server:
        try:
            origin, token = re.search(r"(http://[\d.:]+)/\?token=(\S+)", server.stderr.readline()).groups()
            yield origin, token
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with browse(tmp_path_factory.mktemp("archive")) as (origin, token):
        yield origin, token


@pytest.fixture
def client(served):
    with httpx.Client(base_url=served[0]) as opened:
        yield opened


def test_nothing_is_served_without_the_token(served, client):
    origin, token = served
    for path in PATHS:
        reply = client.get(path)
        assert (reply.status_code, "Authorization: Bearer" in reply.text) == (403, True)
    for wrong in ("", token[:-1], f"{token}x", "é"):
        assert client.get("/", params={"token": wrong}).status_code == 403
        cookie = f"recorder-{httpx.URL(origin).port}={wrong}"
        for name, value in (("Authorization", f"Bearer {wrong}".strip()), ("Cookie", cookie)):
            assert client.get("/", headers={name: value.encode()}).status_code == 403
    assert client.post("/index").status_code == 403


@pytest.mark.parametrize("scheme", ["Bearer", "bearer", "token"])
def test_a_program_sends_it_in_a_header(served, client, scheme):
    reply = client.get("/index/captures.json", headers={"Authorization": f"{scheme} {served[1]}"})
    assert (reply.status_code, reply.json()["rows"]) == (200, [])


def test_the_first_visit_trades_it_for_a_cookie(served, client):
    origin, token = served
    reply = client.get(f"/index/captures.json?_size=1&token={token}")
    assert reply.headers["location"] == "/index/captures.json?_size=1"
    cookie = reply.headers["set-cookie"]
    assert cookie.startswith(f"recorder-{httpx.URL(origin).port}=") and token not in cookie
    assert {"httponly", "samesite=lax"} <= set(cookie.lower().split("; "))
    assert client.get(reply.headers["location"]).status_code == 200
    among_others = f'other={{"a": [1, 2]}}; {cookie.partition(";")[0]}'
    assert httpx.get(f"{origin}/index.json", headers={"Cookie": among_others}).status_code == 200


def test_the_redirect_stays_on_this_server(served):
    origin, token = served
    assert httpx.get(f"{origin}//index?token={token}").headers["location"] == "/index"


def test_a_fixed_token_is_accepted_and_not_printed(tmp_path):
    with browse(tmp_path, RECORDER_TOKEN="ours & fixed") as (origin, printed):
        assert printed == "$RECORDER_TOKEN"
        assert httpx.get(origin, params={"token": printed}).status_code == 403
        assert httpx.get(origin, params={"token": "ours & fixed"}).is_redirect
        assert httpx.get(f"{origin}/index.json", headers={"Authorization": "Bearer ours & fixed"}).is_success


def test_open_gives_the_browser_a_private_file_and_not_the_token(served, tmp_path):
    for name in ("xdg-open", "open"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/arguments\n')
        (tmp_path / name).chmod(0o755)
    os.mkfifo(tmp_path / "arguments")
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TMPDIR": str(tmp_path)}
    with browse(tmp_path / "archive", "--open", **variables) as (origin, token):
        arguments = (tmp_path / "arguments").read_text().strip()
        file = Path(arguments.removeprefix("file://"))
        assert token not in arguments and token != served[1]
        assert f"{origin}/?token={token}" in file.read_text()
        assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]


@pytest.mark.browser
def test_a_browser_gets_from_that_file_to_the_evidence(served, page):
    origin, token = served
    with redirect_file(f"{origin}/?token={token}") as file:
        page.goto(file.as_uri(), wait_until="commit")
        page.wait_for_url(f"{origin}/**")
    assert "token" not in page.url
    assert "recorder capture" in page.inner_text("body")


@pytest.mark.parametrize("path", ["//-/answer/ans_00", "/none", "/index/none", "/a.b/c.d/e.f/g"])
def test_a_mistyped_address_is_not_found(served, path):
    origin, token = served
    assert httpx.get(origin + path, headers={"Authorization": f"Bearer {token}"}).status_code == 404
