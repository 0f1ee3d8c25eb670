"""What the world pipeline hands out, and where it goes. Times are nanoseconds."""

from collections.abc import Sequence
from typing import NamedTuple

from noougat_ros.core import Array
from noougat_ros.core.frames import SensorFrame
from noougat_ros.formats.encoders.objects import SensorReport
from noougat_ros.formats.messages.tracks import Status
from noougat_ros.world.objects import Objects, PredictedPaths


class WorldResult(NamedTuple):
    """The objects at the newest capture time of any sensor, with the status of now.

    Attributes:
        stamp: That time, or 0 if nothing has been tracked.
        cause: Why the status is not OK.
        sensor, frame: The message that was tracked last, which may be older than `stamp`, and its sensor's name.
        pose: 4x4 from the base frame to the world at `stamp`, or None if nothing has been tracked.
    """

    stamp: int
    status: Status
    cause: str
    objects: Objects
    sensors: Sequence[SensorReport]
    sensor: str
    frame: SensorFrame
    pose: Array | None


class WorldForecast(NamedTuple):
    """Where the newest objects and the robot will be at each of `stamps`. The first is now plus the lead.

    Attributes:
        robot_poses: (k, 4, 4) from the base frame to the world, or None while the robot's pose is unknown.
        robot_velocity: (3,) at the first stamp, along the world's axes.
        time_to_collision: (n,) seconds from the first stamp; inf if there is none by the last.
    """

    stamps: Sequence[int]
    paths: PredictedPaths
    robot_poses: Array | None
    robot_velocity: Array
    time_to_collision: Array


class WorldSink:
    """A replay runs the clock between messages only for a sink that `follows_clock`."""

    follows_clock = False

    def frame(self, result: WorldResult) -> None:
        """After each tracked message."""

    def forecast(self, result: WorldResult, now: int) -> None:
        """The planner's outputs are due. They also come due while every sensor is silent."""
