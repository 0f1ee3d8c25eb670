"""The shift that most boxes share between two frames. It stands in for camera motion that nobody measured."""

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import subroutine

from .boxes import Box, H, Record, W, X, Y, bottom, box_of, change, shifted, warp_of, warped

VOTERS = 16  # boxes of the earlier frame that take part, so that the cost stays linear
PROPOSERS = 4  # voters that may each propose a sudden pan
CONFIDENT = 0.5  # relative score
SUPPORT, SHIFT_X, SHIFT_Y = range(3)  # of a poll


@subroutine
def _unlike(a: Box, b: Box) -> float:
    return change(a[W], b[W]) ** 2 + change(a[H], b[H]) ** 2


@subroutine
def _confident_boxes(detections: Array, most: int) -> Array:
    """At most `most` boxes, (n, 4), picked evenly from left to right."""
    count = 0
    for detection in detections:
        count += detection.relative_score >= CONFIDENT
    boxes = np.empty((min(count, most), 4))
    rank = 0
    for detection in detections:
        if detection.relative_score >= CONFIDENT:
            for c in range(4):
                boxes[rank * len(boxes) // count, c] = detection.state[c]
            rank += 1
    return boxes


@subroutine
def _successor(voter: Box, boxes: Array) -> tuple[int, float]:
    """The nearest box, and how well it fits, from 0 to 1."""
    scale, least, nearest = 1 / (voter[W] * voter[H]), np.inf, 0
    for j in range(len(boxes)):
        distance = ((boxes[j, X] - voter[X]) ** 2 + (boxes[j, Y] - voter[Y]) ** 2) * scale
        if distance < least:
            least, nearest = distance, j
    return nearest, 1 / (1 + 8 * least + 16 * _unlike(voter, box_of(boxes[nearest])))


@subroutine
def _floor_shift(voters: Array, boxes: Array, right: float, down: float) -> float:
    """How far the bottoms have sunk: the least that their middle half agrees on, so that jitter adds up to little."""
    drops, count = np.empty(len(voters)), 0
    for i in range(len(voters)):
        nearest, fit = _successor(shifted(box_of(voters[i]), right, down), boxes)
        if fit > 0.3:
            drop, place = bottom(box_of(boxes[nearest])) - bottom(box_of(voters[i])), count
            while place and drops[place - 1] > drop:
                drops[place], place = drops[place - 1], place - 1
            drops[place], count = drop, count + 1
    if count < 3:
        return 0.0
    median = (drops[count // 2] + drops[(count - 1) // 2]) / 2
    doubt = (drops[count - 1 - count // 4] - drops[count // 4]) ** 2 / count
    return median**3 / (median**2 + doubt + 1e-12)


@subroutine
def _poll(voters: Array, boxes: Array, right: float, down: float) -> tuple[float, float, float]:
    """How many voters find a box like theirs after this shift, and the shift refined by them."""
    support = total = sum_x = sum_y = 0.0
    for i in range(len(voters)):
        voter = shifted(box_of(voters[i]), right, down)
        nearest, fit = _successor(voter, boxes)
        weight = fit * fit / np.sqrt(voter[W] * voter[H])  # small boxes jitter by fewer pixels
        support += fit
        total += weight
        sum_x += weight * (boxes[nearest, X] - voter[X])
        sum_y += weight * (boxes[nearest, Y] - voter[Y])
    return support, right + sum_x / total, down + sum_y / total


@subroutine
def follow_global_motion(before: Record, earlier: Array, scene: Record, detections: Array) -> None:
    """Fill in the scene's `global_shift`, `global_velocity`, `support` and `unrest`."""
    voters, boxes = _confident_boxes(earlier, VOTERS), _confident_boxes(detections, len(detections))
    elapsed = scene.stamp - before.stamp
    reach = min(elapsed, 2 * scene.interval) * 0.8
    right, down = before.global_velocity[X] * reach, before.global_velocity[Y] * reach
    scene.support = 0.0
    if len(voters) and len(boxes):
        for i in range(len(voters)):
            moved = warped(box_of(voters[i]), warp_of(scene.warp), True)
            for c in range(4):
                voters[i, c] = moved[c]
        best = _poll(voters, boxes, right, down)
        if best[SUPPORT] < 0.6 * len(voters):
            halted = _poll(voters, boxes, 0.0, 0.0)
            best = halted if halted[SUPPORT] > best[SUPPORT] else best
            for i in range(0, len(voters), -(-len(voters) // PROPOSERS)):
                for j in _lookalikes(box_of(voters[i]), boxes):
                    proposal = _poll(voters, boxes, boxes[j, X] - voters[i, X], boxes[j, Y] - voters[i, Y])
                    if proposal[SUPPORT] > best[SUPPORT] + 0.7:
                        best = proposal
        support, found_x, found_y = _poll(voters, boxes, best[SHIFT_X], best[SHIFT_Y])
        trust = max(support - 1, 0.0) / max(support - 0.7, 0.1)  # one object alone is no crowd
        right, down = right + trust * (found_x - right), down + trust * (found_y - down)
        scene.support = support
        scene.floor += _floor_shift(voters, boxes, right, down)
        scene.unrest += max(0.1, 1 / scene.frames) * (1 - support / len(voters) - scene.unrest)
    scene.global_shift[X] += right
    scene.global_shift[Y] += down
    scene.global_velocity[X], scene.global_velocity[Y] = right / elapsed, down / elapsed


@subroutine
def _lookalikes(voter: Box, boxes: Array) -> tuple[int, int, int]:
    """The three boxes that the voter has most likely become, going by shape and then by distance."""
    best = better = good = np.inf
    first = second = third = 0
    for j in range(len(boxes)):
        box = box_of(boxes[j])
        cost = 16 * _unlike(voter, box) + 0.05 * (abs(box[X] - voter[X]) + abs(box[Y] - voter[Y])) / voter[H]
        if cost < best:
            best, better, good, first, second, third = cost, best, better, j, first, second
        elif cost < better:
            better, good, second, third = cost, better, j, second
        elif cost < good:
            good, third = cost, j
    return first, second, third
