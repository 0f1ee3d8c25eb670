"""Everything that shapes a pipeline's output."""

from dataclasses import dataclass
from typing import Any

from noougat_ros.core.settings import Settings, group, setting
from noougat_ros.formats.existence import existence_setting
from noougat_ros.pipeline.classes import ClassMap
from noougat_ros.tracking.settings import MAX_HORIZON, MAX_LATENCY, TrackerSettings, WindowSettings

MAX_HORIZONS = 20


def transport_setting(purpose: str = "") -> Any:
    """A node's `image_transport`."""
    text = f"{purpose}raw reads `image`, and compressed reads `image/compressed`."
    return setting("raw", text, choices=("raw", "compressed"))


@dataclass(frozen=True)
class DetectorSettings(Settings):
    """How to read one detector's messages."""

    box_space: str = setting(
        "image",
        "What the detector's coordinates refer to. image: the image's pixels. stretch: the image resized to "
        "network_size. letterbox: the image fitted into the middle of network_size. letterbox_top_left: fitted into "
        "its top left corner. crop: the middle of the image, cut to the shape of network_size. normalized: 0 to 1 "
        "across the image. All but the first need image_size or camera_info.",
        choices=("image", "stretch", "letterbox", "letterbox_top_left", "crop", "normalized"),
    )
    network_size: tuple[int, int] = setting(
        (0, 0),
        "Width and height of the detector's input in pixels, for stretch, letterbox and crop.",
        bounds=(0, 100_000),
        items=int,
        length=2,
    )
    stamp_offset: float = setting(
        0.0,
        "Seconds added to each stamp. For a detector that stamps at publishing, minus its delay.",
        bounds=(-86_400.0, 86_400.0),
    )
    classes: tuple[str, ...] = setting(
        (),
        "The classes or groups to track, in any letter case. Empty for all. An entry such as 'not kite' leaves one "
        "out; nothing else leaves out unknown and hazard, which may be anything.",
        live=True,
    )
    class_names: tuple[str, ...] = setting(
        (),
        "Names for a detector's class numbers, from 0, or one built-in list: coco (80 classes, as YOLO counts), "
        "coco91 (as torchvision counts) or voc.",
    )
    class_groups: tuple[str, ...] = setting(
        (), "Labels that are tracked and published as one class. Each entry reads like 'vehicle: car, truck, bus'."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        ClassMap(self.classes, self.class_names, self.class_groups)
        needs_size = self.box_space not in ("image", "normalized")
        if needs_size and not all(self.network_size):
            raise ValueError(f"box_space {self.box_space} needs network_size, such as [640, 640]")
        if any(self.network_size) and not needs_size:
            raise ValueError("network_size needs a box_space of stretch, letterbox, letterbox_top_left or crop")


@dataclass(frozen=True)
class PlannerSettings(Settings):
    """When, and for what times, predictions are made."""

    lead: float = setting(
        0.0,
        "Seconds past the moment of publishing to predict for, to cover the planner's own delay.",
        bounds=(0.0, MAX_LATENCY),
        live=True,
    )
    forecast_horizons: tuple[float, ...] = setting(
        (0.0, 0.1, 0.25, 0.5),
        "The times in `forecasts`, in seconds past the moment of publishing plus lead.",
        bounds=(0.0, MAX_HORIZON),
        items=float,
        live=True,
    )
    forecast_rate: float = setting(
        0.0,
        "Hertz at which `predicted_detections`, `forecasts` and `target` are published. "
        "0 publishes after each detector message, "
        "and with use_images after each image that a slower detector leaves out.",
        bounds=(0.0, 500.0),
        live=True,
    )
    stale_timeout: float = setting(
        0.7,
        "Seconds without a usable detector message after which the status is STALE.",
        bounds=(0.05, 60.0),
        live=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= len(self.forecast_horizons) <= MAX_HORIZONS:
            raise ValueError(f"forecast_horizons must hold 1 to {MAX_HORIZONS} times, got {self.forecast_horizons}")
        if 0 < self.forecast_rate < 0.1:
            raise ValueError(f"forecast_rate must be 0, or at least 0.1, got {self.forecast_rate}")


@dataclass(frozen=True)
class PoseSettings(Settings):
    """Where the camera's own motion comes from."""

    pose_source: str = setting(
        "off",
        "What tells how the camera turns: tf, imu (sensor_msgs/Imu) or odometry (nav_msgs/Odometry). "
        "Each needs a calibrated camera_info, and TF to connect the camera's frame to the source's.",
        choices=("off", "tf", "imu", "odometry"),
    )
    fixed_frame: str = setting("odom", "For the source tf: the frame that stands still while the camera moves.")
    camera_frame: str = setting(
        "", "The camera's optical frame in TF (z forward, x right, y down). Empty for the frame_id of camera_info."
    )
    pose_offset: float = setting(
        0.0,
        "Seconds added to the stamps of pose_source, to put them on the camera's clock.",
        bounds=(-1e10, 1e10),
    )
    gyro_bias: tuple[float, float, float] = setting(
        (0.0, 0.0, 0.0),
        "What the IMU's angular velocity reads at rest, in radians a second. What is left of the bias is learned.",
        bounds=(-1.0, 1.0),
        items=float,
        length=3,
    )
    rectified: bool = setting(False, "Whether the detector sees the rectified image, such as `image_rect`.")


@dataclass(frozen=True)
class PipelineSettings(Settings):
    tracker: TrackerSettings = group(TrackerSettings)
    use_images: bool = setting(
        False, "Read `image` for the camera's motion, for appearance, and for forecasts from the newest frame."
    )
    detections: DetectorSettings = group(DetectorSettings)
    poses: PoseSettings = group(PoseSettings)
    planner: PlannerSettings = group(PlannerSettings)
    windows: WindowSettings = group(WindowSettings)
    min_existence: float = existence_setting(
        "They are drawn thin, and left out of text rows and scores. The topics always list them."
    )
