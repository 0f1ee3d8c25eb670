"""The world tracker's settings and limits."""

from dataclasses import dataclass

from noougat_ros.core.settings import Settings, group, setting
from noougat_ros.tracking.settings import TrackerSettings

MAX_WORLD_HORIZON = 5.0
"""Seconds past the newest frame that a forecast can reach."""

MAX_DELAY = 2.0
"""Seconds by which one sensor's stamps may trail another's."""

MAX_SENSORS = 63
"""Cameras and 3D detectors of one tracker. More are refused."""


@dataclass(frozen=True)
class WorldSettings(Settings):
    """The keyword arguments of `WorldTracker`."""

    networks: TrackerSettings = group(TrackerSettings, without=TrackerSettings.specs().keys() - {"weights"})
    ground: str = setting(
        "base",
        "The frame in which the ground is level at ground_height: base for a robot that drives on it, "
        "world for one that flies.",
        choices=("base", "world"),
    )
    ground_height: float = setting(
        0.0,
        "The ground's z in that frame, in metres. It is negative if the base frame is on an axle.",
        bounds=(-10_000.0, 10_000.0),
        live=True,
    )
    class_sizes: tuple[str, ...] = setting(
        (),
        "Usual sizes of your own classes, each as NAME=LENGTHxWIDTHxHEIGHT in metres, or as NAME=CLASS for one that "
        "is like a built-in class (such as 2=car). Other classes' sizes are learned from the scene.",
    )
    coast_time: float = setting(
        1.0,
        "Seconds for which an object that no sensor sees stays in the results, coasting.",
        bounds=(0.0, 10.0),
        live=True,
    )
    max_age: float = setting(
        3.0,
        "Seconds for which such an object can still return under its id. It also limits coast_time.",
        bounds=(0.1, 10.0),
        live=True,
    )
