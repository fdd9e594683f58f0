"""A page is not recorded early because messages between it and the recorder are slow."""

import asyncio

import pytest
from helpers import FEE, text_of
from loopback import Reply, html

from recorder.capture.browser.tab import Tab
from recorder.capture.browser.traffic import Traffic

pytestmark = pytest.mark.browser

LAG = 0.6
PAGE = """<p>Fees for permits are set by the harbour office each spring.</p><p id="fee"></p><script>
const read = async (url) => (await fetch(url)).text();
read("/where").then(read).then((text) => (fee.textContent = text));</script>"""


def requests_reach_us_late(monkeypatch):
    paused = Traffic._paused

    async def late(self, event, send):
        await asyncio.sleep(LAG if "responseStatusCode" not in event else 0)
        await paused(self, event, send)

    monkeypatch.setattr(Traffic, "_paused", late)


def responses_reach_the_page_late(monkeypatch):
    send = Tab.send

    async def after_a_while(tab, method, parameters):
        await asyncio.sleep(LAG)
        await send(tab, method, **parameters)

    async def late(self, method, **parameters):
        if method == "Fetch.fulfillRequest":
            return self.spawn(after_a_while(self, method, parameters))
        return await send(self, method, **parameters)

    monkeypatch.setattr(Tab, "send", late)


@pytest.mark.parametrize("slow_down", [requests_reach_us_late, responses_reach_the_page_late])
def test_data_in_transit_is_waited_for(shared, site, monkeypatch, slow_down):
    site.add(Reply("/amount", "text/plain"), "/where")
    site.add(Reply(FEE, "text/plain"), "/amount")
    slow_down(monkeypatch)
    capture = shared.capture(site.add(html(PAGE)), modes=["rendered_dom"])
    assert capture.outcome == "complete"
    assert FEE in text_of(shared, capture)
