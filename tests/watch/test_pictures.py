"""Pictures, charts and canvases in a comparison."""

import io
import random
from itertools import count

import pytest
from loopback import Reply, Site, html
from PIL import Image, ImageDraw

from recorder.watch.pixels import look_alike


def chart(heights=(60, 90, 200), label="38", shade="#d8e4f0", size=(480, 300)):
    image = Image.new("RGB", (480, 300), "ivory")
    pen = ImageDraw.Draw(image)
    pen.rectangle((380, 20, 460, 80), shade)
    for number, (height, colour) in enumerate(zip(heights, ("red", "navy", "green"), strict=True)):
        pen.rectangle((21 + number * 111, 280 - height, 100 + number * 111, 280), colour)
    pen.text((30, 20), f"Berths taken: {label}", "black", font_size=13)
    return image.resize(size, Image.Resampling.LANCZOS)


def encoded(image, kind="PNG", **options):
    image.save(out := io.BytesIO(), kind, **options)
    return out.getvalue()


def test_only_another_encoding_size_or_offset_looks_alike():
    photograph = Image.frombytes("RGB", (60, 40), random.Random(1).randbytes(7200)).resize((480, 300))
    for original in (chart(), photograph):
        for kind, quality in (("JPEG", 90), ("JPEG", 70), ("WEBP", 75)):
            again = Image.open(io.BytesIO(encoded(original, kind, quality=quality))).convert("RGB")
            assert look_alike(original, again), (kind, quality)
    assert look_alike(chart(), chart(size=(400, 250)))
    assert look_alike(chart().crop((0, 0, 480, 299)), chart().crop((0, 1, 480, 300)))
    for other in (
        chart(label="33"),
        chart(heights=(63, 90, 200)),
        chart(shade="#f0d8d8"),
        chart(size=(480, 200)),
    ):
        assert not look_alike(chart(), other)


@pytest.mark.browser
def test_only_the_contents_pictures_are_changes_and_each_is_marked(shared, site, tmp_path):
    def version(new):
        def picture(name, image, **options):
            return f"<img width=240 alt={name} src={site.add(Reply(encoded(image, **options), 'image/png'))}>"

        moved = chart((200, 90, 60) if new else (60, 90, 200))
        bar = "<div style='position:fixed;top:0;left:0;width:99%;height:290px;background:#333'></div>"
        frame = site.add(html(picture("Framed", moved)))
        return html(
            f"""{bar * new}<header>{picture("Logo", moved)}</header><main><h1>Harbour</h1>
            {picture("Same", chart(), compress_level=1 if new else 9)}
            <p style="height:{20.4 if new else 20}px">The basin has three quays.</p>
            <h2>Map</h2>{picture("Map", moved)}<div class=advert>{picture("Shoes", moved)}</div>
            <h2>Canvas</h2><canvas id=c></canvas>
            <script>c.getContext('2d').fillRect(9, 9, 99, {90 + 20 * new})</script>
            <h2>Drawing</h2><svg width=99 height=99><circle cx=50 cy=50 r={30 + 9 * new} /></svg>
            <svg width=99 height=99><circle cx=50 cy=50 r=30 /></svg>
            <h2>Frame</h2><iframe src={frame} height=200></iframe>
            <details><summary>Depths</summary><h2>Folded</h2>{picture("Depths", moved)}
            <p>At low water.</p></details>
            </main><aside><a href=/news>{picture("News", moved)}</a></aside>"""
        )

    ids = []
    for new in (False, True):
        ids.append(shared.capture(site.add(version(new), "/harbour")).id)
    result = shared.diff(*ids, tmp_path / "diff.html")
    assert [(change.locator.headings[-1], change.impact) for change in result.changes] == [
        (heading, ("picture",)) for heading in ("Map", "Canvas", "Drawing", "Frame", "Folded")
    ]
    assert {piece.reason for piece in result.set_aside} == {"decoration", "advert", "teaser"}
    assert {(box.width, box.height) for box in result.changes[0].old_boxes + result.changes[0].new_boxes} == {
        (240, 150)
    }


@pytest.mark.browser
def test_a_watch_sees_a_picture_replaced_at_its_address_but_not_one_that_never_stands_still(archive):
    loads = count(1)
    with Site() as site:
        site.add(Reply(encoded(chart()), "image/png"), "/map.png")
        site.add(lambda request: Reply(encoded(chart((9 * next(loads), 9, 9))), "image/png"), "/camera.png")
        archive.add_source("map", site.add("<p>The basin.</p><img src=/map.png><img src=/camera.png>"))
        results = [archive.recrawl(force=True)[0] for _ in range(2)]
        site.add(Reply(encoded(chart(label="12")), "image/png"), "/map.png")
        results += archive.recrawl(force=True)
    assert [report.result for report in results] == ["first", "unchanged", "changed"]
    assert [piece.reason for piece in results[2].diff.set_aside] == ["changes_by_itself"]
