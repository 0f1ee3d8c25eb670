"""Lens distortion, with OpenCV's models and coefficients. A point of the image plane is the complex number x + iy.

A calibration's polynomial means nothing outside the image, where it soon folds back. Objects are predicted out there
too, so the radial curve is tabulated as far as it holds, and goes on in a straight line.
"""

from typing import Any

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

_SAMPLES = 16_384
_FLATTEST = 0.05  # the radial curve's slope where it counts as folding
_MARGIN = 1.1  # how far past the image's corners the calibration is believed
_FAR = 1e12
_ROUNDS, _SETTLED = 12, 1e-7


class Lens:
    """Maps directions in the optical frame to the distorted image plane at unit focal length, and back.

    Args:
        model: A value of `MODELS`.
        coefficients: k1, k2, p1, p2, k3, k4, k5, k6, s1 to s4, or for a fisheye k1 to k4. Those left out are 0.
        reach: How far the image's farthest corner is from the centre, in focal lengths.
    """

    def __init__(self, model: str, coefficients: Array, reach: float) -> None:
        self._fisheye = model == "equidistant"
        most = 4 if self._fisheye else 12
        if coefficients[most:].any():
            raise ValueError(f"the {model} model takes up to {most} coefficients, got {coefficients.tolist()}")
        k = np.concatenate([coefficients, np.zeros(most)])
        if self._fisheye:
            ideal = np.linspace(0, np.pi, _SAMPLES)
            bent = ideal * polyval(ideal**2, [1, *k[:4]])
            self._tangential, self._prism = 0j, (0j, 0j)
        else:
            ideal = np.tan(np.linspace(0, 1.45, _SAMPLES))
            with np.errstate(all="ignore"):
                bent = ideal * polyval(ideal**2, [1, k[0], k[1], k[4]]) / polyval(ideal**2, [1, *k[5:8]])
            self._tangential, self._prism = complex(k[3], k[2]), (complex(k[8], k[10]), complex(k[9], k[11]))
        self._ideal, self._bent = _radial_curve(ideal, bent, reach * _MARGIN)
        self._decentred = bool(self._tangential or any(self._prism))

    def distort(self, points: Array) -> Array:
        """Where (n, 3) points appear. NaN for those that the lens cannot see."""
        across, depth = points[:, 0] + 1j * points[:, 1], points[:, 2]
        if self._fisheye:
            radius = np.abs(across)
            return _with_radius(across, radius, np.interp(np.arctan2(radius, depth), self._ideal, self._bent))
        ideal = across * (1 / np.where(depth > 0, depth, np.nan))
        bent = _mapped(ideal, self._ideal, self._bent)
        return bent + self._shift(ideal) if self._decentred else bent

    def rays(self, bent: Array) -> Array:
        """The (n, 3) directions of what appears at these points, of any length."""
        ideal = _mapped(bent, self._bent, self._ideal)
        if self._fisheye:
            radius = np.abs(ideal)
            angle = np.minimum(radius, np.pi)
            across = _with_radius(ideal, radius, np.sin(angle))
            return np.column_stack([across.real, across.imag, np.cos(angle)])
        for _ in range(_ROUNDS if self._decentred else 0):
            ideal, before = _mapped(bent - self._shift(ideal), self._bent, self._ideal), ideal
            if not (np.abs(ideal - before) > _SETTLED).any():
                break
        return np.column_stack([ideal.real, ideal.imag, np.ones(len(ideal))])

    def _shift(self, ideal: Array) -> Array:
        """The tangential and thin prism terms."""
        radius = np.abs(ideal)
        within = np.minimum(radius, self._ideal[-2])
        point, square = _with_radius(ideal, radius, within), within * within
        by_radius = 2 * self._tangential + self._prism[0] + self._prism[1] * square
        return by_radius * square + self._tangential.conjugate() * point * point


def _radial_curve(ideal: Array, bent: Array, reach: float) -> tuple[Array, Array]:
    """The part that rises and is in reach, and one far point that continues it."""
    slopes = np.diff(bent) / np.diff(ideal)
    holds = (slopes > _FLATTEST) & np.isfinite(slopes) & (bent[:-1] < reach)
    end = len(holds) if holds.all() else max(int(holds.argmin()), 1)
    slope = max(slopes[end - 1], bent[end] / ideal[end] / 2)
    return np.append(ideal[: end + 1], ideal[end] + _FAR), np.append(bent[: end + 1], bent[end] + _FAR * slope)


def _with_radius(points: Array, radius: Array, wanted: Any) -> Array:
    return points * (wanted / np.maximum(radius, 1e-300))


def _mapped(points: Array, before: Array, after: Array) -> Array:
    radius = np.abs(points)
    return _with_radius(points, radius, np.interp(radius, before, after))
