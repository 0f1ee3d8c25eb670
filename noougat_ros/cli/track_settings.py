"""`track`'s flags and parameter file as settings. A flag that cannot apply is refused, or gets a warning."""

import argparse
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from noougat_ros.cli import options
from noougat_ros.cli.console import say
from noougat_ros.cli.params import Params, chosen_values
from noougat_ros.cli.world_options import NOT_IN_METRES, world_values
from noougat_ros.core.settings import S
from noougat_ros.pipeline.settings import PipelineSettings, PlannerSettings, PoseSettings
from noougat_ros.pipeline.world_settings import ObstacleSettings
from noougat_ros.tracktor.settings import TracktorSettings
from noougat_ros.vision.detectors import published, require_vision
from noougat_ros.vision.detectors.settings import ModelSettings

Place = Callable[[Path], Path]

_OF_MESSAGES = ("box_space", "network_size", "stamp_offset", "image_size")
_NOT_WITH_DETECTOR = "cannot go with --detector, which takes everything from the images"


def pixel_settings(
    args: argparse.Namespace, params: Params, place: Place
) -> tuple[PipelineSettings, TracktorSettings | None, ModelSettings | None]:
    """The pipeline's settings, and those of Tracktor or of the detector if one is its source."""
    specs, weights = PipelineSettings.specs(), args.tracktor or (not args.model and params.values.get("detector"))
    if args.model:
        others = ["tracktor", "detections", "camera_motion", *_OF_MESSAGES]
        options.refuse(args, others, _NOT_WITH_DETECTOR)
        specs = {name: spec for name, spec in specs.items() if name not in _OF_MESSAGES} | ModelSettings.specs()
    else:
        options.refuse(args, ["save_detections", "min_score"], "needs --detector")
    if weights:
        options.refuse(
            args, ["camera_motion", "pose_source"], "cannot go with Tracktor, which measures the camera's motion itself"
        )
        specs |= TracktorSettings.specs()
    else:
        options.refuse(args, ModelSettings.specs().keys() - specs.keys(), "needs --tracktor or --detector")
        options.refuse(args, TracktorSettings.specs().keys() - specs.keys(), "needs --tracktor")
    values = options.with_placed_files(chosen_values(args, params, specs), place)
    if weights or values.get("pose_source", "off") == "off":
        idle = ["pose_topic", *["camera_info"] * bool(args.model), *PoseSettings.specs().keys() - {"pose_source"}]
        options.refuse(args, idle, "needs a --pose-source")
    if weights:
        settings = picked(PipelineSettings, values | {"use_images": False, "pose_source": "off"})
        return settings, _tracktor(args, str(weights), values, settings, place), None
    settings = picked(PipelineSettings, values)
    options.check_camera(args, settings.use_images)
    return settings, None, _model(args, values, place)


def world_settings_of(
    args: argparse.Namespace, params: Params, place: Place
) -> tuple[dict[str, Any], ModelSettings | None]:
    """The values of world_node's settings, and the settings of the detector if one is a sensor."""
    tracktors = TracktorSettings.specs().keys() - ModelSettings.specs().keys()
    options.refuse(args, ["tracktor", "pose_topic", *tracktors], NOT_IN_METRES)
    if args.model:
        options.refuse(args, _OF_MESSAGES, _NOT_WITH_DETECTOR)
    else:
        options.refuse(args, ["save_detections", *ModelSettings.specs()], "needs --detector")
    values = world_values(args, params, place, without=_OF_MESSAGES if args.model else ())
    return values, _model(args, options.given_settings(args, ModelSettings), place)


def picked(kind: type[S], values: dict[str, Any]) -> S:
    return kind.of({name: values[name] for name in values.keys() & kind.specs()})


def warn_of_idle_flags(args: argparse.Namespace, outputs: Collection[str], window: int = 1) -> None:
    """Those that are right for this kind of tracking, but change none of these outputs."""
    idle = {"follow_time": "here, where no object is followed"}
    if window == 1:
        idle |= dict.fromkeys(["graph", "max_fill"], "without a --window above 1")
    drawn = {"forecast_horizons", "stale_timeout"} if "video" in outputs else set()
    _warn_of(args, outputs, PlannerSettings.specs().keys() - drawn, idle)


def warn_of_idle_world_flags(args: argparse.Namespace, outputs: Collection[str]) -> None:
    drawn = {"path_duration", "path_step", "footprint"} if "video" in outputs else set()
    _warn_of(args, outputs, {"lead", "forecast_rate", *ObstacleSettings.specs()} - drawn, {})


def _warn_of(args: argparse.Namespace, outputs: Collection[str], for_bags: Iterable[str], idle: dict[str, str]) -> None:
    if "bag" not in outputs:
        idle |= dict.fromkeys(for_bags, "on these outputs. It shapes those in a bag")
    if set(outputs) == {"bag"}:
        idle["min_existence"] = "on a bag, which lists every object"
    for name in options.given(args, idle):
        say(f"warning: {options.flag_of(name)} has no effect {idle[name]}")


def _model(args: argparse.Namespace, values: dict[str, Any], place: Place) -> ModelSettings | None:
    if not args.model:
        return None
    path = Path(args.model).expanduser()
    return picked(ModelSettings, values | ({"model": place(path)} if path.exists() else {}))


def _tracktor(
    args: argparse.Namespace, weights: str, values: dict[str, Any], pipeline: PipelineSettings, place: Place
) -> TracktorSettings:
    require_vision()
    detector = weights if weights in published.NAMES else place(Path(weights).expanduser())
    proposals = "outside" if args.detections else "own"
    settings = picked(TracktorSettings, {"proposals": proposals, **values, "detector": detector})
    settings.check(pipeline)
    return settings
