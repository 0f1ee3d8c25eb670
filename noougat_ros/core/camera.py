"""A calibrated camera: which direction each pixel looks in, and how the camera sits on the robot."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.lens import CURVE, MODELS, packed_optics
from noougat_ros.core.poses import checked_pose

FORWARD = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
"""The mount of a level camera at the base frame's origin that looks along +x."""
FORWARD.flags.writeable = False


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Camera:
    """An immutable calibration. Its optical frame has x to the right, y down and z forward.

    Args:
        matrix: The 3x3 intrinsics, or their nine values row by row.
        size: The image's width and height in pixels.
        distortion: The coefficients in OpenCV's order, if boxes are in the pixels of a distorted image.
        mount: 4x4, from the optical frame to the base frame. By default the camera looks along +x from the origin.
        model: "plumb_bob", "rational_polynomial" or, for a fisheye, "equidistant".

    Raises:
        ValueError: The calibration cannot be one, or the mount is not a rigid transform.
    """

    matrix: Array
    size: tuple[int, int]
    distortion: Array
    mount: Array
    model: str
    optics: Array

    def __init__(
        self, matrix: Any, size: Any, distortion: Any = None, mount: Any = None, *, model: str = "plumb_bob"
    ) -> None:
        if model not in MODELS:
            raise ValueError(f"the distortion model must be one of {', '.join(MODELS)}, got {model!r}")
        matrix, (width, height), model = _checked_matrix(matrix), _checked_size(size), MODELS[model]
        distortion = _numbers(() if distortion is None else distortion, "distortion").ravel()
        vars(self).update(matrix=matrix, size=(width, height), distortion=distortion, mount=_checked_mount(mount))
        vars(self).update(model=model, optics=packed_optics(matrix, (width, height), model, distortion))

    @classmethod
    def from_info(cls, message: Any, rectified: bool = False, mount: Any = None) -> "Camera":
        """The camera that a sensor_msgs/CameraInfo describes, after its binning and region of interest.

        Args:
            message: From rclpy or rosbags, of ROS 2 or ROS 1.
            rectified: Whether boxes are in the pixels of the rectified image, such as `image_rect`.
            mount: As for the constructor.
        """
        k, p, d = (getattr(message, name if hasattr(message, name) else name.upper()) for name in "kpd")
        whole = np.reshape(p, (3, 4))[:, :3] if rectified else np.reshape(k, (3, 3))
        roi, across, down = message.roi, message.binning_x or 1, message.binning_y or 1
        cropped = roi.width and roi.height
        left, top = (roi.x_offset, roi.y_offset) if cropped else (0, 0)
        width, height = (roi.width, roi.height) if cropped else (message.width, message.height)
        crop = np.array([[1 / across, 0, -left / across], [0, 1 / down, -top / down], [0, 0, 1]])
        matrix, size = crop @ _checked_matrix(whole, "P" if rectified else "K"), (width // across, height // down)
        if rectified or not (np.any(d) or message.distortion_model in MODELS):
            return cls(matrix, size, mount=mount)
        return cls(matrix, size, d, mount, model=message.distortion_model or "plumb_bob")

    @property
    def distorted(self) -> bool:
        """Whether straight lines are bent in the image."""
        return len(self.optics) > CURVE

    def mounted(self, mount: Any) -> "Camera":
        """The same camera with another mount."""
        moved = object.__new__(Camera)
        vars(moved).update(vars(self), mount=_checked_mount(mount))
        return moved

    def rays(self, pixels: Any) -> Array:
        """The (n, 3) unit vectors in the optical frame along which (n, 2) pixels look."""
        from noougat_ros.core.projection import rays_of  # Numba is slow to import

        rays = rays_of(self.optics, _rows(pixels, 2, "pixels"))
        return rays / np.sqrt(np.einsum("ij,ij->i", rays, rays))[:, None]

    def project(self, points: Any) -> Array:
        """The (n, 2) pixels of (n, 3) points in the optical frame. NaN behind the camera, unless it is a fisheye."""
        from noougat_ros.core.projection import pixels_of

        return pixels_of(self.optics, _rows(points, 3, "points"))

    def __reduce__(self) -> tuple[Any, ...]:
        """Made anew, so that the arrays stay read-only."""
        return partial(Camera, model=self.model), (self.matrix, self.size, self.distortion, self.mount)

    def _values(self) -> tuple[Any, ...]:
        return self.size, self.model, *self.matrix.ravel().tolist(), *self.mount.ravel().tolist(), *self.distortion

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def __repr__(self) -> str:
        given = f"{self.matrix.tolist()}, {self.size}, {self.distortion.tolist()}, {self.mount.tolist()}"
        return f"Camera({given}, model={self.model!r})"


def _numbers(values: Any, name: str) -> Array:
    """A read-only copy."""
    try:
        array = np.array(values, float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"the camera's {name} must be an array of numbers, got {values!r}") from error
    if not np.isfinite(array).all():
        raise ValueError(f"the camera's {name} holds NaN or infinity: {array.tolist()}")
    array.flags.writeable = False
    return array


def _checked_matrix(values: Any, name: str = "") -> Array:
    name = f"matrix {name}".strip()
    matrix = _numbers(values, name)
    if matrix.shape not in ((3, 3), (9,)):
        raise ValueError(f"the camera's {name} must be 3x3, got shape {matrix.shape}")
    (fx, _, _), (below, fy, _), last = rows = matrix.reshape(3, 3).tolist()
    if not (fx or fy):
        raise ValueError(f"the camera is not calibrated: the focal lengths in its {name} are zero. Calibrate it first")
    if min(fx, fy) <= 0 or not np.allclose([below, *last], [0, 0, 0, 1]):
        raise ValueError(
            f"the camera's {name} must be [[fx, s, cx], [0, fy, cy], [0, 0, 1]], fx and fy > 0, got {rows}"
        )
    return matrix.reshape(3, 3)


def _checked_size(values: Any) -> tuple[int, int]:
    size = _numbers(values, "size")
    if size.shape != (2,) or (size < 1).any() or (size % 1).any():
        raise ValueError(f"the camera's size must be the image's width and height in whole pixels, got {values!r}")
    return int(size[0]), int(size[1])


def _checked_mount(mount: Any) -> Array:
    return FORWARD if mount is None else _numbers(checked_pose(mount, "mount"), "mount")


def _rows(values: Any, width: int, name: str) -> Array:
    rows = np.array(values, float, order="C")
    if rows.size and rows.shape[-1:] != (width,):
        raise ValueError(f"{name} must have shape (n, {width}), got {rows.shape}")
    return rows.reshape(-1, width)
