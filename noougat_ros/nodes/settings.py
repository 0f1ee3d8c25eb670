"""The nodes' parameters. The files in config/ and the manual's tables are written from these."""

from dataclasses import dataclass
from typing import Any

from noougat_ros.core.settings import Settings, Spec, group, setting
from noougat_ros.pipeline.settings import PipelineSettings, PoseSettings, transport_setting
from noougat_ros.tracktor.settings import TracktorSettings

_OF_POSES = PoseSettings.specs().keys() - {"rectified"}  # Tracktor measures the camera's motion itself


def autostart_setting() -> Any:
    return setting(True, "Configure and activate at start-up. Turn it off under a lifecycle manager.")


@dataclass(frozen=True)
class TrackerNodeSettings(Settings):
    pipeline: PipelineSettings = group(PipelineSettings, without=["graph"])  # a live input has no end to wait for
    image_transport: str = transport_setting("For use_images and `debug_image`: ")
    autostart: bool = autostart_setting()


@dataclass(frozen=True)
class TracktorNodeSettings(Settings):
    tracktor: TracktorSettings = group(TracktorSettings)
    pipeline: PipelineSettings = group(PipelineSettings, without=["graph", "image_size", "use_images", *_OF_POSES])
    image_transport: str = transport_setting()
    autostart: bool = autostart_setting()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.tracktor.check(self.pipeline)


@dataclass(frozen=True)
class ReplaySettings(Settings):
    bag: str = setting("", "The bag to play.")
    output: str = setting("", "The bag to write: a file if it ends in .mcap, otherwise a folder.")
    rate: float = setting(1.0, "Speed of playing.", bounds=(0.01, 100.0))
    detections: str = setting("", "The bag's detection topic, if it has several.")
    camera_info: str = setting("", "The bag's camera_info topic, if it has several.")
    image: str = setting("", "The bag's image topic, if it has several.")
    images: bool = setting(False, "Play the images too, and copy them into the output.")


def parameter_default(spec: Spec) -> object:
    """A ROS parameter file cannot hold an empty list, so [""] stands for one."""
    return (list(spec.default) or [""]) if isinstance(spec.default, tuple) else spec.default


def allowed(spec: Spec) -> str:
    """A setting's range or choices, in words."""
    return f"{spec.bounds[0]:.10g} to {spec.bounds[1]:.10g}" if spec.bounds else ", ".join(spec.choices)
