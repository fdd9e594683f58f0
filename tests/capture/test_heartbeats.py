"""A tracking pixel that is sent again and again holds no page up, and a run of real pictures still does."""

import io
import random

import pytest
from helpers import FEE, text_of
from loopback import Reply, html
from PIL import Image

pytestmark = pytest.mark.browser


def picture(side):
    Image.frombytes("L", (side, side), random.Random(1).randbytes(side * side)).save(
        file := io.BytesIO(), "PNG"
    )
    return Reply(file.getvalue(), "image/png")


def test_only_pictures_count_as_progress(shared, site):
    pixel, slide = site.add(picture(1)), site.add(picture(40))
    beating = f"setInterval(() => new Image().src = '{pixel}?t=' + Date.now(), 700)"
    loading = f"""let n = 0;
        const timer = setInterval(() => {{
          if (++n < 6) return new Image().src = '{slide}?n=' + n;
          clearInterval(timer);
          out.textContent = '{FEE}';
        }}, 700)"""
    pages = [
        f"<p>{FEE}</p><script>{beating}</script>",
        f"<h1>Fees</h1><p id=out>None</p><script>{loading}</script>",
    ]
    for capture in shared.capture_many([site.add(html(page)) for page in pages], open_sections=False):
        assert (capture.reasons, capture.evidence["rendered_dom"].browser.timing.met) == ((), True)
        assert FEE in text_of(shared, capture)
