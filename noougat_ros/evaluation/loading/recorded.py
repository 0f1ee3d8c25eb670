"""Results that exist already: another tracker's rows or topic, or the topics of the live node."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import SECOND, Array, Warn
from noougat_ros.evaluation.eval_input import Recorded
from noougat_ros.evaluation.frames import BoxFrames, FramesBuilder
from noougat_ros.evaluation.scoring import seen
from noougat_ros.evaluation.series import Forecaster, Series, interpolating
from noougat_ros.evaluation.streams import Numbering, once_through
from noougat_ros.formats.bags import Bag, Topic
from noougat_ros.formats.bags.storage import MessageSource
from noougat_ros.formats.boxes import Boxes
from noougat_ros.formats.detectors.adapters import ADAPTERS
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.existence import MIN_EXISTENCE, counted, doubtful
from noougat_ros.formats.messages.cdr import MessageError
from noougat_ros.formats.messages.definitions import (
    DETECTIONS_TYPE,
    FORECASTS,
    PREDICTED,
    TOPIC_TYPES,
    TRACKED,
    TRACKS,
    TRACKS_TYPE,
)
from noougat_ros.formats.messages.tracks import ForecastArray, Status, TrackArray, decode_forecasts, decode_tracks
from noougat_ros.formats.recordings import topics
from noougat_ros.formats.recordings.bag import BagRecording


class DoubtHistory:
    """`add` every message before asking `doubtful`. Times are receive times in nanoseconds."""

    def __init__(self) -> None:
        self._keys, self._doubts = bytearray(), bytearray()

    def add(self, received: int, ids: Array, doubts: Array) -> None:
        self._keys += _keys(ids, received).tobytes()
        self._doubts += doubts.tobytes()

    def doubtful(self, received: int, ids: Array) -> Array:
        """(n,) as in the message nearest in time that lists each id. An id that none lists is not doubtful."""
        if not self._keys:
            return np.zeros(len(ids), bool)
        (keys, doubts), wanted = self._sorted, _keys(ids, received)
        sides = np.clip(np.searchsorted(keys, wanted) + np.array([[-1], [0]]), 0, len(keys) - 1)
        offsets = keys[sides] - wanted
        gaps = np.where(offsets.real == 0, np.abs(offsets.imag), np.inf)
        return doubts[np.where(gaps[0] < gaps[1], *sides)] & np.isfinite(gaps.min(axis=0))

    @cached_property
    def _sorted(self) -> tuple[Array, Array]:
        keys = np.frombuffer(self._keys, complex)
        order = keys.argsort(kind="stable")
        return keys[order], np.frombuffer(self._doubts, bool)[order]


def _keys(ids: Array, received: int) -> Array:
    """Complex numbers sort by their real part and then by the other: here by id, and then by time."""
    return ids + 1j * (received / SECOND)


_NO_IDS = "{} has boxes but no ids, so it holds detections and not a tracker's results"


class _Message(NamedTuple):
    stamp: int
    received: int
    rows: tuple[Any, Any, Any]  # ids, boxes, classes
    whole: Any = None


def results_topic(bag: MessageSource, asked: str | Path | None, detections: str | None) -> Topic | None:
    """The topic asked for, or else the best of the node's outputs that the bag has."""
    if asked:
        return topics.named(bag, str(asked), list(dict.fromkeys(TOPIC_TYPES.values())))
    for output in (TRACKED, TRACKS, FORECASTS):
        fitting = [t for t in topics.of_type(bag, [TOPIC_TYPES[output]]) if t.name.rpartition("/")[2] == output]
        if fitting:
            return topics.only(bag, topics.nearest(fitting, detections) if detections else fitting, "--results")
    return None


def detections_beside(bag: Bag, results: Topic | None, truth: str | None) -> str | None:
    """The detector's topic, which is neither of the other two."""
    taken = results, topics.named(bag, truth, [DETECTIONS_TYPE]) if truth else None
    others = topics.detector_outputs([topic for topic in topics.of_type(bag, ADAPTERS) if topic not in taken])
    topic = topics.only(bag, topics.nearest(others, results.name) if results else others, "--detections")
    return topic.name if topic else None


def from_rows(rows: Boxes, path: Path, numbering: Numbering) -> Recorded:
    """Rows with a negative id are tracks not yet confirmed, and are left out."""
    known = numbering.known()
    if rows and not (rows.ids >= 0).any():
        raise InputError(_NO_IDS.format(path))
    if rows and rows.frames[-1] >= len(numbering.stamps):
        raise InputError(
            f"{path} goes past the end of the input: {rows.frames[-1] + 1} frames, and not {len(numbering.stamps)}"
        )
    boxes = BoxFrames.from_rows(rows[rows.ids >= 0], len(numbering.stamps)).identified(str(path)).at(known)
    series = Series(numbering.stamps[known], None if numbering.arrivals is None else numbering.arrivals[known], boxes)
    return Recorded(path.name, series, series)


