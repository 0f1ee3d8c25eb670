"""Messages of format 1, which have no existence and no time to contact."""

from dataclasses import fields, replace

import numpy as np
import pytest
from old_messages import in_format_1, store

from noougat_ros.core import SECOND
from noougat_ros.formats.bags import Bag
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.formats.messages.definitions import FORECASTS_TYPE, TRACKS_TYPE
from noougat_ros.formats.messages.tracks import (
    FORMAT,
    ForecastArray,
    Heading,
    Status,
    TrackArray,
    decode_forecasts,
    decode_tracks,
    encode_forecasts,
    encode_tracks,
)
from noougat_ros.tracking.tracks import Tracks

IDS, BOXES = np.array([4, 5, 6]), np.array([[10.0, 20, 50, 120]] * 3)
RATES = np.array([[-4.0, -10, 4, 10], [3, 7, 3, 7], [4, 10, -4, -10]])  # closing, passing and leaving
CLASSES = np.array(["car", "", "traffic light"], object)
NOW = Tracks(1.0, IDS, BOXES, IDS / 10, CLASSES, RATES, BOXES / 9, IDS - 5, IDS < 5, np.full(3, 0.2), np.zeros(3))
LATER = replace(NOW, stamp=2.0, boxes=BOXES + RATES)
HEADING = Heading(SECOND, "camera", Status.OK, 0.1, (640, 480))


def assert_migrated(found, written, time_to_contact):
    expected = replace(written, existence=np.ones(len(written)), time_to_contact=time_to_contact)
    for field in fields(Tracks):
        np.testing.assert_array_equal(getattr(found, field.name), getattr(expected, field.name), field.name)
    assert not (found.existence.flags.writeable or found.time_to_contact.flags.writeable)


@pytest.mark.parametrize("frame_id", ["x" * size for size in range(8)])  # each leaves another padding
@pytest.mark.parametrize(("status", "latency"), [(Status.OK, 0.1), (Status.STALE, None)])
def test_rows_keep_every_field_and_gain_an_existence_and_a_time_to_contact(frame_id, status, latency):
    heading = Heading(SECOND, frame_id, status, latency, (640, 480))
    read = decode_tracks(in_format_1(TRACKS_TYPE, encode_tracks(TrackArray(heading, NOW, IDS + 1))))
    assert (read.heading, read.forecast_ids.tolist()) == (heading, [5, 6, 7])
    assert_migrated(read.tracks, NOW, [5, np.inf, np.inf])

    message = ForecastArray(heading, NOW, [SECOND, 2 * SECOND], [NOW, LATER])
    read = decode_forecasts(in_format_1(FORECASTS_TYPE, encode_forecasts(message)))
    assert (read.heading, read.stamps) == (heading, message.stamps)
    for found, written, seconds in zip([read.tracks, *read.ahead], [NOW, NOW, LATER], [5, 5, 6], strict=True):
        assert_migrated(found, written, [seconds, np.inf, np.inf])


def test_padding_that_is_not_zero_is_not_taken_for_a_format():
    data = bytearray(in_format_1(TRACKS_TYPE, encode_tracks(TrackArray(HEADING, NOW, IDS))))
    flags = data.index(b"camera\0") + 7
    data[flags + 2 : flags + 5] = bytes([FORMAT] * 3)
    assert decode_tracks(bytes(data)).heading == HEADING


def test_a_message_without_objects_opens():
    nothing = Tracks(1.0, *(getattr(NOW, field.name)[:0] for field in fields(Tracks)[1:]))
    tracks = in_format_1(TRACKS_TYPE, encode_tracks(TrackArray(HEADING, nothing, IDS[:0])))
    forecasts = in_format_1(FORECASTS_TYPE, encode_forecasts(ForecastArray(HEADING, nothing, [SECOND], [nothing])))
    assert_migrated(decode_tracks(tracks).tracks, nothing, [])
    assert_migrated(decode_forecasts(forecasts).ahead[0], nothing, [])


def test_an_old_message_cut_anywhere_is_refused():
    data = in_format_1(FORECASTS_TYPE, encode_forecasts(ForecastArray(HEADING, NOW, [SECOND], [NOW])))
    for size in range(len(data)):
        with pytest.raises(MessageError):
            decode_forecasts(data[:size])


def test_a_later_format_is_refused_by_its_number():
    data = encode_tracks(TrackArray(HEADING, NOW, IDS)).replace(b"camera\0\1\2", b"camera\0\1\3")
    with pytest.raises(MessageError, match="format 3, which needs a newer release"):
        decode_tracks(data)


def test_a_bag_from_a_release_of_format_1_opens_whole(data):
    def edges(box):
        return [box.x1, box.y1, box.x2, box.y2]

    bag, rows = Bag(data / "bags/noougat_13026c4.mcap"), 0
    for topic, _, message in bag.messages(["/tracks", "/forecasts"]):
        old = store().deserialize_cdr(message, bag.topics[topic].type)
        if topic == "/tracks":
            pairs = [(decode_tracks(message).tracks, old.tracks)]
        else:
            read = decode_forecasts(message)
            pairs = [(read.tracks, [one.track for one in old.forecasts])]
            pairs += [(ahead, [one.predictions[i] for one in old.forecasts]) for i, ahead in enumerate(read.ahead)]
        assert pairs[0][0].ids.tolist() == [track.id for track in pairs[0][1]]
        for tracks, states in pairs:
            assert tracks.boxes.tolist() == [edges(state.box) for state in states]
            assert tracks.stddev.tolist() == [edges(state.stddev) for state in states]
            assert (tracks.existence == 1).all() and (tracks.time_to_contact > 0).all()
            rows += len(tracks)
    assert rows > 1000
