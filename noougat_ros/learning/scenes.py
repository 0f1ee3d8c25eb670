"""What training draws its clips from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from noougat_ros.core import Array
from noougat_ros.formats.boxes import Boxes


@dataclass(frozen=True)
class Scene:
    """Frames at a steady rate.

    Attributes:
        truth: The objects. One with a score of 0 is neither a hit nor a miss for a detection that finds it.
        detections: The output of each real detector that has been run on the scene.
        ignore: Regions that nobody labelled.
        camera_motion: (length, 2, 3), if known.
        pictures: A thumbnail of each frame, if there is footage.
        plain: Whether it is a generated moment with a plain right answer, to be shown mostly undisturbed.
        model_labelled: Whether the truth is the offline tracker's, and so has its mistakes.
    """

    rate: float
    length: int
    image_size: tuple[int, int]
    truth: Boxes
    detections: tuple[Boxes, ...] = ()
    ignore: Boxes | None = None
    camera_motion: Array | None = None
    pictures: tuple[Array, ...] = ()
    plain: bool = False
    model_labelled: bool = False

    def during(self, start: int, stop: int) -> "Scene":
        """The boxes of some frames, as a scene of their own."""

        def cut(boxes: Boxes) -> Boxes:
            boxes = boxes[(start <= boxes.frames) & (boxes.frames < stop)]
            return replace(boxes, frames=boxes.frames - start)

        return Scene(self.rate, stop - start, self.image_size, cut(self.truth), tuple(map(cut, self.detections)))


@dataclass(frozen=True)
class Source:
    """Scenes, and their share of the clips."""

    scenes: Sequence[Scene]
    share: float
