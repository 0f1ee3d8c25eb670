"""A window played backwards. Motion looks much the same either way, and the network is trained on both."""

import numpy as np

from noougat_ros.core import Array
from noougat_ros.core.compiling import kernel, subroutine

from .boxes import STILL, Record, inverted, warp_of
from .chains import picked


@subroutine
def turn_round(scene: Record) -> None:
    """Make a scene's velocities those of time running backwards."""
    for i in range(6):
        scene.camera_rate[i], scene.steady_camera_rate[i] = -scene.camera_rate[i], -scene.steady_camera_rate[i]
    for i in range(2):
        scene.global_velocity[i] = -scene.global_velocity[i]


@kernel
def _reverse_scenes(out: Array, scenes: Array) -> None:
    """The camera's step into a frame is the one that left it, undone."""
    for i in range(len(scenes)):
        out[i] = scenes[len(scenes) - 1 - i]
        scene, step = out[i], scenes[len(scenes) - max(i, 1)]
        scene.stamp, scene.frames, scene.has_camera = -scene.stamp, scenes[i].frames, step.has_camera
        warp = inverted(warp_of(step.warp)) if i and step.has_camera else STILL
        for c in range(6):
            scene.warp[c], scene.camera_rate[c] = warp[c], step.camera_rate[c]
        turn_round(scene)


class Reversal:
    """A window's `scenes` and `detections`, last frame first, numbered anew with the same frame numbers and serials."""

    def __init__(self, scenes: Array, detections: Array) -> None:
        self.scenes = np.empty_like(scenes)
        _reverse_scenes(self.scenes, scenes)
        self._order, self._serials = np.argsort(-detections["frame"], kind="stable"), detections["serial"]
        self.detections = mirrored = picked(detections, self._order)
        mirrored["stamp"] *= -1
        mirrored["frame"] = scenes["frames"][0] + scenes["frames"][-1] - 2 - mirrored["frame"]
        mirrored["serial"] = self._serials

    def backwards(self, links: Array) -> Array:
        """Chains through the window's detections, as chains through the reversed ones."""
        return self._flipped(links, self._order, np.argsort(self._order))

    def forwards(self, links: Array) -> Array:
        return self._flipped(links, np.argsort(self._order), self._order)

    def _flipped(self, links: Array, sources: Array, places: Array) -> Array:
        flipped, offset = picked(links, sources), self._serials[0]
        earlier, later = (np.where(flipped[name] < 0, -1, flipped[name] - offset) for name in ("next", "previous"))
        flipped["sure"] = np.where(earlier < 0, 0, links["sure"][earlier])
        flipped["previous"], flipped["next"] = (np.where(i < 0, -1, places[i] + offset) for i in (earlier, later))
        return flipped
