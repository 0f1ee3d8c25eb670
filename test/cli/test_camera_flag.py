"""`noougat track --camera` and `noougat eval --camera`, on drawn footage."""

import json

import cv2
import numpy as np
import pytest
from commands import noougat, tracked
from filming import SIZE, TINTS, picture
from scenery import RATE, corners

from noougat_ros.core import SECOND
from noougat_ros.formats.bags import Bag
from noougat_ros.formats.bags.writer import BagWriter

FRAMES = 40


def write_film(folder, scene):
    """`scene` gives a frame's boxes and pan. Every frame has an image and the truth."""
    for name in ("det", "gt", "img1"):
        (folder / name).mkdir(parents=True)
    detections, truth = [], []
    for index in range(FRAMES):
        boxes, pan = scene(index)
        cv2.imwrite(str(folder / f"img1/{index + 1:06}.jpg"), picture(boxes, pan, TINTS[:1]))
        for number, (left, top, right, bottom) in enumerate(corners(boxes), 1):
            place = f"{left},{top},{right - left},{bottom - top}"
            detections.append(f"{index + 1},-1,{place},0.9\n")
            truth.append(f"{index + 1},{number},{place},1,1,1\n")
    (folder / "det/det.txt").write_text("".join(detections))
    (folder / "gt/gt.txt").write_text("".join(truth))
    keys = f"frameRate={RATE}\nseqLength={FRAMES}\nimWidth={SIZE[0]}\nimHeight={SIZE[1]}\n"
    (folder / "seqinfo.ini").write_text(f"[Sequence]\nimDir=img1\n{keys}")
    return folder


@pytest.fixture(scope="module")
def pan(tmp_path_factory):
    def scene(index):
        shift = 60 * (index >= 15)
        return [[200 + 60 * k + shift, 180, 30, 30] for k in range(3)], shift

    return write_film(tmp_path_factory.mktemp("films") / "pan", scene)


@pytest.fixture(scope="module")
def zigzag(tmp_path_factory):
    return write_film(
        tmp_path_factory.mktemp("films") / "zigzag", lambda i: ([[200 + 6 * abs(i % 20 - 10), 180, 50, 110]], 0)
    )


def as_bag(sequence, path, latency=0.1, change=lambda message: message):
    """`change` may alter a message, or drop it by returning None."""
    assert noougat("bag", sequence, "-o", path.with_stem("plain"), "--latency", latency).status == 0
    plain = Bag(path.with_stem("plain"))
    messages = filter(None, map(change, plain.messages(list(plain.topics))))
    with BagWriter(path, {name: topic.type for name, topic in plain.topics.items()}) as bag:
        for message in sorted(messages, key=lambda message: message.received):
            bag.write(*message)
    return path


def to_images(change):
    return lambda message: change(message) if "image" in message.topic else message


def delayed(seconds):
    return to_images(lambda message: message._replace(received=message.received + round(seconds * SECOND)))


def ids_hold(rows):
    return rows[np.lexsort((rows[:, 2], rows[:, 0])), 1].tolist() == [1, 2, 3] * FRAMES


def scores(source, tmp_path, *flags):
    result = noougat("eval", source, "-q", "--json", tmp_path / "scores.json", "--overwrite", *flags)
    assert result.status == 0, result.said
    return json.loads((tmp_path / "scores.json").read_text())["inputs"][0]


@pytest.mark.parametrize("window", [1, 16])
def test_ids_hold_through_a_pan_in_a_sequence_and_in_its_bag(pan, tmp_path, window):
    assert not ids_hold(tracked(pan, tmp_path / "blind.txt", "--window", window))
    for name, source in {"folder": pan, "bag": as_bag(pan, tmp_path / "pan.mcap")}.items():
        assert ids_hold(tracked(source, tmp_path / f"{name}.txt", "--camera", "--window", window))
        assert scores(source, tmp_path, "--camera", "--window", window)["on_time"]["IDF1"] == 100


