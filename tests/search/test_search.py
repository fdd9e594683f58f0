"""Keywords and questions, through the method, the command and the web pages."""

import json
import re
from html import unescape

import pytest
from helpers import BIN, FETCH, run, serving
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import Reply

from recorder import InputError

LONG = "Nothing much is said here. " * 60
PAGES = {
    "ferry": (
        "en",
        "Island ferry",
        "<h2>Fares</h2><table><tr><th>Vehicle<th>Single<th>Return<tr><th>Van<td>£30<td>£55</table>"
        "<p>Bicycles travel free of charge.<p>Women and children board first.<h2>Can I bring a cat?</h2>"
        f"<p>Yes, in a basket.<h2>Other</h2><p>{LONG}Sailings are cancelled in storms. {LONG}",
    ),
    "twin-a": ("en", "Northern pier", "<p>Gates shut at dusk."),
    "twin-b": ("en", "Southern pier", "<p>Gates shut at dusk."),
    "de": ("de", "Friedhof", "<p>Die Grabnutzungsgebühren werden jährlich erhoben.<p>Kränze sind erlaubt."),
    "mislabelled": ("en", "Marché", "<p>Les emplacements sont attribués par la mairie et les halles."),
    "ru": ("ru", "Музей", "<p>Билеты продаются в кассах."),
    "ja": ("ja", "駐輪場", "<p>定期利用の料金は月額2,000円です。"),
    "zh": ("zh", "公园", "<p>门票价格为二十元。"),
    "ko": ("ko", "도서관", "<p>대출 기간은 14일입니다."),
    "list": ("en", "Lockers", "".join(f"<p>Locker {n} is vacant today." for n in range(45))),
}


@pytest.fixture(scope="module")
def urls(shared, site):
    urls = {
        name: site.add(Reply(f'<html lang="{language}"><meta charset=utf-8><title>{title}</title>{body}'))
        for name, (language, title, body) in PAGES.items()
    }
    urls["denied"] = site.add(Reply("<p>Trespassers are refused", status=403))
    shared.capture_many(urls.values(), modes=FETCH)
    return urls


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("bicycle travelling", "Bicycles"),
        ("Does a child board first?", "children"),
        ("How much is a return for a van?", "£55"),
        ("van return", "£55"),
        ("cost of bicycle travel", "Bicycles"),
        ("Is my sailing cancelled in a gale?", "Sailings"),
        ("ferry bicycles", "Bicycles"),
        ("Wie hoch ist die Gebühr?", "Grabnutzungsgebühren"),
        ("Ist ein Kranz auf dem Friedhof erlaubt?", "Kränze"),
        ("attribuer un emplacement", "emplacements"),
        ("Где купить билет?", "Билеты"),
        ("駐輪場の料金はいくらですか", "2,000"),
        ("公园门票多少钱？", "二十元"),
        ("대출 기간이 얼마인가요?", "14일"),
    ],
)
def test_the_answer_is_the_first_hit(shared, urls, query, words):
    assert words in shared.search(query)[0].text


@pytest.mark.parametrize(
    "query",
    [
        *("What is the charge for a wedding?", "Where is it?", "Wo ist der Bahnhof?", "地铁几点开门？"),
        *("bicycle storms", "van 31", "Who won in 14?", "結婚式の料金はいくらですか"),
    ],
)
def test_what_no_page_touches_finds_nothing(shared, urls, query):
    assert shared.search(query) == []


def test_a_question_finds_what_stands_under_it_and_names_what_is_missing(shared, urls):
    assert "Yes, in a basket." in [hit.text for hit in shared.search("May I bring my cat?")]
    assert shared.search("Is my sailing cancelled in a gale?")[0].missing_words == ("gale",)


def test_equal_texts_are_told_apart_by_their_titles(shared, urls):
    for query in ("southern gates", "southern pier"):
        assert [hit.url for hit in shared.search(query)] == [urls["twin-b"]]


def test_a_title_finds_its_page_once(shared, urls):
    assert [hit.url for hit in shared.search("island")] == [urls["ferry"]]


