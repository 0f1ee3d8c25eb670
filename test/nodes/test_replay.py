"""replay_node with the real tracker."""

import signal

import pytest
from ros_rig import PATIENCE, Rig, executable, walking_bag

from noougat_ros.cli import main as noougat
from noougat_ros.formats.bags import Bag
from noougat_ros.formats.messages.tracks import Status, decode_tracks


def replaying(namespace, bag, output):
    flags = ["-r", f"__ns:={namespace}", "-p", f"bag:={bag}", "-p", f"output:={output}"]
    return Rig(command=lambda _: [executable("replay_node"), "--ros-args", *flags])


def tracks_in(bag):
    (topic,) = (name for name in Bag(bag).topics if name.endswith("/tracks"))
    messages = [decode_tracks(message.data) for message in Bag(bag).messages([topic])]
    return [
        (one.heading.stamp, one.heading.image_size, one.tracks.ids.tolist(), one.tracks.boxes.round(2).tolist())
        for one in messages
        if one.heading.status is Status.OK and not one.tracks.coasting.all()
    ]


def test_the_live_node_gives_the_tracks_that_the_command_does_with_the_last_window_too(tmp_path):
    bag, live, offline = (tmp_path / f"{name}.mcap" for name in ("in", "live", "offline"))
    walking_bag(bag, 40)
    with Rig(use_sim_time=True, window=16) as tracker, replaying(tracker.namespace, bag, live) as player:
        assert player.process.wait(PATIENCE) == 0, player.log
    assert noougat(["track", str(bag), "-o", str(offline), "--window", "16"]) == 0
    assert len(tracks_in(live)) == 40
    assert tracks_in(live) == tracks_in(offline)


def test_an_interrupted_recording_is_marked_partial(tmp_path):
    walking_bag(tmp_path / "in.mcap", 900)
    with (
        Rig(use_sim_time=True) as tracker,
        replaying(tracker.namespace, tmp_path / "in.mcap", tmp_path / "out.mcap") as player,
    ):
        player.until(lambda: "Playing 900 frames" in player.log)
        tracker.listen("tracked_detections")
        tracker.until(lambda: len(tracker.raw["tracked_detections"]) > 10)
        assert player.stop(signal.SIGTERM) == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.mcap", "out.partial.mcap"]
    assert tracks_in(tmp_path / "out.partial.mcap")


@pytest.mark.parametrize(("name", "reason"), [("in.mcap", "is an input"), ("none.mcap", "does not exist")])
def test_a_bad_path_is_refused(tmp_path, name, reason):
    walking_bag(tmp_path / "in.mcap", 2)
    with replaying("/nobody", tmp_path / name, tmp_path / "in.mcap") as player:
        assert player.process.wait(PATIENCE) == 1
        assert reason in player.log
