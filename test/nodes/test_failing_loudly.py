"""Mistakes that would hide an obstacle, and their cures, against the real node under a clock that the test sets."""

from pathlib import Path

import numpy as np
import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from noougat_ros.msg import ForecastArray
from ros_rig import Rig, centred, frame, nanoseconds
from vision_msgs.msg import Detection2DArray

from noougat_ros.core import SECOND
from noougat_ros.formats.messages.detections import encode_detections

MS = SECOND // 1000
BOX = [[208, 208, 52, 52]]
CONFIG = Path(__file__).parents[2] / "config"


class Scene:
    def __init__(self, rig, *topics):
        self.rig, self.now = rig.connect("forecasts", *topics), 100 * SECOND

    def later(self, milliseconds=33):
        """Move the clock on, and return the stamp of a frame that is 150 ms old."""
        self.now += milliseconds * MS
        self.rig.set_clock(self.now)
        return self.now - 150 * MS

    def answer(self, stamp, message):
        self.rig.detector.publish(message)
        return self.rig.until(lambda: self.forecast(stamp))

    def show(self, boxes, milliseconds=33, **fields):
        return self.answer(stamp := self.later(milliseconds), frame(stamp, boxes, **fields))

    def forecast(self, stamp):
        last = self.rig.last("forecasts")
        return last if last and nanoseconds(last.header.stamp) == stamp else None


def test_a_filter_that_cannot_match_and_invalid_scores_blind_it_but_letter_case_does_not():
    with Rig(use_sim_time=True, classes=["car", "person"]) as rig:
        scene = Scene(rig)
        seen = scene.show(BOX, classes=["Car"])
        assert (seen.status, seen.cause, len(seen.forecasts)) == (ForecastArray.OK, "", 1)
        for fields, words in [({"classes": ["2"]}, "class_names"), ({"scores": [np.nan]}, "not finite")]:
            blind = scene.show(BOX, **fields)
            assert blind.status == ForecastArray.BLIND
            assert words in blind.cause
            assert words in rig.log
        assert rig.reported("status", lambda status: status == "BLIND")["level"] == DiagnosticStatus.ERROR
        assert scene.show([], 800).status == ForecastArray.OK


def test_a_mapping_that_puts_boxes_outside_the_image_blinds_it():
    with Rig(use_sim_time=True, box_space="letterbox", network_size=[640, 640], image_size=[1280, 720]) as rig:
        blind = Scene(rig).show([[900, 400, 60, 120], [1100, 600, 60, 120], *BOX])
        assert blind.status == ForecastArray.BLIND
        assert "2 of 3 boxes lie outside" in blind.cause


def test_a_second_publisher_is_named_whether_it_is_quicker_or_sends_the_same_stamps():
    with Rig(use_sim_time=True) as rig:
        scene = Scene(rig)
        other = rclpy.create_node("rear_detector", namespace=rig.namespace)
        try:
            second = rig.matched(other.create_publisher(Detection2DArray, "detections", 10))
            for behind in (25 * MS, 0):

                def named(behind=behind):
                    scene.show([])
                    second.publish(frame(scene.now - 150 * MS - behind, BOX))
                    rig.settle()
                    answer = scene.show([])
                    return answer if "rear_detector" in answer.cause else None

                blind = rig.until(named)
                assert (blind.status, "probe" in blind.cause) == (ForecastArray.BLIND, True)
                assert scene.show([], 3000).status == ForecastArray.OK
        finally:
            other.destroy_node()


def test_a_crop_a_pose_and_far_horizons_reach_the_planner():
    mapping = {"box_space": "crop", "network_size": [416, 416], "image_size": [1280, 720]}
    with Rig(use_sim_time=True, forecast_horizons=[0.8, 1.0], **mapping) as rig:
        scene, poses = Scene(rig, "predicted_detections"), np.zeros((1, 43))
        poses[0, :3] = 0.4, 0.0, 2.5
        stamp = scene.later()
        seen = scene.answer(
            stamp, encode_detections(stamp, "", np.array([[182, 182, 234, 234]]), [0.9], ["a"], poses=poses)
        )
        assert seen.status == ForecastArray.OK
        assert [nanoseconds(one) - scene.now for one in seen.stamps] == [800 * MS, SECOND]
        scene.show([])  # the object coasts
        rig.until(lambda: len(rig.raw["predicted_detections"]) >= 2)
        first, *later = [one for message in rig.messages("predicted_detections") for one in message.detections]
        assert centred(first) == pytest.approx((640, 360, 90, 90), abs=3)
        for detection in (first, *later):
            position = detection.results[0].pose.pose.position
            assert (position.x, position.y, position.z) == (0.4, 0.0, 2.5)


@pytest.mark.parametrize(("name", "classes"), [("car", ["person", "car"]), ("drone", ["Pedestrian", "2"])])
def test_the_example_files_track_a_detector_in_image_pixels(name, classes):
    boxes = [[300, 400, 60, 160], [1000, 500, 200, 120]]
    with Rig("--params-file", CONFIG / f"{name}.yaml", use_sim_time=True) as rig:
        scene = Scene(rig)
        rig.detector.publish(frame(stamp := scene.later(), boxes, classes=["Pedestrian", "2"]))
        rig.settle()
        scene.later(60)  # both files publish by the clock
        seen = rig.until(lambda: scene.forecast(stamp))
        assert seen.status == ForecastArray.OK
        tracks = sorted((one.track for one in seen.forecasts), key=lambda track: track.box.x1)
        assert [track.class_id for track in tracks] == classes
        assert [track.box.x1 for track in tracks] == pytest.approx([270, 900], abs=3)