def test_a_hit_that_is_not_the_page_is_marked(shared, urls):
    (hit,) = shared.search("trespassers")
    assert hit.outcome == "blocked" and hit.warning
    assert shared.search("bicycles")[0].warning is None
    assert hit.warning in run("search", "trespassers", "--archive", shared.path).stdout


def test_all_matches_are_ranked_and_paged(shared, urls, monkeypatch):
    whole = shared.search_page("vacant locker", limit=100)
    assert (whole.total, whole.is_total_exact, whole.next_offset) == (45, True, None)
    monkeypatch.setattr("recorder.search.search.MOST_COUNTED", 8)
    assert not shared.search_page("vacant locker", limit=3).is_total_exact
    assert shared.search("Is locker 0 vacant?", limit=1)[0].text == "Locker 0 is vacant today."
    hits, offset = [], 0
    while offset is not None:
        found = shared.search_page("vacant locker", limit=7, offset=offset)
        hits, offset = [*hits, *found.hits], found.next_offset
    assert hits == [*whole.hits]
    with pytest.raises(InputError, match="offset"):
        shared.search("locker", offset=-1)


@given(
    st.lists(st.sampled_from([*'"*()^:-{}?¿.\0', *"NEAR OR text: van 料金 の ู é \ue000 what".split(), " "]))
)
@settings(max_examples=60, derandomize=True, deadline=None)
def test_no_character_is_an_operator(shared, urls, pieces):
    for hit in shared.search("a " + "".join(pieces)):
        assert all(hit.start <= start < end <= hit.end for start, end in hit.matches)


def test_the_longest_queries_are_taken_and_longer_ones_refused(shared, urls):
    words = " ".join(f"locker {n}" for n in range(45))
    assert shared.search(f"{words}?") == shared.search(words) == []
    assert shared.search("料金" * 90) and shared.search("locker " * 100)
    for query in ("locker " * 101, "料" * 201):
        with pytest.raises(InputError, match="at most 100"):
            shared.search(query)


def test_the_command_says_how_to_go_on(shared, urls):
    done = run("search", "vacant", "--json", "--offset", "20", "--archive", shared.path)
    assert len([*map(json.loads, done.stdout.splitlines())]) == 20
    assert "Hits 21 to 40 of 45" in done.stderr and "--offset 40" in done.stderr


def test_the_web_pages(shared, urls):
    shared.add_source("lockers", urls["list"], render=False)
    shared.recrawl()
    capture = shared.get(urls["ferry"])
    with serving(BIN / "recorder", "browse", "--archive", shared.path) as client:

        def searched(words):
            return client.get("/index/-/search", params={"q": words}, follow_redirects=False)

        def followed(page, pattern):
            return client.get(unescape(re.search(pattern, page.text)[1]))

        first = searched("vacant")
        assert "Hits 1 to 20 of 45" in first.text
        assert "Hits 21 to 40 of 45" in followed(first, 'rel="next" href="(.*?)"').text
        landed = followed(searched("cancel storm"), r'href="([^"]*words=.*?)"')
        assert re.findall('data-quotes="words"[^>]*>(.*?)<', landed.text) == ["cancelled", "storms"]
        evidence_id = capture.evidence["http_fetch"].evidence_id
        for typed in (capture.id[:12], capture.id[4:12], evidence_id, shared.search("van")[0].chunk_id):
            assert f"/capture/{capture.id}" in searched(typed).headers["Location"]
        assert "/timeline?" in searched(urls["ferry"].removeprefix("http://")).headers["Location"]
        assert searched("nowhere.example/fees").status_code == 200
        assert searched("cap_" + "0" * 12).status_code == 404
        assert client.get("/index/-/search?q=van&offset=x").status_code == 400

        listed = client.get("/index/-/search.json", params={"q": "Which lockers are vacant?", "limit": 40})
        assert (len(listed.json()), listed.headers["X-Total-Count"]) == (40, "45")
        assert len(client.get(listed.links["next"]["url"]).json()) == 5
