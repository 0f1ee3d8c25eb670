"""A camera from camera_info messages, most of which only repeat the one before."""

from typing import Any

import numpy as np

from noougat_ros.core.camera import Camera


class Calibration:
    """Its camera has no mount of its own: poses are those of the optical frame.

    Attributes:
        camera: From the newest message that could be used.
        fault: Why there is no camera, or why the newest message was refused.
    """

    def __init__(self, rectified: bool) -> None:
        self.camera: Camera | None = None
        self.fault, self._rectified = "no camera_info has come", rectified
        self._values: list[Any] = []

    def read(self, info: Any, image_size: tuple[int, int]) -> bool:
        """Take in a CameraInfo, for boxes in an image that may have been resized. Returns whether it is news."""
        roi = info.roi
        values: list[Any] = [np.asarray(array).tobytes() for array in (info.k, info.p, info.d)]
        values += [info.distortion_model, info.width, info.height, info.binning_x, info.binning_y]
        values += [roi.x_offset, roi.y_offset, roi.width, roi.height, image_size]
        if values == self._values:
            return False
        self._values = values
        try:
            camera = Camera.from_info(info, self._rectified, np.eye(4))
            if all(image_size) and image_size != camera.size:
                matrix = np.diag([*np.divide(image_size, camera.size), 1]) @ camera.matrix
                camera = Camera(matrix, image_size, camera.distortion, camera.mount, model=camera.model)
        except ValueError as error:
            self.fault = f"camera_info was refused: {error}"
        else:
            self.camera, self.fault = camera, ""
        return True
