"""One frame as the networks see it: the scene's state, and a record for each detection."""

import math
from typing import Any, NamedTuple

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import blank, kernel, subroutine

from .appearance import DESCRIPTOR, SPREAD
from .box_edges import RIGHT, side
from .boxes import (
    CHANNELS,
    GLOBAL_X,
    GLOBAL_Y,
    STILL,
    H,
    Record,
    W,
    Warp,
    X,
    Y,
    bottom,
    box_of,
    chained,
    clamp,
    intersection,
    inverted,
    warp_of,
)
from .clock import CLOCK, capture_time
from .global_motion import follow_global_motion
from .population import POPULATION
from .scores import STREAK, follow_scores, is_known, probability, usual_best
from .screening import CANDIDATE, screen

FAINTEST = 0.1  # a box that scores under this share of its class's usual best counts only once it has recurred
FAINT_OVERLAP = 0.15  # and only under this IoU with a stronger box
TIE = 0.75  # IoU from which the first of two boxes with one score counts as the stronger
BORDER, BOX_BORDER = 0.004, 0.03  # how near to the border a side is cut by it: a share of the image, or else of the box
GROUND_MEMORY = 5.0  # seconds
CAMERA_MEMORY = 0.25  # seconds

GROUND = np.dtype([(name, "f8") for name in ("weight", "bottom", "height", "variance", "covariance", "slope")])
"""A running line through boxes' heights against their bottom edges: on level ground, nearer objects are taller."""

SCENE_STATE = np.dtype(
    [
        ("stamp", "f8"),  # on the tracker's own clock, as are all stamps past this point
        ("clock", CLOCK),
        ("frames", "i8"),  # frames so far, this one included
        ("serials", "i8"),  # detections so far
        ("interval", "f8"),  # usual seconds between frames
        ("image_size", "f8", 2),
        ("extent", "f8", 2),  # the furthest right and down that a box has reached
        ("has_camera", "i8"),
        ("warp", "f8", 6),  # from the frame before
        ("camera_rate", "f8", 6),  # (warp - identity) a second
        ("steady_camera_rate", "f8", 6),  # the same, smoothed
        ("knows_scores", "i8"),  # whether a box has recurred, to show what a real one scores
        ("floor_score", "f8"),  # the detector's usual worst, as a share of its usual best
        ("usual_size", "f8"),  # pixels
        ("ground", GROUND),
        ("global_shift", "f8", 2),  # pixels, summed over all frames
        ("global_velocity", "f8", 2),
        ("floor", "f8"),  # pixels by which most boxes' bottoms have sunk, summed over all frames
        ("support", "f8"),  # boxes that agreed on the global shift
        ("unrest", "f8"),  # how poorly one frame usually predicts the next, from 0 to 1
        ("population", POPULATION),  # filled in by whoever holds the tracks
        ("selves", SPREAD),  # of one object's descriptors in consecutive frames
        ("strangers", SPREAD),  # of different objects' descriptors
    ]
)

DETECTION = np.dtype(
    [
        ("stamp", "f8"),
        ("frame", "i8"),  # whose coordinates these are
        ("serial", "i8"),
        ("row", "i8"),  # in the caller's arrays
        ("label", "i8"),
        ("labels", "i8"),  # a `label_bit` for each label that the detector gave this object in this frame
        ("state", "f8", CHANNELS),
        ("floor", "f8"),  # the scene's
        ("given_score", "f8"),
        ("score", "f8"),  # from 0 to 1
        ("peak_score", "f8"),  # its class's usual best, from 0 to 1
        ("relative_score", "f8"),  # as a share of that
        ("streak", "i8"),  # frames in a row with such a box here
        ("covered", "f8"),  # share hidden by boxes that are nearer, which is to say lower
        ("rivalled", "f8"),  # IoU with a stronger box
        ("contained", "f8"),  # share inside a stronger box
        ("crowded", "f8"),  # IoU with any box, weighted by its score
        ("margins", "f8", 4),  # to the image's left, top, right and bottom, in box sizes, up to 1
        ("cut", "i1", 4),  # whether each side lies on the image's border
        ("outermost", "i1", 4),  # whether it lies where the border may be, as no box has gone further
        ("has_descriptor", "i8"),
        ("descriptor", "f4", DESCRIPTOR),
    ]
)


