"""What a track's detections have shown beside their geometry: scores, classes, and how regularly they came."""

import math

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record

from .kalman import assign
from .sensors import score_probability
from .state import CAMERA, SOLID, YAW


@subroutine
def note_chance(history: Record, shown: bool) -> None:
    history.chances, history.shown = 0.85 * history.chances + 1, 0.85 * history.shown + shown


@kernel
def note(track: Record, kinds: Array, seen: Record, sensor: Record, misfit: float) -> None:
    """Record all about an observation but its geometry."""
    history = track.histories[sensor.modality]
    history.hits += 1
    history.seen, history.level, history.probability, history.belief = (
        sensor.stamp,
        seen.level,
        seen.probability,
        seen.belief,
    )
    quick, slow = max(1 / history.hits, 0.3), max(1 / history.hits, 0.06)
    history.recent_level += quick * (seen.level - history.recent_level)
    history.mean_level += slow * (seen.level - history.mean_level)
    history.mean_probability += slow * (seen.probability - history.mean_probability)
    history.mean_belief += quick * (seen.belief - history.mean_belief)
    history.misfit += quick * (misfit - history.misfit)
    history.best_level, history.floor = max(history.best_level, seen.level), score_probability(sensor, sensor.lowest)
    note_chance(history, True)

    rate = max(1 / (track.histories[CAMERA].hits + track.histories[SOLID].hits), 0.3)
    track.rivalled += rate * (seen.rivalled - track.rivalled)
    track.crowded += rate * (seen.crowded - track.crowded)
    track.score, track.cut, track.touched = seen.score, seen.cut.sum() / 4, True
    assign(track.origin, sensor.origin)
    track.links[sensor.index] = seen.link
    if sensor.modality == SOLID:
        track.forwards = 0.95 * track.forwards + math.cos(seen.box[6] - track.estimate.mean[YAW]) * seen.probability
    vote = seen.probability * (1.0 if kinds[seen.label].family else 0.2)  # a name that is known says more
    track.label_lead = min(track.label_lead + (vote if seen.label == track.label else -vote), 10.0)
    if track.label_lead < 0:
        track.label, track.label_lead = seen.label, vote
