"""noougat_ros/TrackArray and ForecastArray to and from bytes. Every format is read, and the newest is written."""

import enum
import struct
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from noougat_ros.core import SECOND, Array
from noougat_ros.formats.messages import migration
from noougat_ros.formats.messages.cdr import (
    MAX_TEXT,
    PREFIX,
    CdrReader,
    MessageError,
    pack_count,
    pack_text,
    pack_time,
    padded,
)
from noougat_ros.tracking.tracks import Tracks

FORMAT = 2
"""The version of the two messages' layout, as in their .msg files."""

_MOTION = [("boxes", "<f8", 4), ("velocities", "<f8", 4), ("stddev", "<f8", 4), ("time_to_contact", "<f8", ())]
_PREDICTION = np.dtype(_MOTION)
_TRACK = np.dtype(  # a Track up to its class_id
    [
        ("ids", "<i8"),
        ("forecast_ids", "<i8"),
        ("scores", "<f8"),
        ("existence", "<f8"),
        *_MOTION,
        ("detection_index", "<i4"),
        ("coasting", "?"),
    ],
    align=True,
)
_STORED_TRACK = {1: migration.TRACK_1, FORMAT: _TRACK}
_STORED_PREDICTION = {1: migration.PREDICTION_1, FORMAT: _PREDICTION}
_PREDICTED = tuple(name for name, _, _ in _MOTION)
_COLUMNS = ("ids", "scores", "existence", *_PREDICTED, "detection_index", "coasting")
_FLAGS = struct.Struct("<BB?")
_MEASURES = struct.Struct("<dII")


class Status(enum.IntEnum):
    """The constants of TrackArray.msg and ForecastArray.msg."""

    WAITING = 0
    OK = 1
    STALE = 2
    HORIZON_CAPPED = 3
    BLIND = 4


class Heading(NamedTuple):
    """The fields that both arrays start with. `stamp` is in nanoseconds; `latency` in seconds, or None if unknown."""

    stamp: int
    frame_id: str
    status: Status
    latency: float | None
    image_size: tuple[int, int]
    cause: str = ""


class TrackArray(NamedTuple):
    heading: Heading
    tracks: Tracks
    forecast_ids: Array


class ForecastArray(NamedTuple):
    """`tracks` at capture time, and the same rows in `ahead` for each of `stamps` (nanoseconds)."""

    heading: Heading
    tracks: Tracks
    stamps: Sequence[int]
    ahead: Sequence[Tracks]


def encode_tracks(message: TrackArray) -> bytes:
    start = _pack_heading(message.heading) + pack_count(len(message.tracks))
    if not len(message.tracks):
        return PREFIX + start
    *labels, last = message.tracks.classes.tolist()
    packed = {label: padded(pack_text(str(label)), 8) for label in set(labels)}
    ends = [*map(packed.__getitem__, labels), pack_text(str(last))]
    rows = _pack_rows(message.tracks, message.forecast_ids)
    return b"".join([PREFIX, padded(start, 8), *chain.from_iterable(zip(rows, ends, strict=True))])


def encode_forecasts(message: ForecastArray) -> bytes:
    """`message` must have at least one stamp."""
    tracks, times = message.tracks, pack_count(len(message.stamps))
    start = b"".join([_pack_heading(message.heading), times, *map(pack_time, message.stamps), pack_count(len(tracks))])
    if not len(tracks):
        return PREFIX + start
    predictions = np.empty((len(tracks), len(message.stamps)), _PREDICTION)
    for column, ahead in enumerate(message.ahead):
        for name in _PREDICTED:
            predictions[name][:, column] = getattr(ahead, name)
    labels = tracks.classes.tolist()
    middles = {label: padded(padded(pack_text(str(label)), 4) + times, 8) for label in set(labels)}
    pieces = zip(_pack_rows(tracks, tracks.ids), map(middles.__getitem__, labels), _split(predictions), strict=True)
    return b"".join([PREFIX, padded(start, 8), *chain.from_iterable(pieces)])


