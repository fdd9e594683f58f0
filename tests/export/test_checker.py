"""The bundle checker, in a real browser and against `verify`."""

import base64
import gzip
import hashlib
import io
import json
import random
import zipfile
from dataclasses import replace

import pytest
from bundles import resealed, with_fields
from helpers import FEE, FETCH, ROOT, run
from loopback import Reply

from recorder import Archive, InputError, RecorderError, verify
from recorder.export.checker import CHECKER
from recorder.export.wacz import _DataPackage
from recorder.model.base import now, sha256
from recorder.model.records import Record
from recorder.store.keys import public_pem, throwaway_key, user_key
from recorder.store.reader import scan
from recorder.store.seal import SealedWriter
from recorder.store.warc import GZIP_HEADER, encode, wrap
from recorder.verification.wacz_check import COMMENT_LENGTH, COMMENT_START, container_statement

HOSTILE = '<img src=x onerror="window.hit=1">'
PASSES = """files => Promise.all(files.map(file =>
    checkBundle(new Blob([fromBase64(file)]))
        .then(bundle => `sha256:${bundle.fingerprint}`, error => error.message)
))"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, site):
    folder = tmp_path_factory.mktemp("bundles")
    with Archive(folder / "archive") as archive:
        url = site.add(Reply(f"<title>{HOSTILE.replace('<', '&lt;')}</title><p>{FEE}.</p><!--{'.' * 700}-->"))
        archive.capture(url, FETCH)
        archive.cite(archive.capture(url, FETCH).id, FEE)
        for name in ("b.wacz", "b.warc.gz"):
            archive.export(output=folder / name)
    return folder


@pytest.fixture
def checker(page):
    page.goto(CHECKER.as_uri())
    return page


def verdicts(checker, files, tmp_path):
    """For each, the signer as `verify` finds it and as the checker does. None if it is refused."""
    answers = checker.evaluate(PASSES, [base64.b64encode(data).decode() for data in files])
    for data, answer in zip(files, answers, strict=True):
        (file := tmp_path / "bundle").write_bytes(data)
        try:
            result = verify(file)
        except RecorderError:
            result = None
        signer = result.signers[0].fingerprint if result and result.ok and result.signers else None
        yield signer, answer if answer.startswith("sha256:") else None


def members(warc):
    return [
        (warc[record.offset :][: record.length], record)
        for record in scan(io.BytesIO(warc), lambda _: (None, 10**9))
    ]


def sealed(parts, key=None):
    writer = SealedWriter(file := io.BytesIO())
    for part in parts:
        writer.add_member(*part)
    writer.seal(key or user_key())
    return file.getvalue()


def packed(files, after_listing=lambda zip_file: None):
    """A WACZ with valid signatures, whatever it holds."""
    key = user_key()
    with zipfile.ZipFile(file := io.BytesIO(), "w") as zip_file:
        package = _DataPackage(zip_file)
        for name, content in files.items():
            package.add(name, [content])
        after_listing(package)
        package.sign("Test", key)
        zip_file.comment = b" " * COMMENT_LENGTH
    body = file.getvalue()[:-COMMENT_LENGTH]
    return body + COMMENT_START + key.sign(container_statement(sha256(body))).encode()


def test_the_command_writes_the_page_that_is_in_no_bundle(folder, tmp_path, archive):
    written = json.loads(run("checker", "--json", cwd=tmp_path).stdout)
    assert written["sha256"] == sha256((tmp_path / CHECKER.name).read_bytes()) == sha256(CHECKER.read_bytes())
    with pytest.raises(InputError, match="exists"):
        archive.checker(tmp_path / CHECKER.name)
    with zipfile.ZipFile(folder / "b.wacz") as package:
        assert CHECKER.name.encode() in package.read("evidence/report.html")
        assert [name for name in package.namelist() if name.endswith(".html")] == ["evidence/report.html"]


@pytest.mark.browser
def test_a_recipient_checks_a_bundle(checker, folder, tmp_path):
    requests, signer = [], verify(folder / "b.wacz").signers[0].fingerprint
    checker.on("request", lambda request: requests.append(request.url))
    checker.set_input_files("#file", folder / "b.wacz")
    checker.wait_for_selector("[data-state=intact]")
    assert (checker.inner_text("#fingerprint"), checker.inner_text("#pages").count(HOSTILE)) == (signer, 2)
    for typed, state in (
        (f" {signer.upper()}\n", "trusted"),
        (signer[:-1], "intact"),
        (public_pem(user_key().public), "trusted"),
        (public_pem(throwaway_key().public), "other-key"),
        (run("key").stdout, "trusted"),
        (f"Fingerprint: {signer}\n{public_pem(throwaway_key().public)}", "other-key"),
        ("0" * 64, "other-key"),
        (signer.removeprefix("sha256:"), "trusted"),
    ):
        checker.fill("#expected", typed)
        assert checker.get_attribute("#result", "data-state") == state, typed
    drop = """file => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([fromBase64(file)], "cut.warc.gz"));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    checker.evaluate(drop, base64.b64encode((folder / "b.warc.gz").read_bytes()[:-1]).decode())
    checker.wait_for_selector("[data-state=refused]")
    checker.fill("#expected", signer)
    assert checker.get_attribute("#result", "data-state") == "refused" and checker.is_hidden("#pages")
    assert (checker.evaluate("window.hit"), requests) == (None, [])


