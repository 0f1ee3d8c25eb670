"""One message's work on the tracks: they end, are matched, are found to be twins, and begin."""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import Record
from noougat_ros.tracking.rounding import match
from noougat_ros.tracking.settings import SLACK

from .aspect import find_hidden_feet
from .association import build_edges, offset_of
from .filtering import absorb
from .ground import follow_ground, lay_ground
from .history import note, note_chance
from .kalman import assign
from .lifting import begin
from .sensors import DISTRUST, follow_dissent, in_view, sector_of
from .state import CAMERA, MODALITIES, SOLID, STATE, X, Y

TENTATIVE_FRAMES = 2.5  # a track that has no id ends once unseen for so many messages
SILENT_FRAMES, SILENT_TIME = 3.0, 0.3  # a sensor is silent once both have passed, on top of its usual delay
TWIN_WEIGHT = 2.0
TWIN_VOTES = 2.0
FADING = 0.1  # the share of its existence that a track loses when it is in view and not shown
DUPLICATE = 0.75


@subroutine
def _follow_time(scene: Record, sensors: Array, sensor: Record, stamp: float, pose: Array) -> None:
    if sensor.messages:
        step = stamp - sensor.stamp
        sensor.interval += max(1 / sensor.messages, 0.1) * (
            min(step, 1.0 if sensor.messages == 1 else 4 * sensor.interval) - sensor.interval
        )
    scene.now = max(scene.now, stamp)
    sensor.stamp, sensor.messages, sensor.delay = stamp, sensor.messages + 1, scene.now - stamp
    scene.live = 0
    for other in sensors:
        patience = other.delay + max(SILENT_FRAMES * other.interval, SILENT_TIME)
        scene.live |= (scene.now - other.stamp <= patience and other.dissent <= DISTRUST) << other.index

    seconds = stamp - scene.base_stamp
    if seconds > 0.02:
        east, north = pose[X, 3] - scene.base[X, 3], pose[Y, 3] - scene.base[Y, 3]
        if math.isfinite(seconds):
            scene.base_velocity[X], scene.base_velocity[Y] = east / seconds, north / seconds
            follow_ground(scene, seconds, math.hypot(east, north))
        scene.base_stamp = stamp
        for row in range(4):
            assign(scene.base[row], pose[row])


@subroutine
def _lives_on(track: Record, scene: Record, sensors: Array) -> bool:
    """One that was never sure is remembered for about as long as it was seen, and until its sensors had their say."""
    unseen = scene.now - track.stamp - SLACK
    if track.serial < 0 or (unseen > scene.max_age and not track.held & scene.live):
        return False
    if track.sure_for or unseen <= track.stamp - track.born:
        return True
    for sensor in sensors:
        if (
            track.held_ever & scene.live
        ) >> sensor.index & 1 and sensor.stamp - track.stamp < TENTATIVE_FRAMES * sensor.interval:
            return True
    return bool(track.held) and unseen < scene.max_age


@subroutine
def _may_be_twins(first: Record, second: Record, live: int) -> bool:
    """Either different sensors have each, or one began after the other was lost."""
    if (first.held | first.held_before) & (second.held | second.held_before):
        return False
    return bool(second.held & live) or (first.born > second.stamp and first.frames <= 5)


@subroutine
def _fuse(kept: Record, other: Record) -> None:
    """The older id stays, with the better estimate."""
    if other.id and (not kept.id or other.id < kept.id):
        kept.id = other.id
    if (
        other.held
        and other.estimate.covariance[X, X] + other.estimate.covariance[Y, Y]
        < kept.estimate.covariance[X, X] + kept.estimate.covariance[Y, Y]
    ):
        kept.estimate, kept.stamp = other.estimate, other.stamp
        for mode in range(len(kept.weights)):
            kept.modes[mode], kept.weights[mode] = other.modes[mode], other.weights[mode]
        assign(kept.assumed_size, other.assumed_size)
        assign(kept.assumed_variance, other.assumed_variance)
    for modality in range(MODALITIES):
        if other.histories[modality].hits > kept.histories[modality].hits:
            kept.histories[modality] = other.histories[modality]
    for index in range(len(kept.links)):
        kept.links[index] = kept.links[index] or other.links[index]
    kept.born, kept.sure_for = min(kept.born, other.born), max(kept.sure_for, other.sure_for)
    kept.held, kept.held_ever = kept.held | other.held, kept.held_ever | other.held_ever
    other.serial, other.id = -1, 0


