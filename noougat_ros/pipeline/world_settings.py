"""Everything that shapes the world pipeline's output. A sensor's own settings are named NAME.setting."""

import dataclasses
import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, TypeVar

from noougat_ros.core.settings import Settings, Spec, group, setting
from noougat_ros.formats.existence import existence_setting
from noougat_ros.pipeline.footprint import read_footprint
from noougat_ros.pipeline.settings import DetectorSettings, PlannerSettings
from noougat_ros.world.settings import MAX_SENSORS, MAX_WORLD_HORIZON, WorldSettings

W = TypeVar("W", bound="WorldPipelineSettings")

ONLY_SENSOR = "camera"
"""The sensor's name where `sensors` is empty."""

MAX_PATH_POINTS = 100  # as in the releases of Autoware that bound a path
MAX_CLOUD_CELLS = 500  # from the robot to the cloud's edge
_AROUND = 0.5  # metres about the footprint, where a failed sensor's wall stands
_MOST_SENSORS = MAX_SENSORS // 2  # a sensor's first, empty messages may pass for a 3D detector's
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


def _topic_setting(what: str, default: str, more: str = "") -> Any:
    return setting("", f"The topic of {what}. Empty for `{default}`, or `NAME/{default}` for a named sensor.{more}")


@dataclass(frozen=True)
class SensorSettings(Settings):
    """What may differ from sensor to sensor."""

    detections_topic: str = _topic_setting("the detector's messages", "detections")
    camera_info_topic: str = _topic_setting("a camera's calibration", "camera_info")
    depth_topic: str = _topic_setting(
        "a camera's depth images", "depth", " Depth is required if this is set, or once an image has come."
    )
    rectified: bool = setting(False, "Whether the detector runs on the rectified image, and not on the raw one.")
    optional: bool = setting(
        False, "Let the status stay OK when this sensor fails. Set it where other sensors cover its view.", live=True
    )
    detections: DetectorSettings = group(DetectorSettings)
    timing: PlannerSettings = group(PlannerSettings, without=PlannerSettings.specs().keys() - {"stale_timeout"})


