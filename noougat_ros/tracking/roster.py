"""The live tracks, and their life cycle: tentative, reported, coasting, remembered, gone."""

import numpy as np

from .boxes import H, Record, W, X, intersection
from .chains import joined, picked
from .compiling import kernel, subroutine
from .settings import SLACK, TrackerSettings
from .shelter import follow_shelter
from .tracklets import END, SLOW, absorb, begin, believed, carry, predicted
from .tracks import Array

# Probabilities that a detection is real, from which it...
TRY = 0.15  # starts a tentative track, which nobody is told of
GO_ON = 0.4  # is reported as part of a known track
ANNOUNCE = 0.6  # gives its track an id
DUPLICATE = 0.7  # IoU with a stronger box from which a confident score is no longer taken at its word

TENTATIVE_FRAMES, TENTATIVE_TIME = 2.5, 0.2  # a tentative track ends once unseen for both
LEAST_INSIDE = 0.25  # share of a coasting box that must be in the image

TRACK = np.dtype(
    [
        ("id", "i8"),  # 0 while tentative
        ("row", "i8"),  # of this frame's reported detection, or -1
        ("bridged", "i8"),  # whether a window fills this frame
        ("reported", "f8"),  # stamp of the last reported detection
        ("score", "f8"),  # its score, as given
        ("stddev", "f8", 4),  # as last reported
    ]
)


@subroutine
def _lives_on(track: Record, tail: Record, moment: Record, max_age: float) -> bool:
    patience = max_age if track.id else min(max(TENTATIVE_FRAMES * moment.interval, TENTATIVE_TIME), max_age)
    return moment.stamp - tail.last.stamp <= patience + SLACK


@kernel
def _age(tracks: Array, tails: Array, moment: Array, max_age: float) -> int:
    """Move the tracks that have not ended to the front, in this moment's coordinates, and count them."""
    count = 0
    for i in range(len(tracks)):
        if _lives_on(tracks[i], tails[i], moment[0], max_age):
            if count < i:
                tracks[count], tails[count] = tracks[i], tails[i]
            tracks[count].row, tracks[count].bridged = -1, False
            carry(tails[count], moment, moment[0].frames - 1)
            count += 1
    return count


@kernel
def _extend(
    tracks: Array,
    tails: Array,
    count: int,
    moment: Array,
    detections: Array,
    slots: Array,
    real: Array,
    confident_score: float,
    last_id: int,
) -> tuple[int, int]:
    """Returns the new number of tracks and the last id given out."""
    for j in range(len(detections)):
        detection, slot = detections[j], slots[j]
        confident = detection.score >= confident_score and detection.rivalled < DUPLICATE
        if slot >= 0:
            absorb(tails[slot], detection, moment[0].interval)
        elif confident or real[j] >= TRY:
            slot, count = count, count + 1
            tracks[slot].id, tracks[slot].row, tracks[slot].bridged = 0, -1, False
            begin(tails[slot], detection)
        else:
            continue
        track = tracks[slot]
        if confident or real[j] >= (GO_ON if track.id else ANNOUNCE):
            if not track.id:
                track.id = last_id = last_id + 1
            track.row, track.reported, track.score = detection.row, detection.stamp, detection.given_score
    lefts = np.empty(len(detections))
    for j in range(len(detections)):
        lefts[j] = detections[j].state[X] - detections[j].state[W] / 2
    for slot in range(count):
        if tails[slot].last.stamp < moment[0].stamp:
            follow_shelter(tails[slot].shelter, detections, lefts, moment[0].interval)
    return count, last_id


@subroutine
def _in_image(tail: Record, moment: Record) -> bool:
    width, height = moment.image_size[0], moment.image_size[1]
    box = predicted(tail, tail.slow, believed(moment.stamp - tail.last.stamp, moment.interval, SLOW))
    smaller = min(box[W], width) * min(box[H], height)
    return intersection(box, (width / 2, height / 2, width, height)) >= LEAST_INSIDE * smaller


@subroutine
def is_listed(track: Record, tail: Record, moment: Record, coast_time: float) -> bool:
    """Whether the track has a row in this moment's results."""
    if not track.id:
        return False
    if track.row >= 0 or track.bridged:
        return True
    return moment.stamp - track.reported <= coast_time + SLACK and _in_image(tail, moment)


class Roster:
    """`tracks` and `tails` run beside each other, oldest first, and each frame changes them in place."""

    def __init__(self) -> None:
        self._last_id = 0
        self.reset()

    def reset(self) -> None:
        self.restore(np.zeros(0, TRACK), np.zeros(0, END))

    def snapshot(self) -> tuple[Array, Array]:
        return joined([self.tracks]), joined([self.tails])

    def restore(self, tracks: Array, tails: Array) -> None:
        self.tracks, self.tails = self._room = tracks, tails

    def keep(self, wanted: Array) -> None:
        self.restore(picked(self.tracks, wanted), picked(self.tails, wanted))

    def expiring(self, moment: Array, settings: TrackerSettings) -> Array:
        """The tails of the reported tracks that `age` is about to end."""
        unseen = moment["stamp"] - self.tails["last"]["stamp"]
        return picked(self.tails, (self.tracks["id"] > 0) & (unseen > settings.max_age + SLACK))

    def age(self, moment: Array, settings: TrackerSettings) -> None:
        """Begin a frame: end the tracks that have been unseen for too long, and follow the camera."""
        self._resize(_age(self.tracks, self.tails, moment, settings.max_age))

    def extend(self, moment: Array, detections: Array, slots: Array, real: Array, settings: TrackerSettings) -> None:
        """Give each detection to the track in its slot, or start one for it if its slot is -1 and it may be `real`."""
        count = len(self.tracks)
        if count + len(detections) > len(self._room[0]):
            spare = count // 2 + 2 * len(detections)
            self._room = joined([self.tracks, np.zeros(spare, TRACK)]), joined([self.tails, np.zeros(spare, END)])
        count, self._last_id = _extend(
            *self._room, count, moment, detections, slots, real, settings.confident_score, self._last_id
        )
        self._resize(count)

    def _resize(self, count: int) -> None:
        self.tracks, self.tails = self._room[0][:count], self._room[1][:count]
