"""The nodes' parameters. config/tracker.yaml and the table in docs/node.md are written from the tracker's."""

from dataclasses import dataclass

from noougat_ros.pipeline.settings import PipelineSettings, transport_setting
from noougat_ros.tracking.settings import Settings, Spec, setting


@dataclass(frozen=True)
class NodeSettings(PipelineSettings):
    image_transport: str = transport_setting("For use_images and `debug_image`: ")
    autostart: bool = setting(True, "Configure and activate at start-up. Turn it off under a lifecycle manager.")
    warm_caches: bool = setting(
        True,
        "Track a made-up frame just before a steady detector's next message, which is then answered sooner. "
        "It costs CPU time, and changes no result.",
    )

    @classmethod
    def parameters(cls) -> dict[str, Spec]:
        """All but `graph`: a live input has no end for the full graph to wait for."""
        return {name: spec for name, spec in cls.specs().items() if name != "graph"}


@dataclass(frozen=True)
class ReplaySettings(Settings):
    bag: str = setting("", "The bag to play.")
    output: str = setting("", "The bag to write: a file if it ends in .mcap, otherwise a folder.")
    rate: float = setting(1.0, "Speed of playing.", bounds=(0.01, 100.0))
    detections: str = setting("", "The bag's detection topic, if it has several.")
    camera_info: str = setting("", "The bag's camera_info topic, if it has several.")
    image: str = setting("", "The bag's image topic, if it has several.")
    images: bool = setting(False, "Play the images too, and copy them into the output.")


def parameter_specs(kind: type[Settings]) -> dict[str, Spec]:
    """Those of a node's settings that are parameters."""
    return kind.parameters() if issubclass(kind, NodeSettings) else kind.specs()


def parameter_default(spec: Spec) -> object:
    """A ROS parameter file cannot hold an empty list, so [""] stands for one."""
    return (list(spec.default) or [""]) if isinstance(spec.default, tuple) else spec.default


def allowed(spec: Spec) -> str:
    """A setting's range or choices, in words."""
    return f"{spec.bounds[0]:.10g} to {spec.bounds[1]:.10g}" if spec.bounds else ", ".join(spec.choices)
