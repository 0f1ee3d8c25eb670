"""The tracker's settings and limits."""

from dataclasses import dataclass

from noougat_ros.core.settings import Settings, setting

MAX_HORIZON = 2.0
"""Seconds past the newest frame that a forecast can reach."""

MAX_LATENCY = 1.0
"""Seconds by which detections may trail the camera and the clock."""

MAX_DETECTIONS = 5000
"""Boxes in one frame. More are refused."""

SLACK = 1e-4
"""Seconds added to time limits, so that rounding does not decide on one that is a whole number of frames."""


@dataclass(frozen=True)
class TrackerSettings(Settings):
    """The keyword arguments of `Tracker` and `track_sequence`."""

    image_size: tuple[int, int] = setting(
        (0, 0),
        "Width and height of the image in pixels, or 0, 0 if unknown. It tells when an object has left the image.",
        bounds=(0, 100_000),
        items=int,
        length=2,
        live=True,
    )
    weights: str = setting(
        "",
        "Empty for the default weights, which are for non-commercial use; commercial for the set that a product may "
        "ship; or a folder written by `noougat train`.",
    )
    forecaster: str = setting(
        "learned",
        "What refines and predicts boxes: the learned predictor, or constant velocity as a baseline.",
        choices=("learned", "constant_velocity"),
        live=True,
    )
    coast_time: float = setting(
        0.7,
        "Seconds for which a hidden object stays in the results, coasting, unless it left the image.",
        bounds=(0.0, 3.0),
        live=True,
    )
    max_age: float = setting(
        4.0,
        "Seconds for which a hidden object can still return under its id. It also limits coast_time.",
        bounds=(0.1, 5.0),
        live=True,
    )
    follow_time: float = setting(
        10.0,
        "Seconds for which the followed object is predicted and searched for once it is out of sight. Then it is lost.",
        bounds=(0.1, 60.0),
        live=True,
    )
    confident_score: float = setting(
        0.85,
        "A detection with this score or more (0 to 1) is listed as sure from its first frame. "
        "The network judges weaker ones.",
        bounds=(0.0, 1.0),
        live=True,
    )
    camera_compensation: str = setting(
        "corners",
        "How images give the camera's motion: by tracked corners, by Tracktor's slower ECC alignment, or not at all.",
        choices=("corners", "ecc", "off"),
    )
    appearance: str = setting(
        "colour", "How images give appearance: colour for the built-in descriptor, off, or a ReID model's ONNX file."
    )
    catch_up: str = setting(
        "joint",
        "How forecasts use images that are newer than the detections. joint: PVT++'s motion and visual branches. "
        "visual: the latter alone. motion: the former alone, with the camera's motion. off: not at all.",
        choices=("joint", "visual", "motion", "off"),
    )


@dataclass(frozen=True)
class WindowSettings(Settings):
    """How far offline tracking looks ahead."""

    window: int = setting(
        1,
        "Frames that are tracked together. Results wait for their window and are more accurate; 1 is online tracking.",
        bounds=(1, 2**31 - 1),
    )
    graph: str = setting(
        "bipartite",
        "How a window joins the past. bipartite: ids are final and results stream. "
        "full: past tracks may still merge, so results wait for the end of the input.",
        choices=("bipartite", "full"),
    )
    max_fill: float = setting(
        2.0, "Longest gap in a track, in seconds, that a window fills with boxes.", bounds=(0.0, 5.0)
    )
