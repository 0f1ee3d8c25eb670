"""tracktor_node's parameters. config/tracktor.yaml and the table in docs/tracktor.md are written from these."""

from dataclasses import dataclass

from noougat_ros.nodes.settings import NodeSettings
from noougat_ros.pipeline.settings import transport_setting
from noougat_ros.pipeline.tracktor_settings import TracktorPipelineSettings
from noougat_ros.tracking.settings import Spec, setting


@dataclass(frozen=True)
class TracktorNodeSettings(NodeSettings, TracktorPipelineSettings):
    image_transport: str = transport_setting()
    warm_caches: bool = setting(False, "The detector's own work would undo it.")

    @classmethod
    def parameters(cls) -> dict[str, Spec]:
        """Nor those that always having images settles: a file that is shared with tracker_node may still set them."""
        settled = "image_size", "use_images", "warm_caches"
        return {name: spec for name, spec in super().parameters().items() if name not in settled}
