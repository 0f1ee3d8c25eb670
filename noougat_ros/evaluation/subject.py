"""What an evaluation is asked to do, and the input that it works on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from noougat_ros.evaluation.runs import Feed, Forecaster, Series
from noougat_ros.evaluation.truth import Truth
from noougat_ros.formats.existence import MIN_EXISTENCE
from noougat_ros.tracking.tracks import Array

if TYPE_CHECKING:
    from noougat_ros.evaluation.loading.images import Reel
    from noougat_ros.formats.recordings.base import Warn


@dataclass(frozen=True)
class Options:
    """How to evaluate. Times are in seconds.

    Attributes:
        latency: From capture to a detection's arrival, in place of the recording's own.
        processing_time: What the tracker is taken to need for each frame.
        settings: Keyword arguments of `WindowTracker`.
        trackeval: Have TrackEval itself compute the scores on time.
        pictures: Keep the images of the worst moments.
        min_existence: The least that a row tracked here needs to be scored.
    """

    latency: float | None = None
    processing_time: float = 0.0
    settings: Mapping[str, Any] = field(default_factory=dict)
    trackeval: bool = False
    pictures: bool = False
    min_existence: float = MIN_EXISTENCE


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
class Subject:
    """One input. If it has nothing `recorded`, its `feed` is tracked.

    Attributes:
        images: The BGR image, or None, for each of some rising capture times.
        notes: What the user should know about it.
        partial: Whether messages are missing from it.
        reel: If the tracker is to use the images: from a tracker and where to warn, to a pass over them.
    """

    name: str
    truth: Truth | None
    feed: Feed | None
    recorded: Recorded | None = None
    image_size: tuple[int, int] = (0, 0)
    images: Callable[[Sequence[float]], Sequence[Array | None]] = lambda stamps: [None] * len(stamps)
    notes: Sequence[str] = ()
    partial: bool = False
    reel: "Callable[[Any, Warn], Reel] | None" = None