@subroutine
def warp_between(scenes: Array, start: int, stop: int) -> Warp:
    """The camera's motion from one frame to another, in either direction."""
    warp = STILL
    offset = scenes[0].frames - 1
    for frame in range(max(min(start, stop) + 1, offset), max(start, stop) + 1):
        if scenes[frame - offset].has_camera:
            warp = chained(warp, warp_of(scenes[frame - offset].warp))
    return warp if start <= stop or warp == STILL else inverted(warp)


@subroutine
def _follow_clock(before: Record, scene: Record, warp: Warp, has_camera: bool) -> None:
    scene.frames += 1
    scene.has_camera = has_camera
    elapsed = scene.stamp - before.stamp
    if scene.frames <= 2:
        scene.interval = min(elapsed, 1.0) if before.frames else 0.05
    else:
        scene.interval += max(0.15, 1 / (scene.frames - 1)) * (min(elapsed, 4 * scene.interval) - scene.interval)
    for i in range(6):
        scene.warp[i] = warp[i]
        if before.frames:
            rate = (warp[i] - STILL[i]) / elapsed
            scene.camera_rate[i] = rate
            scene.steady_camera_rate[i] += (1 - math.exp(-elapsed / CAMERA_MEMORY)) * (
                rate - scene.steady_camera_rate[i]
            )


@subroutine
def _fit_ground(ground: Record, detections: Array, interval: float) -> None:
    ground.weight *= 1 - min(interval / GROUND_MEMORY, 0.1)
    for detection in detections:
        weight = detection.relative_score**2 * (1 - detection.covered) + 1e-3
        ground.weight += weight
        share = weight / ground.weight
        lower, taller = bottom(box_of(detection.state)) - ground.bottom, detection.state[H] - ground.height
        ground.bottom, ground.height = ground.bottom + share * lower, ground.height + share * taller
        ground.variance = (1 - share) * (ground.variance + share * lower * lower)
        ground.covariance = (1 - share) * (ground.covariance + share * lower * taller)
        ground.slope = clamp(ground.covariance / (ground.variance + (0.03 * ground.height) ** 2), 0.0, 3.0)


@subroutine
def _measure_overlaps(detections: Array) -> None:
    """A sweep from left to right: the detections are sorted by their left edges."""
    for i in range(len(detections)):
        one = detections[i]
        a = box_of(one.state)
        for j in range(i + 1, len(detections)):
            other = detections[j]
            b = box_of(other.state)
            if b[X] - b[W] / 2 >= a[X] + a[W] / 2:
                break
            shared = intersection(a, b)
            if shared > 0:
                _note_overlap(one, other, shared)
                _note_overlap(other, one, shared)


@subroutine
def _note_overlap(detection: Record, other: Record, shared: float) -> None:
    own, theirs = box_of(detection.state), box_of(other.state)
    inside = shared / (own[W] * own[H])
    overlap = shared / (own[W] * own[H] + theirs[W] * theirs[H] - shared)
    detection.crowded = max(detection.crowded, overlap * other.relative_score)
    if bottom(theirs) > bottom(own):
        detection.covered += (1 - detection.covered) * inside * other.relative_score
    tied = other.given_score == detection.given_score and other.serial < detection.serial and overlap > TIE
    if other.given_score > detection.given_score or tied:
        detection.rivalled = max(detection.rivalled, overlap)
        detection.contained = max(detection.contained, inside)


@subroutine
def _place(detection: Record, scene: Record) -> None:
    """Where the box lies in the image. Its left and top borders are known even if its size is not."""
    box, known = box_of(detection.state), scene.image_size[X] * scene.image_size[Y] > 0
    breadth = scene.image_size[X] if known else scene.extent[X]
    near = max(BORDER * breadth, BOX_BORDER * math.sqrt(box[W] * box[H]))
    for c in range(4):
        room = scene.image_size[c % 2] - side(box, c) if c >= RIGHT else side(box, c)
        detection.margins[c] = clamp(room / box[W + c % 2], -1.0, 1.0) if known else 1.0
        detection.cut[c] = abs(room) < near and (known or c < RIGHT)
        detection.outermost[c] = c >= RIGHT and side(box, c) > scene.extent[c % 2] - near


