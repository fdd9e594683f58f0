"""Damaged and made-up input gives a result or a clear error. The damage reaches inside the compression.

Refusing everything would pass such a property, so each has a control: the undamaged input must give the right
result, and where damage can be harmless, some damaged input must be accepted too.
"""

import gzip
import json
import re
import tomllib
import zipfile
from contextlib import suppress
from functools import partial

import pytest
from helpers import FEE, FETCH, ROOT
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import recorder
from recorder import RecorderError
from recorder.ask import policies
from recorder.capture import profiles

SAMPLE = ROOT / "tests/format-1"
ODD_BYTES = st.sampled_from(
    [
        b"",
        b"-1",
        b"0",
        b"9" * 30,
        b"\r\n",
        b"\r\n\r\n",
        b"\0",
        b"\xff\xfe",
        b"null",
        b"[]",
        b"{}",
        b'"',
        b"../x",
        b"sha1:x",
        b"revisit",
        b":",
    ]
) | st.binary(max_size=4)
ODD_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.sampled_from(["psg_", "1d", "http://[", "*"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


def mutated(data, original):
    """With some of its words, numbers or marks replaced."""
    tokens = re.findall(rb"\w+|\W", original)
    for _ in range(data.draw(st.integers(1, 3))):
        tokens[data.draw(st.integers(0, 10**6)) % len(tokens)] = data.draw(
            ODD_BYTES | st.sampled_from(tokens[:400])
        )
    assume(b"".join(tokens) != original)
    return b"".join(tokens)


def with_a_value_replaced(data, value):
    if not (value and isinstance(value, dict | list)) or data.draw(st.integers(0, 4)) == 0:
        return data.draw(ODD_VALUES)
    key, copy = (
        data.draw(st.sampled_from([*value] if isinstance(value, dict) else range(len(value)))),
        value.copy(),
    )
    copy[key] = with_a_value_replaced(data, value[key])
    return copy


@pytest.fixture(scope="module")
def passage(shared, site):
    return shared.cite(shared.capture(site.add(f"<p>{FEE}."), FETCH).id, FEE)


def accepted_results(attempt, examples=200):
    """What `attempt(data)` returned, over all the examples that it did not refuse with a clear error."""
    results = []

    @settings(max_examples=examples)
    @given(data=st.data())
    def run(data):
        with suppress(RecorderError):
            results.append(attempt(data))

    run()
    return results


def test_warc(tmp_path):
    plain = gzip.decompress((SAMPLE / "bundle.warc.gz").read_bytes())
    (file := tmp_path / "bundle.warc").write_bytes(plain)
    assert recorder.verify(file).ok

    def verify(data):
        file.write_bytes(mutated(data, plain))
        return recorder.verify(file).ok

    verdicts = accepted_results(verify, 75)
    assert verdicts and not any(verdicts)


def test_foreign_warc(archive, tmp_path):
    """With no digests or seal, the damage is imported, and must leave the archive intact."""
    ours = gzip.decompress((SAMPLE / "bundle.warc.gz").read_bytes())
    start, end = (ours.index(b"WARC/1.1\r\nWARC-Type: " + kind) for kind in (b"response", b"resource"))
    foreign = re.sub(rb"(?m)^(Recorder-|WARC-\w+-Digest).*\n", b"", ours[start:end])
    (file := tmp_path / "foreign.warc").write_bytes(foreign)
    archive.import_archive(file)
    (imported,) = archive.list()
    assert imported.status == 200 and imported.url.encode() in foreign

    def import_damaged(data):
        file.write_bytes(mutated(data, foreign))
        archive.import_archive(file)

    accepted_results(import_damaged, 75)
    assert len(archive.list()) > 1 and archive.verify().ok


def wacz_members():
    with zipfile.ZipFile(SAMPLE / "bundle.wacz") as package:
        return {name: package.read(name) for name in package.namelist()}


def faults_inside(members, file):
    """Packing anew breaks the signature over the ZIP's own bytes, whatever it holds. That is left out."""
    with zipfile.ZipFile(file, "w") as package:
        for name, content in members.items():
            package.writestr(name, content)
    return [fault for fault in recorder.verify(file).faults if "the ZIP file is not" not in fault.problem]


def test_undamaged_wacz(tmp_path):
    assert recorder.verify(SAMPLE / "bundle.wacz").ok
    assert faults_inside(wacz_members(), tmp_path / "same.wacz") == []


@settings(max_examples=150)
@given(data=st.data())
def test_wacz(tmp_path, data):
    members = wacz_members()
    name = data.draw(st.sampled_from([name for name in members if not name.endswith((".warc.gz", ".html"))]))
    if name.endswith(".json") and data.draw(st.booleans()):
        members[name] = json.dumps(with_a_value_replaced(data, json.loads(members[name]))).encode()
    else:
        members[name] = mutated(data, members[name])
    faults = faults_inside(members, file := tmp_path / "damaged.wacz")
    # The manifest cannot cover its own signature's file. Only the ZIP's signature guards its spacing.
    assert faults or (name == "datapackage-digest.json" and not recorder.verify(file).ok)


SHEET = b'Sources\nName;URL;Tier;Rank;Render\nfees;"http://a.localhost/";Primary;1;no\nforms;b.localhost;;;\n'
REGISTRY = (ROOT / "examples/stories/registry.toml").read_bytes()


@pytest.mark.parametrize(
    ("name", "content", "names"),
    [
        ("registry.csv", SHEET, {"fees", "forms"}),
        (
            "registry.toml",
            REGISTRY,
            {source["name"] for source in tomllib.loads(REGISTRY.decode())["source"]},
        ),
    ],
    ids=["csv", "toml"],
)
def test_registry_is_taken_whole_or_not_at_all(archive, tmp_path, name, content, names):
    (file := tmp_path / name).write_bytes(content)
    archive.import_sources(file)
    assert {source.settings.name for source in archive.sources()} == names

    def register(data):
        file.write_bytes(mutated(data, content))
        before = archive.sources(), archive.families()
        try:
            registered = archive.import_sources(file)
        except RecorderError:
            assert (archive.sources(), archive.families()) == before
            raise
        assert [archive.get(entry.id) for entry in registered] == list(registered)

    assert accepted_results(register, 100)


def test_settings_given_as_values(archive):
    source = {
        "urls": ["http://a.localhost/"],
        "allowed_hosts": ["a.localhost"],
        "tier": "primary",
        "include": "main",
    }
    rule = {"source": "a", "row": "Fee", "selector": "td", "conditions": {"audience": "adult"}}
    family = {"unit": "EUR", "applicability": ["audience"], "hierarchy": ["a"], "rules": [rule]}
    assert archive.add_source("a", **source).settings.urls == ("http://a.localhost/",)
    assert archive.define_fact("fee", "money", **family).settings.rules[0].row == "Fee"

    def register_damaged(register, fields, data):
        key = data.draw(st.sampled_from([*fields]))
        entry = register(**{**fields, key: with_a_value_replaced(data, fields[key])})
        assert archive.get(entry.id) == entry

    assert accepted_results(partial(register_damaged, partial(archive.define_fact, "fee", "money"), family))
    assert accepted_results(partial(register_damaged, partial(archive.add_source, "a"), source))


@pytest.mark.parametrize(
    ("load", "sample", "is_right"),
    [
        (profiles.load, "profiles/mobile.toml", lambda profile: profile.viewport.width < 500),
        (policies.load, "recorder/ask/policies.toml", lambda loaded: loaded == policies.load(None)),
    ],
    ids=["profile", "policies"],
)
def test_profiles_and_policies(tmp_path, load, sample, is_right):
    content = (ROOT / sample).read_bytes()
    (file := tmp_path / "settings.toml").write_bytes(content)
    assert is_right(load(file))

    def load_damaged(data):
        file.write_bytes(mutated(data, content))
        return load(file).model_dump_json()

    assert accepted_results(load_damaged)


def test_answers(shared, passage, tmp_path):
    file = tmp_path / "answer.json"
    answer = {
        "question": "How much?",
        "passage_ids": [passage.id],
        "claims": [{"text": f"{FEE}.", "passage_ids": [passage.id]}],
    }

    def supported_claims(given):
        file.write_text(json.dumps(given))
        return [claim.text for claim in shared.check(file).claims if claim.support_status == "supported"]

    assert supported_claims(answer) == [f"{FEE}."]
    results = accepted_results(lambda data: supported_claims(with_a_value_replaced(data, answer)))
    assert {tuple(claims) for claims in results} == {(), (f"{FEE}.",)}


def test_annotations(shared, passage, tmp_path):
    file, annotation = tmp_path / "annotation.json", shared.annotation(passage.id)

    def imported_quotes(given):
        file.write_text(json.dumps(given))
        return [result.passage.exact for result in shared.import_annotations(file) if not result.error]

    assert imported_quotes(annotation) == [FEE]
    results = accepted_results(lambda data: imported_quotes(with_a_value_replaced(data, annotation)))
    assert [FEE] in results
    assert all(quote in f"{FEE}." for quotes in results for quote in quotes)


WORDS = [
    *'the fee is not no 85 pounds £ % 3 May 2027 from until to - . , : ; " ( ) one Adult 〇 不 İ'.split(),
    " ",
    "\n",
    "9" * 40,
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=12))
def test_any_claim_gets_a_verdict(shared, passage, words):
    (claim,) = shared.check(
        {"claims": [{"text": "It " + " ".join(words), "passage_ids": [passage.id]}]}
    ).claims
    assert claim.support_status == "unsupported" and claim.reasons
