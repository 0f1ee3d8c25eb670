"""The input of PVT++'s visual branch, taken from the frames that are newer than the last detections.

Each seen box is carried through those frames by optical flow. Its picture at detection time is then correlated with the
newest frame around that place, which shows whether the flow was right.
"""

import math

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.tracking.boxes import H, Record, W, X, Y, clamp
from noougat_ros.tracking.estimates import HORIZONS
from noougat_ros.tracking.features import MAP_SIDE, SIGHT, SIGHT_WIDTH, VISUAL_CUE_WIDTH, VISUAL_CUES, squashed
from noougat_ros.tracking.paths import LEEWAY
from noougat_ros.vision.image_features import ImageFeatures

GRID, INSET = 5, 0.3  # flow is read at GRID x GRID points, up to this many box sizes from the centre
U, V = 2, 3  # a sample of the flow is its X and Y, then its place in the box
RECENT = 0.14  # seconds over which the flow's speed is averaged
PATCH, PITCH = 12, 1 / 16  # the template's samples on a side, and the box sizes between them
SEARCH = PATCH + MAP_SIDE - 1
SHIFTS = (MAP_SIDE - 1) * SEARCH + MAP_SIDE
FAIR_FIT, CLEAR_FIT = 0.5, 0.8  # the template's best fit from which the images are believed in part, and wholly
FLOW_REACH = 0.25  # seconds past the newest image at which that belief has halved
FLOW_DOUBT = 0.05  # share of its correction by which even a clear flow may be off

PASSAGE = np.dtype(
    [
        ("box", "f8", 4),  # in thumbnail pixels
        ("latest", "f8", 4),  # rates, in box sizes a second
        ("recent", "f8", 4),
        ("discord", "f8"),  # among the points, summed over the frames
    ]
)


def visual_inputs(
    images: list[ImageFeatures], first: int, boxes: Array, anchors: Array, seen: Array
) -> tuple[Array, ...]:
    """Contexts, cues and correlation maps at the last image, for `boxes` in image number `first`.

    `boxes` and `anchors`, which motions count from, are centres and sizes. Rows that were not `seen` are zero.
    """
    start, newest = images[first], images[-1]
    passages = np.zeros(len(boxes), PASSAGE)
    passages["box"] = boxes = boxes * start.thumbnail.zoom
    weight = 0.0
    for index, features in enumerate(images):
        recent = features is newest or features.since >= newest.stamp - RECENT
        if features.flow is not None and (index > first or recent):
            weight += recent
            _carry(passages, features.flow, features.stamp - features.since, index > first, recent / max(weight, 1))
    maps = _correlate(start.thumbnail.colour, newest.thumbnail.colour, boxes, passages, seen)
    contexts, cues = _describe(passages, maps, anchors * start.thumbnail.zoom, seen, newest.stamp - start.stamp)
    return contexts, cues, maps


@kernel
def allow_for_flow(estimates: Array, visual_cues: Array, maps: Array) -> None:
    """Let each estimate span its own course and the one that the images show, or take theirs where it is clear."""
    for row, estimate in enumerate(estimates):
        seen, fit = visual_cues[row].view(VISUAL_CUES)[0], maps[row].sum(0).max() / 3
        if not fit:
            continue
        clear = clamp((fit - FAIR_FIT) / (CLEAR_FIT - FAIR_FIT), 0.0, 1.0)
        for k, horizon in enumerate(HORIZONS):
            share = (1 + clear / (1 + (horizon / FLOW_REACH) ** 2)) / 2
            for axis in (X, Y):
                size = estimate.anchor[W + axis]
                course = (estimate.course[k, axis] + estimate.course[k, axis + 2]) / 2 - estimate.anchor[axis]
                apart = (seen.carried[axis] + seen.peak[axis] + seen.latest[axis] * horizon) * size - course
                growth = abs(seen.carried[W + axis] + seen.recent[W + axis] * horizon) * size / 2
                for c in (axis, axis + 2):
                    estimate.course[k, c] += share * apart
                    estimate.doubt[k, c] += ((1 - share + FLOW_DOUBT) * abs(apart) + growth) / LEEWAY