def decode_tracks(data: bytes) -> TrackArray:
    """A damaged message is a MessageError."""
    reader = CdrReader(data)
    heading, version = _read_heading(reader)
    size = _STORED_TRACK[version].itemsize
    objects = [(reader.take(size, 8), reader.text()) for _ in range(reader.count())]
    return _track_array(heading, objects, version)


def decode_forecasts(data: bytes) -> ForecastArray:
    """A damaged message is a MessageError."""
    reader = CdrReader(data)
    heading, version = _read_heading(reader)
    stamps = [reader.time() for _ in range(reader.count())]
    objects, futures = [], []
    for _ in range(reader.count()):
        objects.append((reader.take(_STORED_TRACK[version].itemsize, 8), reader.text()))
        if reader.count() != len(stamps):
            raise MessageError(f"a forecast does not have one prediction for each of the {len(stamps)} stamps")
        futures.append(reader.take(len(stamps) * _STORED_PREDICTION[version].itemsize, 8 if stamps else 1))
    tracks = _track_array(heading, objects, version).tracks
    predictions = _rows(futures, _STORED_PREDICTION, version).reshape(len(tracks), len(stamps))
    ahead = [
        replace(tracks, stamp=stamp / SECOND, **{name: column[name] for name in _PREDICTED})
        for stamp, column in zip(stamps, predictions.T, strict=True)
    ]
    return ForecastArray(heading, tracks, stamps, ahead)


def _pack_heading(heading: Heading) -> bytes:
    flags = _FLAGS.pack(heading.status, FORMAT, heading.latency is not None)
    start = pack_time(heading.stamp) + pack_text(heading.frame_id) + flags
    cause = pack_text(heading.cause.encode()[:MAX_TEXT].decode(errors="ignore"))
    return padded(start, 8) + _MEASURES.pack(heading.latency or 0.0, *heading.image_size) + padded(cause, 4)


def _read_heading(reader: CdrReader) -> tuple[Heading, int]:
    """With the message's format. Format 1 has no field for that: its latency_known, 0 or 1, lies in that place."""
    stamp, frame_id = reader.header()
    status, mark = reader.take(2)
    version = max(mark, 1)
    if version > FORMAT:
        raise MessageError(f"the message is in format {version}, which needs a newer release of noougat_ros")
    latency_known = mark if version == 1 else reader.take(1)[0]
    latency, width, height = reader.values(_MEASURES, 8)
    if status > max(Status):
        raise MessageError(f"the message has the unknown status {status}")
    cause = reader.text() if version > 1 else ""
    return Heading(stamp, frame_id, Status(status), latency if latency_known else None, (width, height), cause), version


def _pack_rows(tracks: Tracks, forecast_ids: Array) -> list[bytes]:
    rows = np.zeros(len(tracks), _TRACK)
    rows["forecast_ids"] = forecast_ids
    for name in _COLUMNS:
        rows[name] = getattr(tracks, name)
    return _split(rows)


def _split(rows: Array) -> list[bytes]:
    return np.frombuffer(rows.data, f"V{rows.nbytes // len(rows)}").tolist()


def _rows(pieces: Iterable[bytes], layouts: dict[int, np.dtype[np.void]], version: int) -> Array:
    """In the newest format's layout."""
    rows = np.frombuffer(b"".join(pieces), layouts[version])
    return migration.from_format_1(rows, layouts[FORMAT]) if version == 1 else rows


def _track_array(heading: Heading, objects: list[tuple[bytes, str]], version: int) -> TrackArray:
    rows = _rows((row for row, _ in objects), _STORED_TRACK, version)
    classes = np.array([label for _, label in objects], object)
    classes.flags.writeable = False
    tracks = Tracks(heading.stamp / SECOND, classes=classes, **{name: rows[name] for name in _COLUMNS})
    return TrackArray(heading, tracks, rows["forecast_ids"])