@kernel
def _fuse_twins(tracks: Array, edges: Array, owners: Array, live: int) -> None:
    """A track that was left over, though another's observation fits it well, may be the same object."""
    for edge in range(edges.shape[1]):
        other, owner = tracks[int(edges[0, edge])], owners[int(edges[1, edge])]
        if owner < 0 or other.touched or other.serial < 0 or edges[2, edge] < TWIN_WEIGHT:
            continue
        kept = tracks[owner]
        if _may_be_twins(kept, other, live):
            other.twin_votes, other.twin = other.twin_votes + 1 if other.twin == kept.serial else 1, kept.serial
            if other.twin_votes >= TWIN_VOTES:
                _fuse(kept, other)


@kernel
def _review_view(tracks: Array, sensor: Record, live: int) -> None:
    """Count what the sensor should have shown and did not, against the track or against the sensor."""
    own, kept, lost = 1 << sensor.index, 0, 0
    for track in tracks:
        shared = track.sure_for > 0 and track.held_ever & own != 0 and track.held & live & ~own != 0
        track.held_before = track.held_before & ~own | track.held & own
        track.held = track.held | own if track.touched else track.held & ~own
        track.held_ever |= track.held
        offset = offset_of(track, sensor)
        if track.touched:
            kept += shared
            if sensor.modality == SOLID and track.sure_for:
                sector = sector_of(sensor, offset)
                sensor.reach[sector] = max(sensor.reach[sector], math.hypot(offset[X], offset[Y]))
        elif track.born < sensor.stamp + SLACK and in_view(sensor, offset):
            lost += shared
            if sensor.dissent < DISTRUST / 3:
                note_chance(track.histories[sensor.modality], False)
                track.existence *= 1.0 if track.held & live else (1 - FADING) ** min(10 * sensor.interval, 1.0)
    follow_dissent(sensor, kept, lost)


@kernel
def step(
    tracks: Array,
    scenes: Array,
    sensors: Array,
    kinds: Array,
    work: Array,
    observations: Array,
    index: int,
    stamp: float,
    pose: Array,
    on_ground: bool,
    ground_height: float,
    frame: Array,
) -> tuple[int, int]:
    """Take in a sensor's observations. Returns the number of tracks, and of those that were touched.

    `tracks` has room for one more for each observation.
    """
    scene, sensor, rows, count = scenes[0], sensors[index], work[0], 0
    _follow_time(scene, sensors, sensor, stamp, pose)
    lay_ground(scene, on_ground, ground_height, frame)
    for slot in range(scene.count):
        if _lives_on(tracks[slot], scene, sensors):
            if count < slot:
                tracks[count] = tracks[slot]
            tracks[count].touched = False
            count += 1

    if sensor.modality == CAMERA:
        find_hidden_feet(observations, kinds, rows)
    edges = build_edges(tracks[:count], kinds, observations, sensor, scene, rows)
    owners = match(edges[0].astype(np.int64), edges[1].astype(np.int64), edges[2].copy(), 0.0, len(observations))
    touched = 0
    for j in range(len(observations)):
        seen = observations[j]
        if owners[j] >= 0:
            track = tracks[owners[j]]
            misfit = absorb(track, kinds[track.label], seen, sensor, scene, rows)
        elif seen.rivalled < DUPLICATE:
            tracks[count] = tracks[-1]  # which stays blank
            track, misfit, count, scene.serials = tracks[count], 0.0, count + 1, scene.serials + 1
            track.serial, track.label, track.stamp, track.born = scene.serials, seen.label, stamp, stamp
            track.precedent = stamp
            track.frames, track.step, track.ranged = 1, sensor.interval, stamp if seen.depths[0] else -math.inf
            begin(track, kinds[seen.label], seen, sensor, scene, rows)
        else:
            continue
        note(track, kinds, seen, sensor, misfit)
        if math.isfinite(track.estimate.mean[:STATE].sum()):
            touched += 1
        else:
            track.serial, track.id, track.touched, owners[j] = -1, 0, False, -1
    scene.count = count
    _review_view(tracks[:count], sensor, scene.live)
    _fuse_twins(tracks[:count], edges, owners, scene.live)
    return count, touched
