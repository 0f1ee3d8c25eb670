"""world_node's parameters. config/world.yaml and the manual's table are written from these."""

from dataclasses import dataclass

from noougat_ros.nodes.settings import autostart_setting
from noougat_ros.pipeline.world_settings import WorldPipelineSettings


@dataclass(frozen=True)
class WorldNodeSettings(WorldPipelineSettings):
    autostart: bool = autostart_setting()