@pytest.mark.browser
def test_sound_bundles_pass(checker, folder, archive, site, tmp_path, monkeypatch):
    """Among them, captured files that hold what looks like the start of a record."""
    noise = random.Random(1).randbytes
    for body in (
        (folder / "b.warc.gz").read_bytes(),
        b"".join(noise(30_000) + GZIP_HEADER for _ in range(40)),
    ):
        archive.capture(site.add(Reply(body, "application/octet-stream")), FETCH)
    archive.export(output=tmp_path / "nested.warc.gz")
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 3000)
    small = _files(folder)
    monkeypatch.setattr(_DataPackage.add, "__defaults__", (True,))
    sound = [
        folder / "b.wacz",
        folder / "b.warc.gz",
        tmp_path / "nested.warc.gz",
        *(ROOT / "tests/format-1").glob("bundle.*"),
    ]
    files = [*(file.read_bytes() for file in sound), packed(small)]
    assert b"PK\x06\x07" in files[-1]
    for by_verify, by_checker in verdicts(checker, files, tmp_path):
        assert by_verify and by_checker == by_verify


def _files(folder):
    with zipfile.ZipFile(folder / "b.wacz") as package:
        return {name: package.read(name) for name in package.namelist() if "/" in name}


@pytest.mark.browser
@pytest.mark.parametrize("name", ["b.wacz", "b.warc.gz"])
def test_no_changed_byte_passes(checker, folder, tmp_path, name):
    data, chance = (folder / name).read_bytes(), random.Random(19)
    places = [
        *range(12),
        *chance.sample(range(len(data)), 25),
        *chance.sample(range(len(data) - 900, len(data)), 25),
    ]
    files = [data[:at] + bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 :] for at in places]
    files += [data[:at] for at in places[::8]] + [
        data + b"\0",
        data + data,
        b"\0" + data,
        data + gzip.compress(b""),
    ]
    assert {*verdicts(checker, files, tmp_path)} == {(None, None)}


@pytest.mark.browser
def test_no_rearranged_or_wrongly_signed_bundle_passes(checker, folder, tmp_path):
    warc, files = (folder / "b.warc.gz").read_bytes(), _files(folder)
    parts = members(warc)
    raw, inner = [member for member, _ in parts], parts[1:-1]
    altered = wrap(gzip.decompress(inner[0][0]).replace(b"85 pounds", b"58 pounds"))
    wrong_payload = Record(
        "revisit",
        "http://example.org/",
        now(),
        "text/plain",
        b"x",
        fields=(("WARC-Payload-Digest", "sha256:" + "0" * 64),),
    )
    broken_warcs = [
        b"".join(raw[:-1]),
        b"".join(raw[:2] + raw[3:]),
        b"".join([raw[0], raw[2], raw[1], *raw[3:]]),
        b"".join([*raw[:-1], raw[1], raw[-1]]),
        b"".join([raw[0], wrap(gzip.decompress(raw[1])), *raw[2:]]),
        sealed([(altered, inner[0][1]), *inner[1:]]),
        sealed(inner[1:]),
        sealed([part for part in inner if not part[1].uri.startswith("urn:recorder:outline")]),
        sealed([*inner, encode(wrong_payload)]),
        sealed([*inner, encode(replace(wrong_payload, type="resource"))]),
    ]
    with (
        zipfile.ZipFile(repacked := io.BytesIO(), "w") as copy,
        zipfile.ZipFile(folder / "b.wacz") as package,
    ):
        for name in package.namelist():
            copy.writestr(name, package.read(name))
        copy.comment = package.comment
    broken = [
        *broken_warcs,
        *(packed(files | {"archive/data.warc.gz": own}) for own in broken_warcs),
        repacked.getvalue(),
        packed(files | {"../outside.txt": b"x"}),
        packed(files | {"archive/second.warc.gz": broken_warcs[0]}),
        packed({name: files[name] for name in files if not name.endswith(".gz")}),
        packed(files, lambda package: package._zip_file.writestr("evidence/added.html", "x")),
        packed(files, lambda package: package._resources[1].update(hash="sha256:" + "0" * 64)),
        packed(files, lambda package: package._resources.append({"path": "gone", "hash": ""})),
        packed(files, lambda package: setattr(package._zip_file.filelist[1], "CRC", 1)),
    ]
    assert [*verdicts(checker, broken, tmp_path)] == [(None, None)] * len(broken)
    resigned = resealed(
        folder / "b.warc.gz", tmp_path / "resigned.warc.gz", with_fields("capture", title="Mine")
    )
    (ours, also_ours), (theirs, also_theirs) = verdicts(
        checker, [packed(files), resigned.read_bytes()], tmp_path
    )
    assert ours == also_ours != theirs == also_theirs and ours and theirs


@pytest.mark.browser
def test_its_sha256_is_the_standard_one(checker):
    data = random.Random(2).randbytes(300)
    script = """data => Array.from({ length: 300 }, (_, length) => {
        const hash = new Sha256(), bytes = fromBase64(data).subarray(0, length), cut = length * 7 % 71;
        hash.update(bytes.subarray(0, cut));
        hash.update(bytes.subarray(cut));
        return hash.finish();
    })"""
    expected = [hashlib.sha256(data[:length]).hexdigest() for length in range(300)]
    assert checker.evaluate(script, base64.b64encode(data).decode()) == expected
