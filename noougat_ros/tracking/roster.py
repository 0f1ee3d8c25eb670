"""The live tracks, and their life cycle: tentative, reported, coasting, remembered, gone."""

import numpy as np

from .boxes import H, Record, W, intersection
from .compiling import kernel, subroutine
from .tracklets import END, SLOW, absorb, begin, believed, carry, predicted
from .tracks import Array

# Probabilities that a detection is real, from which it...
TRY = 0.1  # starts a tentative track, which nobody is told of
GO_ON = 0.35  # is reported as part of a known track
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
    return moment.stamp - tail.last.stamp <= patience


@kernel
def age(tracks: Array, tails: Array, moment: Array, max_age: float) -> tuple[Array, Array]:
    """Copies of the tracks that have not ended by this moment, and of their tails, in its coordinates."""
    kept_tracks, kept_tails, count = np.empty(len(tracks), TRACK), np.empty(len(tails), END), 0
    for i in range(len(tracks)):
        if _lives_on(tracks[i], tails[i], moment[0], max_age):
            kept_tracks[count], kept_tails[count] = tracks[i], tails[i]
            kept_tracks[count].row, kept_tracks[count].bridged = -1, False
            carry(kept_tails[count], moment, moment[0].frames - 1)
            count += 1
    return kept_tracks[:count], kept_tails[:count]


@kernel
def extend(
    tracks: Array,
    tails: Array,
    moment: Array,
    detections: Array,
    slots: Array,
    real: Array,
    confident_score: float,
    last_id: int,
) -> tuple[Array, Array, int]:
    """Give each detection to the track in its slot, or start one. Returns tracks, tails and the last id given out."""
    count = len(tracks)
    new_tracks, new_tails = np.empty(count + len(detections), TRACK), np.empty(count + len(detections), END)
    blank_track, blank_tail = np.zeros(1, TRACK), np.zeros(1, END)
    for i in range(count):
        new_tracks[i], new_tails[i] = tracks[i], tails[i]
    for j in range(len(detections)):
        detection, slot = detections[j], slots[j]
        confident = detection.score >= confident_score and detection.rivalled < DUPLICATE
        if slot >= 0:
            absorb(new_tails[slot], detection, moment[0].interval)
        elif confident or real[j] >= TRY:
            slot, count = count, count + 1
            new_tracks[slot], new_tails[slot] = blank_track[0], blank_tail[0]
            new_tracks[slot].row = -1
            begin(new_tails[slot], detection)
        else:
            continue
        track = new_tracks[slot]
        if confident or real[j] >= (GO_ON if track.id else ANNOUNCE):
            if not track.id:
                track.id = last_id = last_id + 1
            track.row, track.reported, track.score = detection.row, detection.stamp, detection.given_score
    return new_tracks[:count], new_tails[:count], last_id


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
    return moment.stamp - track.reported <= coast_time and _in_image(tail, moment)