@dataclass(frozen=True)
class ObstacleSettings(Settings):
    """How objects are put to a planner."""

    path_duration: float = setting(
        3.0,
        "Seconds that predicted paths, and so times to collision, reach past the moment of publishing plus lead.",
        bounds=(0.1, MAX_WORLD_HORIZON),
        live=True,
    )
    path_step: float = setting(0.25, "Seconds between a path's points.", bounds=(0.01, MAX_WORLD_HORIZON), live=True)
    footprint: str = setting(
        "[[0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]]",
        "The robot's outline in the base frame, in metres, as Nav2 writes it. Its convex hull is used.",
        live=True,
    )
    clearance: float = setting(
        3.0,
        "Objects that are wholly more than this many metres above or below the base frame have no time to collision "
        "and are not in `obstacle_cloud`. It grows by a fifth of the distance, to allow for slopes.",
        bounds=(0.0, 10_000.0),
        live=True,
    )
    when_blind: str = setting(
        "block",
        "What the outputs that have no status do while it is not OK. block: list a wall against each side of the "
        "footprint that a failed sensor watches. silence: publish nothing, for a planner with a watchdog of its own.",
        choices=("block", "silence"),
        live=True,
    )
    obstacle_existence: float = setting(
        0.0,
        "Objects with a lower existence are left out of `obstacle_cloud` and Autoware's topics.",
        bounds=(0.0, 1.0),
        live=True,
    )
    cloud_horizon: float = setting(
        1.0, "Seconds of each path that are in `obstacle_cloud`.", bounds=(0.0, MAX_WORLD_HORIZON), live=True
    )
    cloud_range: float = setting(
        10.0, "Metres that `obstacle_cloud` reaches along each axis of the base frame.", bounds=(0.5, 1000.0), live=True
    )
    cloud_spacing: float = setting(0.1, "Metres between its points.", bounds=(0.01, 2.0), live=True)
    cloud_height: float = setting(
        0.25,
        "The z of its points in the base frame. Nav2 heeds those between its own least and greatest height.",
        bounds=(-100.0, 100.0),
        live=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cloud_range < (reach := abs(read_footprint(self.footprint)).max() + _AROUND):
            raise ValueError(f"cloud_range must reach past the footprint, to at least {reach:g} m")
        if not 1 <= self.path_duration / self.path_step <= MAX_PATH_POINTS - 1:
            raise ValueError(f"path_duration must be 1 to {MAX_PATH_POINTS - 1} times path_step")
        if self.cloud_range > MAX_CLOUD_CELLS * self.cloud_spacing:
            raise ValueError(f"cloud_range must be at most {MAX_CLOUD_CELLS} times cloud_spacing")


class InputTopics(NamedTuple):
    detections: str
    camera_info: str
    depth: str


@dataclass(frozen=True)
class WorldPipelineSettings(Settings):
    """A sensor's setting that has no NAME. before it holds for every sensor that lacks its own."""

    _DOTTED: ClassVar[tuple[str, ...]] = ()
    _own: ClassVar[Mapping[str, Any]] = {}  # an instance's values for those names

    world_frame: str = setting("odom", "The frame of the objects: one that is fixed to the world, with z up.")
    base_frame: str = setting("base_link", "The robot's frame: x forward, y left and z up.")
    sensors: tuple[str, ...] = setting(
        (), "A name for each camera and 3D detector. Empty for one sensor whose topics have no prefix."
    )
    transform_timeout: float = setting(
        0.2,
        "Seconds for which a message waits for the transforms at its capture time, before it is dropped.",
        bounds=(0.0, 1.0),
        live=True,
    )
    every_sensor: SensorSettings = group(SensorSettings)
    tracker: WorldSettings = group(WorldSettings)
    planner: PlannerSettings = group(PlannerSettings, without=["forecast_horizons"])
    obstacles: ObstacleSettings = group(ObstacleSettings)
    min_existence: float = existence_setting("They are drawn faint, and left out of text rows and scores.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("world_frame", "base_frame"):
            object.__setattr__(self, name, getattr(self, name).strip().lstrip("/"))
            if not getattr(self, name):
                raise ValueError(f"{name} must name a frame of TF")
        if len(self.sensors) > _MOST_SENSORS:
            raise ValueError(f"{len(self.sensors)} sensors are over the limit of {_MOST_SENSORS}")
        for name in self.sensors:
            if not _NAME.fullmatch(name) or self.sensors.count(name) > 1:
                raise ValueError(f"sensors must be different names of letters, digits and underscores; got {name!r}")

    @classmethod
    def with_names(cls: type[W], names: Iterable[str]) -> type[W]:
        """This class, with a setting for each of the names that reads NAME.setting."""
        known = SensorSettings.specs()
        dotted = {name for name in names if name.count(".") == 1 and name.partition(".")[2] in known}
        kind: Any = cls
        return cls if dotted <= set(cls._DOTTED) else _extended(kind, tuple(sorted({*dotted, *cls._DOTTED})))

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        specs = super().specs()
        specs["forecast_rate"] = dataclasses.replace(
            specs["forecast_rate"],
            description="Hertz at which the planner's outputs are published. 0 publishes after each detector message.",
        )
        return specs | {name: specs[name.partition(".")[2]] for name in cls._DOTTED}

    @classmethod
    def of(cls: type[W], values: Mapping[str, Any]) -> W:
        if (kind := cls.with_names(values)) is not cls:
            return kind.of(values)
        settings = super().of(values)
        object.__setattr__(settings, "_own", {name: values[name] for name in cls._DOTTED if name in values})
        settings._check_sensors()
        return settings

    def values(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            found |= value.values() if isinstance(value, Settings) else {field.name: value}
        specs = self.specs()
        found |= {name: specs[name].checked(name, value) for name, value in self._own.items()}
        return {name: found[name] for name in specs if name in found}

    @property
    def names(self) -> tuple[str, ...]:
        return self.sensors or (ONLY_SENSOR,)

    def sensor(self, name: str) -> SensorSettings:
        own = {key.partition(".")[2]: value for key, value in self._own.items() if key.startswith(f"{name}.")}
        try:
            return self.every_sensor.changed(own, live=False)
        except ValueError as error:
            raise ValueError(f"For the sensor {name}: {error}") from error

    def topics(self, name: str) -> InputTopics:
        sensor, prefix = self.sensor(name), f"{name}/" if self.sensors else ""
        return InputTopics(*(getattr(sensor, f"{kind}_topic") or prefix + kind for kind in InputTopics._fields))

    def _check_sensors(self) -> None:
        for key in self._own:
            if (name := key.partition(".")[0]) not in self.names:
                guess = "".join(f" Did you mean {one!r}?" for one in difflib.get_close_matches(name, self.names, 1))
                raise ValueError(f"{key} is set, but sensors does not list {name!r}.{guess}")
        owners: dict[str, str] = {}
        for name in self.names:
            if (other := owners.setdefault(topic := self.topics(name).detections, name)) != name:
                raise ValueError(f"{other} and {name} both read {topic}. Set {name}.detections_topic")


@lru_cache(maxsize=16)
def _extended(kind: Any, dotted: tuple[str, ...]) -> Any:
    return type(kind.__name__, (kind,), {"_DOTTED": dotted})
