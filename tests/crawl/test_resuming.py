"""A batch that version 0.1.0 began can be resumed. The digests are those that it stored."""

import pytest

from recorder.capture import profiles
from recorder.capture.request import CaptureOptions
from recorder.crawl.resuming import request_digests
from recorder.model.batch import Crawl


def digests(profile, **settings):
    options = CaptureOptions(profiles.load(profile, settings), ("http_fetch",), None)
    return request_digests(["https://example.org/"], [], options, Crawl(depth=1))


@pytest.mark.parametrize(
    ("profile", "settings", "stored"),
    [
        ("desktop", {}, "270ad17d955393a21d74f845c0dc3c420aaf05a7ff08cb437f4a6c70d7bca0ee"),
        ("mobile", {}, "f5479ac51066e9ca69b9d7da91f0b2f151205897c09b0249e5286a8ba432f350"),
        (
            "desktop",
            {"open_sections": True},
            "1a62493598887deb3f965b5b63a6e0d1d2e617e4942e80edcea38053336a3619",
        ),
    ],
)
def test_the_same_command_finds_its_batch_and_another_does_not(profile, settings, stored):
    assert stored in digests(profile, **settings)
    assert stored not in digests(profile, **settings, locale="de-DE")
    assert stored not in digests(profile, **settings, accept_bad_certificate=True)
