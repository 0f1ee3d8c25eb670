"""A camera's optics as one array for the kernels in `projection`, with OpenCV's models and coefficients.

A calibration's polynomial means nothing outside the image, where it soon folds back. Objects are predicted out there
too, so the radial curve is tabulated as far as it holds, and goes on in a straight line.
"""

import numpy as np
from numpy.polynomial.polynomial import polyval

from noougat_ros.core import Array

MODELS = {
    "plumb_bob": "plumb_bob",
    "rational_polynomial": "rational_polynomial",
    "equidistant": "equidistant",
    "fisheye": "equidistant",
}
"""By their names in CameraInfo. The last is what some calibration tools write."""

FX, SKEW, CX, FY, CY, FISHEYE, P1, P2, S1, S2, S3, S4, CURVE = range(13)
"""Places in the array. From CURVE on come the ideal radii, or a fisheye's angles, and then as many distorted ones."""

_SAMPLES = 16_384
_FLATTEST = 0.05  # the radial curve's slope where it counts as folding
_MARGIN = 1.1  # how far past the image's corners the calibration is believed
_FAR = 1e12


def packed_optics(matrix: Array, size: tuple[int, int], model: str, coefficients: Array) -> Array:
    """The `coefficients` are k1, k2, p1, p2, k3 to k6 and s1 to s4, or a fisheye's k1 to k4. Those left out are 0."""
    fisheye = model == "equidistant"
    most = 4 if fisheye else 12
    if coefficients[most:].any():
        raise ValueError(f"the {model} model takes up to {most} coefficients, got {coefficients.tolist()}")
    k, curve = np.concatenate([coefficients, np.zeros(most)]), np.zeros(0)
    if fisheye or k.any():
        corners = np.array([[0, 0, 1], [size[0], 0, 1], [0, size[1], 1], [*size, 1]]) @ np.linalg.inv(matrix)[:2].T
        curve = _radial_curve(fisheye, k, _MARGIN * np.hypot(*corners.T).max())
    decentring = np.zeros(6) if fisheye else k[[2, 3, 8, 9, 10, 11]]
    optics = np.concatenate([matrix[0], matrix[1, 1:], [fisheye], decentring, curve])
    optics.flags.writeable = False
    return optics


def _radial_curve(fisheye: bool, k: Array, reach: float) -> Array:
    """The part that rises and is in reach, and one far point that continues it."""
    if fisheye:
        ideal = np.linspace(0, np.pi, _SAMPLES)
        bent = ideal * polyval(ideal**2, [1, *k[:4]])
    else:
        ideal = np.tan(np.linspace(0, 1.45, _SAMPLES))
        with np.errstate(all="ignore"):
            bent = ideal * polyval(ideal**2, [1, k[0], k[1], k[4]]) / polyval(ideal**2, [1, *k[5:8]])
    slopes = np.diff(bent) / np.diff(ideal)
    holds = (slopes > _FLATTEST) & np.isfinite(slopes) & (bent[:-1] < reach)
    end = len(holds) if holds.all() else max(int(holds.argmin()), 1)
    slope = max(slopes[end - 1], bent[end] / ideal[end] / 2)
    return np.concatenate([ideal[: end + 1], [ideal[end] + _FAR], bent[: end + 1], [bent[end] + _FAR * slope]])
