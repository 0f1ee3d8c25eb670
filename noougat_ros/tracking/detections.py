"""One frame as the networks see it: a moment, which describes the scene, and a record for each detection."""

import math

import numpy as np

from .boxes import STILL, H, Record, W, Warp, X, Y, bottom, box_of, chained, clamp, intersection, inverted, warp_of
from .compiling import kernel, subroutine
from .crowd import follow_crowd
from .looks import LOOK, SPREAD
from .tracks import Array

CROWD_X, CROWD_Y = 4, 5
CHANNELS = 6  # of a state: the box, then the crowd's total shift, which the same filters follow

LARGEST, SMALLEST = 1e8, 1e-8  # coordinates and sizes beyond these are invalid
FAINTEST = 0.1  # boxes that score under this share of the detector's usual best are ignored
PERCENT = (20.0, 100.0)  # a usual best in this range is read as a percentage
PEAK_MEMORY = 60.0  # seconds
TRIAL_FRAMES = 10  # first frames, in which a peak far above all later scores is taken for a stray
GROUND_MEMORY = 5.0  # seconds
CAMERA_MEMORY = 0.25  # seconds

UNKNOWN, NOBODY = -2, -1
TRUTH = np.dtype([("identity", "i8"), ("quality", "f8")])
"""What training knows of a detection: whose it is (or NOBODY, or UNKNOWN) and how well it fits, from 0 to 1."""

GROUND = np.dtype([(name, "f8") for name in ("weight", "bottom", "height", "variance", "covariance", "slope")])
"""A running line through boxes' heights against their bottom edges: on level ground, nearer objects are taller."""

MOMENT = np.dtype(
    [
        ("stamp", "f8"),
        ("frames", "i8"),  # frames so far, this one included
        ("serials", "i8"),  # detections so far
        ("interval", "f8"),  # usual seconds between frames
        ("image_size", "f8", 2),
        ("has_camera", "i8"),
        ("warp", "f8", 6),  # from the frame before
        ("camera_rates", "f8", (2, 6)),  # (warp - identity) a second: the latest, and smoothed
        ("peak_score", "f8"),  # the detector's usual best
        ("floor_score", "f8"),  # its usual worst, as a share of the best
        ("usual_size", "f8"),  # pixels
        ("ground", GROUND),
        ("crowd", "f8", 2),  # pixels, summed over all frames
        ("crowd_velocity", "f8", 2),
        ("floor", "f8"),  # pixels by which most boxes' bottoms have sunk, summed over all frames
        ("support", "f8"),  # boxes that agreed on the crowd's shift
        ("unrest", "f8"),  # how poorly one frame usually predicts the next, from 0 to 1
        ("selves", SPREAD),  # of one object's looks in consecutive frames
        ("strangers", SPREAD),  # of different objects' looks
    ]
)

DETECTION = np.dtype(
    [
        ("stamp", "f8"),
        ("frame", "i8"),  # whose coordinates these are
        ("serial", "i8"),
        ("row", "i8"),  # in the caller's arrays
        ("label", "i8"),
        ("state", "f8", CHANNELS),
        ("floor", "f8"),  # the moment's
        ("given_score", "f8"),
        ("score", "f8"),  # from 0 to 1
        ("relative_score", "f8"),  # as a share of the detector's usual best
        ("covered", "f8"),  # share hidden by boxes that are nearer, which is to say lower
        ("rivalled", "f8"),  # IoU with a stronger box
        ("contained", "f8"),  # share inside a stronger box
        ("crowded", "f8"),  # IoU with any box, weighted by its score
        ("margins", "f8", 4),  # to the image's left, top, right and bottom, in box sizes, up to 1
        ("truth", TRUTH),
        ("has_look", "i8"),
        ("look", "f4", LOOK),
    ]
)


@subroutine
def warp_between(moments: Array, start: int, stop: int) -> Warp:
    """The camera's motion from one frame to another, in either direction."""
    warp = STILL
    offset = moments[0].frames - 1
    for frame in range(max(min(start, stop) + 1, offset), max(start, stop) + 1):
        if moments[frame - offset].has_camera:
            warp = chained(warp, warp_of(moments[frame - offset].warp))
    return warp if start <= stop or warp == STILL else inverted(warp)


@subroutine
def _follow_clock(before: Record, moment: Record, warp: Warp, has_camera: bool) -> None:
    moment.frames += 1
    moment.has_camera = has_camera
    elapsed = moment.stamp - before.stamp
    if moment.frames <= 2:
        moment.interval = min(elapsed, 1.0) if before.frames else 0.05
    else:
        moment.interval += max(0.15, 1 / (moment.frames - 1)) * (min(elapsed, 4 * moment.interval) - moment.interval)
    for i in range(6):
        moment.warp[i] = warp[i]
        if before.frames:
            rate = (warp[i] - STILL[i]) / elapsed
            moment.camera_rates[0, i] = rate
            moment.camera_rates[1, i] += (1 - math.exp(-elapsed / CAMERA_MEMORY)) * (rate - moment.camera_rates[1, i])


