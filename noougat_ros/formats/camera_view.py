"""Objects in metres, drawn as a camera sees them."""

from typing import Any

import cv2
import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.camera import Camera
from noougat_ros.formats.colours import colour_of
from noougat_ros.formats.drawing import canvas_of, labels_for
from noougat_ros.formats.existence import MIN_EXISTENCE, doubtful
from noougat_ros.formats.lettering import Labeller, pixels, stroke_of
from noougat_ros.formats.top_view import footprints

_EDGES = np.array([[(i, (i + 1) % 4), (i + 4, (i + 1) % 4 + 4), (i, i + 4)] for i in range(4)]).reshape(-1, 2)
_STEPS = np.linspace(0, 1, 9)[:, None]  # along each edge, which a lens bends and the view's border cuts
_MARGIN = 0.15  # radians past the image's corners. Further out, a lens's model may fold points back in
_MOVING = 0.5  # m/s


def draw_objects(
    image: Any,
    objects: Any,
    camera: Camera,
    pose: Array | None = None,
    paths: Any = None,
    *,
    min_existence: float = MIN_EXISTENCE,
    labeller: Labeller | None = None,
) -> Array:
    """A copy of `camera`'s `image`, of any size, with each object's 3D box, id, distance and path.

    `pose` is the robot's when the image was taken. Pass one `labeller` for all frames to keep labels steady.
    """
    canvas, doubts = canvas_of(image), doubtful(objects, min_existence)
    view = _Projection(camera, np.eye(4) if pose is None else np.asarray(pose, float), canvas)
    faint, stroke = objects.coasting | doubts, stroke_of(canvas)
    ground = np.tile(footprints(objects.positions, objects.sizes, objects.headings), (1, 2, 1))
    heights = objects.positions[:, 2:] + objects.sizes[:, 2:] * np.repeat([-0.5, 0.5], 4)
    ends = np.dstack([ground, heights])[:, _EDGES, None]
    points, shown = view.project(ends[:, :, 0] + _STEPS * (ends[:, :, 1] - ends[:, :, 0]))
    distances = np.linalg.norm(objects.positions[:, :2] - view.position[:2], axis=1)
    to_edges = np.linalg.norm(ends.mean(axis=(2, 3))[..., :2] - view.position[:2], axis=-1)
    nearer = ((to_edges < distances[:, None]) & ~faint[:, None]).tolist()  # thick, so that a box reads as a solid
    boxes = np.full((len(objects), 4), -1)
    for row in np.argsort(-distances).tolist():
        colour = colour_of(int(objects.ids[row]))
        if paths is not None and not faint[row] and np.hypot(*objects.velocities[row, :2]) >= _MOVING:
            dots, visible = view.project(paths.positions[row] - (0, 0, objects.sizes[row, 2] / 2))
            for dot in dots[visible].tolist():
                cv2.circle(canvas, dot, 3 * stroke, colour, cv2.FILLED, cv2.LINE_AA)
        for line, wanted, near in zip(points[row], shown[row], nearer[row], strict=True):
            if wanted.any():
                cv2.polylines(canvas, [line[wanted]], False, colour, stroke * (1 + near), cv2.LINE_AA)
        visible = points[row][shown[row]]
        if len(inside := visible[((visible >= 0) & (visible < canvas.shape[1::-1])).all(axis=1)]):
            boxes[row] = *inside.min(axis=0), *inside.max(axis=0)
    notes = [f"{str(kind)[:24]} {metres:.0f} m" for kind, metres in zip(objects.classes, distances, strict=True)]
    (labeller or Labeller()).draw(canvas, labels_for(objects, boxes, doubts, notes))
    return canvas


class _Projection:
    def __init__(self, camera: Camera, pose: Array, canvas: Array) -> None:
        placed, (width, height) = pose @ camera.mount, camera.size
        self._camera, self._rotation, self.position = camera, placed[:3, :3], placed[:3, 3]
        self._zoom = np.divide(canvas.shape[1::-1], camera.size)
        corners = camera.rays(np.array([[0.0, 0], [width, 0], [0, height], [width, height]]))
        self._least_cosine = np.cos(np.arccos(np.nanmin(corners[:, 2])) + _MARGIN)

    def project(self, points: Array) -> tuple[Array, Array]:
        """The pixels of (..., 3) world points, and whether each is in or near the view."""
        optical = (points - self.position) @ self._rotation
        shown = optical[..., 2] > self._least_cosine * np.linalg.norm(optical, axis=-1)
        places = np.full((*shown.shape, 2), np.nan)
        places[shown] = self._camera.project(optical[shown]) * self._zoom
        return pixels(places), np.isfinite(places).all(axis=-1)
