"""The topics that tell the camera's motion."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu

from noougat_ros.nodes.diagnostics import PERIOD
from noougat_ros.nodes.loop import Loop, NodeSource
from noougat_ros.nodes.subscriptions import Input, RawSubscription
from noougat_ros.nodes.transform_subscription import TransformSubscription
from noougat_ros.pipeline.camera_poses import CameraPoses

_KINDS = {"imu": Imu, "odometry": Odometry}
_DEPTH = 2000


class SourceWithPoses:
    """Adds TF, and any other topic of the `pose_source`, to a source. The loop reads them between frames."""

    def __init__(self, source: NodeSource, motion: CameraPoses) -> None:
        self._source, self._motion = source, motion

    def configure(self, settings: Any) -> None:
        self._source.configure(settings)

    def start(self, loop: Loop) -> Mapping[str, Input]:
        self._transforms, self._carrier = TransformSubscription(loop), None
        if kind := _KINDS.get(self._motion.source):
            self._carrier = RawSubscription(loop.node, kind, self._motion.source, _DEPTH)
            loop.watch(self._carrier, wakes=False)
        self._input, self._looked = self._carrier or self._transforms.moving, time.monotonic()
        return self._source.start(loop)

    def poll(self) -> None:
        self._motion.receive(self._messages())
        self._source.poll()
        if not self._motion.received and time.monotonic() - self._looked > PERIOD:
            self._motion.hint, self._looked = self._input.explain_silence(), time.monotonic()

    def stop(self) -> None:
        self._source.stop()
        self._transforms.close()
        if self._carrier:
            self._carrier.close()

    def _messages(self) -> Iterator[tuple[str, bytes]]:
        for data, static in self._transforms.take():
            yield "tf_static" if static else "tf", data
        for data, _ in self._carrier.take() if self._carrier else ():
            yield self._motion.source, data