@subroutine
def _relative(score: float, peak: float) -> float:
    """Margins and logits spread far below their peak where probabilities bunch near it, so they are bent to match."""
    share = clamp(score / peak, 0.0, 1.0) if peak > 0 else 1.0
    return share if peak <= 1 or PERCENT[0] <= peak <= PERCENT[1] else 1 - (1 - share) ** 3


@subroutine
def _follow_scores(moment: Record, best: float, worst: float) -> None:
    """The peak rises within a few frames, but no single score can carry it far; it sinks slowly."""
    peak = moment.peak_score
    if peak <= 0 or (peak > 1 and 0 < best < FAINTEST * peak and moment.frames < TRIAL_FRAMES):
        peak = best
    elif best > peak:
        peak = min(best, max(1.2 * peak, 1.0))
    else:
        peak += min(moment.interval / PEAK_MEMORY, 1.0) * (best - peak)
    moment.peak_score = peak
    floor = max(_relative(worst, peak), FAINTEST)
    fresh = floor < moment.floor_score or not moment.floor_score
    moment.floor_score += (1.0 if fresh else 0.01) * (floor - moment.floor_score)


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
    if other.given_score > detection.given_score:
        detection.rivalled = max(detection.rivalled, overlap)
        detection.contained = max(detection.contained, inside)


@subroutine
def _fill(detection: Record, moment: Record, corners: Array, score: float) -> None:
    left, top, right, low = corners[0], corners[1], corners[2], corners[3]
    detection.stamp, detection.frame, detection.serial = moment.stamp, moment.frames - 1, moment.serials
    moment.serials += 1
    detection.state[X], detection.state[Y] = (left + right) / 2, (top + low) / 2
    detection.state[W], detection.state[H] = right - left, low - top
    detection.given_score = score
    detection.relative_score = _relative(score, moment.peak_score)
    detection.score = min(score, 1.0) if 0 < moment.peak_score <= 1 else detection.relative_score
    detection.truth.identity = UNKNOWN
    width, height = moment.image_size[0], moment.image_size[1]
    for side, room in enumerate((left, top, width - right, height - low)):
        detection.margins[side] = clamp(room / detection.state[W + side % 2], -1.0, 1.0) if width * height else 1.0


@subroutine
def _is_valid(corners: Array, score: float) -> bool:
    bounded = math.isfinite(score)
    for value in corners:
        bounded &= abs(value) < LARGEST
    return bounded and corners[2] - corners[0] > SMALLEST and corners[3] - corners[1] > SMALLEST


@kernel
def describe(
    before: Array,
    earlier: Array,
    stamp: float,
    boxes: Array,
    scores: Array,
    labels: Array,
    warp: Warp,
    has_camera: bool,
    image_size: tuple[int, int],
) -> tuple[Array, Array, int]:
    """The next moment (an array of one), its detections from left to right, and the number of invalid boxes.

    `before` and `earlier` are the results for the frame before.
    """
    moments = before.copy()
    moment = moments[0]
    moment.stamp = stamp
    moment.image_size[0], moment.image_size[1] = image_size
    _follow_clock(before[0], moment, warp, has_camera)

    lefts = np.full(len(boxes), np.inf)
    invalid, count, best, worst = 0, 0, -np.inf, np.inf
    for row in range(len(boxes)):
        if _is_valid(boxes[row], scores[row]):
            lefts[row] = boxes[row, 0]
            best, worst = max(best, scores[row]), min(worst, scores[row])
        else:
            invalid += 1
    if invalid < len(boxes):
        _follow_scores(moment, best, worst)
    for row in range(len(boxes)):
        if moment.peak_score > 0 and scores[row] < FAINTEST * moment.peak_score:
            lefts[row] = np.inf
        count += lefts[row] < np.inf

    detections: Array = np.zeros(count, DETECTION)
    area = weight = 0.0
    for i, row in enumerate(np.argsort(lefts, kind="mergesort")[:count]):
        detection = detections[i]
        detection.row, detection.label = row, labels[row]
        _fill(detection, moment, boxes[row], scores[row])
        area += detection.relative_score * math.sqrt(detection.state[W] * detection.state[H])
        weight += detection.relative_score
    if count:
        moment.usual_size += (0.1 if moment.usual_size else 1.0) * (area / weight - moment.usual_size)
    _measure_overlaps(detections)
    _fit_ground(moment.ground, detections, moment.interval)
    if before[0].frames:
        follow_crowd(before[0], earlier, moment, detections)
    for detection in detections:
        detection.state[CROWD_X], detection.state[CROWD_Y] = moment.crowd[X], moment.crowd[Y]
        detection.floor = moment.floor
    return moments, detections, invalid
