"""Pages get an ordinary visitor's browser, which says the same about itself everywhere."""

import json
import re

import pytest
from helpers import FEE, commit_files, records, text_of
from loopback import Reply, Site, html

ASK = """const ask = async (where) => {
  await fetch(`/from-${where}`);
  const hints = await navigator.userAgentData?.getHighEntropyValues(["fullVersionList"]);
  return JSON.stringify({where, agent: navigator.userAgent, flag: !!navigator.webdriver, hints});
};"""
PAGE = """const show = ({data}) =>
  document.body.append(Object.assign(document.createElement("p"), {textContent: data}));
ask("page").then((data) => show({data}));
onmessage = new Worker("/worker.js").onmessage = new SharedWorker("/shared.js").port.onmessage = show;
navigator.serviceWorker.onmessage = show;
navigator.serviceWorker.register("/service.js");
navigator.serviceWorker.ready.then(({active}) => active.postMessage(0));
setInterval(() => document.querySelectorAll("p").length === 5 && (document.body.id = "answered"), 20);"""
WORKERS = {
    "/worker.js": 'ask("worker").then((said) => postMessage(said))',
    "/shared.js": 'const a = ask("shared"); onconnect = async ({ports}) => ports[0].postMessage(await a)',
    "/service.js": 'const a = ask("service"); onmessage = async ({source}) => source.postMessage(await a)',
}
EDGE = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/131.0.0.0 Safari/537.36 Edg/131.0.0.0"
)


@pytest.mark.browser
@pytest.mark.parametrize(
    ("options", "platform"),
    [
        ({}, "Linux|macOS|Windows"),
        ({"profile": "mobile"}, "Android"),
        ({"user_agent": EDGE}, "Windows"),
        ({"user_agent": "Mozilla/5.0 (compliance desk)"}, None),
    ],
    ids=["desktop", "mobile", "own Chromium", "own name"],
)
def test_headers_frames_and_workers_agree(shared, options, platform):
    with Site() as site, Site() as other:
        for path, script in WORKERS.items():
            site.add(Reply(ASK + script, "text/javascript"), path)
        frame = other.add(
            f"<script>{ASK} ask('frame').then((said) => parent.postMessage(said, '*'))</script>"
        )
        url = site.add(html(f'<iframe src="{frame}"></iframe><script>{ASK}{PAGE}</script>'))
        waiting = {"wait_until": "load", "wait_for_selector": "#answered"}
        capture = shared.capture(url, modes=["rendered_dom"], **waiting, **options)
    agent = capture.evidence["rendered_dom"].user_agent
    assert agent == options.get("user_agent", agent)
    assert ("Mobile" in agent) == (platform == "Android")
    answers = [json.loads(line) for line in text_of(shared, capture).splitlines() if line]
    requests = [headers for _, headers, _ in site.log + other.log]
    assert "Headless" not in f"{answers} {[headers.items() for headers in requests]}"
    assert [(answer["agent"], answer["flag"]) for answer in answers] == [(agent, False)] * 5
    assert {headers["User-Agent"] for headers in requests} == {agent}
    if platform is None:
        assert not any(headers["Sec-CH-UA"] for headers in requests)
        assert not any(answer.get("hints", {}).get("brands") for answer in answers)
        return
    hints, version = answers[0]["hints"], re.search(r"Chrome/(\d+)", agent)[1]
    assert [answer for answer in answers if answer["hints"] != hints] == []
    assert re.fullmatch(platform, hints["platform"])
    assert hints["mobile"] == ("Mobile" in agent)
    assert {"brand": "Chromium", "version": version} in hints["brands"]
    sent = {
        "User-Agent": agent,
        "sec-ch-ua": ", ".join(f'"{brand["brand"]}";v="{brand["version"]}"' for brand in hints["brands"]),
        "sec-ch-ua-mobile": f"?{hints['mobile']:d}",
        "sec-ch-ua-platform": f'"{hints["platform"]}"',
    }
    (stored,) = (
        headers
        for head, headers, _ in records(*commit_files(shared.path))
        if (head["WARC-Type"], head["WARC-Target-URI"]) == ("request", url)
    )
    assert {name: requests[0][name] for name in sent} == {name: stored[name] for name in sent} == sent


def test_raw_fetch_goes_by_our_own_name(shared, site):
    for profile in ("desktop", "mobile"):
        agent = shared.capture(site.add(FEE), ["http_fetch"], profile).evidence["http_fetch"].user_agent
        assert ("evidence-recorder" in agent, "Mobile" in agent) == (True, profile == "mobile")
