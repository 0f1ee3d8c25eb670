"""Compiled loops over the detections of a Detection2DArray.

Each detection is: header, a count of hypotheses (class, score, pose), centre x, y, theta, width, height, id.
A Detection3DArray differs only in its box, which is a pose and a size.
Positions count bytes from the end of the CDR prefix.
"""

import math

import numpy as np

from noougat_ros.core import SECOND, Array
from noougat_ros.core.compiling import kernel, subroutine
from noougat_ros.formats.messages.cdr import MAX_SPARE_BYTES, MAX_TEXT, PREFIX

POSE_VALUES = 3 + 4 + 36  # position, orientation, covariance
ORIENTATION_W = 6
_BOX_VALUES = 5
CORNERS, SOLID_VALUES = 4, 3 + 4 + 3  # the columns of boxes that are read in pixels, and in metres
_PREFIX_BYTES = len(PREFIX)
_STAMP_BYTES = 8
_SIGN = 2**31  # the sign bit of a stamp's seconds
_MOST_OTHER_BYTES = 64  # of a written detection's count, id and padding

ONE_CLASS, MANY_CLASSES, CUT_SHORT, LONG_TEXT, LEFT_OVER, TOO_MANY = 0, 1, -1, -2, -3, -4


@subroutine
def _align(at: int, size: int) -> int:
    return (at + size - 1) & -size


@subroutine
def _count_at(body: Array, at: int) -> int:
    count = 0
    for byte in range(4):
        count |= np.int64(body[at + byte]) << 8 * byte  # type: ignore[assignment]
    return count


@subroutine
def _read_text(body: Array, at: int) -> tuple[int, int, int]:
    """The text's start and end, and the position after it or a fault."""
    start = _align(at, 4) + 4
    if start > len(body):
        return 0, 0, CUT_SHORT
    size = _count_at(body, start - 4)
    if start + size > len(body):
        return 0, 0, CUT_SHORT
    if size > MAX_TEXT + 1:
        return 0, 0, LONG_TEXT
    return start, start + max(size - 1, 0), start + size


@subroutine
def _same_text(body: Array, spans: Array, row: int) -> bool:
    """Whether a row's text equals that of the first row."""
    size = spans[0, 1] - spans[0, 0]
    same = spans[row, 1] - spans[row, 0] == size
    for byte in range(size if same else 0):
        same &= body[spans[0, 0] + byte] == body[spans[row, 0] + byte]
    return same


@subroutine
def _read_box(values: Array, at: int, box: Array) -> None:
    x, y, theta, width, height = values[at], values[at + 1], values[at + 2], values[at + 3], values[at + 4]
    if theta != 0 and width > 0 and height > 0:
        cos, sin = abs(math.cos(theta)), abs(math.sin(theta))
        width, height = width * cos + height * sin, width * sin + height * cos
    box[0], box[1], box[2], box[3] = x - width / 2, y - height / 2, x + width / 2, y + height / 2


@subroutine
def _read_rows(
    body: Array, at: int, boxes: Array, scores: Array, poses: Array, class_spans: Array, id_spans: Array
) -> int:
    """Fill a row of each array for every detection from `at` on. Returns ONE_CLASS, MANY_CLASSES or a fault."""
    values = body[: len(body) & -8].view(np.float64)
    outcome, solid = ONE_CLASS, boxes.shape[1] == SOLID_VALUES
    for row in range(len(boxes)):
        _, _, at = _read_text(body, _align(at, 4) + _STAMP_BYTES)
        if at < 0:
            return at
        at = _align(at, 4) + 4
        if at > len(body):
            return CUT_SHORT
        best = -1
        scores[row], class_spans[row, 0], class_spans[row, 1] = 1.0, 0, 0
        for _ in range(_count_at(body, at - 4)):
            start, end, at = _read_text(body, at)
            if at < 0:
                return at
            score = _align(at, 8) // 8
            at = 8 * (score + 1 + POSE_VALUES)
            if at > len(body):
                return CUT_SHORT
            if best < 0 or values[score] > scores[row] or math.isnan(scores[row]):
                best, scores[row], class_spans[row, 0], class_spans[row, 1] = score, values[score], start, end
        for value in range(POSE_VALUES):
            poses[row, value] = values[best + 1 + value] if best >= 0 else value == ORIENTATION_W
        box = _align(at, 8) // 8
        id_spans[row, 0], id_spans[row, 1], at = _read_text(body, 8 * (box + (SOLID_VALUES if solid else _BOX_VALUES)))
        if at < 0:
            return at
        for value in range(SOLID_VALUES if solid else 0):
            boxes[row, value] = values[box + value]
        if not solid:
            _read_box(values, box, boxes[row])
        if not _same_text(body, class_spans, row):
            outcome = MANY_CLASSES
    return LEFT_OVER if len(body) - at > MAX_SPARE_BYTES else outcome


