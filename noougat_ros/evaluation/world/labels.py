"""A recording's 3D labels, placed in the world frame by the transforms of its replay."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from noougat_ros.core import SECOND, Array, Warn
from noougat_ros.core.transforms import TransformError
from noougat_ros.evaluation.streams import once_through, read_regions
from noougat_ros.evaluation.world.records import GroundBuilder
from noougat_ros.evaluation.world.truth import WorldTruth
from noougat_ros.formats.errors import InputError
from noougat_ros.formats.recordings import Labelled
from noougat_ros.formats.recordings.robot import Labelled3D
from noougat_ros.pipeline.world import WorldPipeline

_PATIENCE = 2 * SECOND  # after a label's stamp, by when its transforms have come and are still kept


class LabelPlacer:
    """Call `before` as a replay's clock moves on, and then `truth`.

    Attributes:
        stamps: Of every frame of labels, in seconds.
    """

    def __init__(self, messages: Iterable[Labelled3D], name: str, name_of: Callable[[Any], str], note: Warn) -> None:
        self._what, self._name_of, self._note, dropped = f"The ground truth of {name}", name_of, note, list[int]()
        self._name = name
        self._waiting = deque(enumerate(once_through(messages, lambda message: message.stamp, self._what, dropped)))
        if dropped:
            note(f"Ground-truth messages dropped for a late, repeated or stray stamp: {len(dropped)}")
        self.stamps = np.array([message.stamp for _, message in self._waiting]) / SECOND
        self._unscored = not any(message.scores.any() for _, message in self._waiting)  # its publisher sets no scores
        self._builder, self._cause = GroundBuilder({"scored": (), "length": ()}), "it has no message"
        self._poses: dict[int, Array] = {}

    def before(self, pipeline: WorldPipeline, time: float) -> None:
        """`time` is in nanoseconds."""
        world, base = pipeline.settings.world_frame, pipeline.settings.base_frame
        while self._waiting and self._waiting[0][1].stamp + _PATIENCE < time:
            frame, labels = self._waiting.popleft()
            try:
                sources = base, labels.frame_id if len(labels.ids) else world
                pose, placing = (pipeline.buffer.lookup(world, source, labels.stamp) for source in sources)
            except TransformError as error:
                self._cause = str(error)
                continue
            if not np.isfinite(labels.boxes).all():
                raise InputError(f"{self._what}: frame {frame + 1} has a box whose numbers are not finite")
            self._poses[frame], classes = pose, list(map(self._name_of, labels.classes.tolist()))
            positions = labels.boxes[:, :3] @ placing[:3, :3].T + placing[:3, 3]
            columns = {"scored": (labels.scores != 0) | self._unscored, "length": labels.boxes[:, 3:5].max(axis=1)}
            self._builder.add(labels.stamp / SECOND, labels.ids, classes, positions, **columns)

    def truth(self, pipeline: WorldPipeline, regions: Iterable[Labelled]) -> tuple[WorldTruth, Array]:
        """And which of `stamps` it has: those that the transforms reach."""
        self.before(pipeline, np.inf)
        if not self._poses:
            raise InputError(f"{self._what} cannot be placed in {pipeline.settings.world_frame}: {self._cause}")
        if lost := len(self.stamps) - len(self._poses):
            self._note(f"Ground-truth frames that are not scored for want of a transform: {lost}. {self._cause}")
        frames, objects = np.array(list(self._poses)), self._builder.build()
        cameras = [sensor.camera for sensor in pipeline.sensors.values() if sensor.camera]
        truth = WorldTruth(
            self.stamps[frames],
            replace(objects, index=objects.index.identified(self._what)),
            np.array(list(self._poses.values())),
            cameras,
            read_regions(regions, self.stamps[frames], self._name),
            cameras_only=len(cameras) == len(pipeline.sensors),
        )
        if not truth.counted.any():
            raise InputError(f"{self._what} has no box that is to be scored within range of the robot")
        return truth, frames
