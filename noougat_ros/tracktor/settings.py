"""Tracktor's settings. This module imports neither torch nor OpenCV."""

from dataclasses import dataclass

from noougat_ros.core.settings import Settings, group, setting
from noougat_ros.pipeline.settings import PipelineSettings
from noougat_ros.vision.detectors import PROPOSALS
from noougat_ros.vision.detectors.published import MOBILENET


@dataclass(frozen=True)
class NetworkSettings(Settings):
    """Which Faster R-CNN runs, and how."""

    detector: str = setting(MOBILENET, "A name that `noougat fetch` has fetched, or a file of Faster R-CNN weights.")
    device: str = setting("auto", "Where the detector runs: cpu, cuda, cuda:N, or auto for CUDA where there is one.")
    input_size: int = setting(
        0,
        "Pixels to which the image's shorter side is scaled for the detector, or 0 for the weights' own.",
        bounds=(0, 4096),
    )
    max_proposals: int = setting(
        PROPOSALS,
        "Most regions of an image that the head looks at. torchvision's 1000 may find more in a crowd, and is slower.",
        bounds=(1, 10_000),
    )
    precision: str = setting(
        "full",
        "half runs the backbone in float16 on CUDA and in bfloat16 on a CPU, which is quicker only if the CPU has it.",
        choices=("full", "half"),
    )


@dataclass(frozen=True)
class AlgorithmSettings(Settings):
    """The algorithm. Camera compensation and appearance are chosen in `TrackerSettings`."""

    association: str = setting(
        "alt",
        "What decides identities. alt: the learned association, with regressed boxes as extra detections. "
        "tracktor: a regressed box keeps its track's identity, as in the paper.",
        choices=("alt", "tracktor"),
    )
    motion_model: str = setting(
        "forecast",
        "How a box is moved before it is regressed, besides with the camera. forecast: by the learned forecaster, "
        "or at constant velocity where catch_up cannot reach the new image. constant_velocity: as in the paper.",
        choices=("forecast", "constant_velocity", "none"),
        live=True,
    )
    regression_score: float = setting(
        0.5, "A regressed box must score more than this for its track to go on.", bounds=(0.1, 1.0), live=True
    )
    regression_overlap: float = setting(
        0.6, "Of two regressed boxes with a greater IoU, the weaker is dropped.", bounds=(0.0, 1.0), live=True
    )
    detection_score: float = setting(
        0.5,
        "With association tracktor: a detection must score more than this to start or revive a track.",
        bounds=(0.1, 1.0),
        live=True,
    )
    detection_overlap: float = setting(
        0.3,
        "With association tracktor: a detection with a greater IoU with a regressed or stronger box is dropped.",
        bounds=(0.0, 1.0),
        live=True,
    )
    patience: float = setting(
        1.0,
        "With association tracktor: seconds, up to max_age, for which a lost track can be re-identified. 0 for never.",
        bounds=(0.0, 5.0),
        live=True,
    )
    reid_distance: float = setting(
        0.1,
        "With association tracktor: greatest cosine distance from a lost track's appearance to a detection that "
        "revives it. The default suits the colour descriptor.",
        bounds=(0.0, 2.0),
        live=True,
    )
    reid_overlap: float = setting(
        0.2,
        "With association tracktor: least IoU of a lost track and a detection that revives it.",
        bounds=(0.0, 1.0),
        live=True,
    )


@dataclass(frozen=True)
class TracktorSettings(Settings):
    network: NetworkSettings = group(NetworkSettings)
    algorithm: AlgorithmSettings = group(AlgorithmSettings)
    proposals: str = setting(
        "own",
        "Where new objects are sought. own: the detector searches each image. "
        "outside: it refines and scores another detector's boxes, and only images with such a message are tracked.",
        choices=("own", "outside"),
    )

    def check(self, pipeline: PipelineSettings) -> None:
        """Raises ValueError if Tracktor cannot be the source of such a pipeline."""
        if any(pipeline.tracker.image_size):
            raise ValueError("Tracktor takes the size from each image, so leave image_size unset")
        if pipeline.windows.window > 1 and self.algorithm.association != "alt":
            raise ValueError("A window above 1 decides identities anew, so it needs association alt")
        if pipeline.detections.box_space != "image" and self.proposals != "outside":
            raise ValueError("box_space describes another detector's boxes, so it needs proposals outside")