@kernel
def _carry(passages: Array, flow: Array, seconds: float, moving: bool, share: float) -> None:
    """One frame's flow, as each box's geometric median, and its spreading as the change of size."""
    samples = np.empty((GRID * GRID, 4))
    for passage in passages:
        box, right, down = passage.box, 0.0, 0.0
        for k in range(GRID * GRID):
            u, v = INSET * (2 * (k % GRID) / (GRID - 1) - 1), INSET * (2 * (k // GRID) / (GRID - 1) - 1)
            row = int(clamp((box[Y] + v * box[H]) / 2, 0, flow.shape[0] - 1))
            column = int(clamp((box[X] + u * box[W]) / 2, 0, flow.shape[1] - 1))
            samples[k, X], samples[k, Y] = flow[row, column, X], flow[row, column, Y]
            samples[k, U], samples[k, V] = u, v
            right, down = right + samples[k, X] / len(samples), down + samples[k, Y] / len(samples)
        discord = widening = growing = 0.0
        for _ in range(4):
            total = sum_x = sum_y = moment = widening = growing = discord = 0.0
            for k in range(len(samples)):
                dx, dy, u, v = samples[k, X] - right, samples[k, Y] - down, samples[k, U], samples[k, V]
                apart = math.sqrt(dx * dx + dy * dy)
                weight = (1 - 3 * (u * u + v * v)) / (apart + 0.1)
                total, sum_x, sum_y = total + weight, sum_x + weight * dx, sum_y + weight * dy
                moment += weight * (u * u + v * v) / 2
                widening, growing = widening + weight * dx * u, growing + weight * dy * v
                discord += apart / len(samples)
            right, down = right + sum_x / total, down + sum_y / total
            widening, growing = widening / moment, growing / moment
        step = right, down, clamp(widening, -box[W] / 10, box[W] / 10), clamp(growing, -box[H] / 10, box[H] / 10)
        for c in range(4):
            passage.latest[c] = step[c] / box[W + c % 2] / seconds
            passage.recent[c] += share * (passage.latest[c] - passage.recent[c])
        if moving:
            passage.discord += discord / math.sqrt(box[W] * box[H])
            for c in range(4):
                box[c] += step[c]


@subroutine
def _crop(out: Array, colour: Array, x: float, y: float, width: float, height: float) -> None:
    """Bilinear samples of each colour, PITCH box sizes apart."""
    side, pixels, stride = out.shape[1], colour.reshape(-1), np.uint64(3 * colour.shape[1])
    lefts, shares = np.empty(side, np.uint64), np.empty(side, np.float32)  # unsigned, to spare each read a check
    for column in range(side):
        u = clamp(x + (column - (side - 1) / 2) * PITCH * width - 0.5, 0, colour.shape[1] - 1.001)
        lefts[column], shares[column] = 3 * int(u), u - int(u)
    for row in range(side):
        v = clamp(y + (row - (side - 1) / 2) * PITCH * height - 0.5, 0, colour.shape[0] - 1.001)
        top, down = np.uint64(v) * stride, np.float32(v - int(v))
        for column in range(side):
            for c in range(3):
                left = top + lefts[column] + np.uint64(c)
                right = left + np.uint64(3)
                upper, lower = np.float32(pixels[left]), np.float32(pixels[left + stride])
                upper += (np.float32(pixels[right]) - upper) * shares[column]
                lower += (np.float32(pixels[right + stride]) - lower) * shares[column]
                out[c, row, column] = upper + (lower - upper) * down


@subroutine
def _squared_errors(out: Array, template: Array, search: Array) -> None:
    """For each shift, in rows of SEARCH. On the flattened search area, the inner loop is one run of vector code."""
    flat = search.reshape(-1)
    out[:] = 0
    for row in range(PATCH):
        for column in range(PATCH):
            value, start = template[row, column], np.uint64(row * SEARCH + column)
            for shift in range(SHIFTS):
                difference = value - flat[start + np.uint64(shift)]
                out[shift] += difference * difference


@kernel
def _correlate(start: Array, newest: Array, boxes: Array, passages: Array, seen: Array) -> Array:
    """(n, 3, MAP_SIDE, MAP_SIDE): colour by colour, how well the template fits at each shift, from 0 to 1."""
    maps = np.zeros((len(boxes), 3, MAP_SIDE, MAP_SIDE), np.float32)
    template, search = np.empty((3, PATCH, PATCH), np.float32), np.empty((3, SEARCH, SEARCH), np.float32)
    errors = np.empty(SHIFTS, np.float32)
    for i in np.flatnonzero(seen):
        box = passages[i].box
        _crop(template, start, boxes[i, X], boxes[i, Y], boxes[i, W], boxes[i, H])
        _crop(search, newest, box[X], box[Y], box[W], box[H])
        for c in range(3):
            contrast = (template[c].var() + 25) * PATCH * PATCH
            _squared_errors(errors, template[c], search[c])
            for down in range(MAP_SIDE):
                for right in range(MAP_SIDE):
                    maps[i, c, down, right] = contrast / (contrast + 3 * errors[down * SEARCH + right])
    return maps


@subroutine
def _peak(out: Record, fits: Array) -> tuple[float, float]:
    """The soft maximum's place, in box sizes from the middle."""
    total = right = down = 0.0
    for row in range(MAP_SIDE):
        for column in range(MAP_SIDE):
            fit = (fits[0, row, column] + fits[1, row, column] + fits[2, row, column]) / 3
            weight = (fit + 1e-3) ** 12
            total, right, down = total + weight, right + weight * column, down + weight * row
            out.best_fit = max(out.best_fit, 3 * fit)
    return (right / total - MAP_SIDE // 2) * PITCH, (down / total - MAP_SIDE // 2) * PITCH


@kernel
def _describe(passages: Array, maps: Array, anchors: Array, seen: Array, elapsed: float) -> tuple[Array, Array]:
    contexts, all_cues = np.zeros(len(anchors), SIGHT), np.zeros(len(anchors), VISUAL_CUES)
    for i in np.flatnonzero(seen):
        passage, context, cues = passages[i], contexts[i], all_cues[i]
        cues.peak[X], cues.peak[Y] = _peak(context, maps[i])
        for c in range(4):
            cues.carried[c] = (passage.box[c] - anchors[i, c]) / anchors[i, W + c % 2]
            cues.latest[c], cues.recent[c] = passage.latest[c], passage.recent[c]
            context.cues.carried[c], context.cues.peak[c] = 8 * cues.carried[c], 16 * cues.peak[c]
            context.cues.latest[c], context.cues.recent[c] = cues.latest[c], cues.recent[c]
        context.seen, context.elapsed, context.discord = 1.0, 4 * math.sqrt(elapsed), 16 * passage.discord
        context.coarseness = 10 / min(passage.box[W], passage.box[H])
    return squashed(contexts, SIGHT_WIDTH), all_cues.view(np.float32).reshape((len(anchors), VISUAL_CUE_WIDTH))
