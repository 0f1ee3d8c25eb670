import base64
import re

import cv2
import numpy as np
from pages import Page
from walkers import messages, rows, stamp_of, write_bag, write_sequence

from noougat_ros.formats.bags.types import COMPRESSED_IMAGE_TYPE
from noougat_ros.formats.bags.writer import encode_compressed_image


def images():
    """Each is as bright as twice its frame number."""
    for frame in range(120):
        jpeg = cv2.imencode(".jpg", np.full((480, 800, 3), 2 * frame, np.uint8))[1].tobytes()
        yield "/image/compressed", stamp_of(frame), encode_compressed_image(stamp_of(frame), "camera", jpeg)


def test_the_report_shows_the_worst_moment_on_its_own_image_and_fetches_nothing(tmp_path, evaluate):
    stall = messages("/detections", range(120), latency=lambda frame: (90 - frame) / 20 if 80 < frame < 89 else 0.04)
    truth = [
        *messages("/ground_truth", range(60), latency=0, ids=True, classes=("person",) * 4),
        *messages("/ground_truth", range(60, 120), latency=0, ids=True, classes=("person",) * 5),
    ]
    bag = write_bag(tmp_path / "drive.mcap", stall, truth, images(), types={"/image/compressed": COMPRESSED_IMAGE_TYPE})
    evaluate(bag, "--report", tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert {"Accuracy against latency", "e-LAE", "Latency", "Worst moments", "On time"} <= set(page.texts)
    assert all(link.startswith("data:image/jpeg;base64,") for link in page.links())
    captions = [text for text in page.texts if text.startswith("drive, frame ")]
    assert len(captions) == len(page.links()) > 0
    for caption, link in zip(captions, page.links(), strict=True):
        image = cv2.imdecode(np.frombuffer(base64.b64decode(link.partition(",")[2]), np.uint8), cv2.IMREAD_COLOR)
        assert round(image.mean() / 2) + 1 == int(caption.split()[2].rstrip(","))


def test_the_worst_moment_is_where_the_boxes_go_wrong(tmp_path, evaluate):
    blind = messages("/detections", [*range(70), *range(75, 120)], classes=("person",) * 2)
    extra = messages("/ground_truth", range(120), latency=0, ids=True, classes=("person",) * 2)
    crowded = messages("/ground_truth", [100], latency=0, ids=True, classes=("person",) * 7)
    truth = [*crowded, *(message for frame, message in enumerate(extra) if frame != 100)]
    evaluate(write_bag(tmp_path / "drive.mcap", blind, truth), "--report", tmp_path / "report.html")
    texts = Page(tmp_path / "report.html").texts
    first = next(index for index, text in enumerate(texts) if text.startswith("drive, frame "))
    assert texts[first : first + 2] == ["drive, frame 101, 5.00 s", "5 of 7 objects missed, 0 astray"]


def test_names_stay_text(tmp_path, evaluate, capsys):
    classes = ("<script>alert(1)</script>", "=1+1", '"><img src=x>\x1b[2J')
    tracks, truth = (messages(topic, ids=True, classes=classes) for topic in ("/<b>tracks", "/ground_truth"))
    bag = write_bag(tmp_path / "<i>&amp;.mcap", tracks, truth)
    figures = evaluate(bag, "--results", "/<b>tracks", "--report", tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert {tag for tag, _ in page.elements}.isdisjoint({"script", "img", "i"})
    assert {"<i>&amp;", "/<b>tracks", "  class <script>alert(1)</script>", "  class =1+1"} <= set(page.texts)
    assert set(figures["overall"]["on_time"]["classes"]) == {name.lower() for name in classes}
    assert "\x1b" not in capsys.readouterr().out


def test_the_report_leads_with_a_verdict_and_shows_where_identities_switch(tmp_path, evaluate):
    walk = write_sequence(tmp_path / "walk")
    lines = [line.split(",") for line in rows().splitlines()]
    swapped = [[frame, "9" if key == "2" and int(frame) > 40 else key, *rest] for frame, key, *rest in lines]
    (tmp_path / "theirs.txt").write_text("".join(",".join(row) + "\n" for row in swapped))
    figures = evaluate(walk, "--results", tmp_path / "theirs.txt", "--report", tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    texts = page.texts[page.texts.index("walk") :]
    assert texts[2].startswith("The tracker finds 100 % of what is there")
    assert "another identity once, among 3 objects" in texts[3]
    assert [text for text in texts if text.startswith("switch at")] == ["switch at 2.00 s"]
    assert {"id 2, 0.00 to 2.00 s", "id 9, 2.00 to 3.00 s", figures["command"]} <= set(texts)
    assert any(f"noougat_ros {figures['versions']['noougat_ros']}" in text for text in texts)
    terms = " ".join(texts[texts.index("Terms") :])
    abbreviations = set(re.findall(r"\b[A-Z][a-z]*[A-Z]+1?\b", " ".join(texts[: texts.index("How this was made")])))
    assert len(abbreviations) > 8
    assert [word for word in abbreviations - {"SECONDS"} if word not in terms] == []


def test_charts_and_moments_that_say_nothing_are_left_out(tmp_path, evaluate):
    (tmp_path / "theirs.txt").write_text(rows())
    walk = write_sequence(tmp_path / "walk")
    evaluate(walk, "--results", tmp_path / "theirs.txt", "--latency", 0.05, "--report", tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    charts = [attributes["aria-label"] for tag, attributes in page.elements if tag == "svg"]
    assert charts == ["HOTA against latency (ms)", "Identities over time in walk"]
    assert "Worst moments" not in page.texts
