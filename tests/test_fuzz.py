"""Damaged and made-up input gives a result or a clear error. The damage reaches inside the compression."""

import gzip
import io
import json
import re
import zipfile
from contextlib import suppress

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


@settings(max_examples=150)
@given(data=st.data(), is_foreign=st.booleans())
def test_warc(archive, tmp_path, data, is_foreign):
    plain = gzip.decompress((SAMPLE / "bundle.warc.gz").read_bytes())
    if is_foreign:  # with no digests or seal, the damage is imported
        plain = re.sub(
            rb"(?im)^(recorder-|warc-\w+-digest).*\n",
            b"",
            plain[: plain.index(b"WARC-Type: resource") - len(b"WARC/1.1\r\n")],
        )
    (file := tmp_path / "damaged.warc").write_bytes(mutated(data, plain))
    assert is_foreign or not recorder.verify(file).ok
    with suppress(RecorderError):
        archive.import_archive(file)
    assert archive.list() == [] or archive.verify().ok


@settings(max_examples=150)
@given(data=st.data())
def test_wacz(tmp_path, data):
    with zipfile.ZipFile(SAMPLE / "bundle.wacz") as package:
        members = {name: package.read(name) for name in package.namelist()}
    name = data.draw(st.sampled_from([name for name in members if not name.endswith((".warc.gz", ".html"))]))
    if name.endswith(".json") and data.draw(st.booleans()):
        members[name] = json.dumps(with_a_value_replaced(data, json.loads(members[name]))).encode()
    else:
        members[name] = mutated(data, members[name])
    with zipfile.ZipFile(damaged := io.BytesIO(), "w") as package:
        for name, content in members.items():
            package.writestr(name, content)
    (file := tmp_path / "damaged.wacz").write_bytes(damaged.getvalue())
    assert not recorder.verify(file).ok


@settings(max_examples=200)
@given(data=st.data(), name=st.sampled_from(["registry.toml", "registry.csv"]))
def test_registry_is_taken_whole_or_not_at_all(archive, tmp_path, data, name):
    sheet = (
        b'Sources\nName;URL;Tier;Rank;Render\nfees;"http://a.localhost/";Primary;1;no\nforms;b.localhost;;;\n'
    )
    (file := tmp_path / name).write_bytes(
        mutated(data, sheet if name.endswith("csv") else (ROOT / "examples/stories" / name).read_bytes())
    )
    before = archive.sources(), archive.families()
    try:
        registered = archive.import_sources(file)
    except RecorderError:
        assert (archive.sources(), archive.families()) == before
    else:
        assert all(archive.get(each.id) == each for each in registered)


@settings(max_examples=200)
@given(data=st.data())
def test_settings_given_as_values(archive, data):
    source = {
        "urls": ["http://a.localhost/"],
        "allowed_hosts": ["a.localhost"],
        "tier": "primary",
        "include": "main",
    }
    rule = {"source": "a", "row": "Fee", "selector": "td", "conditions": {"audience": "adult"}}
    family = {"unit": "EUR", "applicability": ["audience"], "hierarchy": ["a"], "rules": [rule]}
    archive.add_source("a", **source)
    for register, fields in (
        (lambda **f: archive.add_source("a", **f), source),
        (lambda **f: archive.define_fact("fee", "money", **f), family),
    ):
        key = data.draw(st.sampled_from([*fields]))
        with suppress(RecorderError):
            entry = register(**fields | {key: with_a_value_replaced(data, fields[key])})
            assert archive.get(entry.id) == entry


@settings(max_examples=200)
@given(data=st.data())
def test_profiles_and_policies(tmp_path, data):
    for load, sample in (
        (profiles.load, "profiles/mobile.toml"),
        (policies.load, "recorder/ask/policies.toml"),
    ):
        (file := tmp_path / "settings.toml").write_bytes(mutated(data, (ROOT / sample).read_bytes()))
        with suppress(RecorderError):
            assert load(file).model_dump_json()


@settings(max_examples=200)
@given(data=st.data())
def test_answers_and_annotations(shared, passage, tmp_path, data):
    file = tmp_path / "given.json"
    answer = {
        "question": "How much?",
        "passage_ids": [passage.id],
        "claims": [{"text": f"{FEE}.", "passage_ids": [passage.id]}],
    }
    file.write_text(json.dumps(with_a_value_replaced(data, answer)))
    with suppress(RecorderError):
        assert all(
            each.support_status != "supported" or each.text == f"{FEE}." for each in shared.check(file).claims
        )
    file.write_text(json.dumps(with_a_value_replaced(data, shared.annotation(passage.id))))
    with suppress(RecorderError):
        assert all(each.error or each.passage.exact in f"{FEE}." for each in shared.import_annotations(file))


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
