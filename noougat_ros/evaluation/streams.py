"""Streams of messages as compact records whose stamps rise."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from noougat_ros.core import SECOND, Array, Progress, Warn
from noougat_ros.evaluation.frames import BoxFrames, Codes, FramesBuilder
from noougat_ros.evaluation.latency import same_frame
from noougat_ros.evaluation.series import DetectionSeries, Series
from noougat_ros.evaluation.truth import Truth
from noougat_ros.formats.box_file import MAX_FRAMES
from noougat_ros.formats.boxes import Boxes
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.recordings import Labelled, Recording
from noougat_ros.pipeline.health import Health
from noougat_ros.pipeline.replay import read_frames
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.tracking.validation import RESTART

T = TypeVar("T")

_RESTART = round(RESTART * SECOND)
_PAUSE = 10 * SECOND  # put before a restart: longer than any track is remembered
_LARGEST = 1e15  # pixels
_BATCH = 2000
_COLUMNS = ("frames", "ids", "boxes", "scores", "classes", "visibility", "truncation", "occlusion")


class Numbering(NamedTuple):
    """The stamp and the arrival, in seconds, of each frame number that text rows may use. NaN if it has none."""

    stamps: Array
    arrivals: Array | None

    def known(self) -> Array:
        return np.flatnonzero(np.isfinite(self.stamps))


def in_order(items: Iterable[T], stamp_of: Callable[[T], int], dropped: list[int]) -> Iterator[tuple[int, T]]:
    """Without late, repeated and stray items, whose stamps go to `dropped`.

    Each comes with the nanoseconds to add to its stamp so that time goes on across a restart.
    """
    last, shift = None, 0
    for item, following in pairwise(chain(items, [None])):
        assert item is not None
        stamp = stamp_of(item)
        after = stamp if following is None else stamp_of(following)
        stray = last is not None and abs(after - stamp) > _RESTART and abs(after - last) < abs(stamp - last) - _RESTART
        if stray or (last is not None and last - _RESTART <= stamp <= last):
            dropped.append(stamp)
            continue
        if last is not None and stamp < last:
            shift += last - stamp + _PAUSE
        last = stamp
        yield shift, item


def once_through(items: Iterable[T], stamp_of: Callable[[T], int], what: str, dropped: list[int]) -> Iterator[T]:
    """As `in_order`, for streams that must keep their stamps because others are matched to them."""
    for shift, item in in_order(items, stamp_of, dropped):
        if shift:
            raise restart_error(what)
        yield item


def restart_error(what: str) -> InputError:
    return InputError(
        f"{what}: the stamps step back by over a second, as when a bag is played in a loop, so frames cannot be "
        "matched by their stamps. Record one pass"
    )


def read_detections(
    recording: Recording, settings: PipelineSettings, note: Warn, progress: Progress, rate: float | None = None
) -> tuple[DetectionSeries, Numbering]:
    builder, scores = FramesBuilder(np.float64), bytearray()
    times, sizes, motions = array("q"), [], {}
    dropped: list[int] = []
    messages = progress(read_frames(recording, settings, Health(note)), "reading", len(recording))
    frames = in_order(messages, lambda frame: frame.stamp, dropped)
    for index, (shift, seen) in enumerate(frames):
        builder.add(None, seen.boxes, seen.classes)
        scores += np.asarray(seen.scores, float).tobytes()
        times.extend((seen.number, seen.stamp + shift, seen.received + shift, shift))
        sizes.append(seen.image_size)
        if seen.camera_motion is not None:
            motions[index] = seen.camera_motion
    if not sizes:
        raise InputError(f"{recording.path} has no frame to track")
    numbers, stamps, arrivals, shifts = np.frombuffer(times, np.int64).reshape(-1, 4).T
    boxes, score = builder.build(), np.frombuffer(scores)
    corners = boxes.corners
    valid = ((corners > -_LARGEST) & (corners < _LARGEST)).all(axis=1) & np.isfinite(score)
    valid &= (corners[:, 2:] > corners[:, :2]).all(axis=1)
    if invalid := len(valid) - int(valid.sum()):
        note(f"Boxes dropped for having no area, or a coordinate or score that is not finite: {invalid}")
        boxes, score = boxes.where(valid), score[valid]
    if dropped:
        note(f"Frames dropped for a late, repeated or stray stamp: {len(dropped)}")
    if shifts[-1]:
        note(
            f"The stamps step back by over a second, and tracking starts afresh: {len(set(shifts.tolist())) - 1} times"
        )
    moved = shifts / SECOND if shifts[-1] else None
    feed = DetectionSeries(stamps / SECOND, arrivals / SECOND, boxes, score, sizes, motions, moved)
    return feed, numbered(feed, rate, numbers)


def numbered(series: Series, rate: float | None, numbers: Array | None = None) -> Numbering:
    """Frames are counted, or given a rate placed by their stamps. Then those without a message have stamps too."""
    if rate:
        numbers = np.rint((series.stamps - series.stamps[0]) * rate).astype(int)
        if numbers[-1] >= MAX_FRAMES:
            raise InputError(f"At {rate:g} Hz the stamps span over {MAX_FRAMES:,} frames, which is the limit")
    elif numbers is None:
        numbers = np.arange(len(series.stamps))
    every = np.arange(numbers[-1] + 1)
    stamps = series.stamps[0] + every / rate if rate else np.full(len(every), np.nan)
    stamps[numbers] = series.stamps
    if series.arrivals is None:
        return Numbering(stamps, None)
    return Numbering(stamps, stamps + np.interp(every, numbers, series.arrivals - series.stamps))


def read_truth(messages: Iterable[Labelled], regions: Iterable[Labelled], name: str, rules: str, note: Warn) -> Truth:
    dropped: list[int] = []
    stamps, labels = _collected(messages, f"The ground truth of {name}", dropped)
    if dropped:
        note(f"Ground-truth messages dropped for a late, repeated or stray stamp: {len(dropped)}")
    if not labels.scored.any():  # the publisher has left the scores unset
        labels = replace(labels, scores=np.ones(len(labels)))
    truth = Truth.of(stamps, labels, Boxes.empty(), name, rules)
    areas = read_regions(regions, stamps, name)
    return truth if areas is None else replace(truth, regions=areas)


def read_regions(messages: Iterable[Labelled], stamps: Array, name: str) -> BoxFrames | None:
    """The areas that are not scored at each of `stamps`, if there are any."""
    own_stamps, ignored = _collected(messages, f"The ignored regions of {name}", [])
    return BoxFrames.from_rows(ignored, len(own_stamps)).at(same_frame(own_stamps, stamps)) if ignored else None


def _collected(messages: Iterable[Labelled], what: str, dropped: list[int]) -> tuple[Array, Boxes]:
    """Joined a batch at a time, since many small arrays take far more room than their contents."""
    stamps: list[int] = []
    codes = Codes()
    columns: dict[str, list[Any]] = {name: [getattr(Boxes.empty(), name)] for name in _COLUMNS}
    ordered = once_through(messages, lambda message: message.stamp or message.received, what, dropped)
    while batch := list(islice(ordered, _BATCH)):
        joined = {name: np.concatenate([getattr(message.boxes, name) for message in batch]) for name in _COLUMNS}
        joined["frames"] = len(stamps) + np.repeat(np.arange(len(batch)), [len(message.boxes) for message in batch])
        joined["classes"] = np.array([codes[label] for label in joined["classes"].tolist()], int)
        stamps += [message.stamp or message.received for message in batch]
        for name, column in joined.items():
            columns[name].append(column)
    whole = {name: np.concatenate(columns.pop(name)) for name in _COLUMNS}
    return np.array(stamps) / SECOND, Boxes(**whole, class_names=dict(enumerate(codes)))