def from_topics(recording: BagRecording, topic: Topic, note: Warn, min_existence: float = MIN_EXISTENCE) -> Recorded:
    """With the node's forecasts and predicted boxes, if `topic` is one of its outputs and they lie beside it."""
    output = topic.name.rpartition("/")[2]
    prefix = topic.name.removesuffix(output)

    def sibling(name: str) -> Topic | None:
        found = recording.bag.topics.get(prefix + name) if output in (TRACKED, TRACKS, FORECASTS) else None
        return found if found and found.messages and found.type == TOPIC_TYPES[name] else None

    def tracked(history: DoubtHistory | None) -> Iterator[_Message]:
        if topic.type != DETECTIONS_TYPE:
            return _own_messages(recording, topic, note, min_existence, history)
        if output == TRACKED and (tracks := sibling(TRACKS)):
            return map(detected, _own_messages(recording, tracks, note, min_existence, history))
        note_no_existence(topic.name, note, min_existence)
        return _detection_messages(recording, topic)

    def detected(message: _Message) -> _Message:
        """The rows of `tracked_detections` that reach `min_existence`, which only `tracks` can tell."""
        tracks = message.whole.tracks
        rows = counted(tracks, min_existence) & (tracks.detection_index >= 0)
        return message._replace(rows=(tracks.ids[rows], tracks.boxes[rows], tracks.classes[rows]))

    builder, published, forecaster = FramesBuilder(), None, None
    forecasts, predicted = sibling(FORECASTS), sibling(PREDICTED)
    history = DoubtHistory() if predicted else None
    if forecasts:
        messages = _own_messages(recording, forecasts, note, min_existence, history)
        online, forecaster = _forecasts(messages, forecasts, builder, min_existence)
    else:
        online = _series(tracked(history), topic, builder)
    results = online
    if forecasts and forecasts != topic:
        results = _series(tracked(None), topic, FramesBuilder())
    if predicted and history is not None:
        if not (forecasts or sibling(TRACKS)):
            note(f"Without forecasts or tracks beside it, doubtful objects on {predicted.name} are scored too")
        arrived = (_as_received(message, history) for message in _detection_messages(recording, predicted))
        published = _series(arrived, predicted, FramesBuilder(like=builder), check=False)
    return Recorded(topic.name, results, online, forecaster, published)


def note_no_existence(source: str, note: Warn, min_existence: float) -> None:
    if min_existence != MIN_EXISTENCE:
        note(f"{source} holds no existence, so --min-existence does not choose among its boxes")


def _detection_messages(recording: BagRecording, topic: Topic) -> Iterator[_Message]:
    any_boxes = any_ids = False
    for stamp, received, boxes in recording.labelled(topic.name):
        rows = boxes.ids >= 0
        any_boxes, any_ids = any_boxes or bool(boxes), any_ids or bool(rows.any())
        yield _Message(stamp or received, received, (boxes.ids[rows], boxes.boxes[rows], boxes.classes[rows]))
    if any_boxes and not any_ids:
        raise InputError(_NO_IDS.format(topic.name))


def _own_messages(
    recording: BagRecording, topic: Topic, note: Warn, min_existence: float, history: DoubtHistory | None
) -> Iterator[_Message]:
    """A TrackArray or ForecastArray topic. `history` is told of every message, under the planner's ids."""
    decode, refused, cause = decode_tracks if topic.type == TRACKS_TYPE else decode_forecasts, 0, ""
    for _, received, data in recording.bag.messages([topic.name]):
        try:
            message = decode(data)
        except MessageError as error:
            refused, cause = refused + 1, cause or str(error)
            continue
        if history is not None:
            ids = message.forecast_ids if isinstance(message, TrackArray) else message.tracks.ids
            history.add(received, ids, doubtful(message.tracks, min_existence))
        if message.heading.status is not Status.WAITING:
            yield _Message(message.heading.stamp, received, seen(message.tracks, min_existence), message)
    if refused >= topic.messages:
        raise InputError(f"Nothing on {topic.name} can be read: {cause}")
    if refused:
        note(f"Messages on {topic.name} that cannot be read: {refused}")


def _as_received(message: _Message, history: DoubtHistory) -> _Message:
    """Predicted boxes under their receive time, without those of doubtful objects."""
    ids, boxes, classes = message.rows
    rows = ~history.doubtful(message.received, ids)
    return _Message(message.received, message.received, (ids[rows], boxes[rows], classes[rows]))


def _series(messages: Iterator[_Message], topic: Topic, builder: FramesBuilder, check: bool = True) -> Series:
    """The node repeats a stamp while its detector is silent. The first message with each stamp is the result."""
    times = []
    for message in once_through(messages, lambda message: message.stamp, topic.name, []):
        builder.add(*message.rows)
        times.append(message[:2])
    if not times:
        raise InputError(f"{topic.name} holds no tracked frame")
    stamps, arrivals = np.array(times).T / SECOND
    return Series(stamps, arrivals, builder.build().identified(topic.name) if check else builder.build())


def _forecasts(
    messages: Iterator[_Message], topic: Topic, builder: FramesBuilder, min_existence: float
) -> tuple[Series, Forecaster]:
    """Each object's path runs from its box at capture time through those predicted."""
    paths, times = FramesBuilder(), []

    def keeping_paths() -> Iterator[_Message]:
        for message in once_through(messages, lambda message: message.stamp, topic.name, []):
            forecast: ForecastArray = message.whole
            knots = sorted(zip(forecast.stamps, forecast.ahead, strict=True), key=lambda knot: knot[0])
            rows = counted(forecast.tracks, min_existence)
            for stamp, tracks in [(message.stamp, forecast.tracks), *knots]:
                paths.add(None, tracks.boxes[rows])
                times.append(stamp / SECOND)
            counts.append(len(knots) + 1)
            yield message

    counts: list[int] = []
    series = _series(keeping_paths(), topic, builder)
    return series, interpolating(series.boxes, np.array(counts), np.array(times), paths.build())
