"""What an evaluation is asked to do, and the input that it works on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from noougat_ros.core import Array
from noougat_ros.evaluation.series import DetectionSeries, Forecaster, Series
from noougat_ros.evaluation.truth import Truth
from noougat_ros.formats.recordings import Recording
from noougat_ros.formats.recordings.motion import MotionMessage
from noougat_ros.pipeline.settings import PipelineSettings


@dataclass(frozen=True)
class Options:
    """How to evaluate. Times are in seconds.

    Attributes:
        latency: From capture to a detection's arrival, in place of the recording's own.
        processing_time: What the tracker is taken to need for each frame.
        trackeval: Have TrackEval itself compute the scores on time.
        pictures: Keep the images of the worst moments, and the timeline of identities.
        class_map: For some tracked classes, the labelled class that each stands for. All in lower case.
        scored_classes: The labelled classes to score, in lower case. Empty for all.
    """

    latency: float | None = None
    processing_time: float = 0.0
    settings: PipelineSettings = field(default_factory=PipelineSettings)
    trackeval: bool = False
    pictures: bool = False
    class_map: Mapping[str, str] = field(default_factory=dict)
    scored_classes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Recorded:
    """Results that exist already.

    Attributes:
        origin: The file or topic that they are from.
        results: Each frame's tracks.
        online: The tracks that forecasts were made from, which are `results` unless those waited for a window.
        forecaster: The recorded forecasts for `online`.
        published: The boxes that were published as being current.
    """

    origin: str
    results: Series
    online: Series
    forecaster: Forecaster | None = None
    published: Series | None = None


@dataclass(frozen=True, eq=False)
class EvalInput:
    """One input. If it has nothing `recorded`, its `feed` is tracked.

    Attributes:
        images: The BGR image, or None, for each of some rising capture times.
        notes: What the user should know about it.
        partial: Whether messages are missing from it.
        camera: The recording, if the tracker is to use its images.
        motion: The messages on the camera's motion, from their start, if the settings name a `pose_source`.
    """

    name: str
    truth: Truth | None
    feed: DetectionSeries | None
    recorded: Recorded | None = None
    image_size: tuple[int, int] = (0, 0)
    images: Callable[[Sequence[float]], Sequence[Array | None]] = lambda stamps: [None] * len(stamps)
    notes: Sequence[str] = ()
    partial: bool = False
    camera: Recording | None = None
    motion: Callable[[Any], Iterable[MotionMessage]] = lambda source: ()
