"""The byte codec against rclpy's own, in both directions."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noougat_ros.core import SECOND
from noougat_ros.formats.bags import Topic
from noougat_ros.formats.bags.types import CAMERA_INFO_TYPE, Decoder
from noougat_ros.formats.messages.cdr import LAST_TIME
from noougat_ros.formats.messages.detections import decode_detections, encode_detections
from noougat_ros.formats.messages.tracks import (
    FORMAT,
    Status,
    decode_forecasts,
    decode_tracks,
    encode_forecasts,
    encode_tracks,
)

pytest.importorskip("rclpy")

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, PoseWithCovariance
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import CameraInfo, RegionOfInterest
from std_msgs.msg import Header
from vision_msgs import msg as vision

from noougat_ros import msg as own

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
numbers = st.floats(-1e6, 1e6)
sizes = st.floats(0.5, 1e4)
texts = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=12)
times = st.builds(Time, sec=st.integers(-(2**31), 2**31 - 1), nanosec=st.integers(0, SECOND - 1))
headers = st.builds(Header, stamp=times, frame_id=texts)
results = st.builds(
    vision.ObjectHypothesisWithPose,
    hypothesis=st.builds(vision.ObjectHypothesis, class_id=texts, score=numbers),
    pose=st.builds(PoseWithCovariance, pose=st.builds(Pose, position=st.builds(Point, x=numbers, z=numbers))),
)
centres = st.builds(
    vision.Pose2D, position=st.builds(vision.Point2D, x=numbers, y=numbers), theta=st.just(0.0) | st.floats(-7, 7)
)
detections = st.builds(
    vision.Detection2D,
    header=headers,
    results=st.lists(results, max_size=3),
    bbox=st.builds(vision.BoundingBox2D, center=centres, size_x=sizes, size_y=sizes),
    id=texts,
)
boxes = st.builds(own.Box, x1=numbers, y1=numbers, x2=numbers, y2=numbers)
ids = st.integers(0, 2**63 - 1)
contacts = st.floats(min_value=0)
track_fields = {
    "score": numbers,
    "existence": st.floats(0, 1),
    "time_to_contact": contacts,
    "box": boxes,
    "velocity": boxes,
    "stddev": boxes,
    "detection_index": st.integers(-1, 5000),
    "coasting": st.booleans(),
    "class_id": texts,
}
predictions = st.builds(own.Prediction, box=boxes, velocity=boxes, stddev=boxes, time_to_contact=contacts)


@st.composite
def headings(draw):
    latency = draw(st.none() | numbers)
    return {
        "header": draw(headers),
        "status": int(draw(st.sampled_from(Status))),
        "latency_known": latency is not None,
        "latency": latency or 0.0,
        "image_width": draw(st.integers(0, 9999)),
        "image_height": draw(st.integers(0, 9999)),
        "cause": draw(st.sampled_from(["", "a", "ab", "two cameras", "caméra"])),
    }


def nanoseconds(time):
    return time.sec * SECOND + time.nanosec


def edges(box):
    return [box.x1, box.y1, box.x2, box.y2]


def enclosing_box(bbox):
    cos, sin = math.cos(bbox.center.theta), math.sin(bbox.center.theta)
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (bbox.size_x / 2, bbox.size_y / 2)
    corners = corners @ [[cos, sin], [-sin, cos]] + (bbox.center.position.x, bbox.center.position.y)
    return [*corners.min(axis=0), *corners.max(axis=0)]


@quick
@given(headers, st.lists(detections, max_size=4))
def test_reads_the_detections_that_rclpy_writes(header, items):
    read = decode_detections(serialize_message(vision.Detection2DArray(header=header, detections=items)), with_ids=True)
    assert (read.stamp, read.frame_id) == (nanoseconds(header.stamp), header.frame_id)
    assert read.ids == [item.id for item in items]
    for row, item in enumerate(items):
        nothing = vision.ObjectHypothesisWithPose(hypothesis=vision.ObjectHypothesis(score=1.0))
        best = max(item.results, key=lambda result: result.hypothesis.score, default=nothing)
        assert (read.classes[row], read.scores[row]) == (best.hypothesis.class_id, best.hypothesis.score)
        position = best.pose.pose.position
        assert read.poses[row].tolist() == [position.x, 0, position.z, 0, 0, 0, 1] + [0] * 36
        assert read.boxes[row] == pytest.approx(enclosing_box(item.bbox), abs=1e-6)


@quick
@given(
    st.integers(-LAST_TIME, LAST_TIME),
    texts,
    st.lists(st.tuples(numbers, numbers, sizes, sizes, numbers, texts, ids | st.integers(-1, 1001)), max_size=5),
)
def test_rclpy_reads_the_detections_that_are_written(stamp, frame_id, rows):
    corners = np.array([[x - w / 2, y - h / 2, x + w / 2, y + h / 2] for x, y, w, h, *_ in rows])
    scores, classes, numbers = ([row[column] for row in rows] for column in (4, 5, 6))
    poses = np.arange(43.0 * len(rows)).reshape(-1, 43)
    data = encode_detections(stamp, frame_id, corners, scores, classes, numbers, poses)
    message = deserialize_message(data, vision.Detection2DArray)
    assert (nanoseconds(message.header.stamp), message.header.frame_id) == (stamp, frame_id)
    for item, (*box, score, label, number), pose in zip(message.detections, rows, poses, strict=True):
        (result,), centre = item.results, item.bbox.center.position
        assert (item.header, item.id) == (message.header, str(number) if number >= 0 else "")
        assert (result.hypothesis.class_id, result.hypothesis.score) == (label, score)
        assert [centre.x, centre.y, item.bbox.size_x, item.bbox.size_y] == pytest.approx(box, abs=1e-6)
        assert [result.pose.pose.position.x, *result.pose.covariance] == [pose[0], *pose[7:]]


@quick
@given(headings(), st.lists(st.builds(own.Track, id=ids, forecast_id=ids, **track_fields), max_size=4))
def test_tracks_mean_the_same_to_both(heading, tracks):
    message = own.TrackArray(**heading, tracks=tracks)
    read = decode_tracks(serialize_message(message))
    assert read.heading.stamp == nanoseconds(message.header.stamp)
    assert read.heading[2:] == (
        message.status,
        message.latency if message.latency_known else None,
        (message.image_width, message.image_height),
        message.cause,
    )
    assert read.forecast_ids.tolist() == [track.forecast_id for track in tracks]
    same = {name: name for name in ("coasting", "existence", "time_to_contact")}
    for column, field in {"ids": "id", "scores": "score", "classes": "class_id", **same}.items():
        assert getattr(read.tracks, column).tolist() == [getattr(track, field) for track in tracks]
    for column, field in {"boxes": "box", "velocities": "velocity", "stddev": "stddev"}.items():
        assert getattr(read.tracks, column).tolist() == [edges(getattr(track, field)) for track in tracks]
    assert deserialize_message(encode_tracks(read), own.TrackArray) == message


@quick
@given(headings(), st.lists(times, min_size=1, max_size=3), st.lists(ids, max_size=3), st.data())
def test_forecasts_mean_the_same_to_both(heading, stamps, numbers, data):
    forecasts = [
        own.Forecast(
            track=data.draw(st.builds(own.Track, id=st.just(number), forecast_id=st.just(number), **track_fields)),
            predictions=[data.draw(predictions) for _ in stamps],
        )
        for number in numbers
    ]
    message = own.ForecastArray(**heading, stamps=stamps, forecasts=forecasts)
    read = decode_forecasts(serialize_message(message))
    assert read.stamps == [nanoseconds(stamp) for stamp in stamps]
    for column, ahead in enumerate(read.ahead):
        assert ahead.boxes.tolist() == [edges(forecast.predictions[column].box) for forecast in forecasts]
        assert ahead.stddev.tolist() == [edges(forecast.predictions[column].stddev) for forecast in forecasts]
        assert ahead.time_to_contact.tolist() == [one.predictions[column].time_to_contact for one in forecasts]
        assert ahead.existence.tolist() == [forecast.track.existence for forecast in forecasts]
    assert read.tracks.time_to_contact.tolist() == [forecast.track.time_to_contact for forecast in forecasts]
    assert deserialize_message(encode_forecasts(read), own.ForecastArray) == message


@pytest.mark.parametrize("message", [own.TrackArray, own.ForecastArray])
def test_status_has_the_messages_constants(message):
    assert {status.name: getattr(message, status.name) for status in Status} == Status.__members__
    assert message().format == message.FORMAT == FORMAT


@quick
@given(headers, texts, st.lists(numbers, max_size=8))
def test_camera_info_gives_the_size_after_cropping_and_binning(header, model, distortion):
    info = CameraInfo(header=header, width=1920, height=1080, distortion_model=model, d=distortion)
    assert Decoder(Topic("", CAMERA_INFO_TYPE, "cdr")).camera_info(serialize_message(info)) == (
        (1920, 1080),
        header.frame_id,
    )
    info.binning_x, info.binning_y, info.roi = 2, 4, RegionOfInterest(width=800, height=600)
    assert Decoder(Topic("", CAMERA_INFO_TYPE, "cdr")).camera_info(serialize_message(info))[0] == (400, 150)
