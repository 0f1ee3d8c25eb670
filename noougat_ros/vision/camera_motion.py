"""How the camera moved between two frames, judged by the background: tracked objects are masked out."""

import cv2
import numpy as np

from noougat_ros.core import Array
from noougat_ros.vision.thumbnails import Thumbnail

CELL = 24  # thumbnail pixels; each cell offers its strongest corner
FAINTEST_CORNER = 2e-5
LEAST_POINTS, LEAST_AGREEMENT = 10, 0.3
TOLERANCE = 0.5  # thumbnail pixels, and more in a fast pan
LEAST_CORRELATION = 0.7
MOST_ZOOM = 1.5


def camera_motion(before: Thumbnail, after: Thumbnail, objects: Array, method: str = "corners") -> Array | None:
    """The 2x3 map from one frame's pixels to the next one's, or None if the frames do not tell.

    `objects` are (n, 4) boxes in the earlier frame. `method` is "corners", for a similarity fitted to tracked corners,
    or "ecc", for Tracktor's rigid alignment of whole images.
    """
    if not before.is_like(after):
        return None
    mask = np.ones_like(before.grey)
    for left, top, right, bottom in np.clip(objects * before.zoom + [-2, -2, 3, 3], 0, max(mask.shape)).astype(int):
        mask[top:bottom, left:right] = 0
    warp = {"corners": _by_corners, "ecc": _by_ecc}[method](before.grey, after.grey, mask)
    if warp is None or not 1 / MOST_ZOOM < np.hypot(*warp[0, :2]) < MOST_ZOOM:
        return None
    warp = warp.astype(np.float64)
    warp[:, 2] = (warp[:, 2] + 0.5 - warp[:, :2].sum(1) / 2) / before.zoom  # OpenCV counts from pixel centres
    return warp


def _corners(grey: Array, mask: Array) -> Array:
    """Spread evenly, which steadies the fit. They are sought at half size, where it is cheaper."""
    strength = cv2.cornerMinEigenVal(cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR), 3)
    side = CELL // 2
    rows, columns = (np.array(grey.shape) // 2 - 4) // side
    inner = np.s_[2 : 2 + rows * side, 2 : 2 + columns * side]
    cells = (strength[inner] * mask[::2, ::2][inner]).reshape(rows, side, columns, side)
    flat = cells.swapaxes(1, 2).reshape(rows, columns, side * side)
    row, column = np.nonzero(flat.max(2) > FAINTEST_CORNER)
    y, x = np.divmod(flat.argmax(2)[row, column], side)
    return (2 * np.stack([column * side + x, row * side + y], 1) + 4.5).astype(np.float32)


def _by_corners(before: Array, after: Array, mask: Array) -> Array | None:
    points = _corners(before, mask)
    if len(points) < LEAST_POINTS:
        return None
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02
    moved, status, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=(8, 8), maxLevel=4, criteria=stop
    )
    found: Array = status.ravel() != 0
    if found.sum() < LEAST_POINTS:
        return None
    tolerance = TOLERANCE + 0.05 * float(np.median(np.abs(moved - points)[found].sum(1)))
    warp, agree = cv2.estimateAffinePartial2D(
        points[found], moved[found], ransacReprojThreshold=tolerance, maxIters=200
    )
    if warp is None or agree.sum() < max(LEAST_POINTS, LEAST_AGREEMENT * len(points)):
        return None
    textured = cv2.meanStdDev(after)[1].item() > 0.2 * cv2.meanStdDev(before)[1].item()  # corners stay put on black
    return warp if textured else None


def _by_ecc(before: Array, after: Array, mask: Array) -> Array | None:
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-5
    try:  # the mask belongs to the second image, so the alignment runs backwards
        fit, warp = cv2.findTransformECC(
            after, before, np.eye(2, 3, dtype=np.float32), cv2.MOTION_EUCLIDEAN, stop, mask, 5
        )
    except cv2.error:  # it did not converge
        return None
    return cv2.invertAffineTransform(warp) if fit >= LEAST_CORRELATION else None