def test_images_that_a_bag_received_after_their_detections_are_reported_and_change_nothing(pan, tmp_path):
    bag = as_bag(pan, tmp_path / "late.mcap", 0.05, delayed(0.3))
    result = noougat("track", bag, "-o", tmp_path / "seeing.txt", "--camera")
    assert "arrive after their detections" in result.said
    tracked(bag, tmp_path / "blind.txt")
    assert (tmp_path / "seeing.txt").read_text() == (tmp_path / "blind.txt").read_text()
    assert any("arrive after their detections" in note for note in scores(bag, tmp_path, "--camera")["notes"])


def test_each_pass_of_a_looping_bag_has_its_images(pan, tmp_path):
    once = Bag(as_bag(pan, tmp_path / "once.mcap"))
    topics = {name: topic.type for name, topic in once.topics.items() if "truth" not in name}
    with BagWriter(tmp_path / "twice.mcap", topics) as bag:
        for start in (0, 2 * SECOND):
            for topic, received, data in once.messages(list(topics)):
                bag.write(topic, start + received, data)
    found = scores(tmp_path / "twice.mcap", tmp_path, "--camera", "--latency", 0.1)
    assert (found["tracks"], len(found["notes"])) == (6, 1)
    assert len(set(tracked(tmp_path / "twice.mcap", tmp_path / "rows.txt", "--camera")[:, 1])) == 6


def test_images_are_decoded_only_with_the_flag_and_bad_ones_cost_no_rows(pan, tmp_path):
    bag = as_bag(pan, tmp_path / "torn.mcap", change=to_images(lambda one: one._replace(data=one.data[:200])))
    assert "image" not in noougat("track", bag, "-o", tmp_path / "blind.txt").said.replace(str(tmp_path), "")
    result = noougat("track", bag, "-o", tmp_path / "seeing.txt", "--camera")
    assert result.status == 0
    assert f"bad images: {FRAMES}" in result.said
    assert (tmp_path / "seeing.txt").read_text() == (tmp_path / "blind.txt").read_text()


def test_an_input_without_images_is_tracked_with_a_warning(pan, tmp_path):
    bag = as_bag(pan, tmp_path / "bare.mcap", change=to_images(lambda _: None))
    result = noougat("track", bag, "-o", tmp_path / "rows.txt", "--camera")
    assert (result.status, result.said.count("warning")) == (0, 1)
    assert "There are no images" in result.said
    assert not scores(bag, tmp_path, "--camera")["camera"]


@pytest.mark.parametrize("command", ["track", "eval"])
def test_flags_on_images_need_the_camera(pan, tmp_path, command):
    result = noougat(command, pan, "-o" if command == "track" else "--json", tmp_path / "x.txt", "--catch-up", "off")
    assert result.status == 2
    assert "--catch-up needs --camera" in result.said


def test_forecasts_gain_only_from_images_that_had_arrived(zigzag, tmp_path):
    def late(source, *flags):
        return scores(source, tmp_path, "--latency", 0.3, *flags)["late"]["learned"]

    blind, seeing = late(zigzag), late(zigzag, "--camera")
    assert seeing["lae"]["AUC"] > blind["lae"]["AUC"] + 10
    (tmp_path / "a").mkdir()
    assert late(as_bag(zigzag, tmp_path / "a/prompt.mcap", 0.3), "--camera")["lae"] == pytest.approx(seeing["lae"])
    slow = late(as_bag(zigzag, tmp_path / "slow.mcap", 0.3, delayed(0.25)), "--camera")
    assert slow["lae"]["AUC"] < seeing["lae"]["AUC"] - 5


def test_a_point_of_the_latency_curve_sees_no_image_that_later_points_needed(zigzag, tmp_path):
    longer = scores(zigzag, tmp_path, "--camera", "--latency", 0.5)["late"]["learned"]
    direct = scores(zigzag, tmp_path, "--camera", "--latency", 0.1)["late"]["learned"]
    assert longer["by_latency"]["AUC"][2] == pytest.approx(direct["lae"]["AUC"], abs=0.5)
