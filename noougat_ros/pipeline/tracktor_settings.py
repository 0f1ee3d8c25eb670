"""Everything that shapes the output of a pipeline that tracks from images."""

from dataclasses import dataclass

from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.tracking.settings import Settings, setting
from noougat_ros.vision.tracktor.settings import NetworkSettings, TracktorSettings


@dataclass(frozen=True)
class ProposalSettings(Settings):
    proposals: str = setting(
        "own",
        "Where new objects are sought. own: the detector searches each image. "
        "outside: it refines and scores another detector's boxes, and only images with such a message are tracked.",
        choices=("own", "outside"),
    )


@dataclass(frozen=True)
class TracktorPipelineSettings(PipelineSettings, ProposalSettings, TracktorSettings, NetworkSettings):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.use_images:
            raise ValueError("Tracktor reads the images itself, so leave use_images unset")
        if any(self.image_size):
            raise ValueError("Tracktor takes the size from each image, so leave image_size unset")
        if self.window > 1 and self.association != "alt":
            raise ValueError("A window above 1 decides identities anew, so it needs association alt")
        if self.box_space != "image" and self.proposals != "outside":
            raise ValueError("box_space describes another detector's boxes, so it needs proposals outside")
