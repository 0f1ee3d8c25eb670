"""How sure the tracker is of each track, and which get a row. Rules for the plain cases lie under the network."""

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record
from noougat_ros.tracking.existence import ESTABLISHED, OFTEN, PERSISTENT, SECOND_BOX, SURE
from noougat_ros.tracking.settings import SLACK

from .sensors import DISTRUST, score_probability
from .state import CAMERA, LENGTH, SOLID, STATIONARY

AT_ONCE = 0.8  # the probability from which one detection may be sure
CONFIDENT = 0.85  # and from which it is
TYPICAL = 0.75  # the level from which a box that recurs is sure, whatever the network says
FAINT_LEVEL = 0.15  # and under which one that stands still is doubted, as posts are taken for people
STILL_CLUTTER = 0.5
PLAIN_VIEW = 0.1

ID, LABEL, SLOT = range(3)
SCORE, EXISTENCE, STILL, SIZE = range(4)


@subroutine
def _is_plain(track: Record, history: Record, sensor: Record) -> bool:
    """Whether a detection is as good as its sensor gives, or its track has lasted with such detections."""
    if history.probability >= CONFIDENT and (sensor.modality == CAMERA or history.level > TYPICAL):
        return track.rivalled < SECOND_BOX
    if history.hits < PERSISTENT or history.shown < OFTEN * history.chances or track.rivalled > PLAIN_VIEW:
        return False
    best = score_probability(sensor, sensor.highest)
    modest = best < CONFIDENT and history.mean_probability > TYPICAL * best  # some detectors are never confident
    unbroken = track.sure_for >= ESTABLISHED and history.shown > 0.95 * history.chances
    return modest or history.mean_level > TYPICAL or (unbroken and history.best_level > TYPICAL)


@subroutine
def _existence(track: Record, scene: Record, sensor: Record, real: float) -> float:
    history, own = track.histories[sensor.modality], 1 << sensor.index
    sliver = track.cut > 0 and scene.live != own  # of what another sensor may have whole
    unproven = track.frames == 1 and (history.probability < AT_ONCE or sliver)
    if track.held == own and (unproven or sensor.dissent > DISTRUST):
        return min(real, 0.9 * SURE)
    if _is_plain(track, history, sensor):
        return max(real, SURE + real / 10)
    faint = track.held == own and sensor.modality == SOLID and history.mean_level < FAINT_LEVEL
    return real * 0.9 * SURE if faint and track.weights[STATIONARY] > STILL_CLUTTER else real


@kernel
def judge(tracks: Array, scenes: Array, sensors: Array, index: int, real: Array, corrections: Array) -> None:
    """Give the touched tracks the network's answers, and ids to those that have earned them."""
    scene, sensor, row = scenes[0], sensors[index], 0
    for track in tracks[: scene.count]:
        if track.touched:
            track.existence = _existence(track, scene, sensor, real[row, 0])
            for k in range(corrections.shape[1]):
                track.corrections[k] = corrections[row, k]
            if track.existence >= SURE:
                track.sure_for += sensor.interval
            persistent = track.frames >= PERSISTENT and track.rivalled < SECOND_BOX
            if not track.id and (track.sure_for or persistent):
                track.id = scene.ids = scene.ids + 1
            row += 1


@kernel
def listed(tracks: Array, scenes: Array) -> tuple[Array, Array, Array]:
    """The rows' whole numbers (3, n), their other numbers (n, 6), and whether each is coasting."""
    scene, count = scenes[0], 0
    slots = np.empty(scene.count, np.int64)
    for slot in range(scene.count):
        track = tracks[slot]
        recent = scene.now - track.stamp <= min(scene.coast_time, scene.max_age) + SLACK
        slots[count] = slot
        count += track.id > 0 and (recent or track.held & scene.live != 0)
    whole, numbers, coasting = np.empty((3, count), np.int64), np.empty((count, 6)), np.empty(count, np.bool_)
    for row in range(count):
        track = tracks[slots[row]]
        whole[ID, row], whole[LABEL, row], whole[SLOT, row] = track.id, track.label, slots[row]
        numbers[row, SCORE], numbers[row, EXISTENCE] = track.score, track.existence
        numbers[row, STILL], coasting[row] = track.weights[STATIONARY], not track.held & scene.live
        for axis in range(3):
            numbers[row, SIZE + axis] = track.estimate.mean[LENGTH + axis]
    return whole, numbers, coasting
