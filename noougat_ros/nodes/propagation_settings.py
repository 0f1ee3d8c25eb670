"""propagation_node's parameters. They stand apart from the others, since they bring OpenCV, which is slow to import."""

from dataclasses import dataclass

from noougat_ros.nodes.settings import autostart_setting
from noougat_ros.propagation.live import LiveSettings


@dataclass(frozen=True)
class PropagationNodeSettings(LiveSettings):
    autostart: bool = autostart_setting()
