"""Bytes that no serializer would write."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from noougat_ros.formats.bags import Topic
from noougat_ros.formats.bags.types import CAMERA_INFO_TYPE, Decoder
from noougat_ros.formats.messages.cdr import MAX_TEXT, MessageError
from noougat_ros.formats.messages.detections import decode_detections, encode_detections
from noougat_ros.formats.messages.tracks import (
    ForecastArray,
    Heading,
    Status,
    TrackArray,
    decode_forecasts,
    decode_tracks,
    encode_forecasts,
    encode_tracks,
)
from noougat_ros.tracking.settings import MAX_DETECTIONS
from noougat_ros.tracking.tracks import Tracks

BOXES, IDS, CLASSES = np.array([[1.0, 2, 3, 4], [5, 6, 7, 8]]), np.array([1, 1234]), np.array(["car", "person"])
TRACKS = Tracks(1.0, IDS, BOXES, np.ones(2), CLASSES, BOXES, BOXES, IDS, IDS > 1, IDS / 2000, np.array([3, np.inf]))
HEADING = Heading(10**9, "camera", Status.OK, 0.1, (640, 480))
WHOLE = {
    decode_detections: encode_detections(10**9, "camera", BOXES, np.ones(2), CLASSES, IDS),
    decode_tracks: encode_tracks(TrackArray(HEADING, TRACKS, IDS)),
    decode_forecasts: encode_forecasts(ForecastArray(HEADING, TRACKS, [1, 2], [TRACKS, TRACKS])),
}


def many(count, label="car"):
    return encode_detections(1, "", np.ones((count, 4)), np.ones(count), [label] * count)


@pytest.mark.parametrize("decode", WHOLE)
def test_a_message_cut_anywhere_is_refused(decode):
    for size in range(len(WHOLE[decode])):
        with pytest.raises(MessageError):
            decode(WHOLE[decode][:size])


@settings(max_examples=500, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(list(WHOLE)), st.lists(st.tuples(st.integers(0, 60) | st.integers(0, 999), st.integers(0, 255))))
def test_changed_bytes_are_read_or_refused(decode, changes):
    data = bytearray(WHOLE[decode])
    for position, value in changes:
        data[position % len(data)] = value
    with contextlib.suppress(MessageError):
        Decoder(Topic("", CAMERA_INFO_TYPE, "cdr")).camera_info(bytes(data))
    with contextlib.suppress(MessageError):
        message = decode(bytes(data))
        rows = getattr(message, "tracks", message)
        assert len(rows.boxes) == len(rows.scores) == len(rows.classes)


def test_the_limits_are_exact():
    assert len(decode_detections(many(MAX_DETECTIONS)).boxes) == MAX_DETECTIONS
    assert decode_detections(many(1, "x" * MAX_TEXT)).classes == ["x" * MAX_TEXT]
    for data in (many(MAX_DETECTIONS + 1), many(1, "x" * (MAX_TEXT + 1)), many(1) + bytes(2**26)):
        with pytest.raises(MessageError, match=r"over the limit|longer than"):
            decode_detections(data)


def test_raw_bytes_as_classes_stay_apart_and_printable():
    data = WHOLE[decode_detections].replace(b"car", b"\x80\x01\xff")
    assert decode_detections(data).classes == ["\\x80\x01\\xff", "person"]


def test_big_endian_and_left_over_bytes_are_refused():
    with pytest.raises(MessageError, match="little-endian"):
        decode_detections(b"\0\0" + many(1)[2:])
    with pytest.raises(MessageError, match="left after"):
        decode_detections(many(1) + bytes(100))