@subroutine
def _admit(room: Array, candidates: Array, scale: Record, scene: Record) -> Array:
    """The candidates that count, as detections in blank `room`."""
    count, worst = 0, 1.0
    for candidate in candidates:
        if candidate.merged:
            continue
        score, peak = probability(scale, candidate.score), usual_best(scale, candidate.label)
        relative = min(score / peak, 1.0) if peak > 0 else 1.0
        worst = min(worst, relative)
        lasting = candidate.streak >= STREAK and candidate.rivalled < FAINT_OVERLAP
        if relative < FAINTEST and is_known(scale) and not lasting:
            continue
        detection, count = room[count], count + 1
        detection.stamp, detection.frame, detection.serial = scene.stamp, scene.frames - 1, scene.serials
        scene.serials += 1
        detection.row, detection.label, detection.labels = candidate.row, candidate.label, candidate.labels
        detection.given_score, detection.score, detection.peak_score = candidate.score, score, peak
        detection.relative_score, detection.streak = max(relative, FAINTEST), candidate.streak
        for c in range(4):
            detection.state[c] = candidate.box[c]
        for axis in (X, Y):
            scene.extent[axis] = max(scene.extent[axis], side(box_of(candidate.box), RIGHT + axis))
    if len(candidates):
        floor = max(worst, FAINTEST)
        fresh = floor < scene.floor_score or not scene.floor_score
        scene.floor_score += (1.0 if fresh else 0.01) * (floor - scene.floor_score)
    return room[:count]


class Described(NamedTuple):
    """One frame: its scene state (an array of one), its detections from left to right, and all of its valid boxes."""

    scene: Array
    detections: Array
    candidates: Array

    @classmethod
    def blank(cls, count: int) -> "Described":
        return cls(blank(1, SCENE_STATE), blank(count, DETECTION), blank(count, CANDIDATE))


def describe(scale: Array, before: Described, stamp: float, boxes: Array, *rest: Any) -> Described:
    """The frame that follows `before`. `scale` is brought up to date."""
    scene, detections, candidates = blank(1, SCENE_STATE), blank(len(boxes), DETECTION), blank(len(boxes), CANDIDATE)
    count, valid = _describe(scale, *before, scene, detections, candidates, stamp, boxes, *rest)
    return Described(scene, detections[:count], candidates[:valid])


@kernel
def _describe(
    scale: Array,
    before: Array,
    earlier: Array,
    earlier_candidates: Array,
    scenes: Array,
    detections: Array,
    candidates: Array,
    stamp: float,
    boxes: Array,
    scores: Array,
    labels: Array,
    warp: Warp,
    has_camera: bool,
    image_size: tuple[int, int],
) -> tuple[int, int]:
    """Returns the numbers of detections and of candidates."""
    scenes[0] = before[0]
    scene = scenes[0]
    scene.stamp = capture_time(scene.clock, stamp, not scene.frames)
    scene.image_size[X], scene.image_size[Y] = image_size
    _follow_clock(before[0], scene, warp, has_camera)

    candidates = screen(candidates, boxes, scores, labels, scene.stamp, earlier_candidates, warp)
    follow_scores(scale[0], candidates, scene.stamp, scene.interval)
    scene.knows_scores = is_known(scale[0])
    detections = _admit(detections, candidates, scale[0], scene)
    area = weight = 0.0
    for detection in detections:
        _place(detection, scene)
        area += detection.relative_score * math.sqrt(detection.state[W] * detection.state[H])
        weight += detection.relative_score
    if len(detections):
        scene.usual_size += (0.1 if scene.usual_size else 1.0) * (area / weight - scene.usual_size)
    _measure_overlaps(detections)
    _fit_ground(scene.ground, detections, scene.interval)
    if before[0].frames:
        follow_global_motion(before[0], earlier, scene, detections)
    for detection in detections:
        detection.state[GLOBAL_X], detection.state[GLOBAL_Y] = scene.global_shift[X], scene.global_shift[Y]
        detection.floor = scene.floor
    return len(detections), len(candidates)
