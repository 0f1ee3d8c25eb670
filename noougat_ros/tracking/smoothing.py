"""What a window adds to a frame's result: boxes refined from both sides in time, and gaps filled."""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine

from .boxes import GLOBAL_X, H, Record, W, X, Y, box_of, iou, warped
from .chains import scene_at
from .detections import warp_between
from .edges import with_global_motion
from .estimates import ESTIMATE, corners_of, motion_to
from .existence import GO_ON, SURE
from .forecast import describe_objects
from .linking import WindowLinker
from .passes import heads_by_frame, slots_along
from .prediction import Prediction, Predictor
from .settings import SLACK, TrackerSettings

SMOOTHING = 0.7  # of the two sides' corrections, summed. Over a half, since each has already allowed for the box itself
STEADY = 0.2  # box widths by which the trend usually misses, in place and in width together
BRIEF = 0.51  # seconds
ON_COURSE = 0.2  # IoU
SURE_LINK = 0.6  # probability of a link from which the gap that it spans is filled


class Smoother:
    """Plays a linker's first frames through a reporter, in order. `sizes` are their numbers of detections."""

    def __init__(self, linker: WindowLinker, predictor: Predictor, sizes: list[int], max_fill: float) -> None:
        self._linker, self._predictor, self._max_fill, self._played = linker, predictor, max_fill + SLACK, 0
        self._successors = np.argsort(linker.links["previous"], kind="stable")
        self._predecessors = linker.links["previous"][self._successors]
        self._heads = heads_by_frame(linker.detections, linker.links, linker.scenes, sizes)

    def play(self, stamp: float, scene: Array, detections: Array, settings: TrackerSettings) -> Prediction:
        linker, predictor = self._linker, self._predictor
        links = linker.links[self._played : self._played + len(detections)]
        self._played += len(detections)
        predictor.age(scene, settings)
        predictor.extend(scene, detections, slots_along(predictor.tails, links), links["real"].copy(), settings)
        successors = self._predecessors, self._successors
        targets = _bridge(
            predictor.tracks, predictor.tails, *successors, linker.detections, linker.links, self._max_fill
        )
        prediction = predictor.report(stamp, scene, settings)
        backward, _ = predictor.predict(*_backward_inputs(next(self._heads), scene), settings)
        ahead = linker.detections, linker.scenes, targets
        _revise(prediction.paths.corners, prediction.slots, predictor.tails, scene, detections, backward, *ahead)
        return prediction


@kernel
def _backward_inputs(heads: Array, scene: Array) -> tuple[Array, Array]:
    return describe_objects(np.empty(len(heads), ESTIMATE), heads, np.arange(len(heads)), scene[0], -1.0)


@subroutine
def _sureness_needed(tail: Record, target: Record) -> float:
    """A straight line does well for a steady mover that stayed on course, and passably for any brief gap."""
    gap = target.stamp - tail.last.stamp
    on_course = iou(with_global_motion(tail, tail.slow, gap, target.state), box_of(target.state)) >= ON_COURSE
    if on_course and tail.slow_miss[X] + tail.slow_miss[W] < STEADY:
        return 0.0
    return SURE_LINK if on_course or gap <= BRIEF else np.inf


@kernel
def _bridge(
    tracks: Array, tails: Array, predecessors: Array, successors: Array, detections: Array, links: Array, longest: float
) -> Array:
    """Mark the unseen tracks that will soon be seen again. Returns the index of that detection for each, or -1."""
    targets = np.full(len(tracks), -1)
    for slot in range(len(tracks)):
        track, place = tracks[slot], np.searchsorted(predecessors, tails[slot].last.serial)
        doubtful = track.sure_for > 0 and (track.row < 0 or track.existence < SURE)
        if doubtful and place < len(predecessors) and predecessors[place] == tails[slot].last.serial:
            target = step = successors[place]
            least = _sureness_needed(tails[slot], detections[target])
            while step >= 0 and detections[step].stamp - track.last_sure <= longest and links[step].sure >= least:
                if links[step].real >= GO_ON:
                    track.bridged, targets[slot] = True, target
                    break
                step = links[step].next - detections[0].serial
    return targets


@kernel
def _revise(
    corners: Array,
    slots: Array,
    tails: Array,
    scene: Array,
    present: Array,
    backward: Array,
    detections: Array,
    scenes: Array,
    targets: Array,
) -> None:
    """Move each path so that it starts from the box that hindsight gives. `backward` runs beside `present`."""
    wanted, stamp = np.empty(4), scene[0].stamp
    for row, slot in enumerate(slots):
        last = tails[slot].last
        if last.stamp == stamp:
            forward = motion_to(box_of(last.state), box_of(corners[row, 0]))
            for c in range(4):
                wanted[c] = SMOOTHING * (forward[c] + backward[last.serial - present[0].serial, 0, c])
        elif targets[slot] >= 0:
            target = detections[targets[slot]]
            box = warped(box_of(target.state), warp_between(scenes, target.frame, last.frame), True)
            share = (stamp - last.stamp) / (target.stamp - last.stamp)
            for c in (X, Y):
                before, after = last.state[GLOBAL_X + c], target.state[GLOBAL_X + c]
                detour = scene_at(scenes, last.frame).global_shift[c] - before - share * (after - before)
                wanted[c] = (share * (box[c] - last.state[c]) + detour) / last.state[W + c]
            for c in (W, H):
                wanted[c] = share * math.log(box[c] / last.state[c])
        else:
            continue
        start = corners_of(box_of(last.state), wanted)
        for c in range(4):
            shift = start[c] - corners[row, 0, c]
            for k in range(corners.shape[1]):
                corners[row, k, c] += shift