@kernel
def read(data: bytes, limit: int, columns: int) -> tuple[int, int, int, Array, Array, Array, Array]:
    """A whole message: its outcome, count of detections, stamp, boxes, scores, poses and spans of text.

    The spans are the start and end in `data` of the frame_id, then of each class, then of each id.
    """
    body = np.frombuffer(data, np.uint8)[_PREFIX_BYTES:]
    start, end, at = _read_text(body, _STAMP_BYTES)
    if at >= 0:
        at = _align(at, 4) + 4
    outcome = at if at < 0 else CUT_SHORT if at > len(body) else ONE_CLASS
    count = _count_at(body, at - 4) if outcome == ONE_CLASS else 0
    if count > limit:
        outcome = TOO_MANY
    rows = count if outcome == ONE_CLASS else 0
    boxes, scores, poses = np.empty((rows, columns)), np.empty(rows), np.empty((rows, POSE_VALUES))
    spans = np.empty((1 + 2 * rows, 2), np.int64)
    stamp = 0
    if outcome == ONE_CLASS:
        stamp = (_count_at(body, 0) ^ _SIGN) * SECOND - _SIGN * SECOND + _count_at(body, 4)
        spans[0, 0], spans[0, 1] = start, end
        outcome = _read_rows(body, at, boxes, scores, poses, spans[1 : 1 + rows], spans[1 + rows :])
        for row in range(len(spans)):
            spans[row, 0], spans[row, 1] = spans[row, 0] + _PREFIX_BYTES, spans[row, 1] + _PREFIX_BYTES
    return outcome, count, stamp, boxes, scores, poses, spans


@subroutine
def _write_count(body: Array, at: int, count: int) -> int:
    at = _align(at, 4)
    for byte in range(4):
        body[at + byte] = count >> 8 * byte & 0xFF
    return at + 4


@subroutine
def _copy(body: Array, at: int, source: Array, start: int, size: int) -> int:
    at = _align(at, 4)
    for byte in range(size):
        body[at + byte] = source[start + byte]
    return at + size


@subroutine
def _write_id(body: Array, at: int, number: int) -> int:
    digits, rest = int(number == 0), number
    while rest > 0:
        digits, rest = digits + 1, rest // 10
    at = _write_count(body, at, digits + 1)
    for place in range(digits - 1, -1, -1):
        body[at + place], number = 48 + number % 10, number // 10  # 48 is "0"
    return at + digits + 1


@kernel
def write(packed_header: bytes, boxes: Array, scores: Array, packed_classes: bytes, ids: Array, poses: Array) -> Array:
    """The message's body. `packed_classes` holds each row's text in turn, and `poses` may be empty."""
    header, classes = np.frombuffer(packed_header, np.uint8), np.frombuffer(packed_classes, np.uint8)
    each = len(header) + 8 * (1 + POSE_VALUES + _BOX_VALUES) + _MOST_OTHER_BYTES
    values = np.zeros(((len(boxes) + 1) * each + len(classes)) // 8, np.float64)
    body = values.view(np.uint8)
    at = _write_count(body, _copy(body, 0, header, 0, len(header)), len(boxes))
    label = 0
    for row in range(len(boxes)):
        at = _write_count(body, _copy(body, at, header, 0, len(header)), 1)
        size = 4 + _count_at(classes, label)
        score = _align(_copy(body, at, classes, label, size), 8) // 8
        label += size
        values[score] = scores[row]
        values[score + 1 + ORIENTATION_W] = 1.0
        for value in range(POSE_VALUES if len(poses) else 0):
            values[score + 1 + value] = poses[row, value]
        box = score + 1 + POSE_VALUES
        x1, y1, x2, y2 = boxes[row, 0], boxes[row, 1], boxes[row, 2], boxes[row, 3]
        values[box], values[box + 1], values[box + 3], values[box + 4] = (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1
        at = _write_id(body, 8 * (box + _BOX_VALUES), ids[row])
    return body[:at]
